"""Many conversations, one line for each, with the most friction first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from rich.cells import set_cell_size

from sentiment_cli.terminal import clip, paint
from sentiment_cli.views.palette import STYLE_COLOURS
from sentiment_engine import Style, to_zone
from sentiment_history.conversation_summary import ConversationSummary
from sentiment_history.scoring import Friction
from sentiment_streams.printable import plain

_TITLE_WIDTH = 44
_HEADING = f"friction  turns  peak  ends         date        {'title':<{_TITLE_WIDTH}}  id"
_KINDS: dict[Friction, str] = {
    "frustrated": "frustrated turns",
    "correction": "corrections",
    "refusal": "refusals",
    "interrupt": "interrupts",
}


class SummaryLine(NamedTuple):
    friction: int
    peak_frustration: float
    started_ms: int
    turns: int
    last_style: Style
    title: str
    id: str
    kinds: Counter[Friction]

    @classmethod
    def of(cls, each: ConversationSummary) -> "SummaryLine":
        return cls(
            each.friction_total,
            each.peak_frustration,
            each.started_ms or 0,
            each.turns,
            each.window.style,
            each.thread.title,
            each.thread.id,
            each.friction,
        )


def summary_table(summaries: Iterable[SummaryLine], timezone: str | None) -> Iterator[str]:
    lines = sorted(summaries, key=_worst_then_latest)
    yield paint(_HEADING, bold=True)
    for line in lines:
        style = line.last_style
        ending = paint(f"{style:<11}", STYLE_COLOURS[style].terminal, dim=style == "neutral")
        title = set_cell_size(clip(line.title, _TITLE_WIDTH), _TITLE_WIDTH)
        figures = f"{line.friction or '.':>8}{line.turns:>7}  {line.peak_frustration:.2f}"
        # The id stays whole, because `--conversation` takes it.
        yield f"{figures}  {ending}  {_date(line.started_ms, timezone)}  {title}  {plain(line.id)}"
    friction, turns = sum(line.friction for line in lines), sum(line.turns for line in lines)
    plural = "" if len(lines) == 1 else "s"
    yield paint(f"{friction:>8}{turns:>7}  in {len(lines):,} conversation{plural}", bold=True)
    yield ""
    kinds = (f"{name} {sum(line.kinds[kind] for line in lines):,}" for kind, name in _KINDS.items())
    yield f"Friction: {', '.join(kinds)}. A moment with several counts once."
    yield "Peak is of frustration. See one conversation turn by turn with --conversation ID."


def _worst_then_latest(line: SummaryLine) -> tuple[float, ...]:
    return -line.friction, -line.peak_frustration, -line.started_ms


def _date(time_ms: int, timezone: str | None) -> str:
    if not time_ms:
        return " " * len("2026-01-01")
    time = datetime.fromtimestamp(time_ms // 1000, UTC)
    return str(time.astimezone(to_zone(timezone) if timezone else None).date())
