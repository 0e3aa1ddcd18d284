"""The figures by which readings are judged."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import correlation

from sentiment_history.calibration.examples import MOOD_DIMENSIONS, Example, Replay

Figures = dict[str, float]

_FALSE_ALARMS = 0.05
_BANDS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)


def ranking(truth: Iterable[float], scores: Iterable[float]) -> Figures:
    """How well scores put true cases first. `truth` must hold both 0 and 1.

    scikit-learn has these three, but it would be most of the installation.
    """
    counts = Counter(zip(scores, truth, strict=True))
    positives = sum(count for (_, label), count in counts.items() if label)
    negatives = counts.total() - positives
    hits = alarms = 0
    auc = average_precision = recall = 0.0
    # Equal scores pass any threshold together.
    for score in sorted({score for score, _ in counts}, reverse=True):
        new_hits, new_alarms = counts[score, 1], counts[score, 0]
        auc += (hits + new_hits / 2) / positives * new_alarms / negatives
        hits, alarms = hits + new_hits, alarms + new_alarms
        average_precision += new_hits / positives * hits / (hits + alarms)
        if alarms / negatives <= _FALSE_ALARMS:
            recall = hits / positives
    return {"auc": auc, "average_precision": average_precision, "recall_at_5_percent": recall}


def dimension(examples: Sequence[Example], name: str) -> Figures | None:
    labelled = [example for example in examples if name in example.labels]
    if not labelled:
        return None
    truth, scores = [e.labels[name] for e in labelled], [e.scores[name] for e in labelled]
    figures: Figures = {"turns": len(labelled)}
    truth_varies = len(set(truth)) > 1
    if name in MOOD_DIMENSIONS:
        figures["positive"] = int(sum(truth))
        figures |= ranking(truth, scores) if truth_varies else {}
    elif truth_varies and len(set(scores)) > 1:
        figures["correlation"] = correlation(truth, scores)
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
