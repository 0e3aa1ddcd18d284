"""The tools that read and change sessions."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, SkipValidation, WithJsonSchema

from mcp_sentiment.core.answers import (
    Explanation,
    StateAnswer,
    StrategyAnswer,
    answer,
    explanation_answer,
    strategy_answer,
)
from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.pushes import parse_push, without_nulls
from mcp_sentiment.core.schemas import Json, schema_of
from mcp_sentiment.mcp.declaration import ADDS, READS, REPLACES, Tool
from mcp_sentiment.mcp.whole_conversation import analyze
from sentiment_engine import DEFAULT_SESSION
from sentiment_streams.limits import MAX_MESSAGES_PER_CALL
from sentiment_streams.records import ActionRecord, FeedbackRecord, IncomingMessage, Pattern
from sentiment_streams.records.fields import SessionId

_JAVASCRIPT_LITERAL = re.compile(r"/(.+)/(?:i|gi|ig)", re.DOTALL)
_MOVES_NOTHING = {"dimension": "engagement", "weight": 0}


def _message_or_action() -> WithJsonSchema:
    """As one object, since model APIs refuse a tool whose arguments are a union."""
    action, message = (schema_of(shape, "validation") for shape in (ActionRecord, IncomingMessage))
    properties = message["properties"] | {"action": action["properties"]["action"]}
    return WithJsonSchema({"type": "object", "properties": properties})


Push = Annotated[Json, _message_or_action()]


@dataclass
class WhichSession:
    session_id: SessionId = DEFAULT_SESSION


@dataclass
class MessageList:
    # `analyze` validates the messages, so that it can do so in slices.
    messages: Annotated[list[SkipValidation[Push]], Field(max_length=MAX_MESSAGES_PER_CALL)]


@dataclass
class ExtractorName:
    name: str


async def analyze_messages(bridge: Bridge, arguments: MessageList) -> StateAnswer:
    """Estimate the person's state as of the last of these messages. Nothing is kept."""
    state = await bridge.time_slices.run(analyze(bridge.runtime.engine, arguments.messages))
    return answer(state, session_id=None)


async def push_message(bridge: Bridge, arguments: Push) -> StateAnswer:
    """Add a message to a session's window, and get the person's state with it counted.

    Give role and content or, for something that happened without words, only action.
    """
    record = parse_push(arguments)
    return answer((await bridge.runtime.push(record)).state, session_id=record.session_id)


async def get_state(bridge: Bridge, arguments: WhichSession) -> StateAnswer:
    """Get the person's estimated state now. A window_size of 0 means that there is no reading."""
    reading = await bridge.runtime.read(arguments.session_id)
    return answer(reading.state, session_id=arguments.session_id)


async def get_strategy(bridge: Bridge, arguments: WhichSession) -> StrategyAnswer:
    """Get advice on how to answer this turn. The person's explicit requests come first."""
    return strategy_answer(await bridge.runtime.read(arguments.session_id), arguments.session_id)


async def reset_window(bridge: Bridge, arguments: WhichSession) -> WhichSession:
    """Forget a session's messages, and with them its reading."""
    await bridge.runtime.reset(arguments.session_id)
    return arguments


async def register_extractor(bridge: Bridge, arguments: Pattern) -> Pattern:
    """Add or replace an extractor, for every session's messages from now on.

    When one of its patterns (RE2 syntax) matches the person's words, it moves the dimension by
    its weight: up if that is positive, and down if negative.
    """
    await bridge.runtime.register_pattern(arguments)
    bridge.announce_changed_patterns()
    return arguments


async def remove_extractor(bridge: Bridge, arguments: ExtractorName) -> ExtractorName:
    """Remove an extractor that register_extractor added."""
    await bridge.runtime.remove_pattern(arguments.name)
    bridge.announce_changed_patterns()
    return arguments


async def explain_state(bridge: Bridge, arguments: WhichSession) -> Explanation:
    """Get the current reading and its reasons in plain words, for a person who asks to see it."""
    return explanation_answer(await bridge.runtime.read(arguments.session_id), arguments.session_id)


async def give_feedback(bridge: Bridge, arguments: FeedbackRecord) -> StateAnswer:
    """Record the person's own verdict on the current reading; never give one on their behalf.

    With a verdict of wrong, actual says what their mood was, and takes effect at once.
    """
    reading = await bridge.runtime.give_feedback(arguments)
    return answer(reading.state, session_id=arguments.session_id)


def _complete_pattern(given: Json) -> Json:
    """Take the short forms: one `pattern`, `/text/i`, and no dimension for a signal alone."""
    given = without_nulls(given)
    if "pattern" in given and "patterns" not in given:
        given["patterns"] = given.pop("pattern")
    if isinstance(given.get("patterns"), str):
        given["patterns"] = [given["patterns"]]
    if isinstance(given.get("patterns"), list):
        given["patterns"] = [_without_slashes(pattern) for pattern in given["patterns"]]
    return given | _MOVES_NOTHING if _MOVES_NOTHING.keys().isdisjoint(given) else given


def _without_slashes(pattern: object) -> object:
    literal = isinstance(pattern, str) and _JAVASCRIPT_LITERAL.fullmatch(pattern)
    return literal[1] if literal else pattern


SESSION_TOOLS = (
    Tool(analyze_messages, READS),
    Tool(push_message, ADDS, allows_extra_fields=True, changes_session=True),
    Tool(get_state, READS),
    Tool(get_strategy, READS),
    Tool(reset_window, REPLACES, changes_session=True),
    Tool(register_extractor, REPLACES, respell=_complete_pattern),
    Tool(remove_extractor, REPLACES),
    Tool(explain_state, READS, follows_any_hook=True),
    Tool(give_feedback, ADDS, follows_any_hook=True, changes_session=True),
)
