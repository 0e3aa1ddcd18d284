"""Reads what a person's message shows by itself, whatever came before it."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal

from sentiment_engine.extract import builtin, discounts, likeness, wording
from sentiment_engine.lexicon.cues import IN_ANY_LANGUAGE, Cues
from sentiment_engine.lexicon.detection import Languages
from sentiment_engine.lexicon.modifiers import Hit
from sentiment_engine.lexicon.pack import Language
from sentiment_engine.text import prose
from sentiment_engine.text.tokens import BREAKS, PAUSE, STOP, tokenize

TurnKind = Literal["read", "unreadable", "paste", "machine", "assistant", "action", "duplicate"]

_BARE_WORDS = 4
_NO_PROSE = prose.Prose("")


class Scan:
    """It holds the person's words, so a window uses it for one turn and does not keep it."""

    __slots__ = (
        "asks_for_human", "content", "cues", "distinct_tokens", "error", "hits", "is_bare", "kind",
        "language", "phrase_kinds", "prose", "question_mark", "sample", "tokens", "usual_language",
        "words",
    )  # fmt: skip

    def __init__(self, content: str, usual_language: str) -> None:
        own = prose.split(content)
        self.content, self.usual_language = content, usual_language
        self.kind: TurnKind = "read" if own else "machine"
        self.prose = own or _NO_PROSE
        self.language: Language | None = None
        self.cues: Cues = {}
        self.hits: list[Hit] = []
        self.phrase_kinds = 0
        """How many kinds of phrase fired."""

    def holds_for(self, usual_language: str, languages: Languages) -> bool:
        """Whether it would come out the same in a conversation that has another language."""
        if usual_language == self.usual_language or self.kind == "machine":
            return True
        # Ties go to the usual language, so one that won without that help wins with it too.
        if self.language and self.language.code == usual_language:
            return True
        return languages.detect(self.distinct_tokens, usual_language) is self.language

    def _tokenize(self, _: Languages) -> None:
        self.tokens = tokens = tokenize(self.prose.text)
        self.distinct_tokens = set(tokens)
        self.words = len(tokens) - tokens.count(STOP) - tokens.count(PAUSE)
        self.question_mark = builtin.question_mark(tokens, self.distinct_tokens)

    def _detect_language(self, languages: Languages) -> None:
        tokens = self.tokens
        if not tokens or (self.prose.pasted and not any(map(str.isalpha, tokens))):
            self.kind = "paste"
        elif language := languages.detect(self.distinct_tokens, self.usual_language):
            self.language = language
            if language.tokens_per_word != 1:
                self.words = round(self.words / language.tokens_per_word)
        else:
            self.kind = "paste" if self.prose.pasted else "unreadable"
            found = languages.english.cues(tokens)
            self.cues = {kind: found[kind] for kind in found if kind in IN_ANY_LANGUAGE}
        stop_words = self.language.stop_words if self.language else BREAKS
        self.sample = likeness.sample_of(self.distinct_tokens - stop_words)

    def _match_phrases(self, _: Languages) -> None:
        if self.language:
            self.cues = cues = self.language.cues(self.tokens, self.hits)
            self.phrase_kinds = len(cues)
            discounts.aimed_elsewhere(cues)
            discounts.false_praise(cues)
            discounts.counted_once(cues, self.words)

    def _weigh_words(self, _: Languages) -> None:
        if self.language:
            wording.add_cues(self.cues, self.tokens, self.distinct_tokens)

    def _read_form(self, _: Languages) -> None:
        cues, text, words = self.cues, self.prose.text, self.words
        self.is_bare = True
        """Whether it has hardly any words, as "go on" or a row of numbers has."""
        if self.language:
            builtin.punctuation(cues, text, words)
            builtin.capitals(cues, text, words, self.language)
            if words > _BARE_WORDS:
                spelled = filter(str.isalpha, self.tokens)
                self.is_bare = not any(islice(spelled, _BARE_WORDS, None))
        elif self.kind == "paste":
            cues["bare_paste"] = 1.0
        else:
            builtin.punctuation(cues, text, words)
            cues["unread"] = 1.0

    def _find_error(self, _: Languages) -> None:
        self.error = builtin.pasted_error(self.cues, self.content)

    def _look_for_human(self, languages: Languages) -> None:
        """English parts are tried on any message, as "supervisor" may be taken for Spanish."""
        english, spans = languages.english, []
        if "wants_human" in self.cues:
            if self.language is not english:
                self.asks_for_human = True
                return
            spans = [(start, end) for start, end, kind, _ in self.hits if kind == "wants_human"]
        is_stretched = "stretched_word" in self.cues
        self.asks_for_human = english.human_requests.is_in(self.tokens, spans, is_stretched)


_STAGES = (
    Scan._tokenize,
    Scan._detect_language,
    Scan._match_phrases,
    Scan._weigh_words,
    Scan._read_form,
    Scan._find_error,
    Scan._look_for_human,
)


def scan_all(contents: Iterable[str], languages: Languages, usual_language: str) -> list[Scan]:
    """Every message passes one stage before the next, which keeps its tables in the CPU's cache."""
    scans = [Scan(content, usual_language) for content in contents]
    for stage in _STAGES:
        for scan in scans:
            if scan.kind != "machine":
                stage(scan, languages)
    return scans
