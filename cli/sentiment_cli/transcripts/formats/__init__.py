"""One module for each program's files."""

from sentiment_cli.transcripts.formats.chatgpt import ChatGptExport
from sentiment_cli.transcripts.formats.claude_ai import ClaudeAiExport
from sentiment_cli.transcripts.formats.claude_code import ClaudeCodeLines
from sentiment_cli.transcripts.formats.codex import CodexRollout
from sentiment_cli.transcripts.formats.copilot import CopilotEvents
from sentiment_cli.transcripts.formats.cursor import CursorLines
from sentiment_cli.transcripts.formats.gemini import GeminiChat
from sentiment_cli.transcripts.formats.json_table import JsonTable
from sentiment_cli.transcripts.formats.openclaw import OpenClawEvents
from sentiment_cli.transcripts.formats.own_records import OwnRecords, TopicDump
from sentiment_cli.transcripts.formats.shared import Format
from sentiment_cli.transcripts.formats.sharegpt import ShareGptTurns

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
