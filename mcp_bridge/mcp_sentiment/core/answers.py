"""The answers of routes and tools. Most are one of the engine's types with a session id added."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

from pydantic import RootModel, WithJsonSchema

from mcp_sentiment.core.schemas import Json, schema_of
from sentiment_engine import Reading, State, Strategy, explain
from sentiment_engine.score.strategies import NEUTRAL
from sentiment_streams.records import Alert
from sentiment_streams.runtime import Health, Runtime


def _answer_schema(shape: type, **added: object) -> WithJsonSchema:
    schema = schema_of(shape, "serialization")
    schema["properties"] |= {name: schema_of(kind, "serialization") for name, kind in added.items()}
    schema["required"] += added
    return WithJsonSchema(schema)


ReadingAnswer = Annotated[Json, _answer_schema(Reading, session_id=str)]
PushAnswer = Annotated[Json, _answer_schema(Reading, session_id=str, alerts=list[Alert])]
HealthAnswer = Annotated[Json, _answer_schema(Health, version=str, hooks=dict[str, int])]
_State = Annotated[Json, _answer_schema(State, session_id=str | None)]
_PushedState = Annotated[Json, _answer_schema(State, session_id=str, alerts=list[Alert])]
_Strategy = Annotated[Json, _answer_schema(Strategy, session_id=str)]


# The MCP SDK publishes the schema of a model, but not that of an annotated dict.
class StateAnswer(RootModel[Json]):
    root: _State


class PushedStateAnswer(RootModel[Json]):
    root: _PushedState


class StrategyAnswer(RootModel[Json]):
    root: _Strategy


@dataclass
class Explanation:
    session_id: str
    text: str


def answer(part: Any, **added: object) -> Json:
    """The fields of the dataclass `part` and the `added` ones, as one flat dict."""
    return added | {field.name: getattr(part, field.name) for field in fields(part)}


def reading_answer(reading: Reading, session_id: str) -> Json:
    return answer(reading, session_id=session_id)


def state_answer(state: State, session_id: str | None) -> StateAnswer:
    return StateAnswer(answer(state, session_id=session_id))


def strategy_answer(reading: Reading, session_id: str) -> StrategyAnswer:
    """An assistant reads this whole, so in the holdout it does not name the mood either."""
    if reading.hint_withheld:
        return StrategyAnswer(answer(NEUTRAL, session_id=session_id, hint_withheld=True))
    return StrategyAnswer(answer(reading.strategy, session_id=session_id))


async def explanation_answer(runtime: Runtime, session_id: str) -> Explanation:
    """An assistant may read this, so in the holdout it gives the mood but no advice."""
    reading = await runtime.read(session_id)
    if reading.hint_withheld:
        reading = replace(reading, strategy=replace(NEUTRAL, mood=reading.strategy.mood))
    return Explanation(session_id, explain(reading, runtime.engine))
