"""Measures the engine on the conversations that are set aside, with 95% intervals.

python -m fitting.measure DATA_FOLDER [--tuned] [--sets NAME...] [--vader]

It prints figures alone, never a message, so that those conversations stay unread.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import auc, average_precision_score, roc_curve
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from fitting import corpus
from sentiment_engine import Engine, Reading

RESAMPLES = 400
PUBLIC = ("emowoz", "uss", "gh_incivility", "convabuse", "goemotions", "fb_va")
_MOODS_OF_STYLE = {
    "concise": ("frustration", "urgency"),
    "matched": ("playfulness",),
    "gentle": ("fatigue",),
    "exploratory": ("curiosity",),
    "neutral": (),
}
_MOODS = [mood for moods in _MOODS_OF_STYLE.values() for mood in moods]


@dataclass(frozen=True, slots=True)
class Answer:
    """What the engine made of one labelled turn."""

    group: str
    labels: dict[str, float]
    reading: Reading
    vader: float | None
    before: "Answer | None"

    @property
    def style(self) -> str:
        return self.reading.strategy.style

    @property
    def has_the_mood(self) -> bool:
        return any(map(self.labels.get, _MOODS_OF_STYLE[self.style]))

    @property
    def has_no_mood(self) -> bool:
        return not any(map(self.labels.get, _MOODS))


Row = tuple[str, float, float]
"""A turn's group, the truth about it and its score."""


def ranking(truth: Sequence[float], scores: Sequence[float]) -> list[float]:
    """AUC, average precision, and recall at 5% false alarms."""
    alarms, recall, _ = roc_curve(truth, scores, drop_intermediate=False)
    precision = average_precision_score(truth, scores)
    return [auc(alarms, recall), precision, recall[alarms <= 0.05].max()]


def correlation(truth: Sequence[float], scores: Sequence[float]) -> list[float]:
    return [np.corrcoef(truth, scores)[0, 1]]


def share(_: Sequence[float], outcomes: Sequence[float]) -> list[float]:
    return [np.mean(outcomes)]


def report(title: str, rows: Sequence[Row], figures: Callable[..., list[float]], runs: int) -> None:
    """Print figures, with intervals from resampling whole conversations."""
    if not rows:
        return
    members = defaultdict(list)
    for at, (group, _, _) in enumerate(rows):
        members[group].append(at)
    groups = list(members.values())
    truth, scores = np.array([row[1:] for row in rows], dtype=float).T
    texts = [f"{figure:.3f}" for figure in figures(truth, scores)]
    if runs:
        draws = np.random.default_rng(0).integers(len(groups), size=(runs, len(groups)))
        samples = (np.concatenate([groups[drawn] for drawn in draw]) for draw in draws)
        resampled = [figures(truth[sample], scores[sample]) for sample in samples]
        lows, highs = np.nanpercentile(resampled, [2.5, 97.5], axis=0)
        texts = [f"{t} ({a:.2f} to {b:.2f})" for t, a, b in zip(texts, lows, highs, strict=True)]
    positive = f", {truth.sum():.0f} with it" if figures is ranking else ""
    print(f"  {title} ({len(rows)}{positive}): {' / '.join(texts)}")


def report_scores(answers: Sequence[Answer], runs: int) -> None:
    for name in ("frustration", "playfulness", "curiosity", "valence", "arousal"):
        figures = ranking if name in _MOODS else correlation
        known = [answer for answer in answers if name in answer.labels]
        rows = [(a.group, a.labels[name], getattr(a.reading.state, name)) for a in known]
        report(name, rows, figures, runs)
    known = [a for a in answers if "frustration" in a.labels and a.vader is not None]
    rows = [(a.group, a.labels["frustration"], -a.vader) for a in known]
    report("frustration by VADER", rows, ranking, runs)


def report_styles(answers: Sequence[Answer], runs: int) -> None:
    def claim(title: str, turns: Sequence[Answer], holds: Callable[[Answer], bool]) -> None:
        report(title, [(turn.group, 1, holds(turn)) for turn in turns], share, runs)

    frustrated = [a for a in answers if a.labels["frustration"]]
    angry = [a for a in answers if a.labels["frustration_level"] == 2]
    calm = [a for a in answers if not a.labels["frustration"]]
    moodless = [a for a in answers if a.has_no_mood and a.before and a.before.has_no_mood]
    hinted = [a for a in answers if a.reading.hint]
    styled = [a for a in answers if a.style != "neutral"]
    claim("hinted turns that have the mood", hinted, lambda a: a.has_the_mood)
    claim("turns with any style that have the mood", styled, lambda a: a.has_the_mood)
    claim("frustrated turns answered concise", frustrated, lambda a: a.style == "concise")
    claim("clearly angry turns answered concise", angry, lambda a: a.style == "concise")
    claim("frustrated turns answered matched", frustrated, lambda a: a.style == "matched")
    claim("other turns answered concise", calm, lambda a: a.style == "concise")
    claim("style changes between moodless turns", moodless, lambda a: a.style != a.before.style)


def report_scenarios(folder: Path, set_aside: bool, runs: int) -> None:
    rows = []
    for scenario in corpus.conversations(folder, "scenarios", set_aside=set_aside):
        reading = Engine().analyze(message for message, _ in corpus.messages(scenario))
        rows.append((scenario["id"], 1, reading.strategy.style in scenario["accept"]))
    report("ending in an accepted style", rows, share, runs)
    report("the traps among them", [row for row in rows if "trap" in row[0]], share, runs)


def replay(folder: Path, name: str, set_aside: bool, with_vader: bool) -> Iterator[Answer]:
    engine, vader = Engine(), SentimentIntensityAnalyzer()
    for conversation in corpus.conversations(folder, name, set_aside=set_aside):
        window, answer = engine.window(), None
        for message, labels in corpus.messages(conversation):
            reading = window.push(message)
            if labels:
                peer = vader.polarity_scores(message.content)["compound"] if with_vader else None
                answer = Answer(corpus.group_of(conversation), labels, reading, peer, answer)
                yield answer


def main() -> None:
    every_set = ("chats", "scenarios", *PUBLIC)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.jsonl.gz for each set")
    parser.add_argument("--sets", nargs="+", default=every_set, choices=every_set)
    parser.add_argument("--tuned", action="store_true", help="the part that was tuned on instead")
    parser.add_argument("--vader", action="store_true", help="score frustration with VADER too")
    arguments = parser.parse_args()
    folder, set_aside = arguments.folder, not arguments.tuned
    runs = RESAMPLES if set_aside else 0
    print("Moods: AUC / average precision / recall at 5% false alarms. Tones: correlation.")
    for name in arguments.sets:
        print(name)
        if name == "scenarios":
            report_scenarios(folder, set_aside, runs)
            continue
        sources = corpus.CHATS if name == "chats" else [name]
        answers = [a for each in sources for a in replay(folder, each, set_aside, arguments.vader)]
        report_scores(answers, runs)
        if name == "chats":
            report_styles(answers, runs)


if __name__ == "__main__":
    main()
