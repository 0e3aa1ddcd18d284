"""`sentiment calibrate`: fit weights and thresholds to verdicts, marks or labels."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import click
import tomlkit

from sentiment_cli.options import config_option, engine_from, settings_from
from sentiment_engine import Engine
from sentiment_engine.score.weights import PHRASES
from sentiment_history.calibration.examples import (
    MOOD_DIMENSIONS,
    Example,
    from_marks,
    from_verdicts,
    replay,
)
from sentiment_history.calibration.marks_file import is_marks_file, read_marks
from sentiment_history.transcripts import read_conversations
from sentiment_hosts.service_client import Service
from sentiment_streams.errors import Refused
from sentiment_streams.extras import how_to_add
from sentiment_streams.private_files import private_draft
from sentiment_streams.records import Feedback, decode_json, parse
from sentiment_streams.settings import Settings

if TYPE_CHECKING:
    from sentiment_history.calibration.fitting import Fit

MIN_EXAMPLES = 5
_HEADER = "# Written by `sentiment calibrate`, format 1. Delete it to go back to the defaults.\n\n"


@click.command()
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True))
@click.option(
    "--feedback",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Verdicts from `sentiment feedback export`, in place of the running service's.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write. By default, where the service looks for it.",
)
@config_option
def command(
    files: tuple[str, ...], feedback: Path | None, output: Path | None, config: Path | None
) -> None:
    """Fit weights and thresholds to FILES or, with none, to the service's verdicts.

    A file holds labelled conversations, or the marks that the report downloads. From 5 examples,
    the cues behind the mistakes move. From 40, every weight may, if cross-validation shows a gain.
    Values that you set by hand stay.
    """
    settings = settings_from(config)
    if feedback and is_marks_file(str(feedback)):
        files, feedback = (*files, str(feedback)), None
    # An earlier calibration has seen these examples, which would flatter the figures.
    engine = engine_from(settings, calibrated=False)
    marks_files = list(filter(is_marks_file, files))
    examples = list(from_marks(engine, read_marks(marks_files)))
    for file in files:
        if file not in marks_files:
            examples += [e for c in read_conversations(file) for e in replay(engine, c).examples]
    if feedback or not files:
        examples += from_verdicts(engine, _verdicts(feedback, settings))

    fits = {name: fit for name in MOOD_DIMENSIONS if (fit := _fit(engine, examples, name))}
    gains = {name: fit for name, fit in fits.items() if fit.gains}
    if not gains:
        cause = "no fit does clearly better" if fits else "there is too little data"
        raise click.ClickException(f"Nothing was written: {cause}.")

    weights = {name: fit.weights for name, fit in gains.items()}
    weights[PHRASES] = {k: v for fit in gains.values() for k, v in fit.phrase_trust.items()}
    tables = {
        "weights": {name: table for name, table in weights.items() if table},
        "thresholds": {name: {"enter": fit.enter} for name, fit in gains.items()},
    }
    path = output or settings.calibration_file
    _write(path, _HEADER + tomlkit.dumps({"engine": tables}))
    step = f'Set calibration = "{path}" and restart' if output else "Restart"
    click.echo(f"Wrote {path}. {step} the service and any workers to use it.")


def _verdicts(file: Path | None, settings: Settings) -> list[Feedback]:
    if file is None:
        with Service(settings) as service:
            return [parse(Feedback, one) for one in service.get("/v1/feedback")["feedback"]]
    verdicts = []
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        try:
            verdicts += [parse(Feedback, decode_json(line))] if line.strip() else []
        except Refused as error:
            raise click.ClickException(f"{file}, line {number}: {error}") from None
    return verdicts


def _fit(engine: Engine, examples: list[Example], name: str) -> "Fit | None":
    try:
        from sentiment_history.calibration import fitting
    except ModuleNotFoundError:
        raise click.ClickException(
            f"Calibration needs scikit-learn. {how_to_add('calibrate')}"
        ) from None

    labelled = [example for example in examples if name in example.labels]
    if len(labelled) < MIN_EXAMPLES:
        click.echo(f"{name}: too little data ({len(labelled)} examples; it takes {MIN_EXAMPLES}).")
        return None
    fit = fitting.fit(engine, labelled, name)
    if fit.is_checked:
        result = f"{len(fit.weights)} weights move, threshold {fit.enter}"
        heading = f"{len(labelled)} examples in {fitting.FOLDS} folds"
    else:
        was = engine.weights[name]
        moves = [f"{cue} {was.get(cue, 0)} to {new}" for cue, new in fit.weights.items()]
        moves += [f"phrases {name} to {left:.0%}" for name, left in fit.phrase_trust.items()]
        result = ", ".join(moves)
        heading = f"{len(labelled)} examples, too few or too alike to cross-validate"
    click.echo(f"{name}: {heading}; {result if fit.gains else 'no gain'}.")
    if fit.is_checked or fit.gains:
        click.echo(f"  before  {_in_a_line(fit.before)}\n  after   {_in_a_line(fit.after)}")
    return fit


def _in_a_line(figures: dict[str, float]) -> str:
    auc = f"AUC {figures['auc']:.3f}  " if "auc" in figures else ""
    return (
        f"{auc}log loss {figures['log_loss']:.3f}  "
        f"missed {figures['missed']}  false alarms {figures['false_alarms']}"
    )


def _write(path: Path, text: str) -> None:
    try:
        with private_draft(path, text.encode()) as draft:
            if path.is_file():  # It may have been fitted to more than this run was given.
                shutil.copy(path, path.with_name(f"{path.name}.previous"))
            draft.replace(path)
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}.") from None
