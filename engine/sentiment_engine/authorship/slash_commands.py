"""A slash command is addressed to the host. Only prose after it says how the person feels."""

import re

MOOD_PROMPT_OPENING = "Show me this reading of our conversation, as it is:"
"""The first words of the prompt to which a host expands our `mood` command."""

# A path, as in "/usr/bin/env is missing", is no command.
_COMMAND = re.compile(r"\s*+/(\w[\w.-]*+(?::[\w.-]++)*+(?:@\w++)?)(?::|\s|$)")
_WORD = re.compile(r"[\u3040-\u9fff]{2}|(?<!\S)[^\W\d_]++(?:['’][^\W\d_]++)?[,.!?]*+(?!\S)")
_ENOUGH_CHARACTERS = 2000
# What follows our own commands is about a reading or a rule. It may name a mood, but shows none.
_OURS = re.compile(r"(?:^|__|:)(?:mood|sentiment-rules)(?:@|$)", re.IGNORECASE)
# These take settings, as in "/queue mode collect", so it takes a third word to make prose.
_SETTINGS = frozenset({
    "acp", "activation", "agents", "allowlist", "approve", "config", "elevated", "exec", "mcp",
    "model", "models", "permissions", "plugin", "plugins", "queue", "reasoning", "rename", "send",
    "session", "subagents", "think", "tts", "usage", "verbose",
})  # fmt: skip


def without_command(text: str) -> str | None:
    """The text, the prose after its command, or None for a command with no prose."""
    if not (command := _COMMAND.match(text)):
        return text
    name, rest = command[1], text[command.end() :]
    if (words := words_after(name, rest)) is None:
        return None
    # In "/login is still broken" the route is the sentence's subject.
    runs_on = words[0].isalpha() and not words[0].isupper()
    return text if runs_on and ":" not in name and "@" not in name else words


def words_after(command: str, arguments: str) -> str | None:
    """A command's arguments, if they are prose."""
    fewest_words = 3 if command.lower() in _SETTINGS else 2
    is_prose = len(_WORD.findall(arguments, 0, _ENOUGH_CHARACTERS)) >= fewest_words
    return arguments.strip() if is_prose and not _OURS.search(command) else None
