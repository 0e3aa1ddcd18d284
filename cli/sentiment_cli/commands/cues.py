"""`sentiment cues`: which phrase of the lexicon fires on which words."""

from collections.abc import Iterator
from pathlib import Path

import click

from sentiment_cli.options import config_option, engine_from, settings_from
from sentiment_cli.terminal import echo_lines, json_line, paint
from sentiment_engine import Engine, Message, explain
from sentiment_streams.printable import plain


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print [{start, end, kind, phrase}].")
@config_option
def command(words: tuple[str, ...], as_json: bool, config: Path | None) -> None:
    """Show which phrase fires on which WORDS of one message. With -, read standard input."""
    text = _standard_input() if words == ("-",) else " ".join(words)
    engine = engine_from(settings_from(config))
    echo_lines([json_line(engine.marks(text))] if as_json else _table(engine, text))


def _standard_input() -> str:
    try:
        return click.get_binary_stream("stdin").read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise click.ClickException("standard input is not UTF-8 text") from None


def _table(engine: Engine, text: str) -> Iterator[str]:
    window = engine.window()
    reading = window.push(Message("user", text))
    if window.last_turn == "machine":
        yield "These are not a person's own words, so they are not read."
        return
    marks = engine.marks(text)
    width = max([len(mark.kind) for mark in marks], default=0)
    for mark in marks:
        words, phrase = plain(text[mark.start : mark.end]), plain(mark.phrase)
        yield f'{mark.kind:<{width}}  "{words}"  {paint(f"by {phrase}", dim=True)}'
    if not marks:
        yield "No phrase fires."
    marked = {mark.kind for mark in marks}
    if others := [kind for kind in window.last_cues() if kind not in marked]:
        yield f"Other cues: {', '.join(others)}"
    yield ""
    yield explain(reading, engine)
