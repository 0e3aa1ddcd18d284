"""Separates a person's own words from what they pasted and from what a machine wrote."""

import re
from dataclasses import dataclass

from sentiment_engine.authorship import machine_text
from sentiment_engine.text.shell import without_commands

EDGE = 2000
"""Characters looked at from each end of a message. People write before or after a long paste."""
_HEAD, _TAIL = 400, 200
"""Characters of the person's own words that are read."""
_FENCE = "```"
OMITTED = " _ "
"""Stands for code or a quotation, so that the words on either side do not become a phrase."""

_MAY_HOLD_MORE_THAN_PROSE = re.compile(r"[\n`\"'“«„「『‘<>{\[=:;$@_](?<!\w')")
_FENCED = re.compile(r"```(?:[^`]++|`(?!``))*+```|~~~[^~]*+~~~|\"\"\"[^\"]*+\"\"\"")
# A line that opens like a prompt, a quotation, a table, a log entry, a stack frame or code.
_PASTED_LINE = re.compile(
    r"(?:[ ]{3}|\t)[ \t]*+(?![-*•] |\d\d?[.)] )"  # Indented, and not an item of a list.
    r"|\s*+(?:[$|{}\]+│├└┌╭╰─═^❌✅⚠✓✔✗✘×⨯ℹ→●]|>(?!:)|<(?!3|-)|//|/\*|#[^# ]|--|==|@@"
    r"|\[(?:[^\]]{0,40}[\d:/]|(?i:info|warn|error|debug|trace|fatal|vite|webpack))"
    r"|at (?:[^\s(]+ ?\(\S*[:./]|\S*[./]\S*[(:])"
    r"|File \"|Traceback|Caused by|npm (?:ERR|WARN|error|warn)|PS [A-Z]:"
    r"|(?:import|from|const|let|var|def|class|return|raise|export|function) [\w.{*]+ ?"
    r"(?:[=(:;,{]|import |from |$)|\"[^\"]{1,60}\":|[\w.]+ ?= |[\w.]+\(.*\)$|On .{5,80} wrote:$)"
)
# Where a paste begins within a line: `TypeError:`, `10:15:02`, `app.js:12`, `{"`, `=>` or `WARN]`.
# A time that follows a word is part of a sentence.
# Here and in _INLINE the first character is matched alone, which lets the search skip along a line.
_PASTE_MARK = re.compile(
    r"[:{=EWIDF](?:(?<=:)(?:(?<=Error:)|(?<=Exception:)|(?<=Warning:)|(?<=^error:)|(?<=fatal:)"
    r"|(?<=ERROR:)|(?<![^\W\d] \d\d:)(?<![^\W\d] \d:)\d\d:\d\d|\d\d:\d\d[.,]\d{3}"
    r"|(?<=[a-z)]:)\d+[: ]|(?<=[a-z)]:)\d+$)"
    r"|(?<=\{)[\"'\s]|(?<==)>"
    r"|(?<!\w\w)(?:(?<=E)RROR|(?<=W)ARN(?:ING)?|(?<=I)NFO|(?<=D)EBUG|(?<=F)(?:ATAL|AIL(?:ED)?))"
    r"(?:[\]|:]| +[-\[a-z]))"
)
_WORD = r"[^\W\d_][a-zß-ÿа-яіїєґё'’]*+[,.!?]*+"
# A line that opens with three ordinary words, or holds nothing else.
_PLAIN_LINE = re.compile(
    rf"\n(?:[-*•] |\d\d?[.)] )?((?:{_WORD} (?:{_WORD} ){{2}}|[\u3040-\u9fff]{{4}})[^\n]*+"
    rf"|(?:{_WORD} ?|[A-Z']++[,.!?]*+ ){{1,3}}(?:[A-Z']++[.!?]++)?(?=\n))"
)
# Inline code, a quotation in any marks, a tag, an @mention or a URL.
_INLINE = re.compile(
    r"[`\"“«„「『‘'<@h](?:(?<=`)[^`\n]{1,300}`|(?<=\")[^\"\n]{1,400}\"|(?<=“)[^”\n]{1,400}”"
    r"|(?<=『)[^』\n]{1,400}』|(?<=«)[^»\n]{1,400}»"
    r"|(?<=„)[^“”\n]{1,400}[“”]|(?<=「)[^」\n]{1,400}」"
    r"|(?<=[‘'])(?<!\w.)\w[^'’\n]{0,200}+(?:['’]\w[^'’\n]{0,80}+)?['’](?!\w)"
    r"|(?<=<)[/?!]?[a-zA-Z][^<>\n]{0,200}>|(?<=@)[!-~]+|(?<=h)ttps?://[!-~]+)"
)
# A tag that a person put before their words. A log's has a level, a date, seconds or a path.
_TYPED_TAG = re.compile(
    r"^\[(?!(?i:info|warn|error|debug|trace|fatal|vite|webpack)|\d+\]|[^\]]*[^\W\d][:/.]\w"
    r"|[^\]]*\d[-:/]\d+[-:/]\d)([^\]\n]{1,30})\](?= )",
    re.MULTILINE,
)
_EMPHASISED = re.compile(r"_(?<!\w_)_?([^\W_][^_\n]{0,80}+)(?<! )__?(?!\w)")
_END_OF_PASTE = re.compile(r"[)\]}'\"] +|  +| [-–—] |<-+ ?")
_END_OF_PASTE_OR_SENTENCE = re.compile(rf"{_END_OF_PASTE.pattern}|\. ")


