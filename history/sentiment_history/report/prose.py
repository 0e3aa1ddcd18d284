"""The lines of a message that the person typed, word for word.

The engine's own split decides what a paste is. Its result cannot be quoted, because it keeps only
a few hundred characters and blanks out inline code.
"""

import re

from sentiment_engine.text.prose import EDGE, OMITTED, split
from sentiment_history.report.repeats import instruction_score

_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_OPENS_AS_PASTE = re.compile(r"(?: {4}|\t)\s*+(?![-*•] |\d\d?[.)] )|\s*+[❯⏺⎿]")
"""Indented and no item of a list, or copied from an assistant's terminal."""
_ONLY_WORDS = re.compile(r"\s*+(?:[^\W\d_]++(?:['’][a-z]++)?,? ){2,}+[^\W\d_]++[.!?]?\s*+")
_VARIABLE = re.compile(r"^(?:export )?[A-Z][A-Z\d_]*+=(?:\"[^\"\n]*+\"|\S*+)\s*?$\n?", re.MULTILINE)
"""A line of a `.env` file."""
_OPENS_WITH_WORDS = re.compile(
    r"\s*+(?:[-*•] |\d\d?[.)] )?(?:(?:[^\W\d_][\w'’]*,? ){3}|[^\0-\u2fff]{4})"
)
_CITED_LINE_NUMBER = re.compile(r"(?<=[a-z] )([\w./-]++):\d+(?:-\d+)?(?= )")
"""As in "in app.js:12 we do this", where the engine would take the rest for a compiler's output."""
_LINES_AT_EACH_END = 2


def own_prose(message: str) -> str:
    message = _VARIABLE.sub("", message) if "=" in message else message
    whole = split(message)
    if whole is None:
        return ""
    if not (whole.pasted or whole.skipped):
        return message
    text = _FENCED.sub("\n", message)
    if len(text) > 2 * EDGE:
        # A line that is cut loses the opening that shows it to be a paste, so it goes too.
        text = text[:EDGE] + "\n" + text[-EDGE:].split("\n", 1)[-1]
    lines = list(filter(str.strip, text.splitlines()))
    # Between the ends of a message with a paste, a line must also look typed.
    middle = slice(_LINES_AT_EACH_END, max(_LINES_AT_EACH_END, len(lines) - _LINES_AT_EACH_END))
    if whole.pasted:
        lines[middle] = filter(_OPENS_WITH_WORDS.match, lines[middle])
    return "\n".join(dict.fromkeys(filter(None, map(_typed_part, lines))))


def _typed_part(line: str) -> str:
    # People indent a list of rules, as well as code.
    if _ONLY_WORDS.fullmatch(line) and instruction_score(line.strip()) == 1:
        return line.strip()
    if _OPENS_AS_PASTE.match(line) or line.rstrip().endswith((";", "{", "}")):
        return ""
    if (own := split(_CITED_LINE_NUMBER.sub(r"\1", line))) is None:
        return ""
    return (f" {own.text} ".replace(OMITTED, " … ") if own.pasted else line).strip()
