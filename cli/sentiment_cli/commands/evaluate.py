"""`sentiment evaluate`: how right the readings are on labelled conversations or on marks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from sentiment_cli.options import config_option, engine_from, settings_from, transcript_path
from sentiment_cli.terminal import clip, echo_lines, json_line, paint
from sentiment_engine import Engine
from sentiment_history.calibration import evaluation
from sentiment_history.calibration.examples import Replay, from_marks, replay
from sentiment_history.calibration.marks_file import is_marks_file, read_marks
from sentiment_history.calibration.mistakes import Mistake, mistakes
from sentiment_history.transcripts import read_conversations
from sentiment_streams.extras import how_to_add
from sentiment_streams.printable import plain

_TITLES = {
    "auc": "AUC",
    "average_precision": "average precision",
    "recall_at_5_percent": "recall at 5% false alarms",
    "recall_at_80_percent_precision": "recall at 80% precision",
    "correlation": "correlation",
}
_TEXT_WIDTH = 90

Polarity = Callable[[str], float]


@dataclass
class _Evidence:
    replays: list[Replay]
    marks_files: list[str]


@click.command()
@click.argument("files", nargs=-1, required=True, type=transcript_path)
@click.option("--mistakes", "with_mistakes", is_flag=True, help="List the turns that it misreads.")
@click.option("--vader", is_flag=True, help="Also score with VADER, which must be installed.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@config_option
def command(
    files: tuple[Path, ...], with_mistakes: bool, vader: bool, as_json: bool, config: Path | None
) -> None:
    """Measure accuracy on labelled conversations or the report's marks, by file and in all.

    A user turn carries its truth as "labels": {"setback": 1, "frustration": 0}. A scenario lists
    the styles that it may end in as "accept". Without --mistakes, no words are printed.
    """
    engine, polarity = engine_from(settings_from(config)), _vader() if vader else None
    by_file = {file: _read(engine, file) for file in map(str, files)}
    reports = {f: _report(engine, [by_file[f]], polarity, with_mistakes) for f in by_file}
    if len(by_file) > 1:
        reports["all"] = _report(engine, list(by_file.values()), polarity, with_mistakes=False)
    echo_lines([json_line(reports)] if as_json else _lines(reports))


def _vader() -> Polarity:
    try:
        vader = import_module("vaderSentiment.vaderSentiment")
    except ModuleNotFoundError:
        raise click.ClickException("--vader needs the package vaderSentiment.") from None
    analyzer = vader.SentimentIntensityAnalyzer()
    return lambda text: analyzer.polarity_scores(text)["compound"]


def _read(engine: Engine, file: str) -> _Evidence:
    if is_marks_file(file):
        return _Evidence([], [file])
    replays = [replay(engine, conversation) for conversation in read_conversations(file)]
    if not any(one.turns or one.accept for one in replays):
        raise click.ClickException(
            f'{plain(file)} has no user turn with "labels" and no conversation with "accept".'
        )
    return _Evidence(replays, [])


def _report(
    engine: Engine, evidence: Sequence[_Evidence], polarity: Polarity | None, with_mistakes: bool
) -> dict[str, Any]:
    replays = [one for found in evidence for one in found.replays]
    marks = read_marks(file for found in evidence for file in found.marks_files)
    marked = list(from_marks(engine, marks))
    try:
        rankings = evaluation.rankings(replays, marked, polarity)
    except ModuleNotFoundError:
        click.echo(f"AUC and its like need scikit-learn. {how_to_add('calibrate')}", err=True)
        rankings = {}
    report: dict[str, Any] = {
        "people": len({one.group for one in replays} | {each.group for each in marked}),
        "dimensions": {name: _ranking_json(each) for name, each in rankings.items()},
        "shares": {
            claim: {"share": each.estimate.value, "of": each.of, "interval": each.estimate[1:]}
            for claim, each in evaluation.shares(replays, marks, marked).items()
        },
    }
    if with_mistakes:
        labelled = [(turn.example, turn.text) for one in replays for turn in one.turns]
        report["mistakes"] = mistakes(engine, [*((each, "") for each in marked), *labelled])
        report["failed_scenarios"] = [
            {"id": one.id, "style": one.style, "accept": one.accept}
            for one in replays
            if one.accept is not None and one.style not in one.accept
        ]
    return report


def _ranking_json(ranking: evaluation.Ranking) -> dict[str, Any]:
    return {
        "turns": ranking.turns,
        **({} if ranking.positive is None else {"positive": ranking.positive}),
        **{name: estimate.value for name, estimate in ranking.figures.items()},
        "intervals": {name: estimate[1:] for name, estimate in ranking.figures.items()},
    }


def _lines(reports: dict[str, Any]) -> Iterator[str]:
    for name, report in reports.items():
        yield paint(plain(name), bold=True)
        yield f"  People or conversations: {report['people']}. Brackets hold 95% intervals."
        for dimension, figures in report["dimensions"].items():
            positive = f", {figures['positive']} positive" if "positive" in figures else ""
            verdict = "" if figures["intervals"] else ": all labelled alike"
            yield f"  {dimension} ({figures['turns']} turns{positive}){verdict}"
            for key, (low, high) in figures["intervals"].items():
                yield f"    {figures[key]:.3f} ({low:.2f} to {high:.2f})  {_TITLES[key]}"
        for claim, share in report["shares"].items():
            interval = "({:.0%} to {:.0%})".format(*share["interval"])
            yield f"  {share['share']:6.1%} of {share['of']:<6} {interval:<15} {plain(claim)}"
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
