"""`sentiment calibrate`: fit weights and thresholds to verdicts, marks or labels."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sentiment_cli.options import config_option, engine_from, settings_file, settings_from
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
from sentiment_hosts.service_client import Service, ServiceError
from sentiment_streams.errors import Refused
from sentiment_streams.extras import how_to_add
from sentiment_streams.records import Calibration, Feedback, decode_json, parse
from sentiment_streams.settings import Settings, SettingsError
from sentiment_streams.settings.calibration_file import read_calibration, write_calibration

if TYPE_CHECKING:
    from sentiment_history.calibration.fitting import Fit

MIN_EXAMPLES = 5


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
    help="Only write the result, to this file. The service then stays as it is.",
)
@click.option("--apply", type=settings_file, help="Fit nothing, and use this calibration file.")
@click.option("--reset", is_flag=True, help="Fit nothing, and go back to the defaults.")
@config_option
def command(
    files: tuple[str, ...],
    feedback: Path | None,
    output: Path | None,
    apply: Path | None,
    reset: bool,
    config: Path | None,
) -> None:
    """Fit weights and thresholds to FILES or, with none, to the service's verdicts.

    A file holds labelled conversations, or the marks that the report downloads. From 5 examples,
    the cues behind the mistakes move. From 40, every weight may, if cross-validation shows a gain.
    Values that you set by hand stay. A running service and its workers use the result at once.
    """
    if sum(map(bool, (files or feedback or output, apply, reset))) > 1:
        raise click.UsageError("--apply and --reset each stand alone.")
    settings = settings_from(config)
    if apply or reset:
        calibration = _read(apply, settings) if apply else Calibration({}, {})
    else:
        calibration = _fitted(files, feedback, settings)
    path = output or settings.calibration_file
    try:
        write_calibration(path, calibration)
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}.") from None
    click.echo(f"Wrote {path}.")
    again = shlex.join(["sentiment", "calibrate", "--apply", str(path)])
    if output:
        click.echo(f"To use it, run `{again}`.")
    else:
        _send(calibration, settings, again, must_succeed=bool(apply or reset))


def _read(path: Path, settings: Settings) -> Calibration:
    try:
        calibration = read_calibration(path)
    except SettingsError as error:
        raise click.ClickException(str(error)) from None
    engine_from(settings.model_copy(update={"calibration": path}))  # This checks the values.
    return calibration


def _send(calibration: Calibration, settings: Settings, again: str, must_succeed: bool) -> None:
    try:
        with Service(settings) as service:
            service.put("/v1/calibration", vars(calibration))
    except ServiceError as error:
        if error.status and must_succeed:
            raise
        click.echo(
            f"{error}\nWithout Kafka, the service reads the file when it starts. "
            f"On Kafka, run `{again}` when it can be reached.",
            err=True,
        )
    else:
        click.echo("The running service and any workers now use it.")


def _fitted(files: tuple[str, ...], feedback: Path | None, settings: Settings) -> Calibration:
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
    return Calibration(
        weights={name: table for name, table in weights.items() if table},
        thresholds={name: {"enter": fit.enter} for name, fit in gains.items()},
    )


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
