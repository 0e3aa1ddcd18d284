"""The `actions` extractor: what happened without words, since the person last wrote.

These cues are weak. They wait for the next message, and count for more if it is curt.
"""

from sentiment_engine.lexicon.cues import COURTEOUS, GLAD, Cues
from sentiment_engine.reading import Action

_CUE_OF: dict[Action, str] = {
    "interrupt": "interrupted",
    "refusal": "refused_tool",
    "tool_failure": "tools_failing",
}
_REPEATED = 0.5
_STRONGEST = 1.5
_CURT_WORDS = 8


def with_action(waiting: Cues, action: Action) -> Cues:
    if not isinstance(action, str) or action not in _CUE_OF:
        raise ValueError(f"action must be one of: {', '.join(_CUE_OF)}")
    kind = _CUE_OF[action]
    strength = min(_STRONGEST, waiting[kind] + _REPEATED) if kind in waiting else 1.0
    return waiting | {kind: strength}


def beside_message(cues: Cues, waiting: Cues, words: int) -> None:
    """Add the actions that came before a message to its cues."""
    if 0 < words <= _CURT_WORDS and GLAD.isdisjoint(cues) and COURTEOUS.isdisjoint(cues):
        cues["curt_after_action"] = min(_STRONGEST, sum(waiting.values()))
    cues |= waiting
