"""SCRATCHPAD.md, which goes into a prompt: it holds fixed words and numbers, and no one's text."""

from datetime import datetime
from urllib.parse import quote

from sentiment_engine import DIMENSIONS, Reading, State

HEADING = "# SCRATCHPAD.md — Working Memory (auto-generated)"

_VERSION = 1
_FAINT = 0.2
_ADJECTIVES = dict(
    zip(DIMENSIONS, ("frustrated", "playful", "urgent", "curious", "tired", "engaged"), strict=True)
)


def scratchpad(reading: Reading, session_key: str, now: datetime) -> str:
    state, strategy = reading.state, reading.strategy
    # Without `--` or `>`, no key can close the comment.
    marker = quote(session_key, safe=":@+").replace("--", "%2D%2D")
    notes = " ".join([*strategy.suggestions, "Explicit requests come first."])
    return f"""\
{HEADING}
<!-- Updated: {now.isoformat(timespec="seconds")} | TTL: 30m -->
<!-- Session: {marker} | Version: {_VERSION} -->

## Mood
- {_moods(state)}
- **Valence:** {state.valence:+z.1f} | **Arousal:** {state.arousal:.1f} \
| **Confidence:** {state.confidence:.2f}

## Strategy
- **Style:** {strategy.style}
- **Tone:** {strategy.tone}
- **Verbosity:** {strategy.verbosity}
- **Preamble:** {"yes" if strategy.preamble else "no"}
- **Notes:** {notes}
"""


def _moods(state: State) -> str:
    scores = {adjective: getattr(state, name) for name, adjective in _ADJECTIVES.items()}
    primary = state.emotion
    if primary in scores:
        primary += f" ({scores.pop(primary):.2f})"
    second = max(scores, key=scores.__getitem__)
    secondary = f"{second} ({scores[second]:.2f})" if scores[second] >= _FAINT else "none"
    return f"**Primary:** {primary} | **Secondary:** {secondary}"
