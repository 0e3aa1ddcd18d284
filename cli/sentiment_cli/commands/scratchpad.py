"""`sentiment scratchpad`: the mood as a file, which OpenClaw's bootstrap hook injects."""

import io
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

import click

from sentiment_cli.options import (
    SessionId,
    config_option,
    conversation_option,
    engine_from,
    nothing_found,
    settings_from,
    transcript_path,
)
from sentiment_cli.terminal import echo_lines
from sentiment_cli.views.problems import print_logged_warnings
from sentiment_cli.views.scratchpad import HEADING, scratchpad
from sentiment_engine import DEFAULT_SESSION, Engine, Reading, to_millis, to_zone
from sentiment_history.scoring import Scorer, play
from sentiment_history.transcripts import Entry, only, read_entries
from sentiment_hosts.openclaw import home, session_keys
from sentiment_hosts.openclaw.gateway import Gateway
from sentiment_hosts.service_client import Service
from sentiment_streams.printable import plain
from sentiment_streams.private_files import private_draft
from sentiment_streams.records import parse
from sentiment_streams.settings import Settings

_CONFIGURED_GATEWAY = "configured"


class _Person(NamedTuple):
    reading: Reading
    is_guest: bool


@click.command()
@click.argument("file", type=transcript_path, required=False)
@click.option(
    "--gateway",
    is_flag=False,
    flag_value=_CONFIGURED_GATEWAY,
    metavar="[URL]",
    help="Read the history from OpenClaw's gateway, by default the one on this machine.",
)
@click.option("--service", is_flag=True, help="Take the running service's reading.")
@click.option(
    "--session",
    type=SessionId(),
    help="The OpenClaw session to describe. By default the one that FILE names, "
    "or the owner's main chat.",
)
@click.option(
    "--workspace",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write SCRATCHPAD.md in. By default the agent's workspace.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="The file to write instead, or - for standard output.",
)
@conversation_option
@config_option
def command(
    file: Path | None,
    gateway: str | None,
    service: bool,
    session: str | None,
    workspace: Path | None,
    output: Path | None,
    conversation: str | None,
    config: Path | None,
) -> None:
    """Write SCRATCHPAD.md for OpenClaw, with the mood as of now.

    It reads FILE, --gateway or --service. With none of them it reads standard input if
    something is piped in, and asks the service if not.
    """
    if sum(map(bool, (file, gateway, service))) > 1:
        raise click.UsageError("Give only one of FILE, --gateway and --service.")
    if not (file or gateway or service) and _something_is_piped():
        file = Path("-")
    settings = settings_from(config)
    engine = engine_from(settings)
    zone = engine.config.timezone
    now = datetime.now(UTC).astimezone(to_zone(zone) if zone else None)

    key = session_keys.session_key(session or DEFAULT_SESSION)
    if file:
        named, people = _from_turns(only(read_entries(file), conversation), engine, now)
        if conversation and not people:
            raise nothing_found(file, conversation)
        key = key if session or not named else session_keys.session_key(named)
    elif gateway:
        print_logged_warnings()
        url = home.gateway_url(home.read_config()) if gateway == _CONFIGURED_GATEWAY else gateway
        with Gateway(url) as client:
            history = client.history(key)
        if history is None:
            click.echo(plain(f"Session not found at the gateway: {key}"), err=True)
        _, people = _from_turns(history or [], engine, now)
    else:
        people = _from_service(settings, key)

    text = scratchpad(_of_one_person(people, key) or engine.window().read(), key, now)
    if str(output) == "-":
        echo_lines(text.splitlines())
    else:
        path = output or (workspace or _workspace_of(key)) / "SCRATCHPAD.md"
        _write(path, text)
        click.echo(plain(f"Wrote {path}, for the session {key}."), err=True)


def _workspace_of(key: str) -> Path:
    return home.workspace(home.read_config(), session_keys.agent_of(key))


def _something_is_piped() -> bool:
    stdin = sys.stdin and sys.stdin.buffer
    return isinstance(stdin, io.BufferedReader) and not stdin.isatty() and stdin.peek(1) != b""


def _from_turns(
    turns: Iterable[Entry], engine: Engine, now: datetime
) -> tuple[str | None, list[_Person]]:
    """Return the session that the turns name, and a reading for each person in it."""
    scorers = list(play(turns, engine, Scorer))
    sessions = {(each.thread.message_list, each.thread.own_session_id) for each in scorers}
    if len(sessions) > 1:
        raise click.UsageError("There are several conversations: name one with --conversation.")
    # Messages without any time are taken to be current.
    people = [
        _Person(
            each.window.read(to_millis(now) if each.window.latest else None),
            each.thread.sender is not None,
        )
        for each in scorers
    ]
    return scorers[0].thread.session_id if scorers else None, people


def _from_service(settings: Settings, key: str) -> list[_Person]:
    with Service(settings) as service:
        windows = {session_keys.window_id(key)}
        windows.update(each for each in service.sessions() if session_keys.session_key(each) == key)
        return [
            _Person(parse(Reading, service.reading(window)), session_keys.is_guests(window))
            for window in windows
        ]


def _of_one_person(people: list[_Person], key: str) -> Reading | None:
    """One file serves a whole session, so it holds a mood only while one person is there."""
    recent = [person for person in people if person.reading.state.window_size]
    if session_keys.is_group(key) or len(recent) > 1:
        click.echo("Several people share this session, so the scratchpad holds no mood.", err=True)
    elif not recent:
        click.echo("No message is recent, so the scratchpad holds no mood.", err=True)
    elif recent[0].is_guest and not session_keys.has_one_sender(key):
        click.echo("Only a guest has spoken lately, so the scratchpad holds no mood.", err=True)
    elif _is_silenced(recent[0].reading):
        click.echo("The hint is withheld or silenced, so the scratchpad holds no mood.", err=True)
    else:
        return recent[0].reading
    return None


def _is_silenced(reading: Reading) -> bool:
    """Curiosity has no hint by default. The file still shows it, and the hook passes it over."""
    is_quiet_by_default = reading.strategy.mood in (None, "curious")
    return reading.hint_withheld or not (reading.hint or is_quiet_by_default)


def _write(path: Path, text: str) -> None:
    try:
        if path.exists() and not path.is_file():
            raise click.ClickException(f"Cannot write {path}: it is not a regular file.")
        with private_draft(path, text.encode()) as draft:
            _keep_if_not_ours(path)
            draft.replace(path)
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}") from None


def _keep_if_not_ours(path: Path) -> None:
    if not path.exists():
        return
    if (old := path.read_bytes()).strip() and not old.startswith(HEADING.encode()):
        names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        click.echo(f"{path} was not written by this command. It is kept as {kept.name}.", err=True)
