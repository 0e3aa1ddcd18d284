"""The set of language packs, and which of them a message is written in."""

import tomllib
from collections.abc import Mapping
from functools import cache, cached_property

from sentiment_engine import tables
from sentiment_engine.config import Config, ConfigError
from sentiment_engine.language import Edits, Language

DEFAULT = "en"
_PLAINLY_ENGLISH = 0.4
"""With this share of common English words, the other packs need not be loaded to vote."""
_ENOUGH_TO_JUDGE = 5
_RECOGNISED = 0.15


class Languages:
    def __init__(self, edits: Mapping[str, Edits], packs: tuple[str, ...]) -> None:
        self._edits = edits
        self._own = {own.code: own for own in map(self._parse, packs)}
        self.english = self._own.get(DEFAULT) or self._shipped(DEFAULT)
        self.english.prepare()
        if edits:
            tables.check_keys("languages", edits, self.all)
        for code in (*edits, *self._own):
            self.all[code].prepare()

    @cached_property
    def all(self) -> dict[str, Language]:
        codes = sorted(path.stem for path in (tables.DATA / "languages").glob("*.toml"))
        others = {code: self._shipped(code) for code in codes if code != DEFAULT}
        return {DEFAULT: self.english} | others | self._own

    def named(self, code: str) -> Language:
        return self.english if code == DEFAULT else self.all.get(code, self.english)

    def detect(self, tokens: list[str], words: int, usual: str) -> Language | None:
        """The language of these tokens, or None if no pack reads it. Ties go to `usual`."""
        english = self.english
        distinct = set(tokens)
        if usual == DEFAULT and len(distinct & english.common_words) >= _PLAINLY_ENGLISH * min(
            words, len(distinct)
        ):
            return english
        letters = {letter for letter in "".join(distinct) if letter.isalpha()}
        best = max(
            self.all.values(),
            key=lambda language: (
                len(distinct & language.common_words),
                len(letters & language.letters),
                language.code == usual,
            ),
        )
        if not best.readable:
            return None
        if words >= _ENOUGH_TO_JUDGE:
            known = sum(token.isalpha() and best.knows(token) for token in tokens)
            return best if known >= _RECOGNISED * words else None
        spelled = len(letters & (best.letters | english.letters))
        return best if spelled * 2 >= len(letters) or distinct & best.common_words else None

    def _shipped(self, code: str) -> Language:
        pack = tables.load(f"languages/{code}")
        return Language(pack, tables.load("universal"), self._edits.get(code, {}))

    def _parse(self, text: str) -> Language:
        try:
            pack = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise ConfigError(f"a language pack is not valid TOML: {error}") from None
        return Language(pack, tables.load("universal"), self._edits.get(pack.get("code", ""), {}))


def languages_for(config: Config) -> Languages:
    if config.languages or config.language_packs:
        return Languages(config.languages, config.language_packs)
    return _as_shipped()


@cache
def _as_shipped() -> Languages:
    return Languages({}, ())
