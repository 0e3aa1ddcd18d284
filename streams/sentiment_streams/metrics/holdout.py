"""The holdout's counters, which exist only while there is a holdout."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path
from threading import Lock, Timer
from typing import Literal, get_args

import orjson
from prometheus_client import CollectorRegistry
from prometheus_client.core import CounterMetricFamily, Metric
from prometheus_client.registry import Collector

from sentiment_streams.errors import Refused
from sentiment_streams.intervals import ENOUGH_CONVERSATIONS, Estimate, Sums, difference
from sentiment_streams.private_files import private_draft
from sentiment_streams.records import decode_json, parse
from sentiment_streams.sessions.holdout import FollowUp
from sentiment_streams.settings import Settings, SettingsError

_log = logging.getLogger(__name__)

Arm = Literal["hinted", "withheld"]
ARMS: tuple[Arm, ...] = get_args(Arm)
PREFIX = "sentiment_holdout_"
COUNTERS = {
    "conversations": "Conversations with a follow-up: the turn after one that earned a hint.",
    "turns": "Follow-ups.",
    "frustrated": "Follow-ups that were frustrated.",
    "turns_squared": "Each conversation's follow-ups, squared.",
    "frustrated_squared": "Each conversation's frustrated follow-ups, squared.",
    "turns_by_frustrated": "Each conversation's follow-ups, times its frustrated ones.",
}
_SAVE_SECONDS = 0.5


def as_counters(sums: Sums) -> dict[str, float]:
    return dict(zip(COUNTERS, astuple(sums), strict=True))


def from_counters(counters: Mapping[str, float]) -> Sums:
    return Sums(*(counters.get(name, 0) for name in COUNTERS))


def effect(hinted: Sums, withheld: Sums) -> Estimate | None:
    """The share of frustrated follow-ups with the hint, less that without, given enough data."""
    is_enough = min(hinted.conversations, withheld.conversations) >= ENOUGH_CONVERSATIONS
    return difference(hinted, withheld) if is_enough else None


@dataclass
class _Totals:
    version: Literal[1] = 1
    by_share: dict[str, dict[Arm, dict[str, float]]] = field(default_factory=dict)
    """Kept apart, or a change of share would give the arms different weeks to compare."""


class HoldoutMetrics(Collector):
    """`serve` and `up` may have no Prometheus to add up their runs, so they keep a file."""

    def __init__(self, registry: CollectorRegistry, settings: Settings) -> None:
        is_alone = settings.kafka is None or settings.metrics_socket
        self._file = settings.data_dir / "holdout.json" if is_alone else None
        self._totals = _load(self._file) if self._file else _Totals()
        self._share = str(settings.hint_holdout)
        saved = self._totals.by_share.get(self._share, {})
        self._arms = {arm: from_counters(saved.get(arm, {})) for arm in ARMS}
        self._is_saved = True
        self._saving = Lock()
        registry.register(self)

    def count(self, follow_up: FollowUp) -> None:
        before, after = follow_up
        arm: Arm = "withheld" if before["is_withheld"] else "hinted"
        old = Sums.of_one(before["turns"], before["frustrated"])
        new = Sums.of_one(after["turns"], after["frustrated"])
        self._arms[arm] = self._arms[arm].replacing(old, new)
        if self._file and self._is_saved:
            self._is_saved = False
            Timer(_SAVE_SECONDS, self._save).start()  # No daemon, so that an exit waits for it.

    def collect(self) -> Iterator[Metric]:
        arms = dict(self._arms)
        # After a crash, Prometheus would take a count below one it had seen for a start from zero.
        self._save()
        for name, summary in COUNTERS.items():
            family = CounterMetricFamily(PREFIX + name, summary, labels=["arm"])
            for arm, sums in arms.items():
                family.add_metric([arm], as_counters(sums)[name])
            yield family

    def _save(self) -> None:
        with self._saving:
            if self._file is None or self._is_saved:
                return
            self._is_saved = True
            self._totals.by_share[self._share] = {arm: as_counters(self._arms[arm]) for arm in ARMS}
            try:
                with private_draft(self._file, orjson.dumps(self._totals)) as draft:
                    draft.replace(self._file)
            except OSError as error:
                _log.warning("Cannot save the holdout in %s: %s.", self._file, error.strerror)


def _load(file: Path) -> _Totals:
    try:
        return parse(_Totals, decode_json(file.read_bytes()))
    except FileNotFoundError:
        return _Totals()
    except (OSError, Refused) as error:
        raise SettingsError(
            f"Cannot read {file}: {error}\nDelete it to start the holdout's counts again."
        ) from None
