"""The checks of `sentiment doctor`. Every fault comes with its fix."""

import asyncio
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcp_sentiment.core.hosts import HOSTS
from sentiment_hosts.openclaw import checks as openclaw_checks
from sentiment_hosts.openclaw import home as openclaw_home
from sentiment_hosts.service_client import Service, ServiceError
from sentiment_hosts.setup.coding_hosts import LAYOUTS
from sentiment_hosts.setup.doctor_finding import Finding
from sentiment_hosts.setup.documents import read_document
from sentiment_hosts.setup.edits import Document, Edit, lookup
from sentiment_hosts.setup.pairing import broker_problem, settings_for
from sentiment_hosts.setup.plan import NAMES, Plan, Receipt, read_receipt, receipt_path
from sentiment_hosts.setup.system import SetupError, file_mode, read_file, run
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.settings import Settings

_FIX_BY_STATUS = {
    None: "sentiment setup service",
    401: "Set SENTIMENT_TOKEN to what `sentiment token` prints where the service runs.",
}


def examine(settings: Settings) -> Iterator[Finding]:
    receipts: list[Receipt] = []
    for name in NAMES:
        try:
            receipts += filter(None, [read_receipt(receipt_path(settings, name))])
        except SetupError as error:
            yield Finding("fail", name, error.message)

    # Clients of a remote service, and the scratchpad, need no service on this machine.
    needs_own_service = not receipts or any(
        receipt.connection.url == settings.service_url
        if receipt.connection
        else receipt.name == "service"
        for receipt in receipts
    )
    if needs_own_service or settings.url:
        yield from _check_service(settings)
    if not any(receipt.name != "service" for receipt in receipts):
        fix = f"sentiment setup openclaw, or one of: {', '.join(HOSTS)}"
        yield Finding("note", "clients", "None is set up.", fix)
    described = {settings.service_url}
    for receipt in receipts:
        try:
            yield from _check_setup(receipt, settings, described)
        except SetupError as error:
            yield Finding("fail", receipt.name, error.message)


def _check_service(settings: Settings) -> Iterator[Finding]:
    status = None
    try:
        with Service(settings) as service:
            status = service.get("/v1/status")
    except ServiceError as error:
        yield Finding("fail", "service", error.message, _FIX_BY_STATUS.get(error.status, ""))
    if settings.kafka:
        problem = broker_problem(settings)
        yield Finding("fail" if problem else "ok", "broker", problem or f"at {settings.kafka}")
        if not problem:
            yield _check_retention(settings)
            yield from _check_sources(settings)
    elif status and status["runtime"] == "kafka" and not status["problems"]:
        yield Finding("ok", "broker", "the service reaches it")
    if status:
        yield from _read_status(settings.service_url, status)


def _check_retention(settings: Settings) -> Finding:
    from sentiment_streams.kafka.topics import audit_topics

    try:
        return Finding("ok", "retention", asyncio.run(audit_topics(settings)))
    except KafkaSetupError as error:
        return Finding("fail", "retention", str(error))


def _check_sources(settings: Settings) -> Iterator[Finding]:
    from sentiment_streams.kafka.source_topics import check_sources

    try:
        asyncio.run(check_sources(settings))
    except KafkaSetupError as error:
        yield Finding("fail", "sources", str(error))
    else:
        yield from (Finding("ok", "source", f"{each.topic} exists") for each in settings.sources)


def _read_status(url: str, status: dict[str, Any]) -> Iterator[Finding]:
    for problem in (*status["problems"], *status.get("warnings", ())):
        yield Finding("fail", "service", problem)
    if not status["problems"]:
        text = f"version {status['version']} at {url}, {status['runtime']}"
        yield Finding("ok", "service", text)
    if not status["workers_alive"]:
        yield Finding("fail", "worker", "None is running.", "sentiment worker --kafka HOST:PORT")
    elif status["runtime"] == "kafka":
        yield Finding("ok", "worker", "running")
    if status["last_message_at"] is None:
        yield Finding("note", "messages", "None has arrived lately.", "Send one from a client.")
    else:
        text = f"the last arrived {_ago(status['last_message_at'])}"
        yield Finding("ok", "messages", f"{text}; live sessions: {status['sessions']}")


def _check_setup(receipt: Receipt, settings: Settings, described: set[str]) -> Iterator[Finding]:
    findings = [
        *(Finding("fail", receipt.name, fault, receipt.command) for fault in _drift(receipt)),
        *_check_age(receipt),
        *_check_off_switch(receipt),
        *openclaw_checks.examine(receipt),
        *_check_connection(receipt, settings, described),
    ]
    if all(finding.level != "fail" for finding in findings):
        yield Finding("ok", receipt.name, f"set up by `{receipt.command}`")
    yield from findings


