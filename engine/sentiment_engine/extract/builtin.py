"""The built-in extractors.

Each has two halves. The first observes one message and adds its cues; for `keywords` and
`correction` that is the language pack's work. The second, which all share, turns the cues that
are alive in the window into a signal.
"""

import re
from datetime import datetime

from sentiment_engine.lexicon.cues import (
    ALWAYS_CAPITALS,
    ASKING,
    CORRECTING,
    HEATED,
    PLAYING,
    PROBLEM,
    WEARY,
    Cues,
)
from sentiment_engine.lexicon.modifiers import Hit
from sentiment_engine.lexicon.pack import Language
from sentiment_engine.message import to_zone
from sentiment_engine.text import errors
from sentiment_engine.text.prose import OMITTED
from sentiment_engine.text.tokens import EMOJI, tokenize
from sentiment_engine.trace import Trace

_SECOND, _MINUTE = 1000, 60_000
_SHORT, _LONG = 4, 30
"""Words in a short and in a long message."""
_BURST_GAP = 20 * _SECOND
_BRIEF_REPORT = 7
_RAPID_ORDERS = 5
_LONG_SITTING = 90 * _MINUTE
_CHATTING = PLAYING | {"question", "thanks", "small_talk"}
_COMPLAINING = HEATED | CORRECTING | {"negative_wording"}
_OUTSPOKEN = HEATED | {"swearing"}
_CAPITALS = re.compile(r"\W*[A-ZÀ-ÞЀ-ЯҐ]{2,}(?:['’][A-Z]{1,2})?\W*")
_TWO_CAPITALS = re.compile(r"[A-ZА-Я][A-ZА-Я]")  # With {2}, the search could not skip along.
_STAGE_DIRECTION = re.compile(r"(?<![*\w])\*[a-z]{2,}s(?: [a-z' ,]{1,60})?\*(?![*\w])")
_STARRED_FIX = re.compile(r"\*\w[^*]{0,30}$|\w{1,20}\*$")


