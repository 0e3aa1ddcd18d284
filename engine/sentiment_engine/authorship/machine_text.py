"""Removes what hosts add to a "user" turn, by tables of their wordings.

Every window applies it, and so do the hooks and the transcript readers.
"""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from sentiment_engine.authorship.host_marks import ATTACHED_FILES_MARKER
from sentiment_engine.authorship.slash_commands import (
    MOOD_PROMPT_OPENING,
    without_command,
    words_after,
)

DIGEST_LABEL = "[Sentiment Archaeology digest]"
"""Opens a line in our digest of past turns. The digest quotes the person, but is not their turn."""

# The first words of a turn that is a machine's from start to end.
_OPENINGS = (
    f'"?{re.escape(MOOD_PROMPT_OPENING)}',  # Gemini CLI quotes an MCP prompt.
    # Claude Code
    r"\[Request interrupted",
    r"\[SYSTEM NOTIFICATION",
    r"This session is being continued from",
    r"Base directory for this skill:",
    r"Caveat: The messages below",
    r"Implement the following plan:\r?\n",
    r"(?:Stop|SubagentStop|PreToolUse|PostToolUse)(?::\S+)? hook feedback:",
    r"Tool loaded\.$",
    r"Operation stopped by hook",
    r"UserPromptSubmit operation blocked by hook",
    r"Another Claude session sent a message",
    # Cursor's accepted plan, which opens with the plan's title
    r"(?:[^\n]{0,200}\n\n)?Implement the plan as specified, it is attached",
    # Codex
    r"# AGENTS\.md instructions",
    r"Another language model started to solve this problem",
    r"Generate a file named AGENTS\.md that serves ",
    r"Review the current code changes \(staged, unstaged, and untracked files\)",
    r"\$(?:sentiment-rules\b|[a-z][\w-]*+\s*+\Z)",  # Our skill, or any skill with no prose.
    # Gemini CLI
    r"I ran the following shell command:\r?\n```",
    r"You are an AI agent that brings the power of Gemini",
    r"System: Please continue\.",
    # OpenClaw
    r"Continue the OpenClaw runtime event",
    r"\[(?:cron:|Subagent (?:Context|Task)|OpenClaw heartbeat|System Message)",
    r"\[(?:Inter-session message|Queued announce messages)",
    r"Read HEARTBEAT\.md",
    r"A new session was started via /new",
    r"Pre-compaction memory flush",
    r"A (?:subagent|background) task \"[^\n]{0,200}\" just ",
    r"A scheduled reminder has been triggered",
    r"An async command you ran earlier",
    r"OpenClaw runtime context \(internal\)",
    # Cline and Copilot
    r"\[(?:Terminal \S+ notification|ERROR\] You did not use a tool|TASK RESUMPTION)",
    r"@agent (?:Continue|Try Again|Enable|Accept|Dismiss|Pause)\b",
)

# Tags around a block that is not the person's. It may stand before or after their words.
_TAGS = (
    "pasted_content",
    "(?:task|agent|subagent)[-_]notification",
    "system[-_](?:reminder|notification)",
    "command-(?:name|message|args)",
    "local-command-[a-z]+",
    "bash-(?:input|stdout|stderr)",
    "user_shell_command",
    "ide_[a-z_]+",
    "environment_(?:details|context)",
    "tool_(?:result|response)",
    "function_results",
    "user-prompt-submit-hook",
    "(?:hook|session)_context",
    "user_instructions",
    "turn_aborted",
    "current_datetime",
    "attached_files",
    "additional_data",
    "(?:teammate|cross-session|agent)-message",
    "channel(?= source=)",
    "scheduled-task",
    "skill(?:-context|(?=>))",
    "manually_attached_skills",
    "cursor_commands",
    "user_action",
    "codex_internal_context",
    "recommended_plugins",
    "relevant[-_]memories",
    "active_memory_plugin",
    r"[a-z]{1,20}[-_](?:memories|context)(?=>\n)",  # What other memory plugins add.
)

