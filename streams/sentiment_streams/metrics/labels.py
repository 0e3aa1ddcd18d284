"""Turns a session's labels into those of a metric, with a bound on the series that they make."""

from collections.abc import Mapping, Sequence

MOST_VALUES = 100
"""Of one label."""
MOST_COMBINATIONS = 500
OTHER = "other"


class CappedLabels:
    """The values seen first keep their names for as long as the process runs."""

    def __init__(self, names: Sequence[str]) -> None:
        self._values: dict[str, set[str]] = {name: set() for name in names}
        self._combinations: set[tuple[str, ...]] = set()

    def values(self, labels: Mapping[str, str]) -> tuple[str, ...]:
        """One for each name. Prometheus takes an empty value as no label."""
        if not self._values:
            return ()
        given = tuple([labels.get(name, "") for name in self._values])
        if given in self._combinations:
            return given
        capped = tuple(map(_capped, given, self._values.values()))
        if len(self._combinations) < MOST_COMBINATIONS:
            self._combinations.add(capped)
        return capped if capped in self._combinations else (OTHER,) * len(capped)


def _capped(value: str, known: set[str]) -> str:
    if value and len(known) < MOST_VALUES:
        known.add(value)
    return value if not value or value in known else OTHER
