"""The engine: the settings, data and extractors that every window shares."""

from collections.abc import Iterable
from copy import copy
from typing import Any
from zlib import crc32

from sentiment_engine.config import Config, ConfigError
from sentiment_engine.data_files import check_range
from sentiment_engine.extract.custom import CustomExtractors, ErrorHandler, Extractor, FailureLog
from sentiment_engine.lexicon.cues import DISTRESSING, EXTRACTORS
from sentiment_engine.lexicon.detection import DEFAULT, languages_for
from sentiment_engine.marks import find_marks
from sentiment_engine.message import Message, to_zone
from sentiment_engine.reading import Mark, Reading
from sentiment_engine.score.strategies import Rules
from sentiment_engine.score.weights import Scorer, WeightedScorer, in_range
from sentiment_engine.trace import FAINT, RECENT, can_outlast
from sentiment_engine.window import Window


class Engine:
    def __init__(
        self,
        config: Config | None = None,
        *,
        scorer: Scorer | None = None,
        on_error: ErrorHandler | None = None,
    ) -> None:
        """`scorer` replaces the shipped weights. `on_error` hears of a failing extractor."""
        self.config = config = Config() if config is None else config
        _check(config)
        self.languages = languages_for(config)
        self.rules = Rules(config.thresholds, config.hints)
        weighted = WeightedScorer(config.weights)
        self.weights = weighted.weights
        self.scorer = in_range(scorer) if scorer else weighted
        self.custom = CustomExtractors(on_error or FailureLog())
        self.hold_ms = config.half_life_ms // 6
        """Silence that does not count as cooling off: the time it takes to read a reply."""
        self.gentle_decay = round(config.decay_factor**0.5, 2)
        """What carries over a message that says little."""
        self.cues_can_outlast_window = can_outlast(self.gentle_decay, config.max_messages)
        self.thins_traces = self.gentle_decay**RECENT < FAINT
        self._settings_id = crc32(repr((self.weights, self.thresholds, scorer is None)).encode())
        self._note_scoring()

    @property
    def extractor_names(self) -> tuple[str, ...]:
        return (*EXTRACTORS, *sorted(self.custom))

    @property
    def thresholds(self) -> dict[str, dict[str, float]]:
        return self.rules.thresholds

    def register_extractor(self, extractor: Extractor) -> None:
        """Add an extractor for the messages from now on, replacing any of the same name."""
        self.custom.add(extractor)
        self._note_scoring()

    def remove_extractor(self, name: str) -> None:
        if self.custom.pop(name, None) is None:
            raise ConfigError(f"there is no custom extractor {name!r}")
        self._note_scoring()

    def with_extractors(self, extractors: Iterable[Extractor]) -> "Engine":
        """A copy that also has these extractors. It shares the compiled lexicon, so it is cheap."""
        engine = copy(self)
        engine.custom = copy(self.custom)
        for extractor in extractors:
            engine.register_extractor(extractor)
        return engine

    def window(self, snapshot: dict[str, Any] | None = None) -> Window:
        """A new window, or the one that `Window.snapshot` saved."""
        return Window(self, snapshot)

    def analyze(self, messages: Iterable[Message]) -> Reading:
        """The reading as of the last message."""
        window = self.window()
        for message in messages:
            if not isinstance(message, Message):
                raise TypeError(f"give each message as a Message, not {type(message).__name__}")
            window.push(message)
        return window.read()

    def marks(self, text: str) -> list[Mark]:
        """Which phrase of the lexicon fires on which words of a person's message, in order."""
        return find_marks(text, self.languages, DEFAULT)

    def prepare(self) -> None:
        """Compile every language now, so that a service's first message in each is not slow."""
        for language in self.languages.all.values():
            language.prepare()

    def fade(self, silence_ms: int) -> float:
        """The share of a mood that is left after this much silence."""
        if silence_ms <= self.hold_ms:
            return 1.0
        return float(0.5 ** ((silence_ms - self.hold_ms) / self.config.half_life_ms))

    def cues_raising(self, level: str) -> frozenset[str]:
        """The kinds of cue that count towards a dimension, or towards distress."""
        if level == "distress":
            return DISTRESSING
        return frozenset(kind for kind, weight in self.weights[level].items() if weight > 0)

    def _note_scoring(self) -> None:
        pulls = sorted((name, each.dimension, each.weight) for name, each in self.custom.items())
        self.scoring_id = crc32(repr(pulls).encode(), self._settings_id)
        """Changes with whatever turns the same cues into another style."""


def _check(config: Config) -> None:
    if not isinstance(config, Config):
        raise ConfigError(f"config must be a Config, not {type(config).__name__}")
    for name in ("max_messages", "max_age_ms", "half_life_ms"):
        if not isinstance(getattr(config, name), int):
            raise ConfigError(f"{name} must be a whole number")
    check_range("max_messages", config.max_messages, 1, 1000)
    check_range("max_age_ms", config.max_age_ms, 1)
    check_range("decay_factor", config.decay_factor, 0, 1)
    check_range("half_life_ms", config.half_life_ms, 1)
    if config.timezone is not None:
        try:
            to_zone(config.timezone)
        except ValueError as error:
            raise ConfigError(str(error)) from None
