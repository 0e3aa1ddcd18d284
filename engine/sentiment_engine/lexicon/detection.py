"""The set of language packs, and which of them a message is written in."""

import gc
import tomllib
from collections.abc import Mapping
from functools import cache, cached_property

from sentiment_engine import data_files
from sentiment_engine.config import Config, ConfigError
from sentiment_engine.lexicon import pack_files
from sentiment_engine.lexicon.pack import Edits, Language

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
            data_files.check_keys("languages", edits, self.all)
        for code in (*edits, *self._own):
            self.all[code].prepare()

    @cached_property
    def all(self) -> dict[str, Language]:
        codes = pack_files.shipped_codes()
        others = {code: self._shipped(code) for code in codes if code != DEFAULT}
        return {DEFAULT: self.english} | others | self._own

    def prepare(self) -> None:
        for language in self.all.values():
            language.prepare()
        self.english.human_requests.prepare()
        _ = self._foreign, self._readable
        gc.collect()  # Otherwise the first collection after compiling would delay a message.

    def named(self, code: str) -> Language:
        return self.english if code == DEFAULT else self.all.get(code, self.english)

    def detect(self, distinct: set[str], usual: str) -> Language | None:
        """The language of these tokens, or None if no pack reads it. Ties go to `usual`."""
        if usual == DEFAULT:
            common = len(distinct & self.english.stop_words)
            if common * 3 > len(distinct) * 2 or (common >= 6 and common * 5 >= len(distinct) * 2):
                return self.english  # Plainly so: the other packs need not even be loaded.
            english = len(distinct & self.english.common_words)
            if english >= _RECOGNISED * len(distinct) and english > len(distinct & self._foreign):
                return self.english  # No other pack can have as many votes.
        voters = self._voters
        votes: dict[Language, int] = {}
        for word in voters.keys() & distinct:
            for language in voters[word]:
                votes[language] = votes.get(language, 0) + 1
        most = max(votes.values()) if votes else 0
        leaders = [language for language in votes if votes[language] == most]
        if len(leaders) == 1 and most >= _RECOGNISED * len(distinct):
            return leaders[0] if leaders[0].readable else None
        return self._judge([*filter(str.isalpha, distinct)], leaders, usual)

    def _judge(self, words: list[str], leaders: list[Language], usual: str) -> Language | None:
        """Decide among packs that have equally many common words here, perhaps none."""
        letters = set("".join(words))
        best, best_fit = None, (-1, 0, False)
        for language in self._readable:
            if language in leaders or not leaders:
                known = sum(map(language.knows, words)) if len(leaders) > 1 else 0
                fit = (len(letters & language.letters), known, language.code == usual)
                if fit > best_fit:
                    best, best_fit = language, fit
        if best is None:
            return None
        if len(words) >= _ENOUGH_TO_JUDGE * best.tokens_per_word:
            return best if sum(map(best.knows, words)) >= _RECOGNISED * len(words) else None
        spelled = len(letters & (best.letters | self.english.letters))
        return best if leaders or spelled * 2 >= len(letters) else None

    @cached_property
    def _readable(self) -> list[Language]:
        return [language for language in self.all.values() if language.readable]

    @cached_property
    def _foreign(self) -> frozenset[str]:
        """The common words of every language but English."""
        return frozenset(word for word in self._voters if self._voters[word] != [self.english])

    @cached_property
    def _voters(self) -> dict[str, list[Language]]:
        voters: dict[str, list[Language]] = {}
        for language in self.all.values():
            for word in language.common_words:
                voters.setdefault(word, []).append(language)
        return voters

    def _shipped(self, code: str) -> Language:
        pack = pack_files.phrases_only(pack_files.read_pack(code))
        return Language(pack, data_files.load("universal"), self._edits.get(code, {}))

    def _parse(self, text: str) -> Language:
        try:
            pack = pack_files.phrases_only(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise ConfigError(f"a language pack is not valid TOML: {error}") from None
        return Language(
            pack, data_files.load("universal"), self._edits.get(str(pack.get("code")), {})
        )


def languages_for(config: Config) -> Languages:
    if config.languages or config.language_packs:
        return Languages(config.languages, config.language_packs)
    return _as_shipped()


@cache
def _as_shipped() -> Languages:
    return Languages({}, ())
