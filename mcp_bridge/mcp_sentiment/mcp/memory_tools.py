"""The tools that put a mood on a memory, and find memories by it."""

import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.mcp.declaration import ADDS, READS, Tool
from mcp_sentiment.mcp.session_tools import WhichSession
from mcp_sentiment.memory import recall
from mcp_sentiment.memory.emotion_fields import (
    TAG_PREFIX,
    EmotionFields,
    MemoryFields,
    our_word,
    read_memory_fields,
)
from mcp_sentiment.memory.rest_client import MemoryService
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse
from sentiment_streams.records.fields import Content
from sentiment_streams.settings import Settings


@dataclass(kw_only=True)
class NewMemory(WhichSession):
    content: Annotated[Content, Field(description="What to remember.")]
    tags: list[str] = field(default_factory=list)
    memory_type: Annotated[str | None, Field(description="Such as decision or learning.")] = None
    metadata: Annotated[
        dict[str, Any], Field(description="Emotion fields given here replace the current mood.")
    ] = field(default_factory=dict)
    add_mood: Annotated[
        bool, Field(description="False when rewriting older memories, whose mood is not today's.")
    ] = True


@dataclass
class Stored:
    """`message` is the memory service's own, and `metadata` the emotion fields that were kept."""

    session_id: str
    content_hash: str | None
    message: str
    tags: list[str]
    metadata: EmotionFields


@dataclass(kw_only=True)
class Search(recall.Criteria):
    limit: Annotated[int, Field(ge=1, le=200, description="The most to return.")] = 20
    offset: Annotated[int, Field(ge=0, description="How many matches to skip.")] = 0


@dataclass
class PeriodSummary:
    """The commonest emotion first. `complete` is false if some memories were left unread."""

    emotions: list[recall.EmotionSummary]
    total: int
    complete: bool


async def get_memory_fields(bridge: Bridge, arguments: WhichSession) -> MemoryFields:
    """Get the emotion metadata and tag for a memory stored now, and a line for a daily file."""
    return await read_memory_fields(bridge.runtime, arguments.session_id)


class _ServiceTools:
    def __init__(self, service: MemoryService) -> None:
        self._service = service
        # Session ids hold chat ids, which a digest without a secret would not hide from a guesser.
        self._digest_key = secrets.token_bytes()

    async def store_memory(self, bridge: Bridge, arguments: NewMemory) -> Stored:
        """Store a memory in the memory service, with the person's current mood on it."""
        if not arguments.content.strip():
            raise Refused("content: must not be empty")
        mood = parse(EmotionFields, {k: v for k, v in arguments.metadata.items() if v is not None})
        if not mood and arguments.add_mood:
            mood = (await read_memory_fields(bridge.runtime, arguments.session_id)).metadata
        tags = arguments.tags
        if "emotion" in mood:
            mood["emotion"] = our_word(mood["emotion"])
            tags = [tag for tag in tags if not tag.lower().startswith(TAG_PREFIX)]
            tags.append(TAG_PREFIX + mood["emotion"])
        digest = hmac.digest(self._digest_key, arguments.session_id.encode(), "sha256")
        outcome = await self._service.store(
            {
                "content": arguments.content,
                "tags": tags,
                "memory_type": arguments.memory_type,
                "metadata": {**arguments.metadata, **mood},
                # Without it the service refuses "from B to A" as a duplicate of "from A to B".
                "conversation_id": digest[:8].hex(),
            }
        )
        return Stored(arguments.session_id, outcome.content_hash, outcome.message, tags, mood)

    async def find_memories(self, bridge: Bridge, arguments: Search) -> recall.FoundMemories:
        """Find memories by emotion, valence, arousal, kind and time.

        For decisions made while frustrated, give emotion frustrated and kind decision.
        """
        found = await recall.find(self._service, arguments)
        found.memories = found.memories[arguments.offset :][: arguments.limit]
        return found

    async def summarize_memories(self, bridge: Bridge, arguments: recall.Criteria) -> PeriodSummary:
        """Count a period's memories by emotion, with mean valence, arousal and the newest few."""
        found = await recall.find(self._service, arguments)
        return PeriodSummary(recall.summarize(found.memories), found.total, found.complete)


@asynccontextmanager
async def open_memory_tools(settings: Settings) -> AsyncIterator[list[Tool]]:
    if not settings.memory_url:
        yield [Tool(get_memory_fields, READS)]
        return
    async with aclosing(MemoryService(settings.memory_url, settings.memory_api_key)) as service:
        tools = _ServiceTools(service)
        yield [
            Tool(get_memory_fields, READS),
            Tool(tools.store_memory, ADDS),
            Tool(tools.find_memories, READS),
            Tool(tools.summarize_memories, READS),
        ]