_STAMP = r"[A-Z][a-z]{2} \d{4}-\d\d-\d\d [^\]\n]{1,30}\]"
_CHANNELS = (
    "WebChat|WhatsApp|Telegram|Signal|Slack|Discord|Google Chat|iMessage|Teams|Matrix|Zalo|LINE"
)
_OPENS_ITS_LINE = r"(?<![^\n]\[)"
# What follows the "[" of a host's note. A note may stand anywhere in the person's turn.
_NOTES = (
    r"Note for this turn, from Sentiment Archaeology\][^\n]*",
    r"Reply style: [^\n]*",
    r"Image[: ][^\]\n]{0,200}\]",
    r"Pasted text[^\]\n]{0,40}\]",
    _STAMP,
    # A channel's header, and the sender's name if that is repeated after it.
    rf"{_OPENS_ITS_LINE}(?:{_CHANNELS}) (?=[^\]\n]{{0,200}}\d)(?P<sender>[^\]\n (]{{0,40}})"
    r"[^\]\n]{0,200}+\](?: (?:(?P=sender)[^:\n]{0,30}|\(self\)|\(sender\)): )?",
    rf"{_OPENS_ITS_LINE}[^\]\n]{{1,200}}? {_STAMP}",
    rf"{_OPENS_ITS_LINE}(?:User sent media|Sticker|media attached|message_id:)[^\n]*\]$",
    rf"{_OPENS_ITS_LINE}[\w ]{{0,40}}(?:attachment|unavailable)[^\]\n]*\]$",
    rf"{_OPENS_ITS_LINE}Audio\]\n(?:User text:\n)?(?:[^\n]*\n)?Transcript:$",
    rf"{_OPENS_ITS_LINE}Replying to (?s:.*?)(?:\[/Replying\]|\Z)",
    rf"{_OPENS_ITS_LINE}Chat messages since your last reply(?s:.*?)(?:\[Current message.*|\Z)",
)

# What a gateway puts on lines of their own, before the person's words.
_PREFACES = (
    r"[^\n]{1,80}(?:\(untrusted[^)\n]{0,40}\):|⟦openclaw:ctx⟧)\n"
    r"(?:```json\n(?s:.*?)\n```|(?:[^\n]++\n)*+)",
    r"System(?: \(untrusted\))?: \[[^\]\n]{0,9}\d{4}-\d\d-\d\d [^\n]*+(?:\nSystem[: ][^\n]*+)*+",
    r"To send an image back, prefer[^\n]*+",
    r"Note: The previous agent run was (?:aborted by the user|interrupted)\.[^\n]*+",
)

# Where a host sets the person's words apart from its own, all the rest is left out.
_QUOTED = re.compile(
    r"(?:^|\n)<user_query>(.*?)(?:</user_query>|\Z)|\n## My request for Codex:(.*)", re.DOTALL
)
_COMMAND = re.compile(
    r"\s*+(?:<command-message>[^<]*+</command-message>\s*+)?<command-name>/?([^<]*+)<"
    r".*?<command-args>(.*?)(?:</command-args>|\Z)",
    re.DOTALL,
)
_VOICE = re.compile(r'^\[Audio transcript [^\]\n]{0,80}\]: (".*")$', re.MULTILINE)
_CURSOR_COMMAND = re.compile(
    r"^--- Cursor Command: .*?(?:^--- End Command ---|\Z)", re.MULTILINE | re.DOTALL
)
# OpenClaw's envelope: "[Telegram Ana id:77 +3m Tue 2026-04-07 08:15 UTC] Ana: words".
_ENVELOPE = re.compile(
    r"\[(?!(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) \d)(?P<channel>Google Chat|\w{1,20}) "
    r"(?P<chat>[^\]\n]{1,200}?)(?: \+\d{1,4}[smhd])?(?: [A-Z][a-z]{2})? \d{4}-\d\d-\d\d[ T]"
    r"[^\]\n]{1,30}\] (?:(?P<speaker>[^:\n]{1,80}): )?"
)
_CURRENT_MESSAGE = re.compile(r"\[Current message[^\]\n]{0,40}\]")
_CHAT_ID = re.compile(r"\bid:(\S+)")
_GROUP_CHAT = re.compile(r"@g\.us|\bid:-\d|(?:^| )#\w|^Group\b|\bgroup:")
_QUEUE = "[Queued messages while agent was busy]"
_QUEUED = re.compile(r"\n\n?---\nQueued #\d+[^\n]*+\n")


