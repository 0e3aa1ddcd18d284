"""The plans for OpenClaw: the plugin, the scratchpad without a service, or the tools alone."""

import hmac
from pathlib import Path

from mcp_sentiment.core.addresses import host_name, is_loopback
from sentiment_history.transcripts.discovery import openclaw_state_dir
from sentiment_hosts.openclaw import guests, home
from sentiment_hosts.openclaw.home import PLUGIN
from sentiment_hosts.openclaw.session_keys import main_session
from sentiment_hosts.setup.doctor_finding import Finding
from sentiment_hosts.setup.edits import Document, Edit, lookup
from sentiment_hosts.setup.plan import Connection, Plan, stdio_server
from sentiment_hosts.setup.scheduler import Job, carried_variables, schedule
from sentiment_hosts.setup.system import SetupError
from sentiment_streams.settings import Settings

WHATSAPP_OPT_IN = ("channels", "whatsapp", "pluginHooks", "messageReceived")
TOOLS_UNGUARDED = (
    "Other people can talk to OpenClaw, and the tools route lets them read your mood and memories."
)
_SOURCES = Path(__file__).parent
_HOOK = "sentiment-inject"
_RELAY_PATH = "/sentiment/mcp"
_RESTART = "Restart the gateway: openclaw gateway restart"


def plugin_plan(connection: Connection, settings: Settings, observe_only: bool) -> Plan:
    config = _existing_config()
    folder = openclaw_state_dir() / "sentiment" / "plugin"
    edits = [
        Edit(("plugins", "load", "paths"), str(folder), append=True),
        Edit((*PLUGIN, "enabled"), True),
        # Without this, /mood answers but no hint ever reaches the model.
        Edit((*PLUGIN, "hooks", "allowConversationAccess"), True),
        Edit((*PLUGIN, "config", "url"), connection.url),
        Edit((*PLUGIN, "config", "token"), connection.token),
    ]
    plan = Plan(
        files=_copies("plugin", folder),
        openclaw={home.config_path(): edits},
        secrets=[connection.token],
        notes=[_RESTART],
    )
    if connection.socket and not lookup(config, "gateway", "tls", "enabled"):
        # The plugin relays MCP calls. The relay's key is derived one way from the token.
        key = hmac.digest(connection.token.encode(), b"openclaw relay", "sha256").hex()
        plan.secrets.append(key)
        edits.append(Edit((*PLUGIN, "config", "relayKey"), key))
        edits.append(_mcp_server(_over_http(home.gateway_url(config) + _RELAY_PATH, key)))
    else:
        edits.append(_mcp_server(_without_relay(connection, settings)))
    if lookup(config, "plugins", "allow"):
        edits.append(Edit(("plugins", "allow"), "sentiment", append=True))
    if (main := main_session(config)) != main_session({}):
        edits.append(Edit((*PLUGIN, "config", "mainSession"), main))
    if settings.url or not is_loopback(host_name(connection.url)):
        edits.append(Edit((*PLUGIN, "config", "trustUrl"), bool(settings.url)))
    if observe_only:
        edits.append(Edit((*PLUGIN, "config", "observeOnly"), True))
    if uses_whatsapp(config):
        edits.append(Edit(WHATSAPP_OPT_IN, True))
        plan.notes.append("WhatsApp's opt-in shows its messages to all of your plugins.")
    if shared := shared_main_session(config):
        plan.notes.append(f"{shared.text} {shared.fix}")
    if settings.kafka:
        _publish_directly(plan, edits, settings, folder)
    return plan


def _publish_directly(plan: Plan, edits: list[Edit], settings: Settings, folder: Path) -> None:
    # Kafka is slow to import.
    from sentiment_hosts.openclaw.direct_publishing import kafka_settings

    if (kafka := kafka_settings(settings)) is None:
        plan.notes.append("The plugin has no OAuth login, so the service publishes for it.")
        return
    edits.append(Edit((*PLUGIN, "config", "kafka"), kafka))
    plan.secrets += [kafka["sasl"]["password"]] if "sasl" in kafka else []
    quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
    plan.commands.append(["npm", "install", "--prefix", str(folder), *quietly])
    plan.undo_folders.append(folder / "node_modules")


