"""The pure core: a session's row, the step that changes it, and a table of rows."""
