"""The versions of a window's snapshot, and how an older one is brought up to date."""

from typing import Any

from sentiment_engine.extract.between_turns import BetweenTurns
from sentiment_engine.trace import Trace

VERSION = 2


def upgraded(snapshot: dict[str, Any]) -> dict[str, Any]:
    version = snapshot.get("version")
    if version == VERSION:
        return snapshot
    if version != 1:
        raise ValueError(
            f"this window has format {version!r}, and this release reads "
            f"1 to {VERSION}: upgrade the package"
        )
    trace = Trace()
    for message in snapshot["traces"]:
        trace.append(*message)
    reply = snapshot["reply"]
    return snapshot | {
        "trace": trace.to_json(),
        "interlude": reply and BetweenTurns(*reply).to_json(),
    }
