"""The screen of `sentiment watch`: live sessions, and their latest changes of strategy."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from sentiment_cli.views.palette import DIMENSION_COLOURS, STYLE_COLOURS
from sentiment_engine import DIMENSIONS
from sentiment_streams.printable import plain

Json = dict[str, Any]

PRESSING_MOODS = ("distressed", "frustrated", "urgent", "tired")
"""The moods that need attention, the most pressing first."""

_LINES_BESIDE_ROWS = 6
_MOST_CHANGES = 8
_WIDTH_FOR_DETAILS = 110
_WIDTH_FOR_BARS = 150
_BAR_CELLS = 6


def attention_order(reading: Json) -> tuple[int, bool, int, float, str]:
    """Scores count only in tenths, and ties go by id, so that rows do not jump about."""
    mood, state = reading["strategy"]["mood"], reading["state"]
    rank = PRESSING_MOODS.index(mood) if mood in PRESSING_MOODS else len(PRESSING_MOODS)
    wants_human = state["cause"] == "wants_human"
    setbacks, frustration = state["setbacks_in_a_row"], round(state["frustration"], 1)
    return rank, not wants_human, -setbacks, -frustration, reading["session_id"]


def room_for_sessions(height: int) -> int:
    return max(1, height - _LINES_BESIDE_ROWS - _room_for_changes(height))


def _room_for_changes(height: int) -> int:
    return max(1, min(_MOST_CHANGES, height // 3))


def board(
    status: Text, readings: Sequence[Json] | None, changes: Sequence[Json], width: int, height: int
) -> RenderableType:
    """`readings` is None while unknown. Ids are wrapped in `Text`, so that none acts as markup."""
    latest = [change_line(change) for change in reversed(changes[-_room_for_changes(height) :])]
    return Group(
        status,
        Text(),
        _sessions(readings or [], width),
        *(
            [Text("No sessions to show. Try `sentiment replay FILE`.", "dim")]
            if readings == []
            else []
        ),
        Text(),
        Text("Strategy changes", "bold"),
        *(latest or [Text("None since this view opened.", "dim")]),
    )


def change_line(event: Json) -> Text:
    clock = datetime.fromtimestamp(event["timestamp"] / 1000).strftime("%H:%M:%S")
    before, after = event["previous_style"], event["strategy"]["style"]
    return Text.assemble(
        (clock, "dim"),
        "  ",
        _style(before, f"{before:>11}"),
        " → ",
        _style(after, f"{after:<11}"),
        "  ",
        plain(event["session_id"]),
        (_details(event), "dim"),
        no_wrap=True,
        overflow="ellipsis",
    )


def _details(event: Json) -> str:
    labels = (f"{name}={value}" for name, value in event["labels"].items())
    parts = [event["mood"], _cause(event["cause"]), *labels]
    return "".join(f"  {plain(part)}" for part in parts if part)


def _cause(cause: str | None) -> str:
    return cause.replace("_", " ") if cause and cause != "other" else ""


def _sessions(readings: Sequence[Json], width: int) -> Table:
    bars, details = width >= _WIDTH_FOR_BARS, width >= _WIDTH_FOR_DETAILS
    table = Table(
        Column("session", ratio=1, no_wrap=True),
        Column("mood", width=10),
        Column("setback", no_wrap=True),
        *([Column("cause", width=14)] if details else []),
        *(
            Column(name if bars else name[:5], header_style=DIMENSION_COLOURS[name].terminal)
            for name in DIMENSIONS
        ),
        *([Column("msgs", justify="right")] if details else []),
        box=None,
        expand=True,
        pad_edge=False,
    )
    for reading in readings:
        state, strategy = reading["state"], reading["strategy"]
        table.add_row(
            Text(plain(reading["session_id"])),
            _mood(strategy),
            _setback(state),
            *([_cause(state["cause"])] if details else []),
            *(_score(state[name], DIMENSION_COLOURS[name].terminal, bars) for name in DIMENSIONS),
            *([str(state["window_size"])] if details else []),
        )
    return table


def _setback(state: Json) -> Text:
    """The last turn's score and, during a run of setbacks, the run's length."""
    score, run = f"{state['setback']:.2f}", state["setbacks_in_a_row"]
    return Text(f"{score} ×{run}", "red") if run else Text(score, "dim")


def _score(score: float, colour: str, bar: bool) -> Text:
    filled = round(score * _BAR_CELLS)
    text = Text.assemble((f"{score:.2f}", colour if filled else "dim"))
    if bar:
        text.append(" " + "■" * filled, colour)
        text.append("·" * (_BAR_CELLS - filled), "dim")
    return text


def _mood(strategy: Json) -> Text:
    if strategy["mood"] and strategy["style"] == "neutral":  # The session is in the holdout.
        return Text(strategy["mood"], "bold")
    return _style(strategy["style"], strategy["mood"] or "neutral")


def _style(style: str, label: str) -> Text:
    return Text(label, "dim" if style == "neutral" else f"bold {STYLE_COLOURS[style].terminal}")
