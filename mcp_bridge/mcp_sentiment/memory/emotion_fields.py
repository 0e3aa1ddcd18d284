"""A state as the SHODH emotion fields that memory services keep."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from sentiment_engine import State
from sentiment_streams.runtime import Runtime

TAG_PREFIX = "emotion:"


class EmotionFields(TypedDict, total=False):
    emotion: Annotated[str, Field(min_length=1)]
    emotional_valence: Annotated[float, Field(ge=-1, le=1)]
    emotional_arousal: Annotated[float, Field(ge=0, le=1)]


@dataclass
class MemoryFields:
    """What to add to a memory. All but `session_id` are empty when there is no reading."""

    session_id: str
    metadata: EmotionFields
    tags: list[str]
    line: str


async def read_memory_fields(runtime: Runtime, session_id: str) -> MemoryFields:
    state = (await runtime.read(session_id)).state
    return memory_fields(session_id, state, runtime.engine.thresholds["confidence"]["enter"])


def memory_fields(session_id: str, state: State, least_confidence: float) -> MemoryFields:
    cannot_tell = state.emotion == "neutral" and state.confidence < least_confidence
    if cannot_tell or not state.window_size:
        return MemoryFields(session_id, {}, [], "")
    # Adding zero turns -0.0 into 0.0.
    valence, arousal = round(state.valence, 2) + 0.0, round(state.arousal, 2)
    return MemoryFields(
        session_id,
        EmotionFields(emotion=state.emotion, emotional_valence=valence, emotional_arousal=arousal),
        [TAG_PREFIX + state.emotion],
        f"[emotion: {state.emotion}, valence: {valence:+.2f}, arousal: {arousal:.2f}]",
    )