def _check_age(receipt: Receipt) -> Iterator[Finding]:
    today, connection = Receipt(receipt.name), receipt.connection
    if receipt.version == 1 and connection and connection.socket:
        text = (
            "This is an old set-up. While the service is down, it gives the token to whatever "
            f"program listens at {connection.url}."
        )
        yield Finding("fail", receipt.name, text, receipt.command)
    elif receipt.release != today.release or (connection and receipt.version != today.version):
        text = "This is an old set-up, by an earlier release."
        yield Finding("note", receipt.name, text, receipt.command)


def _drift(receipt: Receipt) -> Iterator[str]:
    """How things differ from what set-up left."""
    plan = receipt.plan
    if not receipt.python.exists():
        yield f"It runs {receipt.python}, which is gone."
    for path in [*plan.files, *plan.undo_folders]:
        if not path.exists():
            yield f"{path} is missing."
        elif receipt.name in HOSTS and read_file(path) != plan.files[path]:
            # An edit could let the model invoke the digest command.
            yield f"{path} was changed."
    for path, passage in plan.passages.items():
        if passage not in (read_file(path) or ""):
            yield f"{path} has lost its passage."
    for path, edits in plan.documents.items():
        document = read_document(path)
        yield from _lost_edits(path, document, edits, plan)
        yield from _hooks_of_another_python(path, document, edits, receipt.python)
    for path, edits in plan.openclaw.items():
        yield from _lost_edits(path, openclaw_home.read_config(path), edits, plan)
    for command in plan.check_commands:
        try:
            run(command)
        except SetupError as error:
            yield error.message


def _lost_edits(path: Path, document: Document, edits: list[Edit], plan: Plan) -> Iterator[str]:
    for edit in edits:
        if not edit.is_in(document):
            yield f"{'.'.join(edit.keys)} is missing or changed in {path}."
    if plan.has_secret(document) and (file_mode(path) or 0) & 0o077:
        yield f"{path} holds the token, and other accounts can read it."


def _hooks_of_another_python(
    path: Path, document: Document, edits: list[Edit], python: Path
) -> Iterator[str]:
    """A settings file that is synced from another machine has our hooks, but with its paths."""
    spelled = json.dumps(str(python)).strip('"')
    for edit in edits:
        is_our_hook = edit.append and spelled in json.dumps(edit.value) and edit.is_in(document)
        if is_our_hook and spelled not in json.dumps(lookup(document, *edit.keys)):
            yield f"{'.'.join(edit.keys)} in {path} runs another Python."


def _check_connection(
    receipt: Receipt, settings: Settings, described: set[str]
) -> Iterator[Finding]:
    """`described` holds the services that the report covers already."""
    if receipt.connection is None:
        return
    url = receipt.connection.url
    try:
        with Service(settings_for(receipt.connection, settings)) as service:
            status = service.get("/v1/status")
    except ServiceError as error:
        if error.status == 401:
            text = f"{url} refuses its token. If it is remote, set SENTIMENT_TOKEN for the fix."
            yield Finding("fail", receipt.name, text, receipt.command)
        else:
            yield Finding("fail", receipt.name, f"It cannot use {url}.", "Start that service.")
        return
    if url not in described:
        described.add(url)
        yield from _read_status(url, status)
    if host := HOSTS.get(receipt.name):
        heard = status["hooks"].get(receipt.connection.client)
        if heard:
            yield Finding("ok", receipt.name, f"its last prompt arrived {_ago(heard)}")
        else:
            text = "No prompt has come from it since the service started."
            fix = f"{LAYOUTS[host.name].next_step} Then send a prompt."
            yield Finding("note", receipt.name, text, fix)


def _check_off_switch(receipt: Receipt) -> Iterator[Finding]:
    host = HOSTS.get(receipt.name)
    if host and (off_switch := LAYOUTS[host.name].off_switch):
        setting, off = off_switch
        for path in receipt.plan.documents:
            if lookup(read_document(path), *setting.split(".")) is off:
                yield Finding("fail", host.name, "Hooks are off.", f"Remove {setting} in {path}")


def _ago(timestamp_ms: int) -> str:
    seconds = max(0, round((now_ms() - timestamp_ms) / 1000))
    if seconds < 120:
        return f"{seconds} s ago"
    return f"{seconds // 60} min ago" if seconds < 7200 else f"{seconds // 3600} h ago"
