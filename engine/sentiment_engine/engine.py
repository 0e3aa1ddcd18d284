"""The engine: the settings, data and extractors that every window shares."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any
from zlib import crc32

from sentiment_engine.config import Config, ConfigError
from sentiment_engine.config_check import check_config
from sentiment_engine.data_files import check_numbers
from sentiment_engine.extract.custom import CustomExtractors, ErrorHandler, Extractor, FailureLog
from sentiment_engine.extract.scan import Scan, scan_all
from sentiment_engine.lexicon.cues import DISTRESSING, EXTRACTOR_OF, EXTRACTORS, Cues
from sentiment_engine.lexicon.detection import DEFAULT, languages_for
from sentiment_engine.marks import find_marks
from sentiment_engine.message import Message
from sentiment_engine.reading import DIMENSION_OF_MOOD, Mark, Reading
from sentiment_engine.score.signals import builtin_signals
from sentiment_engine.score.state import Scored
from sentiment_engine.score.strategies import Rules, distress
from sentiment_engine.score.weights import PHRASES, Scorer, WeightedScorer, in_range
from sentiment_engine.trace import FAINT, RECENT, Trace, can_outlast
from sentiment_engine.verdicts import PHRASE_GROUPS
from sentiment_engine.window import Window


class Engine:
    def __init__(
        self,
        config: Config | None = None,
        *,
        scorer: Scorer | None = None,
        on_error: ErrorHandler | None = None,
    ) -> None:
        """`scorer` replaces the shipped weights. `on_error` is called if an extractor raises."""
        self.config = config = Config() if config is None else config
        check_config(config)
        if scorer is not None and not callable(scorer):
            raise ConfigError(f"scorer must be a function, not {type(scorer).__name__}")
        self.languages = languages_for(config)
        self.has_own_scorer = scorer is not None
        self._own_scorer = scorer and in_range(scorer)
        self.custom = CustomExtractors(on_error or FailureLog())
        self.hold_ms = config.half_life_ms // 6
        """Moods do not fade during this much silence, which it takes to read a reply."""
        self.gentle_decay = round(config.decay_factor**0.5, 2)
        """The decay factor for a message that says little, such as "go on"."""
        self.cues_can_outlast_window = can_outlast(self.gentle_decay, config.max_messages)
        self.thins_traces = self.gentle_decay**RECENT < FAINT
        self._set_up_scoring()

    @property
    def extractor_names(self) -> tuple[str, ...]:
        return (*EXTRACTORS, *sorted(self.custom))

    @property
    def thresholds(self) -> dict[str, dict[str, float]]:
        return self.rules.thresholds

    def register_extractor(self, extractor: Extractor) -> None:
        """Add an extractor for the messages from now on, replacing any of the same name."""
        self.custom.add(extractor)
        self._renew_scoring_id()

    def remove_extractor(self, name: str) -> None:
        if self.custom.pop(name, None) is None:
            raise ConfigError(f"there is no custom extractor {name!r}")
        self._renew_scoring_id()

    def with_extractors(self, extractors: Iterable[Extractor]) -> "Engine":
        """A copy that also has these extractors. It shares the compiled lexicon, so it is cheap."""
        engine = copy(self)
        engine.custom = copy(self.custom)
        for extractor in extractors:
            engine.register_extractor(extractor)
        return engine

    def with_scoring(self, other: Config) -> "Engine":
        """A copy with the weights and thresholds of `other`. It shares the lexicon too."""
        engine = self.with_extractors(())
        engine.config = replace(self.config, weights=other.weights, thresholds=other.thresholds)
        check_config(engine.config)
        engine._set_up_scoring()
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
            window.note(message)
        return window.read()

    def scan(self, contents: Iterable[str]) -> list[Scan]:
        """Read many of a person's messages ahead of `Window.push`, which is quicker in all."""
        return scan_all(contents, self.languages, DEFAULT)

    def marks(self, text: str) -> list[Mark]:
        """Which phrase of the lexicon fires on which words of a person's message, in order."""
        return find_marks(text, self.languages, DEFAULT)

    def prepare(self) -> None:
        """Compile every language now, so that a service's first message in each is not slow."""
        self.languages.prepare()

    def fade(self, silence_ms: int) -> float:
        """The share of a mood that is left after this much silence."""
        if silence_ms <= self.hold_ms:
            return 1.0
        return float(0.5 ** ((silence_ms - self.hold_ms) / self.config.half_life_ms))

    def score(self, cues: Cues, confidence: float, trace: Trace) -> Scored:
        """Add up cues into the level of each mood."""
        custom_signals = self.custom.signals(trace) if self.custom else []
        # The shipped scorer reads only the cues.
        signals = builtin_signals(cues, confidence) + custom_signals if self.has_own_scorer else ()
        levels = self.scorer(signals, cues)
        levels.append(distress(cues))
        if custom_signals:
            self.custom.pull(levels, custom_signals)
        return Scored(levels, cues, confidence, custom_signals)

    def cues_raising(self, level: str) -> frozenset[str]:
        """The kinds of cue that count towards a dimension, or towards distress."""
        if level == "distress":
            return DISTRESSING
        return frozenset(kind for kind, weight in self.weights[level].items() if weight > 0)

    def chiefly_frustrates(self, kind: str) -> bool:
        """Whether a kind of cue raises frustration, and no other mood more."""
        weights = [self.weights[name].get(kind, 0.0) for name in DIMENSION_OF_MOOD.values()]
        return 0 < self.weights["frustration"].get(kind, 0.0) == max(weights)

    def _set_up_scoring(self) -> None:
        config = self.config
        self.rules = Rules(config.thresholds, config.hints)
        weighted = WeightedScorer(config.weights)
        self.weights = weighted.weights
        self.phrase_trust = config.weights.get(PHRASES, {})
        _check_phrase_trust(self.phrase_trust)
        self.scorer = self._own_scorer or weighted
        settings = (EXTRACTOR_OF, self.weights, self.thresholds, not self.has_own_scorer)
        self._settings_id = crc32(repr(settings).encode())
        self._renew_scoring_id()

    def _renew_scoring_id(self) -> None:
        pulls = sorted((name, each.dimension, each.weight) for name, each in self.custom.items())
        self.scoring_id = crc32(repr(pulls).encode(), self._settings_id)
        """A checksum of every setting that could turn the same cues into another style."""


def _check_phrase_trust(trust: Mapping[str, float]) -> None:
    if unknown := sorted(trust.keys() - PHRASE_GROUPS):
        raise ConfigError(f"weights.{PHRASES}.{unknown[0]} is not a group of phrases")
    check_numbers(f"weights.{PHRASES}", trust, 0, 1)
