"""The six dimensions over a conversation, on the bands of its strategies."""

import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from math import ceil
from pathlib import Path

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from sentiment_cli.terminal import clip
from sentiment_cli.views.palette import DIMENSION_COLOURS, STYLE_COLOURS
from sentiment_engine import DIMENSIONS, STYLES, Style
from sentiment_history.conversation_summary import ReadTurn

_MOST_POINTS = 400
_MOST_MARKERS = 60
_LETTER_WIDTH = 0.0105
"""As a share of the plot's width."""
_INK, _FAINT_INK, _RULE = "#22262b", "#6b727c", "#d9dce1"

Band = tuple[Style, float, float]


def save_plot(
    path: Path, title: str, turns: list[ReadTurn], thresholds: dict[str, dict[str, float]]
) -> None:
    with warnings.catch_warnings():
        # A title in a script that the font lacks still leaves a useful picture.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(title, turns, thresholds).savefig(path, dpi=150)


def draw(title: str, turns: list[ReadTurn], thresholds: dict[str, dict[str, float]]) -> Figure:
    step = ceil(len(turns) / _MOST_POINTS)
    groups = [turns[start : start + step] for start in range(0, len(turns), step)]
    positions = [index * step + (len(group) + 1) / 2 for index, group in enumerate(groups)]
    bands = list(_bands(groups))

    figure = Figure(figsize=(9, 6.4), layout="constrained")
    figure.get_layout_engine().set(h_pad=0.06, w_pad=0.12)  # type: ignore[union-attr, call-arg]
    strip, *rows = figure.subplots(7, sharex=True, height_ratios=[0.42, *[1] * len(DIMENSIONS)])
    _draw_strip(strip, bands, len(turns))
    strip.set_title(
        clip(title, 70), loc="left", color=_INK, weight="bold", pad=10, parse_math=False
    )
    for index, (name, axes) in enumerate(zip(DIMENSIONS, rows, strict=True)):
        scores = [sum(turn.scores[index] for turn in group) / len(group) for group in groups]
        _draw_dimension(axes, name, positions, scores, bands)
        if name in thresholds:
            axes.axhline(thresholds[name]["enter"], color=_FAINT_INK, linewidth=0.7, dashes=(4, 4))

    averaged = f", averaged over {step:,} at a time" if step > 1 else ""
    rows[-1].set_xlabel(f"the person's messages{averaged}", color=_FAINT_INK)
    rows[-1].set_xlim(0.5, len(turns) + 0.5)
    rows[-1].xaxis.set_major_locator(
        MaxNLocator(12, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )
    _draw_legend(figure, {style for style, _, _ in bands})
    return figure


def _bands(groups: list[list[ReadTurn]]) -> Iterator[Band]:
    def usual_style(group: list[ReadTurn]) -> Style:
        return Counter(turn.style for turn in group).most_common(1)[0][0]

    start = 0.5
    for style, run in groupby(groups, key=usual_style):
        end = start + sum(map(len, run))
        yield style, start, end
        start = end


def _draw_strip(axes: Axes, bands: list[Band], length: int) -> None:
    _tidy(axes, "strategy", _INK)
    axes.set_yticks([])
    axes.spines["bottom"].set_visible(False)
    for style, start, end in bands:
        axes.axvspan(start, end, color=STYLE_COLOURS[style].plot, linewidth=0)
        if (end - start) / length >= _LETTER_WIDTH * len(style):
            ink = _INK if style == "neutral" else "white"
            axes.text((start + end) / 2, 0.47, style, ha="center", va="center", color=ink, size=9)


def _draw_dimension(
    axes: Axes, name: str, positions: list[float], scores: list[float], bands: list[Band]
) -> None:
    colour = DIMENSION_COLOURS[name].plot
    _tidy(axes, name, colour)
    for style, start, end in bands:
        if style != "neutral":
            axes.axvspan(start, end, color=STYLE_COLOURS[style].plot, alpha=0.09, linewidth=0)
    few = len(scores) <= _MOST_MARKERS
    axes.fill_between(positions, scores, color=colour, alpha=0.22, linewidth=0)
    axes.plot(
        positions, scores, "o-" if few else "-",
        color=colour, linewidth=1.8 if few else 1, markersize=3.5, clip_on=False, zorder=3,
    )  # fmt: skip
    axes.set_ylim(0, 1)
    axes.set_yticks([0, 1])


def _tidy(axes: Axes, label: str, colour: str) -> None:
    axes.set_ylabel(label, color=colour, rotation=0, ha="right", va="center", weight="bold")
    axes.yaxis.set_label_coords(-0.03, 0.5)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(_RULE)
    axes.tick_params(length=0, pad=5, labelsize=8, labelcolor=_FAINT_INK)


def _draw_legend(figure: Figure, styles: set[Style]) -> None:
    keys: list[Artist] = [
        Patch(color=STYLE_COLOURS[style].plot, label=style) for style in STYLES if style in styles
    ]
    keys.append(Line2D([], [], color=_FAINT_INK, linewidth=0.7, dashes=(4, 4), label="threshold"))
    figure.legend(
        handles=keys, loc="outside lower right", ncols=len(keys), frameon=False, fontsize=9
    )