def _any_of(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


_OPENING = re.compile(rf"\s{{0,9}}+{_any_of(_OPENINGS)}")
_DIGEST = re.compile(rf"(?:^|>){re.escape(DIGEST_LABEL)}", re.MULTILINE)
_PREFACE = re.compile(rf"(?:\s*+{_any_of(_PREFACES)})++")
_NOTE = re.compile(rf"\[{_any_of(_NOTES)}", re.MULTILINE)
# A paste's closing tag repeats its id. A task's notice may end in a line that names a file.
_CLOSING = r"/(?P=tag)(?(id)(?P=id)?)>"
_BLOCK = re.compile(
    rf'<(?<!`<)(?:(?P<tag>{_any_of(_TAGS)})\b(?P<id> id="\w+")?(?:[^<]++|<(?!{_CLOSING}))*+'
    rf"(?:<{_CLOSING}(?:\n(?:Read the output file|Full transcript)[^\n]*+)?|(?P<open>\Z))"
    r"|media:[a-z]+>(?: \(\d+ \w+\))?"
    r"|<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>(?s:.*?)(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z))"
)


def own_words(text: str) -> str | None:
    """The person's words in a "user" turn, or None for a machine's turn or a bare command.

    Text that no host has added to comes back as it is.
    """
    if _OPENING.match(text):
        return None
    if "<" in text or "[" in text or "\n" in text:
        if DIGEST_LABEL in text and _DIGEST.search(text):
            return None
        if command := _COMMAND.match(text):
            return words_after(command[1], _unwrapped(command[2]))
        if (words := _unwrapped(text)) != text:
            words = words.strip()
            return without_command(words) if words and not _OPENING.match(words) else None
    return without_command(text)


def queued_messages(text: str) -> list[str]:
    """The messages that a gateway held while the agent was busy, and then sent as one turn."""
    return (_QUEUE in text and _QUEUED.split(text)[1:]) or [text]


class Envelope(NamedTuple):
    """The header that OpenClaw puts before a message from a channel."""

    channel: str
    sender: str
    is_group: bool


def envelope_of(text: str) -> Envelope | None:
    """The envelope of the turn's own message, unless it has none or the owner's account sent it."""
    if "[" not in text:
        return None
    current = _CURRENT_MESSAGE.split(text)[-1]
    found = _ENVELOPE.match(_without_preface(_BLOCK.sub("", current)).lstrip())
    if not found or found["channel"] == "WebChat" or found["speaker"] == "(self)":
        return None
    channel, chat, speaker = found.groups()
    if _GROUP_CHAT.search(chat):
        return Envelope(channel, speaker or chat, is_group=True)
    return Envelope(channel, named[1] if (named := _CHAT_ID.search(chat)) else chat, is_group=False)


def _unwrapped(text: str) -> str:
    text = text.partition(ATTACHED_FILES_MARKER)[0]
    # A search for one character is far quicker.
    may_quote = ("<" in text and "<user_query>" in text) or ("#" in text and "for Codex:" in text)
    if may_quote and (quoted := _QUOTED.search(text)):
        text = quoted[1] or quoted[2] or ""
    return "\n".join(map(_without_additions, queued_messages(text)))


def _without_additions(text: str) -> str:
    if "<" in text:
        text = _BLOCK.sub(_unless_mentioned, text)
    if "--- Cursor Command: " in text:
        text = _CURSOR_COMMAND.sub("", text)
    text = _without_preface(text)
    if "[" in text:
        text = _without_preface(_NOTE.sub("", text))
        if "[Audio transcript " in text:
            text = _VOICE.sub(_spoken, text)
    return text


def _without_preface(text: str) -> str:
    return text[preface.end() :] if (preface := _PREFACE.match(text)) else text


def _unless_mentioned(block: re.Match[str]) -> str:
    """A tag in mid-line that never closes is one that the person is writing about."""
    opens_its_line = not block.start() or block.string[block.start() - 1] in "\n>"
    return "" if opens_its_line or block["open"] is None else block[0]


def _spoken(transcript: re.Match[str]) -> str:
    """In quotation marks, the words of a voice message would be taken for someone else's."""
    try:
        return str(json.loads(transcript[1]))
    except ValueError:
        return transcript[0]
