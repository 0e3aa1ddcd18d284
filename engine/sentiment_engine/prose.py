"""Separates a person's own words from what they pasted and from what a machine wrote."""

import re
from typing import NamedTuple

EDGE = 3000
"""Characters looked at from each end of a message. People write around a paste, seldom deep in."""
_HEAD, _TAIL = 700, 400
_FENCE = "```"
OMITTED = " _ "
"""Stands for code or a quotation, so that the words on either side do not become a phrase."""

_MACHINE_TAGS = (
    "task-notification|system-reminder|system_reminder|command-name|command-message|command-args"
    "|local-command-[a-z]+|bash-(?:input|stdout|stderr)|ide_[a-z_]+|environment_details"
    "|environment_context|tool_result|tool_response|function_results|user-prompt-submit-hook"
    "|attached_files|additional_data|teammate-message|cross-session-message|scheduled-task"
    "|media:[a-z]+"
)
_MACHINE_BLOCK = re.compile(
    rf"<({_MACHINE_TAGS})\b.*?(?:</\1>|\Z)"
    r"|<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
    r"|\[Reply style[^\n]*"
    r"|\A\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d [^\]\n]{1,30}\]",
    re.DOTALL,
)
_MACHINE_OPENING = re.compile(
    r"\s{0,9}(?:\[(?:cron:|Subagent Context|OpenClaw heartbeat|Request interrupted|System Message"
    r"|Terminal \S+ notification|ERROR\] You did not use a tool|TASK RESUMPTION)"
    r"|@agent (?:Continue|Try Again|Enable|Accept|Dismiss|Pause)\b"
    r"|This session is being continued from a previous conversation"
    r"|Caveat: The messages below were generated|Stop hook feedback:|Read HEARTBEAT\.md)"
)

_FENCED = re.compile(r"```.*?```|~~~.*?~~~|\"\"\".*?\"\"\"", re.DOTALL)
_MAY_HOLD_PASTE = re.compile(r"[\n`\"“«„「‘<>{}\[\]/\\=:;|#$(]|\B'")
_PASTED_LINE = re.compile(
    r"(?:[ ]{3}|\t)[ \t]*+(?![-*•] |\d\d?[.)] )"  # indented, and not an item of a list
    r"|\s*+(?:[>$|{}<\]+│├└┌╭╰─═^❌✅⚠✓✔✗✘×⨯ℹ→●]|//|/\*|#[^# ]|--|==|@@|\[[^\]]{1,40}\]"
    r"|at \S+ ?[(:]|File \"|Traceback|Caused by|npm (?:ERR|WARN|error|warn)|PS [A-Z]:|\(\S+\) \S"
    r"|(?:import|from|const|let|var|def|class|return|export|async|function) [\w.{*]+ ?(?:[=(:;,{]"
    r"|import |from |$)|\"[^\"]{1,60}\":|\S+ @ \S+$|On .{5,80} wrote:$)"
    r"|.*[;{}]$"
)
_PASTE_MARK = re.compile(
    r"(?<![\w.])(?:[\w.]{1,60}(?:Error|Exception|Warning)(?::| \[)"
    r"|(?:Error|Warning|Uncaught|fatal|error(?= ?[\[:] ?[A-Z\[])|FAIL(?:ED)?|ERROR|WARN(?:ING)?"
    r"|INFO|DEBUG|FATAL)(?: ?[:\[\]|(-]| [a-z]+[./_]| [A-Z]\w+Error)"
    r"|\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:|\d\d:\d\d:\d\d|[\w-]{1,60}\.\w{1,4}(?:\?\S{1,30})?:\d+"
    r"|(?:GET|POST|PUT|DELETE|PATCH) (?:/|http)|Failed to \w+|\w{1,30}@[\w.-]{1,40}[: ]\S{0,60} ?[$%#] )"
    r"|\{[\"'\s]|=>|\); "
)
_INLINE = re.compile(
    r"`[^`\n]{1,300}`|\"[^\"\n]{1,400}\"|“[^”\n]{1,400}”|«[^»\n]{1,400}»|„[^“”\n]{1,400}[“”]"
    r"|「[^」\n]{1,400}」|‘[^’\n]{1,300}’(?!\w)|'(?<!\w')\w[^'\n]{0,200}(?:'\w[^'\n]{0,80})?'(?!\w)"
    r"|https?://\S+|</?[a-zA-Z][^<>\n]{0,200}>"
)


class Prose(NamedTuple):
    text: str
    pasted: bool = False
    """Whether code, logs or quoted lines were left out."""
    skipped: bool = False
    """Whether the message was too long to read whole."""
    machine: bool = False
    """Whether a program wrote all of it."""


def split(message: str) -> Prose:
    """Return the person's own words, in time that does not depend on the message's length."""
    if len(message) <= _HEAD and not _MAY_HOLD_PASTE.search(message):
        return Prose(message, machine=message[:1] in "@TR" and _opens_like_a_machine(message))
    if _opens_like_a_machine(message):
        return Prose("", machine=True)

    skipped = len(message) > 2 * EDGE
    text = _both_ends(message) if skipped else message
    if "<" in text or "[" in text:
        text, blocks = _MACHINE_BLOCK.subn("", text)
        if blocks and not text.strip():
            return Prose("", machine=True)
    fences = 0
    if _FENCE in text or "~~~" in text or '"""' in text:
        text, fences = _FENCED.subn("\n", text)
    text, pasted = _own_lines(text)
    if len(text) > _HEAD + _TAIL:
        text, skipped = f"{text[:_HEAD]}\n{text[-_TAIL:]}", True
    return Prose(_INLINE.sub(OMITTED, text), pasted or fences > 0, skipped)


def is_machine_written(message: str) -> bool:
    """Whether a program, not the person, wrote the whole of this "user" turn."""
    return split(message).machine


def _opens_like_a_machine(message: str) -> bool:
    return _MACHINE_OPENING.match(message) is not None


def _both_ends(message: str) -> str:
    head, tail = message[:EDGE], message[-EDGE:]
    # The part left out may open or close a fence; keep each end on its own side of it.
    fence = _FENCE if message.count(_FENCE, EDGE, -EDGE) % 2 else ""
    # A line cut in half loses the opening that shows it to be a log line.
    cut = tail.find("\n", 0, EDGE // 2) + 1
    return f"{head}\n{fence}\n{tail[cut:]}"


def _own_lines(text: str) -> tuple[str, bool]:
    """Drop pasted lines, keeping words typed just before a paste or just after its end."""
    lines = text.strip().splitlines()
    last = len(lines) - 1
    own = []
    pasted = False
    for number, line in enumerate(lines):
        if not line:
            continue
        if _PASTED_LINE.match(line) and (number or line[0] in ">$" or not _mark(line)):
            pasted = True
        elif mark := _mark(line):
            pasted = True
            if before := line[: mark.start()].strip(" ["):
                own.append(before)
            if number == last:
                own.append(_words_after_paste(line[mark.end() :]))
        else:
            own.append(line)
    return "\n".join(own), pasted


def _mark(line: str) -> re.Match[str] | None:
    return _PASTE_MARK.search(line, 0, _HEAD)


def _words_after_paste(rest: str) -> str:
    """An error's own text ends with a full stop, a bracket or a dash; a person may write on."""
    parts = re.split(r"[.)\]}'\"] +|  +| [-–—] ", rest[-_TAIL:])
    return parts[-1] if len(parts) > 1 else ""
