"""The doctor's checks of OpenClaw's own settings, some of which silently disable our parts."""

from collections.abc import Iterator

from sentiment_hosts.openclaw import guests, home
from sentiment_hosts.openclaw.home import PLUGIN
from sentiment_hosts.openclaw.plans import (
    TOOLS_UNGUARDED,
    WHATSAPP_OPT_IN,
    shared_main_session,
    uses_whatsapp,
)
from sentiment_hosts.setup.doctor_finding import Finding
from sentiment_hosts.setup.edits import Document, lookup
from sentiment_hosts.setup.plan import Receipt


def examine(receipt: Receipt) -> Iterator[Finding]:
    for path, edits in receipt.plan.openclaw.items():
        config = home.read_config(path)
        if any(edit.keys[: len(PLUGIN)] == PLUGIN for edit in edits):
            yield from _check_plugin(config, receipt.command)
            yield from _check_main_session(config, receipt)
        elif receipt.connection:
            if guests.steps_to_shut_out(config):
                yield Finding("fail", "openclaw", TOOLS_UNGUARDED, "sentiment setup openclaw")
        elif lookup(config, "hooks", "internal", "enabled") is False:
            yield _switched_off("hooks.internal.enabled")


def _check_plugin(config: Document, repair: str) -> Iterator[Finding]:
    for keys in (("plugins", "enabled"), (*PLUGIN, "hooks", "allowPromptInjection")):
        if lookup(config, *keys) is False:
            yield _switched_off(".".join(keys))
    if "sentiment" in (lookup(config, "plugins", "deny") or []):
        yield Finding("fail", "openclaw", "The plugin is denied.", "Take it out of plugins.deny")
    if "sentiment" not in (lookup(config, "plugins", "allow") or ["sentiment"]):
        yield Finding("fail", "openclaw", "plugins.allow does not list the plugin.", repair)
    if uses_whatsapp(config) and lookup(config, *WHATSAPP_OPT_IN) is not True:
        yield Finding("fail", "openclaw", "WhatsApp withholds its messages from plugins.", repair)
    if lookup(config, *PLUGIN, "config", "observeOnly"):
        yield Finding("note", "openclaw", "It only observes, so no hint reaches the model.")
    if (
        not guests.web_chat_is_owner(config)
        and lookup(config, *PLUGIN, "config", "webchatIsOwner") is None
    ):
        text = "Web chat is not read and no session is private, as operators cannot be told apart."
        fix = f"If you are the only one, set {'.'.join(PLUGIN)}.config.webchatIsOwner to true."
        yield Finding("note", "openclaw", text, fix)
    if lookup(config, "channels") and not lookup(config, "commands", "ownerAllowFrom"):
        fix = """openclaw config set commands.ownerAllowFrom '["CHANNEL:YOUR_ID"]'"""
        yield Finding("note", "openclaw", "Only web chat counts as the owner's `main`.", fix)


def _check_main_session(config: Document, receipt: Receipt) -> Iterator[Finding]:
    if not (shared := shared_main_session(config)):
        return
    if any(path.name == "session-privacy.js" for path in receipt.plan.files):
        yield shared
    else:
        text = "This old plugin shows your mood in a main session that a guest can join later."
        yield Finding("fail", "openclaw", text, receipt.command)


def _switched_off(key: str) -> Finding:
    return Finding("fail", "openclaw", f"{key} is false.", f"openclaw config set {key} true")
