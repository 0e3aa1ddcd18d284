"""A brief for the person's own assistant, followed by their turns, within a size budget."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from importlib.resources import files

from sentiment_engine.authorship.machine_text import DIGEST_LABEL
from sentiment_engine.text.tokens import BREAKS, tokenize
from sentiment_history.report.chats import Chat, Turn
from sentiment_history.report.repeats import instruction_score
from sentiment_streams.printable import plain

FIRST_LINE = DIGEST_LABEL
"""The readers know this line, and never take a digest for the person's own words."""
LAST_LINE = "[End of the digest]"
DEFAULT_KILOBYTES = 150
FEWEST_KILOBYTES = 4

_NOTE_BYTES = 400
"""Room for the note that counts what was left out."""
_OTHER_IDS_SHOWN = 2
_LINE_OVERHEAD_BYTES = 200
"""Added to a line's size when ranking, so that a few idle words do not outrank a full sentence."""


class _Line:
    """One turn, or several with the same words."""

    def __init__(self, turns: list[Turn]) -> None:
        self.turns, self.first = turns, turns[0]
        self.conversations = conversations = len({turn.chat for turn in turns})
        marks: list[str] = sorted({turn.action for turn in turns if turn.action})
        if any(turn.is_setback for turn in turns):
            marks.append("setback")
        if others := [turn.address for turn in turns[1:][-_OTHER_IDS_SHOWN:]]:
            spread = f" in {conversations} conversations" if conversations > 1 else ""
            marks.append(f"x{len(turns)}{spread}, also {' '.join(others)}")
        marked = f" ({'; '.join(marks)})" if marks else ""
        self.text = f"{self.first.address}{marked} {_quoted(self.first.words.prose)}"
        self.size = _size(self.text)

    def worth_per_byte(self) -> float:
        """Wording that instructs counts most, then a setback, a stop, and having been repeated."""
        worth = (
            0.05
            + instruction_score(self.first.words.prose)
            + 0.6 * max(turn.setback for turn in self.turns)
            + 0.3 * any(turn.action for turn in self.turns)
            + 0.2 * min(self.conversations - 1, 3)
        )
        return worth / (self.size + _LINE_OVERHEAD_BYTES)


def digest(chats: Sequence[Chat], zone: tzinfo | None, budget_bytes: int) -> Iterator[str]:
    """The digest's lines, with the oldest conversation first. `chats` has the newest first."""
    yield FIRST_LINE
    if not (lines := _fold(turn for chat in reversed(chats) for turn in chat.turns)):
        yield "No messages of the person's were found. Tell them so, and propose no rules."
        yield LAST_LINE
        return
    brief = (files(__package__) / "digest_brief.md").read_text(encoding="utf-8")
    headings = {chat: _heading(chat, zone) for chat in chats}
    room = budget_bytes - sum(map(_size, (FIRST_LINE, brief, LAST_LINE))) - _NOTE_BYTES
    kept = _within(room, lines, headings)
    yield brief
    yield _note(lines, kept)
    for line in lines:
        if line in kept:
            if heading := headings.pop(line.first.chat, None):
                yield heading
            yield line.text
    yield LAST_LINE


def _fold(turns: Iterable[Turn]) -> list[_Line]:
    same: dict[str, list[Turn]] = defaultdict(list)
    for turn in turns:
        # Inner punctuation counts, because "no, add it" and "no add it" are opposites.
        if not BREAKS.issuperset(tokenize(prose := turn.words.prose)):
            same[" ".join(prose.casefold().split()).rstrip(".!?")].append(turn)
    return list(map(_Line, same.values()))


def _within(room: int, lines: list[_Line], headings: dict[Chat, str]) -> set[_Line]:
    """As many lines as fit with their headings. Of two that are worth the same, the newer."""
    kept: set[_Line] = set()
    unpaid = {chat: _size(heading) for chat, heading in headings.items()}
    least_worth_first = sorted(lines, key=_Line.worth_per_byte)
    for line in reversed(least_worth_first):
        cost = line.size + unpaid.get(line.first.chat, 0)
        if cost <= room:
            room -= cost
            kept.add(line)
            unpaid.pop(line.first.chat, None)
    return kept


def _note(lines: list[_Line], kept: set[_Line]) -> str:
    turns = [turn for line in lines for turn in line.turns]
    note = f"Turns with words: {len(turns):,}. Conversations: {len({t.chat for t in turns}):,}."
    if left_out := [turn for line in lines if line not in kept for turn in line.turns]:
        note += (
            f" Left out to fit the size limit, as least likely to hold an instruction: "
            f"{len(left_out):,} turns, of which {sum(t.is_setback for t in left_out):,} are "
            "setbacks. Tell the person, who can choose fewer with --project or --since, or raise "
            "--digest-size."
        )
    return note


def _heading(chat: Chat, zone: tzinfo | None) -> str:
    day = f" {datetime.fromtimestamp(time / 1000, zone):%Y-%m-%d}" if (time := chat.started) else ""
    return f"\n# Conversation{day} {_quoted(chat.project) if chat.project else ''}".rstrip()


def _quoted(text: str) -> str:
    """On one line, so that no text can pass for the brief. Hosts would attach an `@file`."""
    return plain(json.dumps(text.strip(), ensure_ascii=False)).replace("@", "\\u0040")


def _size(line: str) -> int:
    return len(line.encode()) + 1
