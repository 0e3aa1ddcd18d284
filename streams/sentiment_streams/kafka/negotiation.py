"""Finds the topic settings nearest to ours that a cluster's policy allows."""

import re
from collections.abc import Awaitable, Callable, Mapping

Attempt = Callable[[dict[str, str]], Awaitable[str | None]]
"""Offers settings to the cluster, and gives its reason if it refuses them."""

_USUAL_FLOORS_MINUTES = (1, 5, 10, 15, 30, 60, 240, 360, 720, 1440, 7 * 1440)


async def negotiate(
    wanted: Mapping[str, str], attempt: Attempt, present: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Add one setting at a time, at the least value that passes. One that never does is left out.

    Nothing is offered that is worse than a topic's `present` value.
    Services word their refusals in different ways, so a refusal is only searched for numbers.
    """
    agreed: dict[str, str] = {}
    for key, value in wanted.items():
        refusal = await attempt({**agreed, key: value})
        if refusal is None:
            agreed[key] = value
            continue
        present_value = (present or {}).get(key, "")
        for offer in _longer_times(key, value, refusal):
            if present_value.isdigit() and int(value) < int(present_value) <= int(offer):
                break
            if await attempt({**agreed, key: offer}) is None:
                agreed[key] = offer
                break
    return agreed


def _longer_times(key: str, value: str, refusal: str) -> list[str]:
    if not key.endswith(".ms") or int(value) < 0:
        return []
    named = {int(number) for number in re.findall(r"\b\d{4,12}\b", refusal)}
    usual = {minutes * 60_000 for minutes in _USUAL_FLOORS_MINUTES}
    return [str(ms) for ms in sorted(named | usual) if ms > int(value)]
