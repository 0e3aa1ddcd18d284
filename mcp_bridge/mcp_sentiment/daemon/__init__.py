"""The bridge as a process that listens, serves and stops."""
