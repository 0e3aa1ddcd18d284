"""Many conversations, one line for each, with the most setbacks first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from rich.cells import set_cell_size

from sentiment_cli.terminal import clip, paint
from sentiment_cli.views.palette import STYLE_COLOURS
from sentiment_engine import CAUSES_IN_WORDS, Cause, Style, to_zone
from sentiment_history.conversation_summary import ConversationSummary
from sentiment_streams.printable import plain

_TITLE_WIDTH = 44
_HEADING = f"setbacks  turns  peak  ends         date        {'title':<{_TITLE_WIDTH}}  id"


class SummaryLine(NamedTuple):
    setbacks: int
    peak_frustration: float
    started_ms: int
    turns: int
    last_style: Style
    title: str
    id: str
    causes: Counter[Cause]
    alerts: Counter[str]

    @classmethod
    def of(cls, each: ConversationSummary) -> "SummaryLine":
        return cls(
            len(each.setbacks),
            each.peak_frustration,
            each.started_ms or 0,
            each.turns,
            each.window.style,
            each.thread.title,
            each.thread.id,
            Counter(each.setbacks.values()),
            Counter(alert.reason for alert in each.alerts),
        )


def summary_table(summaries: Iterable[SummaryLine], timezone: str | None) -> Iterator[str]:
    lines = sorted(summaries, key=_worst_then_latest)
    yield paint(_HEADING, bold=True)
    for line in lines:
        style = line.last_style
        ending = paint(f"{style:<11}", STYLE_COLOURS[style].terminal, dim=style == "neutral")
        title = set_cell_size(clip(line.title, _TITLE_WIDTH), _TITLE_WIDTH)
        figures = f"{line.setbacks or '.':>8}{line.turns:>7}  {line.peak_frustration:.2f}"
        # The id stays whole, because `--conversation` takes it.
        yield f"{figures}  {ending}  {_date(line.started_ms, timezone)}  {title}  {plain(line.id)}"
    setbacks, turns = sum(line.setbacks for line in lines), sum(line.turns for line in lines)
    plural = "" if len(lines) == 1 else "s"
    yield paint(f"{setbacks:>8}{turns:>7}  in {len(lines):,} conversation{plural}", bold=True)
    yield ""
    if causes := sum((line.causes for line in lines), Counter[Cause]()).most_common():
        counts = (f"{CAUSES_IN_WORDS[cause]} {count:,}" for cause, count in causes)
        yield f"Causes of the setbacks: {', '.join(counts)}."
    if alerts := sum((line.alerts for line in lines), Counter[str]()).most_common():
        counts = (f"{reason} {count:,}" for reason, count in alerts)
        yield f"Alerts that these would have raised: {', '.join(counts)}."
    yield "Peak is of frustration. See one conversation turn by turn with --conversation ID."


def _worst_then_latest(line: SummaryLine) -> tuple[float, ...]:
    return -line.setbacks, -line.peak_frustration, -line.started_ms


def _date(time_ms: int, timezone: str | None) -> str:
    if not time_ms:
        return " " * len("2026-01-01")
    time = datetime.fromtimestamp(time_ms // 1000, UTC)
    return str(time.astimezone(to_zone(timezone) if timezone else None).date())
