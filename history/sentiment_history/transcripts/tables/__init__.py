"""Tables of one message a row: what their columns mean, and their rows in order."""
