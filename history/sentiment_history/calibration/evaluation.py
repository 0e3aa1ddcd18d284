"""Measures readings against labels and marks. The manual's figures all come from here."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sentiment_engine import DIMENSION_OF_MOOD, SETBACK_FROM
from sentiment_history.calibration.examples import (
    ANGER,
    MOOD_DIMENSIONS,
    SCORES,
    YES_OR_NO,
    Example,
    LabelledTurn,
    Replay,
)
from sentiment_history.calibration.marks_file import MarkedTurn
from sentiment_streams.intervals import Estimate, Sums, share

_RUN = 3
_CAUSES_MEANT = {"wrong": ("not_heard", "wrong_answer")}
"""Labels may leave these two causes together."""

Outcome = tuple[str, str, bool]
"""A claim, the group of a case that it covers, and whether it held there."""


@dataclass(frozen=True)
class Ranking:
    """How well one score follows its labels. Without two kinds of label there are no figures."""

    turns: int
    positive: int | None
    figures: dict[str, Estimate]


@dataclass(frozen=True)
class Share:
    of: int
    estimate: Estimate


def rankings(
    replays: Sequence[Replay],
    marked: Sequence[Example] = (),
    polarity: Callable[[str], float] | None = None,
) -> dict[str, Ranking]:
    """Needs scikit-learn. `polarity` is a sentiment scorer to compare with, such as VADER."""
    turns = [turn for replay in replays for turn in replay.turns]
    examples = [*marked, *(turn.example for turn in turns)]
    negativity = [(turn.example, -polarity(turn.text)) for turn in turns] if polarity else []
    found = {}
    for name in SCORES:
        scored = [(each, each.scores[name]) for each in examples if name in each.scores]
        found[name] = _ranking(name, scored)
        if name in ("setback", "frustration"):
            found[f"{name} by VADER"] = _ranking(name, negativity)
    return {title: each for title, each in found.items() if each}


def shares(
    replays: Sequence[Replay], marks: Sequence[MarkedTurn] = (), marked: Sequence[Example] = ()
) -> dict[str, Share]:
    """How often each claim holds. `marked` is what `from_marks` makes of the marks."""
    outcomes = [outcome for replay in replays for outcome in _outcomes(replay)]
    outcomes += [("readings marked right", m.conversation, m.verdict == "right") for m in marks]
    outcomes += [("marked turns read rightly now", e.group, not e.is_misread) for e in marked]
    by_claim: defaultdict[str, defaultdict[str, list[bool]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for claim, group, held in outcomes:
        by_claim[claim][group].append(held)
    found = {}
    for claim in sorted(by_claim):
        sums = Sums.of((len(held), sum(held)) for held in by_claim[claim].values())
        found[claim] = Share(int(sums.turns), share(sums))
    return found


def _ranking(name: str, scored: Sequence[tuple[Example, float]]) -> Ranking | None:
    from sentiment_history.calibration.ranking import correlation, estimated, ranking

    rows = [(each.labels[name], score, each.group) for each, score in scored if name in each.labels]
    if not rows:
        return None
    truth, scores, groups = zip(*rows, strict=True)
    if name not in YES_OR_NO:
        return Ranking(len(rows), None, estimated(correlation, truth, scores, groups))
    figures = estimated(ranking, truth, scores, groups)
    if name != "setback":
        figures.pop("recall_at_80_percent_precision", None)
    return Ranking(len(rows), int(sum(truth)), figures)


def _outcomes(replay: Replay) -> Iterator[Outcome]:
    claims = [*_about_setbacks(replay.turns), *_about_strategies(replay.turns)]
    if replay.accept is not None:
        for kind in {"all", replay.kind}:
            claim = f"scenarios ending in an accepted style: {kind}"
            claims.append((claim, replay.style in replay.accept))
    return ((claim, replay.group, held) for claim, held in claims)


def _about_setbacks(turns: Sequence[LabelledTurn]) -> Iterator[tuple[str, bool]]:
    true_run = 0
    for turn in turns:
        if (label := turn.example.labels.get("setback")) is None:
            continue
        state, true_run = turn.reading.state, true_run + 1 if label else 0
        is_called = state.setback >= SETBACK_FROM
        if is_called:
            yield "setbacks: turns called setbacks that are", bool(label)
        if label:
            yield "setbacks: setbacks called so", is_called
        if label and is_called and turn.true_cause:
            meant = _CAUSES_MEANT.get(turn.true_cause, (turn.true_cause,))
            yield "setbacks: the cause is right, among setbacks found", state.cause in meant
        if state.setbacks_in_a_row >= _RUN:
            yield "three in a row: precision", true_run >= _RUN
        if true_run >= _RUN:
            yield "three in a row: recall", state.setbacks_in_a_row >= _RUN


def _about_strategies(turns: Sequence[LabelledTurn]) -> Iterator[tuple[str, bool]]:
    for turn in turns:
        labels, strategy = turn.example.labels, turn.reading.strategy
        frustrated, is_called = labels.get("frustration"), strategy.mood == "frustrated"
        if is_called and frustrated is not None:
            yield "frustration: turns called frustrated that are", bool(frustrated)
        if frustrated:
            yield "frustration: frustrated turns called so", is_called
            yield "frustrated turns answered matched", strategy.style == "matched"
        elif frustrated == 0:
            yield "calm turns answered concise", strategy.style == "concise"
        if labels.get(ANGER) == 2:
            yield "angry turns answered concise", strategy.style == "concise"
        hinted = DIMENSION_OF_MOOD.get(strategy.mood or "calm") if turn.reading.hint else None
        if hinted and hinted in labels:
            yield "hinted turns that have the mood", bool(labels[hinted])
    for before, after in pairwise(turn.example for turn in turns):
        if _has_no_mood(before) and _has_no_mood(after):
            has_changed = before.strategy.style != after.strategy.style
            yield "turns without a mood that change the style", has_changed


def _has_no_mood(example: Example) -> bool:
    labels = [example.labels[name] for name in MOOD_DIMENSIONS if name in example.labels]
    return bool(labels) and not any(labels)
