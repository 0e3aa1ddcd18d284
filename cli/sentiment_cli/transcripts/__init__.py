"""The one reader of conversations, whichever program saved them."""

from sentiment_cli.transcripts.entries import Entry, Thread
from sentiment_cli.transcripts.intake import (
    Conversation,
    by_section,
    gather,
    only,
    read_conversations,
    read_entries,
    read_stream,
)
from sentiment_cli.transcripts.problems import NotATranscript, TranscriptError

__all__ = [
    "Conversation",
    "Entry",
    "NotATranscript",
    "Thread",
    "TranscriptError",
    "by_section",
    "gather",
    "only",
    "read_conversations",
    "read_entries",
    "read_stream",
]
