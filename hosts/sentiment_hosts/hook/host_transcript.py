"""What a host's own transcript says of a chat. It outlasts our windows and our restarts."""

import json
import os

# The engine's HINT_LABEL and WITHDRAWAL. Importing it would double the time that a prompt waits.
LABEL = "[Note for this turn, from Sentiment Archaeology]"
WITHDRAWAL = f"{LABEL} Earlier notes no longer apply."

_MOST_BYTES = 8_000_000


def hint_stands(transcript: object) -> bool | None:
    """Whether our last note is a hint rather than its withdrawal. None if no note is found."""
    try:
        with open(str(transcript), "rb") as file:  # noqa: PTH123 - pathlib is slow to import
            file.seek(max(0, file.seek(0, os.SEEK_END) - _MOST_BYTES))
            ending = file.read(_MOST_BYTES)
    except OSError:
        return None
    start = ending.rfind(LABEL.encode())
    return None if start < 0 else not ending.startswith(WITHDRAWAL.encode(), start)


def source_of(transcript: object) -> object:
    """What started the chat, as the first line of a Codex transcript gives it."""
    try:
        with open(str(transcript), "rb") as file:  # noqa: PTH123
            return json.loads(file.readline(_MOST_BYTES))["payload"]["source"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
