"""`sentiment evaluate`: how right the readings are on labelled conversations."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from sentiment_cli.arguments import engine_from
from sentiment_cli.calibration import measures
from sentiment_cli.calibration.examples import Replay, replay
from sentiment_cli.options import config_option, settings_from
from sentiment_cli.terminal import echo_lines, json_line, paint, plain
from sentiment_cli.transcripts import read_conversations
from sentiment_engine import Scores

_TITLES = {
    "auc": "AUC",
    "average_precision": "average precision",
    "recall_at_5_percent": "recall at 5% false alarms",
    "correlation": "correlation",
}


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True))
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@config_option
def command(files: tuple[str, ...], as_json: bool, config: Path | None) -> None:
    """Measure accuracy on labelled conversations, for each file and for all together.

    A user turn carries its truth as "labels": {"frustration": 1}. A scenario lists the styles that
    it may end in as "accept".
    """
    engine = engine_from(settings_from(config))
    replays = {file: [replay(engine, c) for c in read_conversations(file)] for file in files}
    for file, found in replays.items():
        if not any(one.examples or one.accept for one in found):
            raise click.ClickException(
                f'{plain(file)} has no user turn with "labels" and no conversation with "accept".'
            )
    if len(replays) > 1:
        replays["all"] = [one for found in replays.values() for one in found]
    reports = {name: _report(found) for name, found in replays.items()}
    echo_lines([json_line(reports)] if as_json else _lines(reports))


def _report(replays: Sequence[Replay]) -> dict[str, Any]:
    examples = [example for one in replays for example in one.examples]
    dimensions = {name: measures.dimension(examples, name) for name in Scores._fields}
    claims = measures.reliability(examples) | dict(sorted(measures.strategies(replays).items()))
    return {
        "dimensions": {name: figures for name, figures in dimensions.items() if figures},
        "shares": {
            claim: {"share": sum(held) / len(held), "of": len(held)}
            for claim, held in claims.items()
            if held
        },
    }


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
