"""Reads conversations from files, whichever program saved them."""

from sentiment_history.transcripts.conversations import (
    Conversation,
    by_message_list,
    gather,
    only,
    read_conversations,
)
from sentiment_history.transcripts.entries import Entry, Thread, ToolCall
from sentiment_history.transcripts.problems import (
    Damage,
    NotATranscript,
    ProblemLog,
    TranscriptError,
)
from sentiment_history.transcripts.projects import project_of
from sentiment_history.transcripts.reader import read_entries, read_stream
from sentiment_history.transcripts.table_layout import TableLayout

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
    "by_message_list",
    "gather",
    "only",
    "project_of",
    "read_conversations",
    "read_entries",
    "read_stream",
]
