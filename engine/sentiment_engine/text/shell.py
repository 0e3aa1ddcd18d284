"""Finds shell commands typed into a sentence, where a rude word is only a package's name."""

import re

_TAKE_A_NAME = "npx|uvx|cd|mkdir|rm|chmod|grep|curl"
_TAKE_A_VERB = (
    "npm|pnpm|yarn|bun|pip|pip3|pipx|uv|poetry|conda|brew|apt|apt-get|dnf|pacman|cargo|gem"
    "|composer|winget|choco|git|docker|kubectl"
)
_PROGRAMS = frozenset(f"{_TAKE_A_NAME}|{_TAKE_A_VERB}".split("|"))
_VERBS = (
    "i|install|uninstall|add|remove|upgrade|update|run|exec|get|pull|push|logs|clone|checkout|switch"
    "|branch|merge|commit|tag"
)
# Words that show the sentence going on about the command, as in "npm install is still broken".
_GOES_ON = (
    "is|was|and|but|or|then|so|to|it|the|on|in|now|just|still|again|keeps|gives|says|fail|broke"
    "|fails|failed|failing|breaks|hangs|crashes|crashed|does|did|has|not|won|doesn|didn|isn|doesnt"
    "|didnt|wont|isnt|works|worked|sucks|fucking"
)
_FLAGS = r"(?: --?\w[\w=-]*+)*+"
_NAME = rf" (?!(?:{_GOES_ON})(?![\w-]))[@~./]?\w(?:[-@./:=]*+\w)*+"
_JOINED_NAME = r" @?\w++(?:[-@./:=]++\w++)++"
_COMMAND = re.compile(
    rf"(?<!\S)(?:{_TAKE_A_NAME}|(?:{_TAKE_A_VERB})(?: (?:{_VERBS})\b| -[A-Z]\w*))"
    rf"{_FLAGS}(?:(?:{_NAME}){{1,3}}+$|{_NAME}(?:{_JOINED_NAME})*+){_FLAGS}",
    re.MULTILINE,
)


def without_commands(text: str, stand_in: str) -> str:
    if _PROGRAMS.isdisjoint(text.split()):
        return text
    return _COMMAND.sub(stand_in, text)
