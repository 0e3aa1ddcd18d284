"""The one reader of conversations, whichever program saved them."""

from sentiment_cli.transcripts.entries import Entry, Thread, ToolCall
from sentiment_cli.transcripts.gathering import (
    Conversation,
    by_section,
    gather,
    only,
    read_conversations,
)
from sentiment_cli.transcripts.intake import read_entries, read_stream
from sentiment_cli.transcripts.problems import Damage, NotATranscript, ProblemLog, TranscriptError
from sentiment_cli.transcripts.table_layout import TableLayout

__all__ = [
    "Conversation",
    "Damage",
    "Entry",
    "NotATranscript",
    "ProblemLog",
    "TableLayout",
    "Thread",
    "ToolCall",
    "TranscriptError",
    "by_section",
    "gather",
    "only",
    "read_conversations",
    "read_entries",
    "read_stream",
]
