"""Copies of constants from packages that the hook cannot afford to import. A test compares them."""

HINT_LABEL = "[Note for this turn, from Sentiment Archaeology]"
WITHDRAWAL = f"{HINT_LABEL} Earlier notes no longer apply."
ATTACHED_FILES_MARKER = "\n--- Content from referenced files ---"
UNKNOWN_CHAT = "Sentiment Archaeology cannot tell which chat is calling."
