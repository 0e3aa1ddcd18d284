"""Histograms that cost little to fill. The client's own take a lock for each observation."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from prometheus_client import CollectorRegistry
from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString


class Buckets:
    """One series. Only one thread may observe."""

    __slots__ = ("_bounds", "counts", "sum")

    def __init__(self, bounds: Sequence[float]) -> None:
        self._bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.sum = 0.0

    def observe(self, value: float, count: int = 1) -> None:
        self.counts[bisect_left(self._bounds, value)] += count
        self.sum += value * count


class Histograms(Collector):
    """A series for each value of `label`. Without a label, the only series is under `""`."""

    def __init__(
        self,
        name: str,
        documentation: str,
        label: str | None = None,
        *,
        bounds: Sequence[float],
        registry: CollectorRegistry,
    ) -> None:
        self._name, self._documentation, self._bounds = name, documentation, bounds
        self._labels = [label] if label else []
        self.series = defaultdict[str, Buckets](lambda: Buckets(bounds))
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        family = HistogramMetricFamily(self._name, self._documentation, labels=self._labels)
        bounds = [*map(floatToGoString, (*self._bounds, math.inf))]
        for value, each in self.series.copy().items():
            family.add_metric(
                [value], [*zip(bounds, accumulate(each.counts), strict=True)], each.sum
            )
        yield family
