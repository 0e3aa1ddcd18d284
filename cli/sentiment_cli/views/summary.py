"""Many conversations, one line for each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sentiment_cli.playback import Analysis
from sentiment_cli.terminal import clip, paint, plain
from sentiment_cli.views.palette import STYLE_COLOURS
from sentiment_engine import STYLES, Style

_COUNTED = [style for style in STYLES if style != "neutral"]
_HEADING = f"  turns  {'  '.join(_COUNTED)}  peak  ends         conversation"
_TITLE_WIDTH = 60


class SummaryLine(NamedTuple):
    name: str
    styles: Counter[Style]
    peak_frustration: float
    last_style: Style

    @classmethod
    def of(cls, analysis: Analysis) -> "SummaryLine":
        thread = analysis.thread
        # The id stays whole, because `--conversation` takes it.
        name = plain(thread.id)
        if thread.title != thread.id:
            name += f"  {clip(thread.title, _TITLE_WIDTH)}"
        return cls(name, analysis.styles, analysis.peak_frustration, analysis.window.style)


def summary_table(summaries: Iterable[SummaryLine]) -> Iterator[str]:
    yield paint(_HEADING, bold=True)
    total: Counter[Style] = Counter()
    conversations = 0
    for name, styles, peak, last in summaries:
        total.update(styles)
        conversations += 1
        ending = paint(f"{last:<11}", STYLE_COLOURS[last].terminal, dim=last == "neutral")
        yield f"{_counts(styles)}  {peak:.2f}  {ending}  {name}"
    plural = "" if conversations == 1 else "s"
    yield paint(f"{_counts(total)}{'':21}{conversations:,} conversation{plural}", bold=True)
    yield ""
    yield "Turns are the person's, counted by the style they called for. Peak is of frustration."
    yield "See one turn by turn with --conversation ID."


def _counts(styles: Counter[Style]) -> str:
    cells = [f"{styles[style] or '.':>{len(style)}}" for style in _COUNTED]
    return f"{styles.total():>7}  {'  '.join(cells)}"
