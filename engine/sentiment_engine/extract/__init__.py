"""The extractors, which read one message into cues."""
