"""One language pack: its word lists, and how their phrases become cues."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sentiment_engine.config import ConfigError
from sentiment_engine.cues import EXTRACTOR_OF, FACTUAL, MINOR, NEGATED, Cues
from sentiment_engine.phrases import Phrases
from sentiment_engine.tables import check_keys
from sentiment_engine.tokens import BREAKS, STOP, tokenize

_MODIFIERS = ("harmless", "negation", "intensifier", "condition")
_PACK_KEYS = (
    "code", "name", "letters", "elisions", "tokens_per_word", "common_words", "slots", "cues",
    "assistant",
)  # fmt: skip
_STRETCH = re.compile(r"([^\W\d]{1,2}?)\1\1+")
_OPENING_WORDS = 12
_LATER = 0.7
"""The strength of a cue past the opening words: people lead with what they feel."""
_INTENSIFIED = 1.3
_REPEATED = 0.3
_STRONGEST = 1.6
_NEGATION_REACH = 2

Edits = Mapping[str, Mapping[str, list[str]]]


class Language:
    def __init__(self, pack: Mapping[str, Any], universal: Mapping[str, Any], edits: Edits) -> None:
        if "code" not in pack or "common_words" not in pack:
            raise ConfigError("a language pack needs `code` and `common_words`")
        self.code: str = pack["code"]
        check_keys(f"languages.{self.code}", pack, _PACK_KEYS)
        check_keys(f"languages.{self.code}", edits, ("add", "remove", "replace"))
        self.readable = "cues" in pack
        self.tokens_per_word: float = pack.get("tokens_per_word", 1)
        self._pack, self._universal, self._edits = pack, universal, edits
        self._elisions = tuple(pack.get("elisions", "").split())

    @cached_property
    def common_words(self) -> frozenset[str]:
        words = self._edited({"common_words": self._pack["common_words"].split()})["common_words"]
        return frozenset(tokenize(" ".join(words)))

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset("".join(tokenize(self._pack.get("letters", ""))))

    @cached_property
    def _phrases(self) -> Phrases:
        return self._compile("cues")

    @cached_property
    def _assistant_phrases(self) -> Phrases:
        return self._compile("assistant")

    @cached_property
    def _known(self) -> dict[str, str]:
        return {word: word for word in self.common_words} | {w: w for w in self._phrases.words}

    def prepare(self) -> None:
        """Compile now rather than on first use, which also checks the pack and its edits."""
        lists = ["common_words", *EXTRACTOR_OF, *_MODIFIERS]
        lists += [f"@{slot}" for slot in self._pack.get("slots", ())]
        for action, edits in self._edits.items():
            check_keys(f"languages.{self.code}.{action}", edits, lists)
        _ = self._known, self._assistant_phrases

    def knows(self, token: str) -> bool:
        return token in self._known or self._respell(token) != ""

    def cues(self, tokens: list[str]) -> Cues:
        """The cues in a person's tokens, with negation, emphasis and position applied."""
        known = self._known.get
        words = [STOP, *[known(token) or self._respell(token) for token in tokens], STOP]
        found: Cues = {}
        covered = masked = 0
        negated = intensified = supposed = -1
        for start, end, kinds in self._phrases.find(words):
            if words[start] in BREAKS:
                start += 1
            if start < masked:
                continue
            inside = start < covered
            for kind in kinds:
                if kind in _MODIFIERS:
                    if kind == "harmless":
                        masked = end
                    elif kind == "intensifier":
                        intensified = end
                    elif kind == "condition":
                        supposed = _end_of_clause(words, end)
                    elif not inside:
                        negated = min(end + _NEGATION_REACH, _end_of_clause(words, end))
                        negated_from = end
                        found["negative_wording"] = min(
                            _STRONGEST, found.get("negative_wording", 0.4) + 0.4
                        )
                    continue
                if (inside and kind in MINOR) or (start < supposed and kind in FACTUAL):
                    continue
                if start <= negated and kind in NEGATED and start >= negated_from:
                    if not (kind := NEGATED[kind]):
                        continue
                strength = 1.0 if start <= _OPENING_WORDS * self.tokens_per_word else _LATER
                if start == intensified:
                    strength *= _INTENSIFIED
                if kind not in found:
                    found[kind] = strength
                elif not inside:
                    found[kind] = min(_STRONGEST, max(found[kind], strength) + _REPEATED)
                if end > covered and kind not in MINOR:
                    covered = end
        return found

    def assistant_cues(self, tokens: list[str]) -> Cues:
        phrases = self._assistant_phrases
        words = [token if token in phrases.words else _stem(token, phrases) for token in tokens]
        return {kind: 1.0 for _, _, kinds in phrases.find([STOP, *words, STOP]) for kind in kinds}

    def _respell(self, token: str) -> str:
        """The known form of a stretched, elided or inflected word, or "" if there is none."""
        if _STRETCH.search(token):
            for spelling in (_STRETCH.sub(r"\1\1", token), _STRETCH.sub(r"\1", token)):
                if spelling in self._known:
                    return spelling
            token = spelling
        for elision in self._elisions:
            if token.startswith(elision) and token[len(elision) :] in self._known:
                return token[len(elision) :]
        return _stem(token, self._phrases)

    def _compile(self, section: str) -> Phrases:
        kinds = _lists(self._universal.get(section, {}), self._pack.get(section, {}))
        slots = _lists(self._universal.get("slots", {}), self._pack.get("slots", {}))
        check_keys(f"languages.{self.code}.{section}", kinds, [*EXTRACTOR_OF, *_MODIFIERS])
        slots = self._edited(slots, prefix="@")
        if section == "cues":
            kinds = {kind: [] for kind in EXTRACTOR_OF if not kind.startswith("after_")} | kinds
        try:
            return Phrases(self._edited(kinds), slots)
        except ConfigError as error:
            raise ConfigError(f"languages.{self.code}: {error}") from None

    def _edited(self, lists: dict[str, list[str]], prefix: str = "") -> dict[str, list[str]]:
        if not self._edits:
            return lists
        add, remove, replace = (self._edits.get(key, {}) for key in ("add", "remove", "replace"))
        edited = {}
        for name, shipped in lists.items():
            key = prefix + name
            phrases, unwanted = replace.get(key, shipped), remove.get(key, [])
            check_keys(f"languages.{self.code}.remove.{key}", unwanted, phrases)
            edited[name] = [phrase for phrase in phrases if phrase not in unwanted]
            edited[name] += add.get(key, [])
        return edited


def _lists(*sections: Mapping[str, str]) -> dict[str, list[str]]:
    """Phrases are written one to a line or with commas between."""
    lists: dict[str, list[str]] = {}
    for section in sections:
        for name, text in section.items():
            phrases = map(str.strip, text.replace("\n", ",").split(","))
            lists.setdefault(name, []).extend(filter(None, phrases))
    return lists


def _stem(token: str, phrases: Phrases) -> str:
    if phrases.stems:
        for length in range(min(len(token), 20), 1, -1):
            if token[:length] in phrases.stems:
                return token[:length] + "*"
    return ""


def _end_of_clause(words: list[str], at: int) -> int:
    while at < len(words) and words[at] not in BREAKS:
        at += 1
    return at