def scratchpad_plan(settings: Settings, config_file: Path | None, hours: list[int] | None) -> Plan:
    """Without `hours` there is no timer, and the heartbeat refreshes the scratchpad."""
    config = _existing_config()
    folder = openclaw_state_dir() / "hooks" / _HOOK
    if hours:
        gateway, workspace = home.gateway_url(config), str(home.workspace(config))
        job = Job(
            "sentiment-scratchpad",
            "Refresh OpenClaw's SCRATCHPAD.md",
            ["scratchpad", "--gateway", gateway, "--workspace", workspace],
            carried_variables(settings, config_file, "OPENCLAW_"),
            hours,
        )
        plan = schedule(job, settings)
    else:
        line = (_SOURCES / "heartbeat.md").read_text("utf-8").strip()
        plan = Plan(
            notes=[
                "Add this line to the heartbeat's checklist. `openclaw cron list --all` gives its "
                f"job, and `openclaw cron scratch JOB` shows and sets the list.\n  {line}"
            ]
        )
    plan.files |= _copies("hook", folder)
    hooks = lookup(config, "hooks", "internal")
    # With no hook named, OpenClaw loads all that it finds. Naming ours would turn the others off.
    if not (lookup(hooks, "enabled") is True and not lookup(hooks, "entries")):
        enable = Edit(("hooks", "internal", "entries", _HOOK, "enabled"), True)
        plan.openclaw[home.config_path()] = [enable]
    plan.notes.append(_RESTART)
    return plan


def tools_plan(connection: Connection, settings: Settings) -> Plan:
    config = _existing_config()
    if steps := guests.steps_to_shut_out(config):
        raise SetupError(
            f"{TOOLS_UNGUARDED} Use the plugin, which is the default route, or {'; '.join(steps)}."
        )
    passage = (_SOURCES / "agents-text.md").read_text("utf-8")
    return Plan(
        passages={home.workspace(config) / "AGENTS.md": passage},
        openclaw={home.config_path(): [_mcp_server(_without_relay(connection, settings))]},
        secrets=[connection.token],
        notes=["Change to the plugin before you let anybody else talk to OpenClaw.", _RESTART],
    )


def shared_main_session(config: Document) -> Finding | None:
    """Explains why `/mood` and the tools show nothing in the owner's main chat, if that is so."""
    channels = guests.open_to_direct_messages(config)
    if not channels or lookup(config, "session", "dmScope") not in (None, "main"):
        return None
    return Finding(
        "note",
        "openclaw",
        f"Other people on {', '.join(channels)} can join a main session, now or after pairing. "
        "/mood and the tools show no reading there, and Claude CLI and Codex get no hints.",
        f'Set channels.{channels[0]}.dmPolicy to "allowlist" with only the owner in allowFrom, '
        'or set session.dmScope to "per-channel-peer".',
    )


def uses_whatsapp(config: Document) -> bool:
    channel = lookup(config, "channels", "whatsapp")
    return channel is not None and lookup(channel, "enabled") is not False


def _existing_config() -> Document:
    if not home.config_path().is_file():
        raise SetupError(
            f"There is no {home.config_path()}. Run `openclaw onboard` first, "
            "or say where it is with OPENCLAW_CONFIG_PATH or OPENCLAW_STATE_DIR."
        )
    return home.read_config()


def _copies(source: str, folder: Path) -> dict[Path, str]:
    files = sorted(path for path in (_SOURCES / source).iterdir() if path.is_file())
    return {folder / path.name: path.read_text("utf-8") for path in files}


def _mcp_server(transport: dict[str, object]) -> Edit:
    # These tools of OpenClaw's own can name any session.
    tool_filter = {"exclude": ["resources_*", "prompts_*"]}
    return Edit(("mcp", "servers", "sentiment"), {**transport, "toolFilter": tool_filter})


def _without_relay(connection: Connection, settings: Settings) -> dict[str, object]:
    if connection.socket:
        return stdio_server(settings, "openclaw")
    return _over_http(f"{connection.url}/mcp", connection.token)


def _over_http(url: str, secret: str) -> dict[str, object]:
    headers = {"Authorization": f"Bearer {secret}"}
    return {"url": url, "transport": "streamable-http", "headers": headers}
