"""The table of setback rates that `sentiment report --by` prints."""

from collections.abc import Iterator

from sentiment_cli.terminal import clip
from sentiment_history.report.findings import Findings
from sentiment_history.report.summary import SETBACKS, Group

_NAME_CELLS = 30


def comparison_table(findings: Findings) -> Iterator[str]:
    label = findings.label or ""
    heading = (label, "conversations", "turns", "setbacks", "per 100 turns", "against the rest")
    rows = [heading, *map(_row, findings.summary.by[label])]
    rows = [(clip(name, _NAME_CELLS), *figures) for name, *figures in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        aligned = zip(row, "<>>><<", widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in aligned).rstrip()
    yield ""
    yield "Intervals are 95%. A difference shows that the groups differ, and not why."
    yield from findings.coverage.omissions()


def _row(group: Group) -> tuple[str, ...]:
    rate, change = group.rates[SETBACKS], group.against_the_rest
    if change:
        compared = f"{change.per_100:+} ({change.low:+} to {change.high:+})"
    else:
        compared = "too little to compare" if group.too_few else "not compared"
    return (
        "(none)" if group.name is None else group.name,
        f"{group.conversations:,}",
        f"{group.turns:,}",
        f"{rate.count:,}",
        f"{rate.per_100} ({rate.low} to {rate.high})",
        compared,
    )
