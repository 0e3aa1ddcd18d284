"""One language pack: its word lists, and how their phrases become cues."""

import logging
import re
from collections.abc import Mapping
from functools import cached_property
from sys import intern
from typing import Any

from sentiment_engine.config import ConfigError
from sentiment_engine.data_files import check_keys, check_range
from sentiment_engine.lexicon.cues import EXTRACTOR_OF, IN_ANY_LANGUAGE, Cues
from sentiment_engine.lexicon.human_requests import LISTS, HumanRequests
from sentiment_engine.lexicon.modifiers import ALWAYS_FOUND, MODIFIERS, Hit, to_cues
from sentiment_engine.lexicon.phrases import Phrases, framed
from sentiment_engine.text.tokens import BREAKS, has_triple, tokenize

_STRETCHED = re.compile(r"([a-vx-z])\1\1")
_PACK_KEYS = (
    "code", "name", "letters", "elisions", "tokens_per_word", "common_words", "slots", "cues",
    "assistant", "human",
)  # fmt: skip
_STRETCH = re.compile(r"([^\W\d]{1,2}?)\1\1+")
_OPENING_WORDS = 12
_NO_SUCH_PHRASE = (
    "languages.%s.remove.%s: %r is not in that list, so nothing was removed. "
    "`sentiment cues` shows which phrase fires on a sentence."
)
_log = logging.getLogger("sentiment_engine")

Edits = Mapping[str, Mapping[str, list[str]]]


class Language:
    def __init__(self, pack: Mapping[str, Any], universal: Mapping[str, Any], edits: Edits) -> None:
        if "code" not in pack or "common_words" not in pack:
            raise ConfigError("a language pack needs `code` and `common_words`")
        self.code: str = pack["code"]
        check_keys(f"languages.{self.code}", pack, _PACK_KEYS)
        check_keys(f"languages.{self.code}", edits, ("add", "remove", "replace"))
        _check_pack(f"languages.{self.code}", pack)
        self.readable = "cues" in pack
        self.tokens_per_word: float = pack.get("tokens_per_word", 1)
        self._opening = _OPENING_WORDS * self.tokens_per_word
        self._pack, self._universal, self._edits = pack, universal, edits
        self._elisions = tuple(pack.get("elisions", "").split())

    @cached_property
    def common_words(self) -> frozenset[str]:
        words = self._edited({"common_words": self._pack["common_words"].split()})["common_words"]
        return frozenset(map(intern, tokenize(" ".join(words)))) - BREAKS

    @cached_property
    def stop_words(self) -> frozenset[str]:
        """The tokens that say nothing of a message's topic."""
        return self.common_words | BREAKS

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset("".join(tokenize(self._pack.get("letters", ""))))

    @cached_property
    def _borrowed(self) -> frozenset[str]:
        """Other languages' words for errors. Every pack has them, so they identify none."""
        lists = self._universal["cues"]
        words = tokenize(" ".join(lists[kind] for kind in IN_ANY_LANGUAGE))
        return frozenset(words) - self.common_words

    @cached_property
    def _slots(self) -> dict[str, list[str]]:
        slots = _lists(self._universal.get("slots", {}), self._pack.get("slots", {}))
        return self._edited(slots, prefix="@")

    @cached_property
    def _phrases(self) -> Phrases:
        return self._compile("cues")

    @cached_property
    def _assistant_phrases(self) -> Phrases:
        return self._compile("assistant")

    @cached_property
    def human_requests(self) -> HumanRequests:
        lists = _lists(self._pack.get("human", {}))
        check_keys(f"languages.{self.code}.human", lists, LISTS)
        return HumanRequests(lists, self._slots)

    @cached_property
    def known(self) -> dict[str, str]:
        common = {word: self._phrases.stem(word) or word for word in self.common_words}
        return common | {word: word for word in self._phrases.words}

    def prepare(self) -> None:
        """Compile now rather than on first use, which also checks the pack and its edits."""
        lists = ["common_words", *EXTRACTOR_OF, *MODIFIERS]
        lists += [f"@{slot}" for slot in self._pack.get("slots", ())]
        for action, edits in self._edits.items():
            check_keys(f"languages.{self.code}.{action}", edits, lists)
        _ = self.known, self.letters, self._assistant_phrases

    def knows(self, token: str) -> bool:
        if token in self._borrowed:
            return False
        return token in self.known or self._respell(token) is not None

    def cues(self, tokens: list[str], hits: list[Hit] | None = None) -> Cues:
        """The cues in a person's tokens, with negation, emphasis and position applied."""
        stretched = has_triple(tokens) and _STRETCHED.search(" ".join(tokens))
        words = tokens
        if stretched or self._phrases.stems or self._elisions:
            known = self.known.get
            words = [known(token) or self._respell(token) or token for token in tokens]
        words = framed(words)
        found = to_cues(self._phrases.find(words), words, self._opening, hits)
        return {"stretched_word": 1.0} | found if stretched else found

    def assistant_cues(self, tokens: list[str]) -> Cues:
        phrases = self._assistant_phrases
        if phrases.stems:
            tokens = [t if t in phrases.words else phrases.stem(t) or t for t in tokens]
        return {kind: 1.0 for _, _, found, _ in phrases.find(framed(tokens)) for kind, _ in found}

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
        check_keys(f"languages.{self.code}.{section}", kinds, [*EXTRACTOR_OF, *MODIFIERS])
        if section == "cues":
            kinds = {
                kind: [] for kind in (*EXTRACTOR_OF, *MODIFIERS) if not kind.startswith("after_")
            } | kinds
        kinds = self._edited(kinds)
        try:
            return Phrases(kinds, self._slots, ALWAYS_FOUND)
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
            for phrase in unwanted:
                if phrase not in phrases:  # Not an error: a new release may have reworded it.
                    _log.warning(_NO_SUCH_PHRASE, self.code, key, phrase)
            edited[name] = [phrase for phrase in phrases if phrase not in unwanted]
            edited[name] += add.get(key, [])
        return edited


def _check_pack(where: str, table: Mapping[str, Any]) -> None:
    for key, value in table.items():
        if key == "tokens_per_word":
            check_range(f"{where}.{key}", value, 1)
        elif key not in ("slots", "cues", "assistant", "human"):
            _check_text(f"{where}.{key}", value)
        elif isinstance(value, dict):
            for name, phrases in value.items():
                _check_text(f"{where}.{key}.{name}", phrases)
        else:
            raise ConfigError(f"{where}.{key} must be a table")


def _check_text(where: str, value: object) -> None:
    if not isinstance(value, str):
        raise ConfigError(f"{where} must be text")


def _lists(*sections: Mapping[str, str]) -> dict[str, list[str]]:
    """Phrases are written one to a line or with commas between."""
    lists: dict[str, list[str]] = {}
    for section in sections:
        for name, text in section.items():
            phrases = map(str.strip, text.replace("\n", ",").split(","))
            lists.setdefault(name, []).extend(filter(None, phrases))
    return lists
