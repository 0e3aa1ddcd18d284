"""Says in plain words what a reading is and why."""

from sentiment_engine import data_files
from sentiment_engine.extract.observation import UNSURE
from sentiment_engine.lexicon.cues import DESCRIPTIONS, DISTRESSING, EXTRACTORS
from sentiment_engine.reading import DIMENSION_OF_MOOD, DIMENSIONS, FrustrationCause, Reading, State
from sentiment_engine.score.basis import Basis
from sentiment_engine.score.weights import Scores

CAUSES_IN_WORDS: dict[FrustrationCause, str] = {
    "still_failing": "something keeps failing",
    "not_heard": "not being heard",
    "unasked_change": "a change that was not asked for",
    "wants_human": "wanting to reach a person",
    "other": "nothing in particular",
}

_TELLING = (*DIMENSION_OF_MOOD.values(), "valence")
"""The scores for which a cue is a reason: the moods, and the tone either way."""
_WORTH_NAMING = 0.12
_MOST_REASONS = 6


def reasons(state: State) -> list[str]:
    """Short phrases for the cues behind a state, those that bear on its scores most first."""
    basis = getattr(state, "_basis", None)
    bearing: dict[str, float] = {}
    for signal in state.signals:
        if signal.name not in EXTRACTORS:
            if signal.score:
                bearing[f"the {signal.name} extractor"] = signal.score
            continue
        for kind in filter(DESCRIPTIONS.__contains__, signal.evidence):
            pull = _pull(kind, state, basis)
            if pull >= _WORTH_NAMING or signal.name == "actions":
                bearing[DESCRIPTIONS[kind]] = pull
    return sorted(bearing, key=bearing.__getitem__, reverse=True)


def explain(reading: Reading) -> str:
    """The whole reading, for the person it is about."""
    state, strategy = reading.state, reading.strategy
    if not state.window_size:
        return "No recent messages, so there is no reading."
    messages = "message" if state.window_size == 1 else "messages"
    because = "; ".join(_chief_reasons(state)) or "nothing stands out"
    if state.confidence <= UNSURE:
        because += (
            " (unsure: the last message is old, only a paste, or in a language not read here)"
        )
    lines = [
        f"Reading: {state.emotion} "
        f"(confidence {state.confidence:.2f}, from {state.window_size} {messages})",
        ", ".join(f"{name} {getattr(state, name):.2f}" for name in DIMENSIONS),
        f"Why: {because}",
    ]
    if state.cause and state.cause != "other":
        lines.append(f"Cause of frustration: {CAUSES_IN_WORDS[state.cause]}")
    lines.append(f"Reply style: {strategy.style}. {' '.join(strategy.suggestions)}".strip())
    return "\n".join(lines)


def _chief_reasons(state: State) -> list[str]:
    """The strongest reasons, and every action: those are weak, but no message shows them."""
    actions = [
        DESCRIPTIONS.get(kind)
        for signal in state.signals
        if signal.name == "actions"
        for kind in signal.evidence
    ]
    ranked = enumerate(reasons(state))
    return [reason for rank, reason in ranked if rank < _MOST_REASONS or reason in actions]


def _pull(kind: str, state: State, basis: Basis | None) -> float:
    """How much a cue bears on a state, by the scorer that gave it.

    A state that was copied or decoded has no basis, so the shipped weights stand in.
    """
    if kind in DISTRESSING and state.emotion == "distressed":
        return float("inf")
    if basis and basis.own_scorer:
        without = {other: strength for other, strength in basis.cues.items() if other != kind}
        scored = Scores(*basis.own_scorer(basis.signals_of(basis.cues), basis.cues))
        otherwise = Scores(*basis.own_scorer(basis.signals_of(without), without))
        return float(max(abs(getattr(scored, n) - getattr(otherwise, n)) for n in _TELLING))
    weights = basis.weights if basis else data_files.load("weights")
    return float(max(weights[name].get(kind, 0.0) * getattr(state, name) for name in _TELLING))
