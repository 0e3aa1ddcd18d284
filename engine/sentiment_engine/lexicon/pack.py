"""One language pack: its word lists, and how their phrases become cues."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sentiment_engine.config import ConfigError
from sentiment_engine.data_files import check_keys, check_range
from sentiment_engine.lexicon.cues import ANYWHERE, EXTRACTOR_OF, FACTUAL, MINOR, NEGATED, Cues
from sentiment_engine.lexicon.phrases import END, Phrases
from sentiment_engine.text.tokens import BREAKS, STOP, has_triple, tokenize

_MODIFIERS = dict.fromkeys(("harmless", "reported", "negation", "intensifier", "condition"))
_SENTENCE_ENDS = frozenset([STOP])
_STRETCHED = re.compile(r"([a-vx-z])\1\1")
_PACK_KEYS = (
    "code", "name", "letters", "elisions", "tokens_per_word", "common_words", "slots", "cues",
    "assistant",
)  # fmt: skip
_STRETCH = re.compile(r"([^\W\d]{1,2}?)\1\1+")
_OPENING_WORDS = 12
_LATER = 0.75
"""The strength of a cue past the opening words: people lead with what they feel."""
_BURIED = 0.5
"""The same, deep inside a long message."""
_INTENSIFIED = 1.25
_REPEATED = 0.5
_STRONGEST = 1.75
_NEGATION_REACH = 3

Edits = Mapping[str, Mapping[str, list[str]]]
Hit = tuple[int, int, str, str]
"""The first token of a cue, the token after its last, its kind and its phrase."""


class Language:
    def __init__(self, pack: Mapping[str, Any], universal: Mapping[str, Any], edits: Edits) -> None:
        if "code" not in pack or "common_words" not in pack:
            raise ConfigError("a language pack needs `code` and `common_words`")
        self.code: str = pack["code"]
        check_keys(f"languages.{self.code}", pack, _PACK_KEYS)
        check_keys(f"languages.{self.code}", edits, ("add", "remove", "replace"))
        _check_text(f"languages.{self.code}", pack)
        self.readable = "cues" in pack
        self.tokens_per_word: float = pack.get("tokens_per_word", 1)
        self._opening = _OPENING_WORDS * self.tokens_per_word
        self._pack, self._universal, self._edits = pack, universal, edits
        self._elisions = tuple(pack.get("elisions", "").split())

    @cached_property
    def common_words(self) -> frozenset[str]:
        words = self._edited({"common_words": self._pack["common_words"].split()})["common_words"]
        return frozenset(tokenize(" ".join(words))) - BREAKS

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
    def known(self) -> dict[str, str]:
        common = {word: self._phrases.stem(word) or word for word in self.common_words}
        return common | {word: word for word in self._phrases.words}

    def prepare(self) -> None:
        """Compile now rather than on first use, which also checks the pack and its edits."""
        lists = ["common_words", *EXTRACTOR_OF, *_MODIFIERS]
        lists += [f"@{slot}" for slot in self._pack.get("slots", ())]
        for action, edits in self._edits.items():
            check_keys(f"languages.{self.code}.{action}", edits, lists)
        _ = self.known, self._assistant_phrases

    def knows(self, token: str) -> bool:
        return token in self.known or self._respell(token) is not None

    def cues(self, tokens: list[str], hits: list[Hit] | None = None) -> Cues:
        """The cues in a person's tokens, with negation, emphasis and position applied."""
        found: Cues = {}
        if has_triple(tokens) and _STRETCHED.search(" ".join(tokens)):
            found["stretched_word"] = 1.0
        # Words that no phrase names become None, so that no text reaches a cache.
        known = self.known.get
        if found or self._phrases.stems or self._elisions:
            words = [STOP, *[known(token) or self._respell(token) for token in tokens], STOP, END]
        else:
            words = [STOP, *map(known, tokens), STOP, END]
        opening = self._opening
        closing = len(words) - opening
        covered = masked = supposed = negated_from = negated_to = intensified = 0
        for start, end, kinds in self._phrases.find(words):
            if words[start] in BREAKS:
                start += 1
            if start < masked:
                continue
            inside = start < covered
            for kind in kinds:
                if kind in _MODIFIERS:
                    if kind == "negation":
                        found["negative_wording"] = 1.2 if "negative_wording" in found else 0.8
                        if not inside:
                            negated_from = end
                            negated_to = _next(BREAKS, words, end, end + _NEGATION_REACH)
                    elif kind == "intensifier":
                        intensified = end
                    elif kind == "condition":
                        supposed = _next(BREAKS, words, end, len(words))
                    elif kind == "harmless":
                        masked = end
                    else:
                        masked = _next(_SENTENCE_ENDS, words, end, len(words))
                    continue
                if (inside and kind in MINOR) or (start < supposed and kind in FACTUAL):
                    continue
                if negated_from <= start < negated_to and not (kind := NEGATED.get(kind, kind)):
                    continue
                if start <= opening or kind in ANYWHERE:
                    strength = 1.0
                else:
                    strength = _BURIED if 3 * opening < start < closing else _LATER
                if start == intensified:
                    strength *= _INTENSIFIED
                if hits is not None:
                    hits.append((start - 1, end - 1, kind, " ".join(tokens[start - 1 : end - 1])))
                if kind not in found:
                    found[kind] = strength
                elif not inside:
                    found[kind] = min(_STRONGEST, max(found[kind], strength) + _REPEATED)
                if end > covered and kind not in MINOR:
                    covered = end
        return found

    def assistant_cues(self, tokens: list[str]) -> Cues:
        phrases = self._assistant_phrases
        words = [token if token in phrases.words else phrases.stem(token) for token in tokens]
        found = phrases.find([STOP, *words, STOP, END])
        return {kind: 1.0 for _, _, kinds in found for kind in kinds}

    def _respell(self, token: str) -> str | None:
        """The known form of a stretched, elided or inflected word."""
        if len(token) < 3:
            return None
        if _STRETCH.search(token):
            for spelling in (_STRETCH.sub(r"\1\1", token), _STRETCH.sub(r"\1", token)):
                if spelling in self.known:
                    return self.known[spelling]
            token = spelling
        stem = self._phrases.stem
        if token.startswith(self._elisions):
            bare = [token[len(e) :] for e in self._elisions if token.startswith(e)]
            forms = [*map(self.known.get, bare), stem(token), *map(stem, bare)]
            return next(filter(None, forms), None)
        return stem(token)

    def _compile(self, section: str) -> Phrases:
        kinds = _lists(self._universal.get(section, {}), self._pack.get(section, {}))
        slots = _lists(self._universal.get("slots", {}), self._pack.get("slots", {}))
        check_keys(f"languages.{self.code}.{section}", kinds, [*EXTRACTOR_OF, *_MODIFIERS])
        slots = self._edited(slots, prefix="@")
        if section == "cues":
            kinds = {
                kind: [] for kind in (*EXTRACTOR_OF, *_MODIFIERS) if not kind.startswith("after_")
            } | kinds
        kinds = self._edited(kinds)
        # A phrase that begins with ^ starts a token early, so a harmless one must do so too.
        kinds["harmless"] = [f"[^] {phrase}" for phrase in kinds.get("harmless", ())]
        try:
            return Phrases(kinds, slots, always=frozenset(["negation", "condition"]))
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


def _check_text(where: str, table: Mapping[str, Any]) -> None:
    for key, value in table.items():
        if key == "tokens_per_word":
            check_range(f"{where}.{key}", value, 1)
        elif key in ("slots", "cues", "assistant") and isinstance(value, dict):
            _check_text(f"{where}.{key}", value)
        elif not isinstance(value, str):
            raise ConfigError(f"{where}.{key} must be text")


def _lists(*sections: Mapping[str, str]) -> dict[str, list[str]]:
    """Phrases are written one to a line or with commas between."""
    lists: dict[str, list[str]] = {}
    for section in sections:
        for name, text in section.items():
            phrases = map(str.strip, text.replace("\n", ",").split(","))
            lists.setdefault(name, []).extend(filter(None, phrases))
    return lists


def _next(marks: frozenset[str], words: list[str | None], at: int, limit: int) -> int:
    while at < limit and words[at] not in marks and words[at] != END:
        at += 1
    return at