def terseness(cues: Cues, words: int, gap: int | None, earlier: Trace) -> None:
    """Length, against this person's own: someone who is always brief is not being curt."""
    if words >= _LONG:
        cues["long_message"] = min(8, words // (_LONG // 2)) / 4
    if words > 2 * _SHORT:
        return
    if HEATED.isdisjoint(cues):
        if words <= _SHORT:
            cues["short_message"] = 1.0
    elif len(_OUTSPOKEN.intersection(cues)) == 1 and "please" not in cues:
        # With two outspoken cues, brevity adds nothing.
        cues["curt_complaint"] = 1.0
    if len(earlier.words) < 2:
        return
    before_last, last = earlier.words[-2], earlier.words[-1]
    if words <= last <= before_last and words * 3 <= before_last:
        cues["shrinking_messages"] = 1.0
    if gap is not None and gap < _BURST_GAP and last <= 2 * _SHORT:
        cues["short_burst"] = 1.0


def timing(cues: Cues, now: int, gap: int | None, earlier: Trace) -> None:
    """Long gaps, bursts, and a run of terse orders."""
    if gap is None:
        return
    if gap > 30 * _MINUTE:
        cues["long_gap"] = 1.0
    elif gap < _BURST_GAP and len(earlier.words) > 1:
        if now - earlier.times_ms[-2] < 2 * _BURST_GAP:
            cues["burst"] = 1.0
        if "short_burst" in cues and _ends_rapid_orders(cues, now, earlier):
            cues["rapid_orders"] = 1.0


def _ends_rapid_orders(cues: Cues, now: int, earlier: Trace) -> bool:
    before = _RAPID_ORDERS - 1
    if len(earlier.words) < before or now - earlier.times_ms[-before] > before * _BURST_GAP:
        return False
    recent = [*earlier.cues[-before:], cues]
    return (
        max(earlier.words[-before:]) <= 2 * _SHORT
        and any("command" in each for each in recent)
        and all(map(_CHATTING.isdisjoint, recent))
    )


def weariness(
    cues: Cues, words: int, now: int, sitting_ms: int, timezone: str | None, earlier: Trace
) -> None:
    """The hour and the length of the sitting. They count only beside another sign of tiredness."""
    is_long = sitting_ms >= _LONG_SITTING
    if is_long and _is_dwindling(words, earlier.words):
        cues["dwindling"] = 1.0
    elif WEARY.isdisjoint(cues):
        return
    if is_long:
        cues["long_sitting"] = 1.0
    if timezone:
        hour = datetime.fromtimestamp(now / 1000, to_zone(timezone)).hour
        if hour >= 23 or hour < 5:
            cues["late_hour"] = 1.0


def _is_dwindling(words: int, earlier: list[int]) -> bool:
    """Whether the last three messages are short, and half as long as those before at most."""
    if not 0 < words <= 2 * _SHORT or len(earlier) < 4:
        return False
    lately, before = (sum(earlier[-2:]) + words) / 3, sum(earlier[:-2]) / (len(earlier) - 2)
    return lately <= min(2 * _SHORT, before / 2)


def problem_report(cues: Cues, hits: list[Hit], words: int) -> None:
    """How a problem is told. A brief report takes the subject as known."""
    if PROBLEM.isdisjoint(cues):
        return
    if "new_task" in cues and any(at < 2 and kind == "new_task" for at, _, kind, _ in hits):
        return
    if 0 < words <= _BRIEF_REPORT:
        cues["brief_report"] = 1.0
    if "after_work" in cues or "after_claimed_fix" in cues:
        cues["problem_after_work"] = 1.0


def pasted_error(cues: Cues, message: str) -> str | None:
    """Errors in the parts of a message that are not prose. Returns the first line of one."""
    if error := errors.error_in(errors.ends_of(message)):
        cues["error_output"] = 1.0
    return error


def punctuation(cues: Cues, prose: str, words: int) -> None:
    """Exclamation, ellipses, stars and emoji, which need no language."""
    if not prose.isascii():
        if emoji := len(EMOJI.findall(prose)):
            cues["emoji"] = min(1.5, 0.5 + 8 * emoji // (words + 1) / 4)
        prose = prose.replace("！", "!").replace("？", "?").replace("…", "...").replace("。", ".")
        prose = prose.replace("؟", "?")
    if "!" in prose:
        cues["exclamation"] = min(3.0, 0.5 + prose.count("!").bit_length() / 2)
        if "?!" in prose or "!?" in prose:
            cues["incredulous_marks"] = 1.0
        if "!!" in prose:
            cues["repeated_exclamation"] = 1.0
    if "??" in prose:
        cues["incredulous_marks"] = 1.3 if "???" in prose else 1.0
    if "*" in prose:
        if _STAGE_DIRECTION.search(prose):
            cues["stage_direction"] = 1.0
        elif _STARRED_FIX.match(prose):
            cues["edit"] = 1.0
    if ".." in prose:
        cues["ellipsis"] = 1.0
    elif prose[-1] in ".?" and prose[0].isupper() and _COMPLAINING.isdisjoint(cues):
        cues["composed"] = 1.0
    if OMITTED in prose:
        cues["quoting"] = 1.0


def capitals(cues: Cues, prose: str, words: int, language: Language) -> None:
    if prose[1:].islower() or not _TWO_CAPITALS.search(prose):
        return
    # Acronyms and constants are not words of the language, so they do not count.
    upper = tokenize(" ".join(filter(_CAPITALS.fullmatch, filter(str.isupper, prose.split()))))
    loud = sum(token not in ALWAYS_CAPITALS and language.knows(token) for token in upper)
    if loud >= 4 or (loud and len(upper) * 2 > words and len(upper) > 1):
        cues["shouting"] = 1.3 if len(upper) * 2 > words else 1.0
    elif loud:
        cues["capitals"] = 0.75 + 0.25 * loud
        last_word = prose.rsplit(maxsplit=1)[-1]
        if last_word.isupper() and "quick" in language.cues(tokenize(last_word)):
            cues["hurry"] = 1.0  # "Restart it now" gives an order of steps; "NOW" asks for haste.


def aftermath(cues: Cues, earlier: Trace) -> None:
    """Mark the message after a heated or playful one, so that the mood lingers for a few turns."""
    if not earlier.cues:
        return
    if not HEATED.isdisjoint(earlier.cues[-1]):
        cues["simmering"] = 1.0
    elif not PLAYING.isdisjoint(earlier.cues[-1]):
        cues["good_humour"] = 1.0


def cadence(cues: Cues, now: int, delay: int | None, earlier: Trace) -> None:
    """Messages in all and in a minute, and how soon the person answers the assistant."""
    count = len(earlier.words)
    if count >= 4:
        cues["sustained"] = 1.0 if count >= 10 else 0.5
    if delay is not None:
        if delay < 45 * _SECOND:
            cues["quick_reply"] = 1.0
        elif delay > 15 * _MINUTE:
            cues["slow_reply"] = 1.0
    if count >= 3 and 3 * _SECOND < (span := now - earlier.times_ms[-3]) < 6 * _MINUTE:
        cues["brisk_pace"] = 1.5 if span < 90 * _SECOND else 1.0 if span < 3 * _MINUTE else 0.5


def question_mark(tokens: list[str], distinct: set[str]) -> float:
    """How surely its marks make a message a question."""
    if "?" not in distinct:
        return 0.0
    return 1.0 if tokens[-1] == "?" else 0.75


def question_density(cues: Cues, mark: float, earlier: Trace) -> None:
    """Questions against commands, in this message and the few before it."""
    if not mark:
        if not ASKING.isdisjoint(cues):  # Many people leave the mark out.
            cues["question"] = 0.75
        return
    cues["question"] = mark
    balance = 0
    for before in earlier.cues[-3:]:
        balance += ("question" in before) - ("command" in before)
    if balance > 0:
        cues["mostly_questions"] = balance / 4 + 0.25
