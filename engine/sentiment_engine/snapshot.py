"""The versions of a window's snapshot, and the migrations between them."""

from typing import Any

from sentiment_engine.extract.between_turns import BetweenTurns
from sentiment_engine.lexicon.cues import EXTRACTOR_OF
from sentiment_engine.score.setback import SetbackHistory
from sentiment_engine.trace import Trace

VERSION = 3


def upgraded(snapshot: dict[str, Any]) -> dict[str, Any]:
    version = snapshot.get("version")
    if version == VERSION:
        return snapshot
    if version not in (1, 2):
        raise ValueError(
            f"this window has format {version!r}, and this release reads "
            f"1 to {VERSION}: upgrade the package"
        )
    return _from_version_2(_from_version_1(snapshot) if version == 1 else snapshot)


def for_reading(snapshot: dict[str, Any]) -> dict[str, Any]:
    """A snapshot that compresses better and gives the same `Window.read`. Push nothing to it."""
    if snapshot.get("version") != VERSION:
        return snapshot
    times_ms, _, carries, cues, custom = snapshot["trace"]
    # Where another release has left a cue that we do not know, the messages are added up again.
    if not cues or not (snapshot["alive"] | cues[-1]).keys() <= EXTRACTOR_OF.keys():
        return snapshot
    zeros, only_last = [0] * len(cues), [{}] * (len(cues) - 1) + cues[-1:]
    trace = [times_ms, zeros, carries if custom else zeros, only_last, custom]
    return snapshot | {"trace": trace}


def _from_version_1(snapshot: dict[str, Any]) -> dict[str, Any]:
    """It held a list for each message, where later versions hold a list for each field."""
    columns = [list(column) for column in zip(*snapshot["traces"], strict=True)]
    reply = snapshot["reply"]
    return snapshot | {
        "trace": columns or Trace().to_json(),
        "interlude": reply and BetweenTurns(*reply).to_json(),
    }


def _from_version_2(snapshot: dict[str, Any]) -> dict[str, Any]:
    """It knew no setbacks, so they are counted from the next message."""
    return snapshot | {
        "between_turns": snapshot.get("interlude"),
        "penalties": snapshot.get("doubts", {}),
        "setbacks": SetbackHistory().to_json(),
        "answered": True,
        "sitting_since": next(iter(snapshot["trace"][0]), 0),
    }
