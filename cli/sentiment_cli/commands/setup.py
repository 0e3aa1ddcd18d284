"""`sentiment setup`."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from mcp_sentiment.core.hosts import CURSOR, HOSTS, Host
from sentiment_cli.options import config_option, settings_from
from sentiment_hosts.openclaw import home as openclaw_home
from sentiment_hosts.openclaw import plans as openclaw
from sentiment_hosts.setup.changes import steps_between, take_all, writing
from sentiment_hosts.setup.coding_hosts import host_plan
from sentiment_hosts.setup.pairing import (
    connect,
    has_named_address,
    is_unproven_loopback,
    service_problem,
    unused_token,
)
from sentiment_hosts.setup.plan import (
    Connection,
    Plan,
    Receipt,
    read_receipt,
    receipt_path,
    receipt_text,
)
from sentiment_hosts.setup.scheduler import Job, carried_variables, schedule
from sentiment_streams.printable import plain
from sentiment_streams.settings import Settings, SettingsError


@dataclass
class Setup:
    """What a plan is made from."""

    settings: Settings
    config: Path | None
    earlier: Receipt
    receipt: Receipt
    connect: Callable[[], Connection]
    """Called on demand, since some plans need no service and so no token."""


@click.group("setup")
def command() -> None:
    """Connect an assistant to the service, or keep the service running.

    Each shows what it changes and keeps your other settings. Run it again to repair or update.
    """


def _target(make_plan: Callable[..., Plan]) -> Callable[..., None]:
    """Turn a function that makes a plan into a subcommand that carries it out or undoes it."""

    @click.option("--dry-run", is_flag=True, help="Show the changes without making them.")
    @click.option("--undo", is_flag=True, help="Take back what set-up did.")
    @config_option
    @wraps(make_plan)
    def carry_out(
        config: Path | None, undo: bool, dry_run: bool, allow_http: bool = False, **options: Any
    ) -> None:
        context = click.get_current_context()
        name = str(context.command.name)
        url, kafka = options.pop("url", None), options.pop("kafka", None)
        settings = settings_from(config, url=url, kafka=kafka)
        path = receipt_path(settings, name)
        old, new = read_receipt(path) or Receipt(name), Receipt(name, _as_typed(context))

        def connection() -> Connection:
            new.connection = connect(
                settings, old, _ask_for_token, allow_http=allow_http, dry_run=dry_run
            )
            if not url and (settings.url or has_named_address(old)):
                new.command += _address_options(new.connection.url)
            return new.connection

        setup = Setup(settings, config, old, new, connection)
        try:
            new.plan = Plan() if undo else make_plan(setup, **options)
        except SettingsError as error:
            raise click.ClickException(str(error)) from None
        steps = list(steps_between(old, new, openclaw_home, _show))
        steps += writing(path, None if undo else receipt_text(new), private=True)
        take_all(steps, new.plan, dry_run, _show)
        if not steps:
            click.echo("Nothing to change.")
        if undo and not steps:
            click.echo(
                f"There is no record of this set-up at {path}. "
                "If it used another SENTIMENT_DATA_DIR, undo it with that one."
            )
        if dry_run:
            click.echo("This was a dry run: nothing was changed.")
        else:
            _conclude(new, settings)

    return carry_out


def _service_address(function: Callable[..., None]) -> Callable[..., None]:
    url = click.option(
        "--url",
        help="A remote service, which later runs keep. Its token is asked for, or read from "
        "SENTIMENT_TOKEN.",
    )
    allow_http = click.option("--allow-http", is_flag=True, help="Accept a remote http:// --url.")
    return url(allow_http(function))


def _address_options(url: str) -> str:
    return f" --url {shlex.quote(url)}" + (" --allow-http" if url.startswith("http:") else "")


def _ask_for_token(url: str, offered: str | None) -> str:
    if offered and click.confirm(
        f"{url} refuses its earlier token. The one in SENTIMENT_TOKEN or your settings may be "
        "the local service's, so only with --url is it sent unasked. Send it?"
    ):
        return offered
    return str(click.prompt(f"The token of {url}", hide_input=True))


def _show(line: str) -> None:
    click.echo(plain(line))


def _hours(text: str) -> list[int]:
    span = re.fullmatch(r"(\d\d?)-(\d\d?)", text)
    if not span or int(span[1]) > 23 or int(span[2]) > 24:
        raise click.UsageError("--hours takes two hours of the day, such as 8-23 or 22-6.")
    start, end = int(span[1]), int(span[2])
    return sorted((start + hour) % 24 for hour in range((end - start) % 24 or 24))


@command.command("openclaw")
@click.option(
    "--route",
    type=click.Choice(["plugin", "scratchpad", "tools"]),
    default="plugin",
    show_default=True,
    help="The plugin; SCRATCHPAD.md, with no service; or MCP tools and a passage in AGENTS.md.",
)
@click.option("--observe-only", is_flag=True, help="Plugin: read messages, but give no hints.")
@click.option("--kafka", metavar="HOST:PORT", help="Plugin: publish straight to these brokers.")
@click.option(
    "--hours", default="8-23", show_default=True, help="Scratchpad: when the timer refreshes it."
)
@click.option("--heartbeat", is_flag=True, help="Scratchpad: use the heartbeat, not a timer.")
@_service_address
@_target
def _openclaw(setup: Setup, route: str, observe_only: bool, hours: str, heartbeat: bool) -> Plan:
    """Install the OpenClaw plugin, its permissions and the MCP entry."""
    if observe_only and route != "plugin":
        raise click.UsageError("--observe-only needs the plugin, and other routes always act.")
    if route == "scratchpad":
        return openclaw.scratchpad_plan(
            setup.settings, setup.config, None if heartbeat else _hours(hours)
        )
    if route == "tools":
        return openclaw.tools_plan(setup.connect(), setup.settings)
    return openclaw.plugin_plan(setup.connect(), setup.settings, observe_only)


def _add_host(host: Host) -> None:
    @command.command(host.name, help=f"Add the hooks, the MCP entry and a command to {host.title}.")
    @click.option(
        "--hear-scripts/--no-hear-scripts",
        default=None,
        hidden=host is CURSOR,
        help="Also read prompts that come from a script, or from an app built on the host's SDK. "
        "Later runs keep the choice.",
    )
    @_service_address
    @_target
    def _host(setup: Setup, hear_scripts: bool | None) -> Plan:
        is_kept = hear_scripts is None and setup.earlier.hears_scripts
        setup.receipt.hears_scripts = bool(hear_scripts or is_kept)
        if is_kept:
            setup.receipt.command += " --hear-scripts"
        setup.connect()
        return host_plan(host, setup.settings)


for _each in HOSTS.values():
    _add_host(_each)


@command.command("service")
@click.option("--with-broker", is_flag=True, help="Run `sentiment up`, not `sentiment serve`.")
@_target
def _service(setup: Setup, with_broker: bool) -> Plan:
    """Start the service now and after every reboot, with this shell's settings.

    Later runs keep --with-broker and the earlier variables. To drop them, run --undo first.
    """
    if not with_broker and "--with-broker" in setup.earlier.command.split():
        with_broker = True
        setup.receipt.command += " --with-broker"
    kept = dict(setup.earlier.variables)
    if "SENTIMENT_CONFIG" in kept and not Path(kept["SENTIMENT_CONFIG"]).exists():
        del kept["SENTIMENT_CONFIG"]  # The service would not start without that file.
    variables = kept | carried_variables(setup.settings, setup.config)
    setup.receipt.variables = variables
    job = Job("sentiment", "Sentiment Archaeology", ["up" if with_broker else "serve"], variables)
    return schedule(job, setup.settings)


def _as_typed(context: click.Context) -> str:
    """The command again, for `sentiment doctor` to offer as the fix."""
    words = ["sentiment", "setup", str(context.command.name)]
    for name, value in context.params.items():
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE and name != "dry_run":
            words.append(("--no-" if value is False else "--") + name.replace("_", "-"))
            if not isinstance(value, bool):
                words.append(str(value.absolute() if isinstance(value, Path) else value))
    return shlex.join(words)


def _conclude(receipt: Receipt, settings: Settings) -> None:
    for note in receipt.plan.notes:
        click.echo(note)
    if not (connection := receipt.connection):
        return
    if is_unproven_loopback(connection):
        click.echo(
            f"{connection.url} did not prove that it is the service, and a forwarded port cannot. "
            "Any program that listens there will get the token and your prompts."
        )
    if error := service_problem(connection, settings):
        click.echo(f"No hints will come yet. {error.message}")
        if unused_token(connection, settings):
            click.echo(
                "The token in SENTIMENT_TOKEN or your settings was not used. If it is this "
                f"service's, run set-up with{_address_options(connection.url)}."
            )