@dataclass(slots=True)
class Prose:
    text: str
    pasted: bool = False
    """Whether code, logs or quoted lines were left out."""
    skipped: bool = False
    """Whether the message was too long to read whole."""


def split(message: str) -> Prose | None:
    """The person's own words, or None if a program wrote the whole turn."""
    if (words := machine_text.own_words(message)) is None:
        return None
    message = words
    if len(message) <= _HEAD and not _MAY_HOLD_MORE_THAN_PROSE.search(message):
        return Prose(without_commands(message, OMITTED))

    skipped = len(message) > 2 * EDGE
    text = _both_ends(message) if skipped else message
    fences = 0
    if "`" in text or "~" in text or '"""' in text:
        text, fences = _FENCED.subn("\n", text)
    text, pasted = _own_lines(_without_markup(text.strip().replace("\r", "")))
    if len(text) > _HEAD + _TAIL:
        text, skipped = f"{text[:_HEAD]}\n{text[-_TAIL:]}", True
    return Prose(without_commands(text, OMITTED), pasted or fences > 0, skipped)


def is_machine_written(message: str) -> bool:
    """Whether a program, not the person, wrote the whole of this "user" turn."""
    return machine_text.own_words(message) is None


def _both_ends(message: str) -> str:
    # The part left out may open or close a fence; keep each end on its own side of it.
    fence = _FENCE if "`" in message and message.count(_FENCE, EDGE, -EDGE) % 2 else ""
    # A line cut in half loses the opening that shows it to be a log line.
    tail = message[-EDGE:]
    tail = tail[tail.find("\n", 0, EDGE // 2) + 1 :]
    return f"{message[:EDGE]}\n{fence}\n{tail}"


def _without_markup(text: str) -> str:
    """Undo `_emphasis_` and an opening `[tag]`. Several tagged lines are a log."""
    if "_" in text:
        text = _EMPHASISED.sub(r"\1", text)
    if "[" in text and text.startswith("[") + text.count("\n[") == 1:
        text = _TYPED_TAG.sub(r"\1,", text)
    return text


def _own_lines(text: str) -> tuple[str, bool]:
    """Drop pasted lines, keeping words typed just before a paste or just after its end."""
    lines = [*filter(None, text.split("\n"))]
    count = len(lines)
    if count > 6:  # Deep in a long message, only a line that looks typed is taken to be.
        middle = "\n".join(["", *lines[2:-2], ""])
        lines[2:-2] = list(dict.fromkeys(_PLAIN_LINE.findall(middle)))[:12]
    pasted = len(lines) * 2 < count
    own = []
    for line in lines:
        if (line[-1] in ";{}" and line is not lines[0]) or _PASTED_LINE.match(line):
            pasted = True
            continue
        bare = _INLINE.sub(OMITTED, line)
        if mark := _PASTE_MARK.search(bare):
            pasted = True
            own.append(bare[: bare.rfind(" ", 0, mark.start()) + 1])
            if line is lines[-1]:
                own.append(_words_after_paste(bare[mark.end() :], alone=count == 1))
        else:
            own.append(bare)
    return "\n".join(filter(None, own)), pasted


def _words_after_paste(rest: str, alone: bool) -> str:
    """On the last line a person may write on after the paste. A log's own sentences go on too."""
    end = _END_OF_PASTE_OR_SENTENCE if alone else _END_OF_PASTE
    parts = end.split(rest[-_TAIL:].strip())
    return parts[-1] if len(parts) > 1 and (alone or _PLAIN_LINE.match(f"\n{parts[-1]}\n")) else ""
