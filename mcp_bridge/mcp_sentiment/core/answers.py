"""What callers get back. Most answers are one of the engine's shapes, with a few fields added."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from pydantic import WithJsonSchema

from mcp_sentiment.core.schemas import Json, schema_of
from sentiment_engine import Reading, State, Strategy
from sentiment_engine.score.strategies import NEUTRAL
from sentiment_streams.runtime import Health


def answer(part: Any, **added: object) -> Json:
    """The fields of the dataclass `part`, at one level with the `added` ones."""
    return added | {field.name: getattr(part, field.name) for field in fields(part)}


def advice(reading: Reading, session_id: str) -> Json:
    """The strategy, for an assistant to follow. The holdout would be no control if it got one."""
    strategy = NEUTRAL if reading.hint_withheld else reading.strategy
    withheld = {"hint_withheld": True} if reading.hint_withheld else {}
    return answer(strategy, session_id=session_id, **withheld)


def _answer_schema(shape: type, **added: object) -> WithJsonSchema:
    schema = schema_of(shape, "serialization")
    schema["properties"] |= {name: schema_of(kind, "serialization") for name, kind in added.items()}
    schema["required"] += added
    return WithJsonSchema(schema)


ReadingAnswer = Annotated[Json, _answer_schema(Reading, session_id=str)]
StateAnswer = Annotated[Json, _answer_schema(State, session_id=str | None)]
StrategyAnswer = Annotated[Json, _answer_schema(Strategy, session_id=str)]
HealthAnswer = Annotated[Json, _answer_schema(Health, version=str, hooks=dict[str, int])]


@dataclass
class Explanation:
    session_id: str
    text: str
