"""`sentiment calibrate`: fit weights and thresholds to verdicts or to labelled conversations."""

from pathlib import Path

import click
import tomli_w

from sentiment_cli.arguments import engine_from
from sentiment_cli.calibration import fitting
from sentiment_cli.calibration.examples import MOOD_DIMENSIONS, Example, from_verdicts, replay
from sentiment_cli.options import config_option, settings_from
from sentiment_cli.service import Service
from sentiment_cli.transcripts import read_conversations
from sentiment_engine import Engine
from sentiment_streams.errors import Refused
from sentiment_streams.private_files import private_draft
from sentiment_streams.records import Feedback, decode_json, parse
from sentiment_streams.settings import Settings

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
    """Fit weights and thresholds to labelled FILES or, with none, to the service's feedback.

    Nothing is written unless cross-validation shows a gain. Values that you set by hand stay.
    """
    settings = settings_from(config)
    # An earlier calibration has seen these examples, which would flatter the figures.
    engine = engine_from(settings, calibrated=False)
    examples = [e for f in files for c in read_conversations(f) for e in replay(engine, c).examples]
    if feedback or not files:
        examples += from_verdicts(engine, _verdicts(feedback, settings))

    fits = {name: fit for name in MOOD_DIMENSIONS if (fit := _fit(engine, examples, name))}
    gains = {name: fit for name, fit in fits.items() if fit.gains}
    if not gains:
        cause = "no fit does clearly better" if fits else "there is too little data"
        raise click.ClickException(f"Nothing was written: {cause}.")

    tables = {
        "weights": {name: fit.weights for name, fit in gains.items()},
        "thresholds": {name: {"enter": fit.enter} for name, fit in gains.items()},
    }
    path = output or settings.calibration_file
    _write(path, _HEADER + tomli_w.dumps({"engine": tables}))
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


def _fit(engine: Engine, examples: list[Example], name: str) -> fitting.Fit | None:
    labelled = [example for example in examples if name in example.labels]
    if lacking := fitting.shortfall(labelled, name):
        click.echo(f"{name}: too little data ({lacking}).")
        return None
    by_hand = {*engine.config.weights.get(name, ()), *engine.config.thresholds.get(name, ())}
    if "leave" in by_hand:
        by_hand.add("enter")  # It must not move below the threshold for leaving.
    enter = engine.thresholds[name]["enter"]
    fit = fitting.fit(labelled, name, engine.weights[name], enter, by_hand)
    verdict = f"{len(fit.weights)} weights move, threshold {fit.enter}" if fit.gains else "no gain"
    click.echo(f"{name}: {len(labelled)} examples in {fitting.FOLDS} folds; {verdict}.")
    for title, figures in (("before", fit.before), ("after", fit.after)):
        click.echo(
            f"  {title:<6}  AUC {figures['auc']:.3f}  log loss {figures['log_loss']:.3f}  "
            f"missed {figures['missed']}  false alarms {figures['false_alarms']}"
        )
    return fit


def _write(path: Path, text: str) -> None:
    try:
        with private_draft(path, text.encode()) as draft:
            draft.replace(path)
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}.") from None
