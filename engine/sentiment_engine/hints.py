"""The fixed words around a hint. Its wording for each mood is in `data/strategies.toml`."""

HINT_LABEL = "[Note for this turn, from Sentiment Archaeology]"
"""Opens every hint, so that neither the model nor the engine takes one for the person's words."""

WITHDRAWAL = f"{HINT_LABEL} Earlier notes no longer apply."
"""For the first turn after a hinted stretch, on a host that keeps hints in its history."""


def labelled(wording: str) -> str:
    """The hint for a wording, on one line so that it can be taken out of a message again."""
    line = " ".join(wording.split()).removeprefix(HINT_LABEL).strip()
    return f"{HINT_LABEL} {line}" if line else ""
