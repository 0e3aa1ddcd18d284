"""Finding memories by emotion. The service cannot filter on metadata, so we read its pages."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from mcp_sentiment.memory.emotion_fields import TAG_PREFIX
from mcp_sentiment.memory.emotion_words import nearest_emotion, our_word
from mcp_sentiment.memory.rest_client import MemoryService, StoredMemory
from sentiment_engine.reading import EMOTIONS
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_MEMORY_PAGES

Bounds = tuple[float | None, float | None]
"""The lowest and the highest value, each of which may be left open."""

_SUBTYPES = {"decision": ("architecture", "tool_choice", "approach", "configuration")}
_EXAMPLES_PER_EMOTION = 5


@dataclass
class Memory:
    content: str
    content_hash: str
    tags: list[str]
    memory_type: str | None
    timestamp: int
    emotion: str | None
    emotional_valence: float | None
    emotional_arousal: float | None


@dataclass
class Criteria:
    kind: str | None = None
    since: int | None = None
    until: int | None = None
    emotion: str | None = None
    valence: Bounds = (None, None)
    arousal: Bounds = (None, None)

    def met_by(self, memory: Memory) -> bool:
        return (
            (not self.emotion or _has_emotion(memory, self.emotion))
            and (not self.kind or _is_of_kind(memory, self.kind.strip().lower()))
            and (self.since is None or memory.timestamp >= self.since)
            and (self.until is None or memory.timestamp < self.until)
            and _within(memory.emotional_valence, *self.valence)
            and _within(memory.emotional_arousal, *self.arousal)
        )


@dataclass
class FoundMemories:
    """Newest first. `complete` is false if some memories were left unread."""

    memories: list[Memory]
    total: int
    complete: bool


@dataclass
class EmotionSummary:
    """`emotion` is null for the memories that have none."""

    emotion: str | None
    count: int
    mean_valence: float | None
    mean_arousal: float | None
    newest: list[Memory]


async def find(service: MemoryService, criteria: Criteria) -> FoundMemories:
    # Other writers set the fields but not our tag, so only reading everything finds everything.
    matches, complete = await _scan(service, criteria, tag=None)
    if asked := criteria.emotion:
        if not complete:
            for word in dict.fromkeys((nearest_emotion(asked), our_word(asked))):
                tagged, _ = await _scan(service, criteria, TAG_PREFIX + word)
                matches |= tagged
        # Other writers use words of their own, so an unknown word is searched for all the same.
        if not matches and nearest_emotion(asked) not in EMOTIONS:
            raise Refused(
                "emotion: is not a known word, and no memory was found with it. "
                f"Give one of: {', '.join(EMOTIONS)}."
            )
    newest_first = sorted(matches.values(), key=lambda memory: -memory.timestamp)
    return FoundMemories(newest_first, len(matches), complete)


def summarize(memories: Iterable[Memory]) -> list[EmotionSummary]:
    """Group memories by emotion, the commonest first."""
    groups = defaultdict(list)
    for memory in memories:
        groups[memory.emotion].append(memory)
    return [
        EmotionSummary(
            emotion,
            len(group),
            _mean(memory.emotional_valence for memory in group),
            _mean(memory.emotional_arousal for memory in group),
            group[:_EXAMPLES_PER_EMOTION],
        )
        for emotion, group in sorted(groups.items(), key=lambda item: -len(item[1]))
    ]


async def _scan(
    service: MemoryService, criteria: Criteria, tag: str | None
) -> tuple[dict[str, Memory], bool]:
    """Return the matches by hash, and whether every memory of the period was read."""
    matches: dict[str, Memory] = {}  # A write between two pages makes a memory appear on both.
    complete = True
    for number in range(1, MAX_MEMORY_PAGES + 1):
        page = await service.page(number, tag)
        memories = [_read(stored) for stored in page.memories]
        matches |= {memory.content_hash: memory for memory in memories if criteria.met_by(memory)}
        complete &= len(memories) >= page.expected_count
        if not page.has_more or memories[-1].timestamp < (criteria.since or 0):
            return matches, complete
    return matches, False


def _read(stored: StoredMemory) -> Memory:
    """The service checks no emotion field, so a value that makes no sense is left out."""
    tagged = (tag.removeprefix(TAG_PREFIX) for tag in stored.tags if tag.startswith(TAG_PREFIX))
    emotion = stored.metadata.get("emotion")
    if not isinstance(emotion, str):
        emotion = next(tagged, "")
    return Memory(
        stored.content,
        stored.content_hash,
        stored.tags,
        stored.memory_type,
        int((stored.created_at or 0) * 1000),
        our_word(emotion) or None,
        _number(stored.metadata.get("emotional_valence"), lowest=-1),
        _number(stored.metadata.get("emotional_arousal"), lowest=0),
    )


def _number(value: object, lowest: float) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and lowest <= value <= 1:
        return value
    return None


def _has_emotion(memory: Memory, emotion: str) -> bool:
    return memory.emotion is not None and nearest_emotion(memory.emotion) == nearest_emotion(
        emotion
    )


def _is_of_kind(memory: Memory, kind: str) -> bool:
    is_of_type = memory.memory_type in (kind, *_SUBTYPES.get(kind, ()))
    return is_of_type or kind in (tag.lower() for tag in memory.tags)


def _within(value: float | None, low: float | None, high: float | None) -> bool:
    if value is None:
        return low is None and high is None
    return (low is None or value >= low) and (high is None or value <= high)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 2) if known else None
