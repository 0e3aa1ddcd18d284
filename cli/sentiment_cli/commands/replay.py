"""`sentiment replay`: feed a saved conversation to the running service."""

import time
from collections.abc import Iterator
from pathlib import Path

import click

from sentiment_cli.options import (
    SessionId,
    config_option,
    conversation_option,
    nothing_found,
    settings_from,
    table_options,
    transcript_path,
)
from sentiment_cli.terminal import echo_lines, progress_bar
from sentiment_engine import DEFAULT_SESSION
from sentiment_history.transcripts import (
    Conversation,
    Entry,
    TableLayout,
    gather,
    only,
    read_entries,
)
from sentiment_hosts.openclaw.session_keys import window_id
from sentiment_hosts.service_client import Service
from sentiment_streams.clock import now_ms
from sentiment_streams.printable import plain


@click.command()
@click.argument("file", type=transcript_path)
@click.option("--session", type=SessionId(), help="By default the one that FILE names, or main.")
@click.option("--reset", is_flag=True, help="Empty the session's window first.")
@click.option(
    "--pause",
    type=click.FloatRange(0, 3600),
    default=0,
    metavar="SECONDS",
    help="Wait between messages, to follow them in `sentiment watch`.",
)
@conversation_option
@table_options
@config_option
def command(
    file: Path,
    session: str | None,
    reset: bool,
    pause: float,
    conversation: str | None,
    table: TableLayout,
    config: Path | None,
) -> None:
    """Feed a conversation to the running service, shifted so that it ends now.

    Each of several conversations goes to the session named by its id.
    """
    settings = settings_from(config)
    # Reading to the end first means that a broken file changes no session.
    conversations = list(gather(only(read_entries(file, table=table), conversation)))
    if not conversations:
        raise nothing_found(file, conversation)
    sessions = _sessions(conversations, session)
    total, sent = sum(len(each.entries) for each in conversations), 0
    endings: dict[str, str] = {}
    with Service(settings) as service, progress_bar("Replaying", always=True) as advance:
        for session_id, each in zip(sessions, conversations, strict=True):
            if reset or session_id in endings:
                service.reset(session_id)
            endings[session_id] = "neutral"
            for record in shifted(each.entries, now_ms()):
                time.sleep(pause if sent else 0)
                answer = service.post("/v1/messages", {"session_id": session_id, **record})
                endings[session_id] = answer["strategy"]["style"]
                sent += 1
                if advance:
                    advance(sent, total)
        if len(endings) == 1:
            heading = f"Replayed {total:,} messages into {plain(sessions[0])}."
            lines = [heading, *service.explanation(sessions[0])]
        else:
            lines = [f"{style:<11}  {plain(name)}" for name, style in endings.items()]
            lines.append(f"Replayed {total:,} messages into {len(endings):,} sessions.")
    echo_lines(lines)


def _sessions(conversations: list[Conversation], chosen: str | None) -> list[str]:
    if len({each.id for each in conversations}) == 1:
        named = window_id(conversations[0].thread.session_id or DEFAULT_SESSION)
        return [chosen or named] * len(conversations)
    if chosen:
        raise click.UsageError("--session takes one conversation: name it with --conversation.")
    return [SessionId().convert(window_id(each.id), None, None) for each in conversations]


def shifted(entries: list[Entry], now: int) -> Iterator[dict[str, object]]:
    """Keep the gaps and end at `now`. Ids are left out, or a second replay would be ignored."""
    times = [entry.timestamp for entry in entries if entry.timestamp is not None] or [now]
    shift, latest = now - max(times), times[0]
    for entry in entries:
        # Left without a time, a record would count as of its arrival and make the rest late.
        latest = max(latest, entry.timestamp or 0)
        record: dict[str, object] = {"type": "action", "action": entry.action}
        if said := entry.message:
            record = {"role": said.role, "content": said.content, "timezone": said.timezone}
        yield {**record, "timestamp": latest + shift}
