"""The tools that put a mood on a memory, and find memories by it."""

import hmac
import secrets
from dataclasses import dataclass
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.inputs import without_nulls
from mcp_sentiment.core.schemas import Json
from mcp_sentiment.mcp.tools import ADDS, READS, CallersSession
from mcp_sentiment.memory import recall
from mcp_sentiment.memory.emotion_fields import (
    TAG_PREFIX,
    EmotionFields,
    MemoryFields,
    read_memory_fields,
)
from mcp_sentiment.memory.emotion_words import our_word
from mcp_sentiment.memory.rest_client import MemoryService
from sentiment_engine.reading import EMOTIONS
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse
from sentiment_streams.records.fields import Content, Timestamp

_Kind = Annotated[str | None, Field(description="A memory type or a tag, such as decision.")]
_Since = Annotated[Timestamp, Field(description="From this time: ISO 8601 or Unix.")]
_Until = Annotated[Timestamp, Field(description="Before this time: ISO 8601 or Unix.")]
_Emotion = Annotated[str | None, Field(description=f"One of: {', '.join(EMOTIONS)}.")]
_Valence = Annotated[float | None, Field(ge=-1, le=1)]
_Arousal = Annotated[float | None, Field(ge=0, le=1)]


@dataclass
class Stored:
    """`message` is the memory service's own, and `metadata` the emotion fields that were kept."""

    session_id: str
    content_hash: str | None
    message: str
    tags: list[str]
    metadata: EmotionFields


@dataclass
class PeriodSummary:
    """The commonest emotion first. `complete` is false if some memories were left unread."""

    emotions: list[recall.EmotionSummary]
    total: int
    complete: bool


def declare_memory_tools(server: MCPServer, bridge: Bridge, service: MemoryService | None) -> None:
    @server.tool(annotations=READS)
    async def get_memory_fields(session_id: CallersSession) -> MemoryFields:
        """Get the emotion metadata and tag for a memory stored now, and a line for a daily file."""
        return await read_memory_fields(bridge.runtime, session_id)

    if service is None:
        return
    # Session ids hold chat ids, which could be guessed from a digest that has no secret key.
    digest_key = secrets.token_bytes()

    @server.tool(annotations=ADDS)
    async def store_memory(
        *,
        content: Annotated[Content, Field(description="What to remember.")],
        session_id: CallersSession,
        tags: Annotated[list[str], Field(default_factory=list)],
        memory_type: Annotated[
            str | None, Field(description="Such as decision or learning.")
        ] = None,
        metadata: Annotated[
            Json,
            Field(
                default_factory=dict,
                description="Emotion fields given here replace the current mood.",
            ),
        ],
        add_mood: Annotated[
            bool,
            Field(description="False when rewriting older memories, whose mood is not today's."),
        ] = True,
    ) -> Stored:
        """Store a memory in the memory service, with the person's current mood on it."""
        if not content.strip():
            raise Refused("content: must not be empty")
        mood = parse(EmotionFields, without_nulls(metadata))
        if not mood and add_mood:
            mood = (await read_memory_fields(bridge.runtime, session_id)).metadata
        if "emotion" in mood:
            mood["emotion"] = our_word(mood["emotion"])
            tags = [tag for tag in tags if not tag.lower().startswith(TAG_PREFIX)]
            tags.append(TAG_PREFIX + mood["emotion"])
        digest = hmac.digest(digest_key, session_id.encode(), "sha256")
        outcome = await service.store(
            {
                "content": content,
                "tags": tags,
                "memory_type": memory_type,
                "metadata": {**metadata, **mood},
                # Without it the service refuses "from B to A" as a duplicate of "from A to B".
                "conversation_id": digest[:8].hex(),
            }
        )
        return Stored(session_id, outcome.content_hash, outcome.message, tags, mood)

    @server.tool(annotations=READS)
    async def find_memories(
        kind: _Kind = None,
        since: _Since = None,
        until: _Until = None,
        emotion: _Emotion = None,
        min_valence: _Valence = None,
        max_valence: _Valence = None,
        min_arousal: _Arousal = None,
        max_arousal: _Arousal = None,
        limit: Annotated[int, Field(ge=1, le=200, description="The most to return.")] = 20,
        offset: Annotated[int, Field(ge=0, description="How many matches to skip.")] = 0,
    ) -> recall.FoundMemories:
        """Find memories by emotion, valence, arousal, kind and time, newest first.

        For decisions made while frustrated, give emotion frustrated and kind decision.
        In the answer, complete is false if some memories could not be read.
        """
        valence, arousal = (min_valence, max_valence), (min_arousal, max_arousal)
        criteria = recall.Criteria(kind, since, until, emotion, valence, arousal)
        found = await recall.find(service, criteria)
        found.memories = found.memories[offset : offset + limit]
        return found

    @server.tool(annotations=READS)
    async def summarize_memories(
        kind: _Kind = None,
        since: _Since = None,
        until: _Until = None,
        emotion: _Emotion = None,
        min_valence: _Valence = None,
        max_valence: _Valence = None,
        min_arousal: _Arousal = None,
        max_arousal: _Arousal = None,
    ) -> PeriodSummary:
        """Count a period's memories by emotion, with mean valence, arousal and the newest few.

        In the answer, complete is false if some memories could not be read.
        """
        valence, arousal = (min_valence, max_valence), (min_arousal, max_arousal)
        criteria = recall.Criteria(kind, since, until, emotion, valence, arousal)
        found = await recall.find(service, criteria)
        return PeriodSummary(recall.summarize(found.memories), found.total, found.complete)
