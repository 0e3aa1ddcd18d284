"""Reads a scanned message beside the person's earlier ones."""

from sentiment_engine.extract import builtin, discounts
from sentiment_engine.extract.scan import Scan
from sentiment_engine.lexicon.cues import CORRECTING, GLAD, Cues
from sentiment_engine.trace import Trace

UNSURE = 0.2
"""The confidence after a bare paste or a language that no pack reads."""
_CONFIDENCE = tuple(round(0.35 + 0.05 * support, 2) for support in range(13))
"""By points: up to four each for cues and for earlier messages, and four if nothing was skipped."""


def observe(scan: Scan, gap_ms: int | None, earlier: Trace) -> tuple[Cues, float]:
    """The message's cues, and the confidence that it leaves."""
    cues: Cues = {}
    builtin.aftermath(cues, earlier)
    support = min(len(cues) + scan.phrase_kinds, 4) + min(len(earlier.cues), 4)
    cues |= scan.cues
    if scan.kind != "read":
        return cues, UNSURE
    builtin.question_density(cues, scan.question_mark, earlier)
    if scan.prose.pasted:
        cues["beside_paste"] = 1.0
    else:
        builtin.terseness(cues, scan.words, gap_ms, earlier)
    discounts.cheering(cues)
    discounts.habits(cues, earlier)
    return cues, _CONFIDENCE[support if scan.prose.skipped else support + 4]


def says_little(scan: Scan, cues: Cues) -> bool:
    """Such a message, like "go on" or "the second one", does not change how a person feels."""
    if not scan.is_bare:
        return False
    is_new_task = scan.words > 2 and "command" in cues and CORRECTING.isdisjoint(cues)
    return not is_new_task and GLAD.isdisjoint(cues)
