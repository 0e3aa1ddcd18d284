"""The Faust worker, which owns the window table."""
