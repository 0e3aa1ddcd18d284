"""The set of language packs, and which of them a message is written in."""

import tomllib
from collections.abc import Mapping
from functools import cache, cached_property

from sentiment_engine import tables
from sentiment_engine.config import Config, ConfigError
from sentiment_engine.language import Edits, Language
from sentiment_engine.tokens import BREAKS

DEFAULT = "en"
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

    def detect(self, tokens: list[str], usual: str) -> Language | None:
        """The language of these tokens, or None if no pack reads it. Ties go to `usual`."""
        english = self.english
        distinct = set(tokens) - BREAKS
        if usual == DEFAULT:
            common = len(distinct & english.common_words)
            if common * 2 > len(distinct) or (common >= 4 and common * 3 >= len(distinct)):
                return english  # Plainly English: the other packs need not even be loaded.
        votes: dict[Language, int] = {}
        for word in self._voters.keys() & distinct:
            for language in self._voters[word]:
                votes[language] = votes.get(language, 0) + 1
        most = max(votes.values(), default=0)
        leaders = [language for language in self.all.values() if votes.get(language, 0) == most]
        words = [token for token in distinct if token.isalpha()]
        letters = set("".join(words))
        best = leaders[0]
        if len(leaders) > 1:
            best = max(
                leaders, key=lambda it: (it.readable, len(letters & it.letters), it.code == usual)
            )
        if not best.readable:
            return None
        if len(words) >= _ENOUGH_TO_JUDGE * best.tokens_per_word:
            enough = _RECOGNISED * len(words)
            return best if most >= enough or sum(map(best.knows, words)) >= enough else None
        spelled = len(letters & (best.letters | english.letters))
        return best if most or spelled * 2 >= len(letters) else None

    @cached_property
    def _voters(self) -> dict[str, list[Language]]:
        voters: dict[str, list[Language]] = {}
        for language in self.all.values():
            for word in language.common_words:
                voters.setdefault(word, []).append(language)
        return voters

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
