"""The holdout's counters, which exist only while there is a holdout."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field
from operator import itemgetter
from pathlib import Path
from threading import Lock, Timer
from typing import Literal, get_args

from prometheus_client import CollectorRegistry
from prometheus_client.core import CounterMetricFamily, Metric
from prometheus_client.registry import Collector

from sentiment_streams.errors import Refused
from sentiment_streams.intervals import ENOUGH_CONVERSATIONS, Estimate, Sums, difference
from sentiment_streams.private_files import private_draft
from sentiment_streams.records import decode_json, encode_json, parse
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
SETBACK_COUNTERS = {
    "setback_conversations": "Conversations with a follow-up that could show a setback.",
    "setback_turns": "Follow-ups that could show a setback.",
    "setbacks": "Follow-ups that were setbacks.",
    "setback_turns_squared": "Each conversation's such follow-ups, squared.",
    "setbacks_squared": "Each conversation's setbacks, squared.",
    "turns_by_setbacks": "Each conversation's such follow-ups, times its setbacks.",
}
"""Each of these two tables is in the order of the fields of `Sums`."""
ALL_COUNTERS = COUNTERS | SETBACK_COUNTERS
_SAVE_SECONDS = 0.5


def sums_of(counts: Mapping[str, float], names: Iterable[str]) -> Sums:
    return Sums(*(counts.get(name, 0) for name in names))


def effect(hinted: Sums, withheld: Sums) -> Estimate | None:
    """The share of follow-ups with the hint, less the share without, given enough data."""
    is_enough = min(hinted.conversations, withheld.conversations) >= ENOUGH_CONVERSATIONS
    return difference(hinted, withheld) if is_enough else None


@dataclass
class _Totals:
    version: Literal[1, 2] = 2
    """Version 2 added the counters of setbacks, which start from zero."""
    by_share: dict[str, dict[Arm, dict[str, float]]] = field(default_factory=dict)
    """Kept apart, or a change of share would give the arms different weeks to compare."""


class HoldoutMetrics(Collector):
    """`serve` and `up` may have no Prometheus to add up their runs, so they keep a file."""

    def __init__(self, registry: CollectorRegistry, settings: Settings) -> None:
        is_alone = settings.kafka is None or settings.metrics_socket
        self._file = settings.data_dir / "holdout.json" if is_alone else None
        self._by_share = _load(self._file).by_share if self._file else {}
        self._share = str(settings.hint_holdout)
        saved = self._by_share.get(self._share, {})
        zeros = dict.fromkeys(ALL_COUNTERS, 0.0)
        self._arms = {arm: zeros | saved.get(arm, {}) for arm in ARMS}
        self._is_saved = True
        self._saving = Lock()
        registry.register(self)

    def count(self, follow_up: FollowUp) -> None:
        before, after = follow_up
        arm: Arm = "withheld" if before["is_withheld"] else "hinted"
        counts = self._arms[arm].copy()  # Another thread may be reading them.
        for names, tally in (
            (COUNTERS, itemgetter("turns", "frustrated")),
            (SETBACK_COUNTERS, itemgetter("setback_turns", "setbacks")),
        ):
            old, new = Sums.of_one(*tally(before)), Sums.of_one(*tally(after))
            grown = sums_of(counts, names).replacing(old, new)
            counts.update(zip(names, astuple(grown), strict=True))
        self._arms[arm] = counts
        if self._file and self._is_saved:
            self._is_saved = False
            Timer(_SAVE_SECONDS, self._save).start()  # No daemon, so that an exit waits for it.

    def collect(self) -> Iterator[Metric]:
        arms = dict(self._arms)
        # After a crash, Prometheus would take a count below one it had seen for a start from zero.
        self._save()
        for name, summary in ALL_COUNTERS.items():
            family = CounterMetricFamily(PREFIX + name, summary, labels=["arm"])
            for arm, counts in arms.items():
                family.add_metric([arm], counts[name])
            yield family

    def _save(self) -> None:
        with self._saving:
            if self._file is None or self._is_saved:
                return
            self._is_saved = True
            totals = _Totals(by_share=self._by_share | {self._share: dict(self._arms)})
            try:
                with private_draft(self._file, encode_json(totals)) as draft:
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
