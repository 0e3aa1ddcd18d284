"""Sessions as streams: wire records, the step function and the two runtimes that call it."""
