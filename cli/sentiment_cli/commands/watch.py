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
from sentiment_cli.terminal import echo_lines
from sentiment_cli.views.board import (
    PRESSING_MOODS,
    Json,
    attention_order,
    board,
    change_line,
    room_for_sessions,
)
from sentiment_engine import STRATEGY_MOODS
from sentiment_hosts.service_client import Service, ServiceError
from sentiment_streams.sessions.alerts import STUCK_FROM

_FASTEST_REDRAW_S = 0.2
# Decay moves a reading a little at a time, and only larger moves are events.
_SLOWEST_REDRAW_S = 2
# A refresh is costly when there are many sessions, so wait this many times as long as it took.
_PAUSE_FACTOR = 4
_RECONNECT_S = 1
_KEPT_CHANGES = 50
_SETBACK_RUNS = (STUCK_FROM, 1, 0)


@click.command()
@click.option(
    "--label", "labels", metavar="NAME=VALUE", multiple=True, help="Only sessions with this label."
)
@click.option("--mood", type=click.Choice(STRATEGY_MOODS), help="Only sessions in this mood.")
@config_option
def command(labels: tuple[str, ...], mood: str | None, config: Path | None) -> None:
    """Watch sessions live, with those that need attention first, until Ctrl-C.

    Into a pipe or a file, it prints one line for each change of strategy.
    """
    console = Console(highlight=False)
    filters: Json = {"label": labels} | ({"mood": mood} if mood else {})
    with Service(settings_from(config)) as service, suppress(KeyboardInterrupt):
        # A wrong filter, or a service that is not there at the start, is an error and not a wait.
        service.sessions(1, **filters)
        if console.is_terminal:
            _show_board(service, filters, console)
        else:
            _follow(
                service,
                filters,
                _print_change,
                lambda outage: click.echo(outage or f"Watching {service.url}.", err=True),
            )


def _print_change(kind: str, event: Json) -> None:
    if kind == "strategy":
        echo_lines([change_line(event).plain])


def _show_board(service: Service, filters: Json, console: Console) -> None:
    changes: deque[Json] = deque(maxlen=_KEPT_CHANGES)
    stale = threading.Event()
    outage: str | None = None

    def on_event(kind: str, event: Json) -> None:
        if kind == "strategy":
            changes.append(event)
        stale.set()

    def on_connection(problem: str | None) -> None:
        nonlocal outage
        outage = problem
        stale.set()

    threading.Thread(
        target=_follow, args=(service, filters, on_event, on_connection), daemon=True
    ).start()
    with Live(console=console, screen=True, auto_refresh=False) as live:
        while True:
            stale.clear()
            started = time.monotonic()
            width, height = console.size
            status, readings = _fetch_board(service, filters, room_for_sessions(height))
            status = Text(outage, "red") if outage else status
            live.update(board(status, readings, list(changes), width, height), refresh=True)
            time.sleep(max(_FASTEST_REDRAW_S, (time.monotonic() - started) * _PAUSE_FACTOR))
            stale.wait(_SLOWEST_REDRAW_S)


def _most_in_need(service: Service, filters: Json, room: int) -> list[Json]:
    """As many readings as fit: each pressing mood's, those with setbacks, and then the latest."""
    moods: list[Json] = [] if "mood" in filters else [{"mood": mood} for mood in PRESSING_MOODS]
    chosen: dict[str, None] = {}
    for group in (*moods, {}):
        for run in _SETBACK_RUNS:
            if len(chosen) < room:
                chosen |= dict.fromkeys(
                    service.sessions(room, **filters, **group, min_setbacks=run)
                )
    return sorted(map(service.reading, list(chosen)[:room]), key=attention_order)


def _fetch_board(service: Service, filters: Json, room: int) -> tuple[Text, list[Json] | None]:
    try:
        live = service.get("/v1/status")["sessions"]
        readings = _most_in_need(service, filters, room)
    except ServiceError as error:
        return Text(f"{error.message} Retrying.", "red"), None
    shown = f"{len(readings)} of " if live > len(readings) else ""
    sessions = f"{shown}{live:,} {'session' if live == 1 else 'sessions'}"
    heading = (
        ("Sentiment Archaeology", "bold"),
        (f"  {service.url}  {sessions}  Ctrl-C quits", "dim"),
    )
    return Text.assemble(*heading, no_wrap=True, overflow="ellipsis"), readings


def _follow(
    service: Service,
    filters: Json,
    on_event: Callable[[str, Json], None],
    on_connection: Callable[[str | None], None],
) -> None:
    """Deliver events for ever. `on_connection` gets None on connecting, or an outage's cause."""
    reported = False
    while True:
        try:
            with service.events(**filters) as events:
                reported = False
                on_connection(None)
                for event in events:
                    if event.event in ("state", "strategy"):
                        on_event(event.event, json.loads(event.data))
            cause = "The service closed the stream."
        except ServiceError as error:
            cause = error.message
        if not reported:
            reported = True
            on_connection(f"Changes are missed until the connection is back. {cause}")
        time.sleep(_RECONNECT_S)
