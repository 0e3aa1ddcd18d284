"""Extractors made of regular expressions, which can be added while the service runs."""

import logging
import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import filterfalse
from typing import Any, Literal, NamedTuple

import re2

from sentiment_engine import Config, ConfigError, Engine, Extractor, Signal, Turn
from sentiment_engine.repeats import digest
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_PATTERN_EXTRACTORS, MAX_PATTERN_STEPS, MAX_TAUGHT_PHRASES
from sentiment_streams.records import Calibration, Pattern, decode_json, parse
from sentiment_streams.sessions.alerts import CALLS_FOR_ALERT
from sentiment_streams.sessions.taught_phrases import (
    from_pattern,
    is_taught,
    phrase_extractors,
)

_log = logging.getLogger(__name__)
_BOUNDARY_AT_OTHER_LETTER = re.compile(r"\\b[(?:]*[^\W\0-\x7f]|[^\W\0-\x7f][)?+*]*\\b")


@dataclass(slots=True)
class PatternChange:
    """One entry of the log of patterns. With no `pattern`, it removes the name."""

    name: str
    pattern: Pattern | None = None
    version: Literal[1, 2] = 2
    """Version 2 added `Pattern.alert`."""


@dataclass(slots=True)
class CalibrationChange:
    """An entry of the same log, which replaces the whole calibration."""

    calibration: Calibration
    version: Literal[1] = 1


class _Version(NamedTuple):
    patterns: dict[str, Pattern]
    engine: Engine
    """With the calibration of its time, and no patterns."""


class PatternExtractor:
    def __init__(self, pattern: Pattern, reserved: Container[str] = ()) -> None:
        # A built-in extractor may have taken the name since the pattern was registered.
        self.name = f"{pattern.name} (pattern)" if pattern.name in reserved else pattern.name
        self.dimension, self.weight = pattern.dimension, pattern.weight
        self._raises_alert = pattern.alert
        self._search = _compile(tuple(pattern.patterns)).search
        # Named by its content, so that a replacement does not inherit the old one's matches.
        self._cue = digest(repr((pattern.patterns, pattern.dimension)))

    def observe(self, turn: Turn) -> Mapping[str, float]:
        spellings = {turn.prose, " ".join(turn.prose.split())}  # A phrase may span two lines.
        return {self._cue: 1.0} if any(self._search(each.encode()) for each in spellings) else {}

    def signal(self, observed: Sequence[tuple[float, Mapping[str, float]]]) -> Signal:
        score = min(1.0, sum(weight for weight, numbers in observed if self._cue in numbers))
        if not score:
            return Signal(self.name, 0.0, 0.0)
        evidence = [f"matched {self.name}"]
        if self._raises_alert and self._cue in observed[0][1]:
            evidence.append(CALLS_FOR_ALERT)
        return Signal(self.name, score, 1.0, tuple(evidence))


def refuse_dead_boundaries(expressions: Iterable[str]) -> None:
    """Such a pattern is valid, but never matches the word that it names."""
    if any(map(_BOUNDARY_AT_OTHER_LETTER.search, expressions)):
        raise Refused(r"patterns: in RE2, \b works only beside the letters a to z. Leave it out.")


@lru_cache(maxsize=4 * MAX_PATTERN_EXTRACTORS)
def _compile(expressions: tuple[str, ...]) -> Any:
    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False
    options.never_capture = True
    for position, expression in enumerate(expressions):
        try:
            if re2.compile(expression.encode(), options).search(b""):
                raise Refused(f"patterns.{position}: matches empty text, so every message")
        except re2.error as error:
            cause = error.args[0].decode(errors="replace").partition(":")[0]
            raise Refused(
                f"patterns.{position}: {cause}. The syntax is RE2's, "
                "which has no lookaround or backreferences."
            ) from None
    try:
        compiled = re2.compile("|".join(f"(?:{each})" for each in expressions).encode(), options)
    except re2.error:
        raise Refused("patterns: they cannot be combined. Close each \\Q with \\E.") from None
    if compiled.programsize > MAX_PATTERN_STEPS:
        raise Refused(f"patterns: over the limit of {MAX_PATTERN_STEPS:,} compiled steps")
    return compiled


