"""Counts kept in plain lists and dicts, and turned into metrics only when they are scraped.

prometheus-client's own metrics look up labels and take a lock at every update. With a dozen
histograms to a message, that would cost about as much as reading the message does.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

SECOND_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)


class Buckets:
    __slots__ = ("bounds", "counts", "total")

    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.total = 0.0

    def add(self, value: float, count: int = 1) -> None:
        self.counts[bisect_left(self.bounds, value)] += count
        self.total += value * count


def histograms(name: str, summary: str, labels: list[str], series: Mapping[Any, Buckets]) -> Metric:
    family = HistogramMetricFamily(name, summary, labels=labels)
    for values, buckets in _labelled(series):
        bounds = [*(str(float(bound)) for bound in buckets.bounds), "+Inf"]
        cumulative = zip(bounds, accumulate(buckets.counts.copy()), strict=True)
        family.add_metric(values, list(cumulative), buckets.total)
    return family


def counters(name: str, summary: str, labels: list[str], series: Mapping[Any, int]) -> Metric:
    family = CounterMetricFamily(name, summary, labels=labels)
    for values, count in _labelled(series):
        family.add_metric(values, count)
    return family


def _labelled(series: Mapping[Any, Any]) -> list[tuple[list[str], Any]]:
    """A key is one label's value, or a tuple of them. The copy is for a scrape's own thread."""
    return [
        ([str(part) for part in (key if isinstance(key, tuple) else (key,))], value)
        for key, value in dict(series).items()
    ]
