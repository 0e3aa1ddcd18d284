"""One module for each program's files."""

from sentiment_history.transcripts.formats.base import Format
from sentiment_history.transcripts.formats.chatgpt import ChatGptExport
from sentiment_history.transcripts.formats.claude_ai import ClaudeAiExport
from sentiment_history.transcripts.formats.claude_code import ClaudeCodeLines
from sentiment_history.transcripts.formats.codex import CodexRollout
from sentiment_history.transcripts.formats.copilot import CopilotEvents
from sentiment_history.transcripts.formats.cursor import CursorLines
from sentiment_history.transcripts.formats.gemini import GeminiChat
from sentiment_history.transcripts.formats.json_table import JsonTable
from sentiment_history.transcripts.formats.openclaw import OpenClawEvents
from sentiment_history.transcripts.formats.own_records import OwnRecords, TopicDump
from sentiment_history.transcripts.formats.sharegpt import ShareGptTurns

JSON_FORMATS: tuple[type[Format], ...] = (
    ClaudeCodeLines,
    OpenClawEvents,
    CursorLines,
    OwnRecords,
    CodexRollout,
    CopilotEvents,
    GeminiChat,
    ChatGptExport,
    ClaudeAiExport,
    ShareGptTurns,
    TopicDump,
    JsonTable,
)
"""The first that recognises an object reads it."""
