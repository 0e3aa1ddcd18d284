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
    FAILURE,
    HEATED,
    PLAYING,
    WEARY,
    Cues,
)
from sentiment_engine.lexicon.pack import Language
from sentiment_engine.message import to_zone
from sentiment_engine.text.prose import OMITTED
from sentiment_engine.text.tokens import EMOJI, tokenize
from sentiment_engine.trace import Trace

_SECOND, _MINUTE = 1000, 60_000
_SHORT, _LONG = 4, 30
"""Words in a short and in a long message."""
_BURST_GAP = 20 * _SECOND
_COMPLAINING = HEATED | CORRECTING | {"negative_wording"}
_OUTSPOKEN = HEATED | {"swearing"}
_CAPITALS = re.compile(r"\W*[A-ZÀ-ÞЀ-ЯҐ]{2,}(?:['’][A-Z]{1,2})?\W*")
_TWO_CAPITALS = re.compile(r"[A-ZА-Я]{2}")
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
    elif len(_OUTSPOKEN.intersection(cues)) == 1:  # Beside two signs, brevity is no third.
        cues["curt_complaint"] = 1.0
    if len(earlier.words) < 2:
        return
    before_last, last = earlier.words[-2], earlier.words[-1]
    if words <= last <= before_last and words * 3 <= before_last:
        cues["shrinking_messages"] = 1.0
    if gap is not None and gap < _BURST_GAP and last <= 2 * _SHORT:
        cues["short_burst"] = 1.0


def timing(cues: Cues, now: int, gap: int | None, timezone: str | None, earlier: Trace) -> None:
    """Gaps and bursts, and the hour where the person is, which counts only beside weariness."""
    if gap is not None:
        if gap > 30 * _MINUTE:
            cues["long_gap"] = 1.0
        elif (
            gap < _BURST_GAP
            and len(earlier.words) > 1
            and now - earlier.times_ms[-2] < 2 * _BURST_GAP
        ):
            cues["burst"] = 1.0
    if WEARY.isdisjoint(cues):
        return
    if timezone:
        hour = datetime.fromtimestamp(now / 1000, to_zone(timezone)).hour
        if hour >= 23 or hour < 5:
            cues["late_hour"] = 1.0
    if earlier.words and now - earlier.times_ms[0] > 120 * _MINUTE:
        cues["long_sitting"] = 1.0


def punctuation(cues: Cues, prose: str, words: int) -> None:
    """Exclamation, ellipses and emoji, which need no language."""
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
    if "*" in prose and _STAGE_DIRECTION.search(prose):
        cues["stage_direction"] = 1.0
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


def correction(cues: Cues, prose: str, earlier: Trace) -> None:
    """The starred word with which people mend a typo, and how the conversation has gone."""
    if not earlier.cues:
        cues.pop("startled", None)  # With nothing to react to, "hey" is a greeting.
    elif not FAILURE.isdisjoint(cues) and not FAILURE.isdisjoint(earlier.cues[-1]):
        cues["failure_streak"] = 1.0
    if "*" in prose and _STARRED_FIX.match(prose):
        cues["edit"] = 1.0


def aftermath(cues: Cues, earlier: Trace) -> None:
    """A heated or playful message colours the next few, and is not counted twice in its own."""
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


def question_density(cues: Cues, tokens: list[str], earlier: Trace) -> None:
    """Questions against commands, in this message and the few before it."""
    if "?" not in tokens:
        if not ASKING.isdisjoint(cues):  # Many people leave the mark out.
            cues["question"] = 0.75
        return
    cues["question"] = 1.0 if tokens[-1] == "?" else 0.75
    if tokens.count("?") > 1 and "incredulous_marks" not in cues:
        cues["several_questions"] = 1.0
    balance = 0
    for before in earlier.cues[-3:]:
        balance += ("question" in before) - ("command" in before)
    if balance > 0:
        cues["mostly_questions"] = balance / 4 + 0.25
