"""The resources: three views of each session, and the configuration."""

from typing import Any

from mcp import types

from mcp_sentiment.core.answers import answer, strategy_answer
from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.mcp.uris import CONFIG_URI, Resource

MEDIA_TYPE = "application/json"
_VIEWS = {
    "state": "The person's estimated state",
    "strategy": "How to answer this turn",
    "signals": "Each extractor's score and evidence",
}

RESOURCES = [
    *(
        types.Resource(
            uri=f"sentiment://{view}",
            name=view,
            description=f"{description}, in session main.",
            mime_type=MEDIA_TYPE,
        )
        for view, description in _VIEWS.items()
    ),
    types.Resource(
        uri=CONFIG_URI,
        name="config",
        description="The active extractors, the window's settings and the thresholds.",
        mime_type=MEDIA_TYPE,
    ),
]
TEMPLATES = [
    types.ResourceTemplate(
        uri_template=f"sentiment://sessions/{{session_id}}/{view}",
        name=f"session-{view}",
        description=f"{description}, in one session.",
        mime_type=MEDIA_TYPE,
    )
    for view, description in _VIEWS.items()
]


async def read(bridge: Bridge, resource: Resource) -> object:
    if resource.session_id is None:
        return _config(bridge)
    reading = await bridge.runtime.read(resource.session_id)
    match resource.view:
        case "state":
            return answer(reading.state, session_id=resource.session_id)
        case "strategy":
            return strategy_answer(reading, resource.session_id)
        case _:
            return {"session_id": resource.session_id, "signals": reading.state.signals}


def _config(bridge: Bridge) -> dict[str, Any]:
    engine = bridge.runtime.engine
    config = engine.config
    return {
        "extractors": list(engine.extractor_names),
        "patterns": bridge.runtime.patterns(),
        "window": {
            "max_messages": config.max_messages,
            "max_age_ms": config.max_age_ms,
            "decay_factor": config.decay_factor,
            "half_life_ms": config.half_life_ms,
        },
        "timezone": config.timezone,
        "thresholds": engine.thresholds,
    }
