"""The figures by which readings are judged."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sentiment_cli.calibration.examples import MOOD_DIMENSIONS, Example, Replay

Array = NDArray[np.float64]
Figures = dict[str, float]

_FALSE_ALARMS = 0.05
_BANDS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)


def ranking(truth: Array, scores: Array) -> Figures:
    """How well scores put true cases first. `truth` must hold both 0 and 1."""
    order = np.argsort(-scores, kind="stable")
    # Equal scores pass any threshold together.
    cuts = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    hits = np.cumsum(truth[order])[cuts]
    recall = np.append(0, hits / hits[-1])
    alarms = np.append(0, (cuts + 1 - hits) / (len(order) - hits[-1]))
    return {
        "auc": float(np.diff(alarms) @ (recall[1:] + recall[:-1]) / 2),
        "average_precision": float(np.diff(recall) @ (hits / (cuts + 1))),
        "recall_at_5_percent": float(recall[alarms <= _FALSE_ALARMS].max()),
    }


def dimension(examples: Sequence[Example], name: str) -> Figures | None:
    pairs = [(e.labels[name], e.scores[name]) for e in examples if name in e.labels]
    if not pairs:
        return None
    truth, scores = np.array(pairs).T
    figures: Figures = {"turns": len(pairs)}
    if name in MOOD_DIMENSIONS:
        figures["positive"] = int(truth.sum())
        figures |= ranking(truth, scores) if np.ptp(truth) else {}
    elif np.ptp(truth) and np.ptp(scores):
        figures["correlation"] = float(np.corrcoef(truth, scores)[0, 1])
    return figures


def reliability(examples: Sequence[Example]) -> dict[str, list[bool]]:
    """For each band of the frustration score, whether its turns were frustrated."""
    return {
        f"frustration from {low} to {high} is right": [
            e.labels["frustration"] == 1
            for e in examples
            if "frustration" in e.labels and low < e.scores["frustration"] <= high
        ]
        for low, high in pairwise(_BANDS)
    }


def strategies(replays: Sequence[Replay]) -> dict[str, list[bool]]:
    """For each claim about strategies, whether it held on each turn that it covers."""
    angry, calm, frustrated, changes = [], [], [], []
    for replay in replays:
        turns = replay.examples
        for at, turn in enumerate(turns):
            if turn.angry:
                angry.append(turn.style == "concise")
            if turn.labels.get("frustration") == 1:
                frustrated.append(turn.style == "matched")
            elif all(t.labels.get("frustration") == 0 for t in turns[max(0, at - 3) : at + 1]):
                calm.append(turn.style == "concise")
        changes += [a.style != b.style for a, b in pairwise(turns) if _moodless(a) and _moodless(b)]
    claims = {
        "angry turns answered concise": angry,
        "calm turns answered concise": calm,
        "frustrated turns answered matched": frustrated,
        "turns without a mood that change the style": changes,
    }
    for replay in replays:
        if replay.accept is not None:
            for kind in {"all", replay.kind}:
                claim = f"scenarios ending in an accepted style: {kind}"
                claims.setdefault(claim, []).append(replay.style in replay.accept)
    return claims


def _moodless(example: Example) -> bool:
    return not any(example.labels.get(name) for name in MOOD_DIMENSIONS)
