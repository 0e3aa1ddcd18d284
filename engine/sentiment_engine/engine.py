"""The engine: the settings, data and extractors that every window shares."""

from collections.abc import Iterable
from typing import Any

from sentiment_engine.config import Config, ConfigError
from sentiment_engine.data_files import check_range
from sentiment_engine.extract.custom import CustomExtractors, ErrorHandler, Extractor, log_failure
from sentiment_engine.lexicon.cues import EXTRACTORS
from sentiment_engine.lexicon.detection import languages_for
from sentiment_engine.message import Message, to_zone
from sentiment_engine.reading import Reading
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
        self.rules = Rules(config.thresholds)
        weighted = WeightedScorer(config.weights)
        self.weights = weighted.weights
        self.scorer = in_range(scorer) if scorer else weighted
        self.custom = CustomExtractors(on_error or log_failure)
        self.hold_ms = config.half_life_ms // 6
        """Silence that does not count as cooling off: the time it takes to read a reply."""
        self.gentle_decay = round(config.decay_factor**0.5, 2)
        """What carries over a message that says little."""
        self.cues_can_outlast_window = can_outlast(self.gentle_decay, config.max_messages)
        self.thins_traces = self.gentle_decay**RECENT < FAINT

    @property
    def extractor_names(self) -> tuple[str, ...]:
        return (*EXTRACTORS, *sorted(self.custom))

    @property
    def thresholds(self) -> dict[str, dict[str, float]]:
        return self.rules.thresholds

    def register_extractor(self, extractor: Extractor) -> None:
        """Add an extractor for the messages from now on, replacing any of the same name."""
        self.custom.add(extractor)

    def remove_extractor(self, name: str) -> None:
        if self.custom.pop(name, None) is None:
            raise ConfigError(f"there is no custom extractor {name!r}")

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

    def prepare(self) -> None:
        """Compile every language now, so that a service's first message in each is not slow."""
        for language in self.languages.all.values():
            language.prepare()

    def fade(self, silence_ms: int) -> float:
        """The share of a mood that is left after this much silence."""
        if silence_ms <= self.hold_ms:
            return 1.0
        return float(0.5 ** ((silence_ms - self.hold_ms) / self.config.half_life_ms))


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