class Patterns:
    """The history of changes, which gives an engine with any moment's patterns and calibration.

    A record is read with those in force when it arrived, even when it is replayed.
    """

    def __init__(self, engine: Engine, by_hand: Config | None = None) -> None:
        """`by_hand` is the engine's configuration without what its calibration file added."""
        self._engine = engine
        self._by_hand = by_hand or engine.config
        self._reserved = frozenset(engine.extractor_names)
        self._last_asked = _Version({}, engine), engine
        self.clear()

    def clear(self) -> None:
        self._times_ms: list[int] = []
        self._versions = [_Version({}, self._engine)]

    def replace(self, entries: Iterable[bytes]) -> None:
        """Start again from these entries, with no history. The calibration stays."""
        self._times_ms, self._versions = [], [self._versions[-1]._replace(patterns={})]
        for entry in entries:
            self.apply(entry)

    @property
    def latest(self) -> Mapping[str, Pattern]:
        return self._versions[-1].patterns

    @property
    def is_calibrated(self) -> bool:
        """Whether the log has a calibration, which then replaces that of the file."""
        return self._versions[-1].engine is not self._engine

    def calibrated(self, calibration: Calibration) -> Engine:
        """Raises `Refused` for a name that the engine does not know, or a value out of range."""
        try:
            return self._engine.with_scoring(calibration.under(self._by_hand))
        except ConfigError as error:
            raise Refused(str(error)) from None

    def check(self, change: PatternChange) -> None:
        """Refuse a change that a caller may not make."""
        if change.name in self._reserved and change.name not in self.latest:
            raise Refused(f"name: {change.name!r} is a built-in or configured extractor")
        if change.pattern is None and change.name not in self.latest:
            registered = ", ".join(filterfalse(is_taught, self.latest)) or "none"
            raise Refused(f"name: no such pattern extractor. Registered: {registered}.")
        if change.pattern:
            refuse_dead_boundaries(change.pattern.patterns)
        self._check_stored(change)

    def _check_stored(self, change: PatternChange) -> None:
        name = change.name
        if change.pattern is None:  # A removal outlives the entry that it removed.
            return
        pattern = parse(Pattern, asdict(change.pattern))
        taught = sum(map(is_taught, self.latest))
        if is_taught(name):
            if not from_pattern(pattern):
                raise Refused("name: names of this form are kept for taught phrases")
            if name not in self.latest and taught >= MAX_TAUGHT_PHRASES:
                raise Refused(f"The limit is {MAX_TAUGHT_PHRASES} taught phrases. Forget one.")
        elif name not in self.latest and len(self.latest) - taught >= MAX_PATTERN_EXTRACTORS:
            raise Refused(f"The limit is {MAX_PATTERN_EXTRACTORS} pattern extractors. Remove one.")
        else:
            PatternExtractor(pattern)

    def apply(self, entry: bytes, time_ms: int = 0) -> None:
        """Add an entry of the log, to take effect at `time_ms`. A bad one is skipped."""
        try:
            version = self._after(decode_json(entry))
        except Refused as refused:
            _log.warning("A stored pattern or calibration is left out: %s", refused)
            return
        self._times_ms.append(max([time_ms, *self._times_ms[-1:]]))
        self._versions.append(version)

    def _after(self, entry: object) -> _Version:
        before = self._versions[-1]
        if isinstance(entry, dict) and "calibration" in entry:
            calibration = parse(CalibrationChange, entry).calibration
            return before._replace(engine=self.calibrated(calibration))
        change = parse(PatternChange, entry)
        self._check_stored(change)
        patterns = {name: each for name, each in before.patterns.items() if name != change.name}
        if change.pattern:
            patterns[change.name] = change.pattern
        return before._replace(patterns=patterns)

    def engine_at(self, time_ms: int | None = None) -> Engine:
        """The engine of that time, or the latest. It never changes."""
        wanted = self._versions[-1 if time_ms is None else bisect_right(self._times_ms, time_ms)]
        if wanted is not self._last_asked[0]:
            patterns = wanted.patterns
            extractors: list[Extractor] = [*phrase_extractors(patterns.values())]
            named = (patterns[name] for name in filterfalse(is_taught, patterns))
            extractors += (PatternExtractor(pattern, self._reserved) for pattern in named)
            self._last_asked = wanted, wanted.engine.with_extractors(extractors)
        return self._last_asked[1]
