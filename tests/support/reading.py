"""Short ways to read a few messages with the default engine."""

from sentiment_engine import Engine, Message

SECOND, MINUTE, HOUR = 1000, 60_000, 3_600_000
MIDNIGHT = 1_767_225_600_000
NOON = MIDNIGHT + 12 * HOUR
AN_ATTEMPT = ("the invoice page shows an error", "AI: Fixed, it should work now.")


def chat(*turns, start=NOON, gap=MINUTE, timezone=None):
    """Turns are the person's, unless they start with "AI: "."""
    return [
        Message(
            "assistant" if text.startswith("AI: ") else "user",
            text.removeprefix("AI: "),
            start + number * gap,
            timezone=timezone,
        )
        for number, text in enumerate(turns)
    ]


def read(*turns, **timing):
    return Engine().analyze(chat(*turns, **timing))


def state(*turns, **timing):
    return read(*turns, **timing).state


def style(*turns, **timing):
    return read(*turns, **timing).strategy.style


def evidence(state, extractor):
    return next(signal.evidence for signal in state.signals if signal.name == extractor)


def rows(*tables):
    """Each line of a table is a label, a space and a sentence."""
    return [tuple(line.split(" ", 1)) for table in tables for line in table.strip().splitlines()]


def sentences(table):
    return [text for _, text in rows(table)]
