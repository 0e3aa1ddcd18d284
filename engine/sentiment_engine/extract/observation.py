"""Reads one of the person's messages, once, into cues."""

from itertools import islice
from typing import Literal, NamedTuple

from sentiment_engine.extract import builtin, discounts, wording
from sentiment_engine.lexicon.cues import CORRECTING, GLAD, IN_ANY_LANGUAGE, Cues
from sentiment_engine.lexicon.detection import Languages
from sentiment_engine.lexicon.modifiers import Hit
from sentiment_engine.lexicon.pack import Language
from sentiment_engine.text.prose import Prose
from sentiment_engine.text.tokens import PAUSE, STOP, tokenize
from sentiment_engine.trace import Trace

TurnKind = Literal["read", "unreadable", "paste", "machine", "assistant", "action", "duplicate"]

UNSURE = 0.2
"""The confidence after a bare paste or a language that no pack reads."""
_BARE_WORDS = 4
_CONFIDENCE = tuple(round(0.35 + 0.05 * support, 2) for support in range(13))
"""By points of support: up to four for cues, four for earlier messages, four for a whole read."""


class Observation(NamedTuple):
    kind: TurnKind
    cues: Cues
    tokens: list[str]
    distinct_tokens: set[str]
    hits: list[Hit]
    words: int
    confidence: float = UNSURE
    says_little: bool = True
    language: Language | None = None


def observe(
    own: Prose, languages: Languages, usual: str, gap_ms: int | None, earlier: Trace
) -> Observation:
    """`usual` is the language of the conversation so far."""
    text = own.text
    tokens = tokenize(text)
    distinct = set(tokens)
    words = len(tokens) - tokens.count(STOP) - tokens.count(PAUSE)
    cues: Cues = {}
    builtin.aftermath(cues, earlier)
    if not tokens or (own.pasted and not any(map(str.isalpha, tokens))):
        return Observation("paste", cues | {"bare_paste": 1.0}, tokens, distinct, [], words)
    language = languages.detect(distinct, usual)
    if language is None:
        found = languages.english.cues(tokens)
        cues |= {kind: found[kind] for kind in found if kind in IN_ANY_LANGUAGE}
        if own.pasted:
            return Observation("paste", cues | {"bare_paste": 1.0}, tokens, distinct, [], words)
        builtin.punctuation(cues, text, words)
        return Observation("unreadable", cues | {"unread": 1.0}, tokens, distinct, [], words)

    hits: list[Hit] = []
    cues |= language.cues(tokens, hits)
    if language.tokens_per_word != 1:
        words = round(words / language.tokens_per_word)
    support = min(len(cues), 4) + min(len(earlier.cues), 4)
    confidence = _CONFIDENCE[support if own.skipped else support + 4]

    discounts.aimed_elsewhere(cues)
    discounts.false_praise(cues)
    discounts.counted_once(cues, words)
    wording.add_cues(cues, tokens, distinct)
    builtin.punctuation(cues, text, words)
    builtin.capitals(cues, text, words, language)
    builtin.correction(cues, text, earlier)
    builtin.question_density(cues, tokens, earlier)
    if own.pasted:
        cues["beside_paste"] = 1.0
    else:
        builtin.terseness(cues, words, gap_ms, earlier)
    discounts.cheering(cues)
    discounts.habits(cues, earlier)
    # "Go on", "the second one" or a row of numbers does not change how a person feels.
    spelled = filter(str.isalpha, tokens)
    bare = words <= _BARE_WORDS or not list(islice(spelled, _BARE_WORDS, _BARE_WORDS + 1))
    new_task = words > 2 and "command" in cues and CORRECTING.isdisjoint(cues)
    says_little = bare and not new_task and GLAD.isdisjoint(cues)
    return Observation(
        "read", cues, tokens, distinct, hits, words, confidence, says_little, language
    )


def asks_for_human(seen: Observation, english: Language) -> bool:
    """English parts are tried on any message, as "supervisor" alone may be taken for Spanish."""
    spans = []
    if "wants_human" in seen.cues:
        if seen.language is not english:
            return True
        spans = [(start, end) for start, end, kind, _ in seen.hits if kind == "wants_human"]
    return english.human_requests.is_in(seen.tokens, spans, "stretched_word" in seen.cues)
