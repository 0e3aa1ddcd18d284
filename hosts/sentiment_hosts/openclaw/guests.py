"""Whether OpenClaw's settings let anybody but the owner talk to the assistant.

The plugin asks OpenClaw which session each sender reaches. Set-up and the doctor run outside the
gateway, so they ask only whether there can be a guest at all.
"""

from collections.abc import Iterator
from typing import Any

from sentiment_hosts.openclaw.home import PLUGIN
from sentiment_hosts.setup.edits import Document, lookup

_NOT_CHANNELS = ("defaults", "modelByChannel")


def web_chat_is_owner(config: Document) -> bool:
    """A gateway that signs in several operators does not say which one is speaking."""
    if (chosen := lookup(config, *PLUGIN, "config", "webchatIsOwner")) is not None:
        return bool(chosen)
    has_roles = lookup(config, "gateway", "roles") is not None
    return not has_roles and lookup(config, "gateway", "auth", "mode") != "trusted-proxy"


def steps_to_shut_out(config: Document) -> list[str]:
    """The changes of settings after which only the owner can talk to the assistant."""
    direct = [
        f'set channels.{channel}.dmPolicy to "allowlist" with only the owner in allowFrom'
        for channel in open_to_direct_messages(config)
    ]
    groups = {
        f'set channels.{channel}.groupPolicy to "disabled"'
        for channel, layers in _accounts(config)
        if _inherited(layers, "groupPolicy") != "disabled"
    }
    operators = [] if web_chat_is_owner(config) else ["sign in only one web chat operator"]
    return [*direct, *sorted(groups), *operators]


def open_to_direct_messages(config: Document) -> list[str]:
    """The channels on which somebody other than the owner can write now, or can pair later."""
    return sorted(
        {
            channel
            for channel, layers in _accounts(config)
            if _admits_guests(config, channel, layers)
        }
    )


def _accounts(config: Document) -> Iterator[tuple[str, list[Document]]]:
    """Each enabled account's channel, and its layers of settings with the nearest first."""
    for channel, settings in (lookup(config, "channels") or {}).items():
        if channel in _NOT_CHANNELS or lookup(settings, "enabled") is False:
            continue
        accounts: Document = {"default": {}, **(lookup(settings, "accounts") or {})}
        for account in accounts.values():
            if lookup(account, "enabled") is not False:
                yield channel, [account, settings]
                # Telegram can override the policy for single chats.
                for chat in (_inherited([account, settings], "direct") or {}).values():
                    yield channel, [chat, account, settings]


def _admits_guests(config: Document, channel: str, layers: list[Document]) -> bool:
    policy = _inherited(layers, "dmPolicy", in_dm="policy")
    if policy == "disabled":
        return False
    listed = _inherited(layers, "allowFrom", in_dm="allowFrom")
    if policy != "allowlist" or not listed:
        return True
    return not all(_is_owner(config, channel, sender) for sender in listed)


def _is_owner(config: Document, channel: str, sender: object) -> bool:
    owners = lookup(config, "commands", "ownerAllowFrom") or []
    return _bare(sender, channel) in {_bare(owner, channel) for owner in owners} - {"*"}


def _inherited(layers: list[Document], key: str, in_dm: str = "") -> Any:
    """Some channels keep a setting under `dm`, by the name `in_dm`."""
    values = (each for layer in layers for each in (lookup(layer, key), lookup(layer, "dm", in_dm)))
    return next((value for value in values if value is not None), None)


def _bare(sender: object, channel: str) -> str:
    name = str(sender).strip().lower().removeprefix(f"{channel}:")
    return name.removeprefix("tg:").removeprefix("user:")
