"""The tools that put a mood on a memory, and find memories by it."""

import hmac
import secrets
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.mcp.declaration import ADDS, READS, Tool
from mcp_sentiment.mcp.session_tools import Session
from mcp_sentiment.memory import recall
from mcp_sentiment.memory.emotion_fields import TAG_PREFIX, EmotionFields, MemoryFields, our_word
from mcp_sentiment.memory.rest_client import MemoryService
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse
from sentiment_streams.records.fields import Content

# Session ids hold chat ids, which a digest without a secret would not hide from a guesser.
_DIGEST_KEY = secrets.token_bytes()


@dataclass(kw_only=True)
class NewMemory(Session):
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
class Summary:
    """The commonest emotion first. `complete` is false if older memories were left unread."""

    emotions: list[recall.EmotionSummary]
    total: int
    complete: bool


async def get_memory_fields(bridge: Bridge, arguments: Session) -> MemoryFields:
    """Get the emotion metadata and tag for a memory stored now, and a line for a daily file."""
    return await bridge.memory_fields(arguments.session_id)


async def store_memory(bridge: Bridge, arguments: NewMemory) -> Stored:
    """Store a memory in the memory service, with the person's current mood on it."""
    if not arguments.content.strip():
        raise Refused("content: must not be empty")
    mood = parse(EmotionFields, {k: v for k, v in arguments.metadata.items() if v is not None})
    if not mood and arguments.add_mood:
        mood = (await bridge.memory_fields(arguments.session_id)).metadata
    tags = arguments.tags
    if "emotion" in mood:
        mood["emotion"] = our_word(mood["emotion"])
        tags = [tag for tag in tags if not tag.lower().startswith(TAG_PREFIX)]
        tags.append(TAG_PREFIX + mood["emotion"])
    digest = hmac.digest(_DIGEST_KEY, arguments.session_id.encode(), "sha256")
    receipt = await _service(bridge).store(
        {
            "content": arguments.content,
            "tags": tags,
            "memory_type": arguments.memory_type,
            "metadata": {**arguments.metadata, **mood},
            # Without it the service refuses "from B to A" as a duplicate of "from A to B".
            "conversation_id": digest[:8].hex(),
        }
    )
    return Stored(arguments.session_id, receipt.content_hash, receipt.message, tags, mood)


async def find_memories(bridge: Bridge, arguments: Search) -> recall.Found:
    """Find memories by emotion, valence, arousal, kind and time.

    For decisions made while frustrated, give emotion frustrated and kind decision.
    """
    found = await recall.find(_service(bridge), arguments)
    found.memories = found.memories[arguments.offset :][: arguments.limit]
    return found


async def summarize_memories(bridge: Bridge, arguments: recall.Criteria) -> Summary:
    """Count a period's memories by emotion, with mean valence and arousal and the newest few."""
    found = await recall.find(_service(bridge), arguments)
    return Summary(recall.summarize(found.memories), found.total, found.complete)


def _service(bridge: Bridge) -> MemoryService:
    assert bridge.memory, "these tools are offered only with a memory service"
    return bridge.memory


def memory_tools(bridge: Bridge) -> list[Tool]:
    tools = [Tool(get_memory_fields, READS)]
    if bridge.memory:
        tools += [Tool(store_memory, ADDS), Tool(find_memories, READS)]
        tools += [Tool(summarize_memories, READS)]
    return tools
