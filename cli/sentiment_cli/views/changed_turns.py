"""The turns whose strategy would change under other settings, with totals."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from sentiment_cli.terminal import clip, paint
from sentiment_engine import Strategy
from sentiment_history.calibration.backtest import Accuracy, Backtest, ChangedTurn
from sentiment_streams.printable import plain

_CHANGE_WIDTH = len("distressed -> frustrated")


def changed_turns(result: Backtest, other_name: str, width: int) -> Iterator[str]:
    for conversation, changes in groupby(result.changes, key=lambda change: change.conversation):
        yield paint(plain(conversation), bold=True)
        for change in changes:
            start = f"{change.turn:>5}  {_change(change):<{_CHANGE_WIDTH}}  "
            yield start + clip(" ".join(change.text.split()), max(width - len(start), 20))
    if result.changes:
        yield ""
    touched = len({change.conversation for change in result.changes})
    yield paint(
        f"Under {plain(other_name)}, {len(result.changes):,} of {result.turns:,} turns would "
        f"change, in {touched:,} of {result.conversations:,} conversations.",
        bold=True,
    )
    for change_name, count in Counter(map(_change, result.changes)).most_common():
        yield f"{count:>5}  {change_name}"
    yield from _accuracy("labelled turns", result.turn_accuracy)
    yield from _accuracy("labelled endings", result.ending_accuracy)


def _change(change: ChangedTurn) -> str:
    return f"{_name(change.current)} -> {_name(change.other)}"


def _name(strategy: Strategy) -> str:
    return strategy.mood or "neutral"


def _accuracy(cases: str, accuracy: Accuracy) -> Iterator[str]:
    if total := accuracy.labelled:
        yield (
            f"Accuracy on {total:,} {cases}: {accuracy.current / total:.1%} now, "
            f"{accuracy.other / total:.1%} under the other settings."
        )
