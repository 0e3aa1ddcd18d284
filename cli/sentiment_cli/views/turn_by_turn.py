"""A conversation turn by turn, with the reasons. Plain strings, because there may be 100,000."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache

from sentiment_cli.terminal import clip, paint
from sentiment_cli.views.palette import DIMENSION_COLOURS, STYLE_COLOURS
from sentiment_engine import (
    CAUSES_IN_WORDS,
    DIMENSIONS,
    STYLES,
    Engine,
    Reading,
    State,
    explain,
    setback_reasons,
    to_zone,
)
from sentiment_history.conversation_summary import ReadTurn

_FAINT = 15
"""In hundredths. A lower score is not worth a mention."""
_MOST_REASONS = 4
_STYLE_WIDTH = max(map(len, STYLES))


def turn_by_turn(turns: list[ReadTurn], last: Reading, engine: Engine, width: int) -> Iterator[str]:
    timezone = engine.config.timezone
    timed = any(turn.timestamp is not None for turn in turns)
    digits = len(str(len(turns)))
    margin = digits + len("  00:00" if timed else "") + 2 + _STYLE_WIDTH + 2
    indent, room = " " * margin, max(width - margin, 20)
    styles = {style: _style_label(style) for style in STYLES}
    dim = paint("{}", dim=True).format
    day = None
    for number, turn in enumerate(turns, 1):
        clock = "       " if timed else ""
        if turn.timestamp is not None:
            new_day, clock = _day_and_clock(turn.timestamp // 60_000, turn.timezone or timezone)
            if new_day != day:
                yield paint(day := new_day, bold=True)
        opening = clip(" ".join(turn.opening.split()), room)
        yield f"{dim(f'{number:>{digits}}{clock}')}  {styles[turn.style]}  {opening}"
        if turn.setback:
            yield indent + paint(clip(_setback(turn.setback), room), "yellow")
        if turn.alerts:
            yield indent + paint(f"alert: {', '.join(turn.alerts)}", "red", bold=True)
        if scores := _scores(turn.scores):
            yield indent + scores
        if turn.reasons:
            yield indent + dim(clip("; ".join(turn.reasons[:_MOST_REASONS]), room))
    yield ""
    yield explain(last, engine)


def _setback(state: State) -> str:
    run = f", {state.setbacks_in_a_row} in a row" if state.setbacks_in_a_row > 1 else ""
    why = "; ".join(setback_reasons(state))
    return f"setback {state.setback:.2f}{run}: {CAUSES_IN_WORDS[state.cause or 'other']} ({why})"


def _style_label(style: str) -> str:
    label = style.ljust(_STYLE_WIDTH)
    if style == "neutral":
        return paint(label, dim=True)
    return paint(label, STYLE_COLOURS[style].terminal, bold=True)


def _scores(scores: tuple[float, ...]) -> str:
    # Engagement is seldom near zero, so it would crowd every line.
    return "  ".join(
        [
            _score_label(name, hundredths)
            for name, score in zip(DIMENSIONS, scores, strict=True)
            if (hundredths := round(score * 100)) >= _FAINT and name != "engagement"
        ]
    )


@lru_cache(maxsize=1024)
def _score_label(name: str, hundredths: int) -> str:
    return paint(f"{name} {hundredths / 100:.2f}", DIMENSION_COLOURS[name].terminal)


@lru_cache(maxsize=1)
def _day_and_clock(minute: int, timezone: str | None) -> tuple[str, str]:
    time = datetime.fromtimestamp(minute * 60, UTC).astimezone(
        to_zone(timezone) if timezone else None
    )
    return f"{time.date()} ({time.tzname()})", f"  {time.hour:02}:{time.minute:02}"
