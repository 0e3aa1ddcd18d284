"""`sentiment evaluate`: how right the readings are on labelled conversations or on marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from sentiment_cli.options import config_option, engine_from, settings_from
from sentiment_cli.terminal import clip, echo_lines, json_line, paint
from sentiment_engine import Engine, Scores
from sentiment_history.calibration import measures
from sentiment_history.calibration.examples import Example, Replay, from_marks, replay
from sentiment_history.calibration.marks_file import is_marks_file, read_marks
from sentiment_history.calibration.mistakes import Mistake, mistakes
from sentiment_history.transcripts import read_conversations
from sentiment_streams.printable import plain

_TITLES = {
    "auc": "AUC",
    "average_precision": "average precision",
    "recall_at_5_percent": "recall at 5% false alarms",
    "correlation": "correlation",
}
_TEXT_WIDTH = 90


@dataclass
class _Evidence:
    replays: list[Replay]
    marks_files: list[str]


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True))
@click.option("--mistakes", "with_mistakes", is_flag=True, help="List the turns that it misreads.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@config_option
def command(
    files: tuple[str, ...], with_mistakes: bool, as_json: bool, config: Path | None
) -> None:
    """Measure accuracy on labelled conversations or the report's marks, by file and in all.

    A user turn carries its truth as "labels": {"frustration": 1}. A scenario lists the styles that
    it may end in as "accept".
    """
    engine = engine_from(settings_from(config))
    by_file = {file: _read(engine, file) for file in files}
    reports = {file: _report(engine, [found], with_mistakes) for file, found in by_file.items()}
    if len(by_file) > 1:
        reports["all"] = _report(engine, list(by_file.values()), with_mistakes=False)
    echo_lines([json_line(reports)] if as_json else _lines(reports))


def _read(engine: Engine, file: str) -> _Evidence:
    if is_marks_file(file):
        return _Evidence([], [file])
    replays = [replay(engine, conversation) for conversation in read_conversations(file)]
    if not any(one.examples or one.accept for one in replays):
        raise click.ClickException(
            f'{plain(file)} has no user turn with "labels" and no conversation with "accept".'
        )
    return _Evidence(replays, [])


def _report(engine: Engine, evidence: Sequence[_Evidence], with_mistakes: bool) -> dict[str, Any]:
    replays = [one for found in evidence for one in found.replays]
    marks = read_marks(file for found in evidence for file in found.marks_files)
    marked = list(from_marks(engine, marks))
    examples: list[Example] = [*marked, *(e for one in replays for e in one.examples)]

    dimensions = {name: measures.dimension(examples, name) for name in Scores._fields}
    claims = measures.reliability(examples) | dict(sorted(measures.strategies(replays).items()))
    claims["readings marked right"] = [mark.verdict == "right" for mark in marks]
    claims["marked turns read rightly now"] = [not mistakes(engine, [each]) for each in marked]
    report: dict[str, Any] = {
        "dimensions": {name: figures for name, figures in dimensions.items() if figures},
        "shares": {
            claim: {"share": sum(held) / len(held), "of": len(held)}
            for claim, held in claims.items()
            if held
        },
    }
    if with_mistakes:
        report["mistakes"] = mistakes(engine, examples)
        report["failed_scenarios"] = [
            {"id": one.id, "style": one.style, "accept": one.accept}
            for one in replays
            if one.accept is not None and one.style not in one.accept
        ]
    return report


def _lines(reports: dict[str, Any]) -> Iterator[str]:
    for name, report in reports.items():
        yield paint(plain(name), bold=True)
        for dimension, figures in report["dimensions"].items():
            found = [
                f"{title} {figures[key]:.3f}" for key, title in _TITLES.items() if key in figures
            ]
            positive = f", {figures['positive']} positive" if "positive" in figures else ""
            summary = ", ".join(found) or "nothing to compare"
            yield f"  {dimension:<12} {summary} ({figures['turns']} turns{positive})"
        for claim, share in report["shares"].items():
            yield f"  {share['share']:6.1%} of {share['of']:<6} {plain(claim)}"
        if "mistakes" in report:
            yield from _mistake_lines(report["mistakes"], report["failed_scenarios"])


def _mistake_lines(found: list[Mistake], scenarios: list[dict[str, Any]]) -> Iterator[str]:
    yield paint(f"  Mistakes: {len(found) + len(scenarios)}", bold=True)
    for mistake in found:
        cues = ", ".join(mistake.cues) or "no cue"
        reading = f"{mistake.dimension} {mistake.score:.2f}"
        yield f"  {mistake.kind:<11}  {reading} ({cues}) at {plain(mistake.place)}"
        if mistake.text:
            yield paint(f"{'':15}{clip(' '.join(mistake.text.split()), _TEXT_WIDTH)}", dim=True)
    for failed in scenarios:
        accepted = " or ".join(failed["accept"])
        yield f"  {'scenario':<11}  {plain(failed['id'])} ends {failed['style']}, not {accepted}"
