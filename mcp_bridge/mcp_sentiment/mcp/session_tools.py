"""The tools that read and change sessions, and those that manage pattern extractors."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from pydantic import BeforeValidator, Field, RootModel, SkipValidation, WithJsonSchema

from mcp_sentiment.core.answers import (
    Explanation,
    PushedStateAnswer,
    StateAnswer,
    StrategyAnswer,
    answer,
    explanation_answer,
    state_answer,
    strategy_answer,
)
from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.inputs import parse_push, without_nulls
from mcp_sentiment.core.schemas import Json, schema_of
from mcp_sentiment.mcp.analysis import TimeSlices, analyze
from mcp_sentiment.mcp.tools import ADDS, READS, REPLACES, CallersSession
from sentiment_engine import Dimension
from sentiment_streams.limits import MAX_MESSAGES_PER_CALL
from sentiment_streams.records import ActionRecord, FeedbackRecord, IncomingMessage, Pattern, parse
from sentiment_streams.records.fields import AnyCase, EverydayMood

_JAVASCRIPT_LITERAL = re.compile(r"/(.+)/(?:i|gi|ig)", re.DOTALL)
_SIGNAL_ONLY = {"dimension": "engagement", "weight": 0}


def _message_or_action() -> WithJsonSchema:
    """Describe both as one object, since model APIs refuse a tool whose arguments are a union."""
    action, message = (schema_of(shape, "validation") for shape in (ActionRecord, IncomingMessage))
    properties = message["properties"] | {"action": action["properties"]["action"]}
    del properties["session_id"]["default"]  # It depends on who calls.
    return WithJsonSchema({"type": "object", "properties": properties})


_Record = Annotated[SkipValidation[Json], _message_or_action()]
"""Left for `parse_push` to validate."""
_OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


@dataclass
class ResetSession:
    session_id: str


class RegisteredExtractor(RootModel[Pattern]):
    """The extractor as it was kept."""


@dataclass
class RemovedExtractor:
    name: str


def declare_session_tools(server: MCPServer, bridge: Bridge) -> None:
    runtime, time_slices = bridge.runtime, TimeSlices()

    @server.tool(annotations=READS)
    async def analyze_messages(
        messages: Annotated[list[_Record], Field(max_length=MAX_MESSAGES_PER_CALL)],
    ) -> StateAnswer:
        """Estimate the person's state as of the last of these messages. Nothing is kept."""
        return state_answer(await time_slices.run(analyze(runtime.engine, messages)), None)

    @server.tool(annotations=ADDS)
    async def push_message(record: _Record) -> PushedStateAnswer:
        """Add a message to a session's window, and get the person's state with it counted.

        Give role and content or, for something that happened without words, only action.
        Any alerts that it raised say that the conversation needs a person.
        """
        parsed = parse_push(record)
        reading, alerts = await runtime.push_with_alerts(parsed)
        return PushedStateAnswer(answer(reading.state, session_id=parsed.session_id, alerts=alerts))

    @server.tool(annotations=READS)
    async def get_state(session_id: CallersSession) -> StateAnswer:
        """Get the person's estimated state now. A window_size of 0 means there is no reading."""
        return state_answer((await runtime.read(session_id)).state, session_id)

    @server.tool(annotations=READS)
    async def get_strategy(session_id: CallersSession) -> StrategyAnswer:
        """Get advice on how to answer this turn. The person's explicit requests come first."""
        return strategy_answer(await runtime.read(session_id), session_id)

    @server.tool(annotations=READS)
    async def explain_state(session_id: CallersSession) -> Explanation:
        """Get the current reading and its reasons in plain words, for a person who asks for it."""
        return await explanation_answer(runtime, session_id)

    @server.tool(annotations=REPLACES)
    async def reset_window(session_id: CallersSession) -> ResetSession:
        """Forget a session's messages, and with them its reading."""
        await runtime.reset(session_id)
        return ResetSession(session_id)

    @server.tool(annotations=ADDS)
    async def give_feedback(
        verdict: Annotated[Literal["right", "wrong"], AnyCase],
        session_id: CallersSession,
        actual: EverydayMood = None,
    ) -> StateAnswer:
        """Record the person's own verdict on the current reading; never give one on their behalf.

        With a verdict of wrong, actual says what their mood was, and takes effect at once.
        """
        reading = await runtime.give_feedback(FeedbackRecord(verdict, actual, session_id))
        return state_answer(reading.state, session_id)


def declare_extractor_tools(server: MCPServer, bridge: Bridge) -> None:
    @server.tool(annotations=REPLACES)
    async def register_extractor(
        name: str,
        patterns: Annotated[list[str] | None, _OneOrMore] = None,
        pattern: Annotated[str | None, Field(description="In place of a list of one.")] = None,
        dimension: Annotated[Literal[Dimension, "distress"] | None, AnyCase] = None,
        weight: Annotated[float | None, Field(ge=-1, le=1)] = None,
        alert: bool = False,
    ) -> RegisteredExtractor:
        """Add or replace an extractor, for every session's messages from now on.

        When one of its patterns (RE2 syntax) matches the person's words, it moves the dimension by
        its weight: up if that is positive, and down if negative. With neither, it moves no score.
        With alert, a match also raises an alert whose reason is the name.
        """
        given = [*(patterns or []), *([] if pattern is None else [pattern])]
        effect = without_nulls({"dimension": dimension, "weight": weight}) or _SIGNAL_ONLY
        expressions = [_without_slashes(each) for each in given]
        extractor = parse(
            Pattern, {"name": name, "patterns": expressions, "alert": alert, **effect}
        )
        await bridge.runtime.register_pattern(extractor)
        bridge.announce_changed_patterns()
        return RegisteredExtractor(extractor)

    @server.tool(annotations=REPLACES)
    async def remove_extractor(name: str) -> RemovedExtractor:
        """Remove an extractor that register_extractor added."""
        await bridge.runtime.remove_pattern(name)
        bridge.announce_changed_patterns()
        return RemovedExtractor(name)


def _without_slashes(pattern: str) -> str:
    """Accept JavaScript's `/text/i` for `text`."""
    literal = _JAVASCRIPT_LITERAL.fullmatch(pattern)
    return literal[1] if literal else pattern
