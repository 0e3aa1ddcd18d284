"""Says in plain words what a reading is and why."""

from sentiment_engine import data_files
from sentiment_engine.engine import Engine
from sentiment_engine.extract.observation import UNSURE
from sentiment_engine.lexicon.cues import DESCRIPTIONS, DISTRESSING, EXTRACTORS
from sentiment_engine.reading import (
    DIMENSION_OF_MOOD,
    DIMENSIONS,
    SETBACK_FROM,
    Cause,
    Reading,
    State,
)
from sentiment_engine.score.weights import Scores

CAUSES_IN_WORDS: dict[Cause, str] = {
    "still_failing": "something does not work",
    "not_heard": "not being heard",
    "wrong_answer": "a wrong answer",
    "unasked_change": "a change that was not asked for",
    "wants_human": "wanting to reach a person",
    "other": "no clear cause",
}

_EXPLAINED = (*DIMENSION_OF_MOOD.values(), "valence")
"""The scores for which a cue can be a reason."""
_WORTH_NAMING = 0.12
_MOST_REASONS = 6


def reasons(state: State, engine: Engine | None = None) -> list[str]:
    """Short phrases for the cues behind a state's moods, the most influential first.

    Pass the engine that gave the state if it has other weights or its own scorer.
    """
    influence: dict[str, float] = {}
    for signal in state.signals:
        if signal.name not in EXTRACTORS:
            if signal.score:
                influence[f"the {signal.name} extractor"] = signal.score
            continue
        for kind in filter(DESCRIPTIONS.__contains__, signal.evidence):
            pull = _pull(kind, state, engine)
            if pull >= _WORTH_NAMING or signal.name == "actions":
                influence[DESCRIPTIONS[kind]] = pull
    return sorted(influence, key=influence.__getitem__, reverse=True)


def setback_reasons(state: State) -> list[str]:
    """Short phrases for the cues that make the last turn a setback, the strongest first."""
    return [DESCRIPTIONS[kind] for kind in state.setback_evidence if kind in DESCRIPTIONS]


def explain(reading: Reading, engine: Engine | None = None) -> str:
    """The whole reading, for the person it is about. `engine` is as for `reasons`."""
    state, strategy = reading.state, reading.strategy
    if not state.window_size:
        return "No recent messages, so there is no reading."
    messages = "message" if state.window_size == 1 else "messages"
    because = "; ".join(_chief_reasons(state, engine)) or "nothing stands out"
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
    if state.setback >= SETBACK_FROM:
        run = f", {state.setbacks_in_a_row} in a row" if state.setbacks_in_a_row > 1 else ""
        why = "; ".join(setback_reasons(state)) or "many weak signs"
        lines.append(f"Setback ({state.setback:.2f}{run}): {why}")
    if state.cause and state.cause != "other":
        lines.append(f"Cause: {CAUSES_IN_WORDS[state.cause]}")
    lines.append(f"Reply style: {strategy.style}. {' '.join(strategy.suggestions)}".strip())
    return "\n".join(lines)


def _chief_reasons(state: State, engine: Engine | None) -> list[str]:
    """The strongest reasons, and every action: those are weak, but no message shows them."""
    actions = [
        DESCRIPTIONS.get(kind)
        for signal in state.signals
        if signal.name == "actions"
        for kind in signal.evidence
    ]
    ranked = enumerate(reasons(state, engine))
    return [reason for rank, reason in ranked if rank < _MOST_REASONS or reason in actions]


def _pull(kind: str, state: State, engine: Engine | None) -> float:
    """How much one cue raises any of a state's scores."""
    if kind in DISTRESSING and state.emotion == "distressed":
        return float("inf")
    if engine and engine.has_own_scorer:
        cues = {cue: 1.0 for signal in state.signals for cue in signal.evidence}
        scores = Scores(*engine.scorer(state.signals, cues))
        del cues[kind]
        without = Scores(*engine.scorer(state.signals, cues))
        return float(max(abs(getattr(scores, n) - getattr(without, n)) for n in _EXPLAINED))
    weights = engine.weights if engine else data_files.load("weights")
    return float(max(weights[name].get(kind, 0.0) * getattr(state, name) for name in _EXPLAINED))
