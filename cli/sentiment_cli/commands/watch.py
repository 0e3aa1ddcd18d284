"""`sentiment watch`: sessions and strategy changes, live."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click
from rich.console import Console
from rich.live import Live
from rich.text import Text

from sentiment_cli.options import config_option, settings_from
from sentiment_cli.service import Service, ServiceError
from sentiment_cli.terminal import echo_lines
from sentiment_cli.views.board import Json, board, change_line, room_for_sessions

_FASTEST_REDRAW_S = 0.2
# Decay moves a reading a little at a time, and only larger moves are events.
_SLOWEST_REDRAW_S = 2
_RECONNECT_S = 1
_KEPT_CHANGES = 50


@click.command()
@config_option
def command(config: Path | None) -> None:
    """Watch sessions and strategy changes live, until Ctrl-C.

    Into a pipe or a file, it prints one line for each change of strategy.
    """
    console = Console(highlight=False)
    with Service(settings_from(config)) as service, suppress(KeyboardInterrupt):
        service.sessions(1)  # A service that is not there at the start is an error, not a wait.
        if console.is_terminal:
            _show_board(service, console)
        else:
            _follow(
                service,
                _print_change,
                lambda outage: click.echo(outage or f"Watching {service.url}.", err=True),
            )


def _print_change(kind: str, event: Json) -> None:
    if kind == "strategy":
        echo_lines([change_line(event).plain])


def _show_board(service: Service, console: Console) -> None:
    changes: deque[Json] = deque(maxlen=_KEPT_CHANGES)
    stale = threading.Event()
    outage: str | None = None

    def on_event(kind: str, event: Json) -> None:
        if kind == "strategy":
            changes.append(event)
        stale.set()

    def on_link(problem: str | None) -> None:
        nonlocal outage
        outage = problem
        stale.set()

    threading.Thread(target=_follow, args=(service, on_event, on_link), daemon=True).start()
    with Live(console=console, screen=True, auto_refresh=False) as live:
        while True:
            stale.clear()
            width, height = console.size
            status, readings = _survey(service, room_for_sessions(height))
            status = Text(outage, "red") if outage else status
            live.update(board(status, readings, list(changes), width, height), refresh=True)
            time.sleep(_FASTEST_REDRAW_S)
            stale.wait(_SLOWEST_REDRAW_S)


def _survey(service: Service, room: int) -> tuple[Text, list[Json] | None]:
    try:
        live = service.get("/v1/status")["sessions"]
        # Sorted, so that rows do not jump about with each message.
        readings = [service.reading(each) for each in sorted(service.sessions(room))]
    except ServiceError as error:
        return Text(f"{error.message} Retrying.", "red"), None
    shown = f"the latest {len(readings)} of " if live > len(readings) else ""
    sessions = f"{shown}{live:,} {'session' if live == 1 else 'sessions'}"
    heading = (
        ("Sentiment Archaeology", "bold"),
        (f"  {service.url}  {sessions}  Ctrl-C quits", "dim"),
    )
    return Text.assemble(*heading, no_wrap=True, overflow="ellipsis"), readings


def _follow(
    service: Service, on_event: Callable[[str, Json], None], on_link: Callable[[str | None], None]
) -> None:
    """Deliver events for ever. `on_link` hears None on connecting, and once of each outage."""
    reported = False
    while True:
        try:
            with service.events() as events:
                reported = False
                on_link(None)
                for event in events:
                    if event.event in ("state", "strategy"):
                        on_event(event.event, json.loads(event.data))
            cause = "The service closed the stream."
        except ServiceError as error:
            cause = error.message
        if not reported:
            reported = True
            on_link(f"Changes are missed until the connection is back. {cause}")
        time.sleep(_RECONNECT_S)
