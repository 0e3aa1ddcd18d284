"""The `mood` prompt, which shows a person how they are being read."""

from mcp import types

from mcp_sentiment.core.answers import explanation_answer
from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.misspellings import refuse_unknown
from sentiment_engine.authorship.slash_commands import MOOD_PROMPT_OPENING
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse_session_id

PROMPT = types.Prompt(
    name="mood",
    description="Show how this conversation is being read, and why.",
    arguments=[types.PromptArgument(name="session_id", description="By default, this one.")],
)


async def render(
    bridge: Bridge, client: str | None, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    if params.name != PROMPT.name:
        raise Refused(f"No such prompt. There is: {PROMPT.name}.")
    given = params.arguments or {}
    refuse_unknown(given, ["session_id"])
    if not (session_id := given.get("session_id")):
        session_id = await bridge.calling_session(client, follows_any_hook=True)
    session_id = parse_session_id(session_id)
    explanation = explanation_answer(await bridge.runtime.read(session_id), session_id)
    content = types.TextContent(text=f"{MOOD_PROMPT_OPENING}\n\n{explanation.text}")
    message = types.PromptMessage(role="user", content=content)
    return types.GetPromptResult(description=PROMPT.description, messages=[message])
