"""The one reader of conversations, whichever program saved them."""

from sentiment_cli.transcripts.errors import NotATranscript, TranscriptError
from sentiment_cli.transcripts.reader import (
    Conversation,
    by_section,
    gather,
    only,
    read_conversations,
    read_stream,
    read_turns,
)
from sentiment_cli.transcripts.turns import Thread, Turn

__all__ = [
    "Conversation",
    "NotATranscript",
    "Thread",
    "TranscriptError",
    "Turn",
    "by_section",
    "gather",
    "only",
    "read_conversations",
    "read_stream",
    "read_turns",
]
