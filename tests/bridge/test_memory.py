"""Memories with moods, against the real mcp-memory-service."""

import json
import re
import sqlite3
from contextlib import aclosing, closing
from functools import partial
from pathlib import Path

import pytest
from pydantic import SecretStr

from mcp_sentiment.memory import recall
from mcp_sentiment.memory.rest_client import MemoryService
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import Unavailable
from tests.support.memory import KEY, start_memory_service
from tests.support.processes import free_port, wait_until
from tests.support.service import ANGRY, CALM, call, refusal, start_service

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def memories(tmp_path_factory):
    """A client of the memory service itself."""
    with start_memory_service(tmp_path_factory.mktemp("memory")) as memory:
        yield memory.http


@pytest.fixture(scope="module")
def service(memories):
    env = {"SENTIMENT_MEMORY_URL": str(memories.base_url), "SENTIMENT_MEMORY_API_KEY": KEY}
    with start_service(env=env) as started:
        started.push(ANGRY, "telegram:angry")
        started.push(CALM, "telegram:calm")
        yield started


@pytest.fixture
def since():
    """Keeps a test to its own memories."""
    next_millisecond = now_ms() + 1
    wait_until(lambda: now_ms() >= next_millisecond, interval=0)
    return next_millisecond


def store_directly(memories, content, tags=(), **metadata):
    body = {"content": content, "tags": list(tags), "metadata": metadata, "conversation_id": "c"}
    assert memories.post("/api/memories", json=body).json()["success"]


def contents(found):
    return [memory["content"] for memory in found["memories"]]


async def test_a_decision_made_while_frustrated_is_found_and_a_calm_one_is_not(service, since):
    angry, calm = {"session_id": "telegram:angry"}, {"session_id": "telegram:calm"}
    async with service.mcp() as client:
        await call(
            client, "store_memory", content="From REST to GraphQL", tags=["Decision"], **angry
        )
        await call(client, "store_memory", content="Drop it", memory_type="architecture", **angry)
        await call(client, "store_memory", content="The printer jams", **angry)
        await call(
            client, "store_memory", content="From GraphQL to REST", tags=["decision"], **calm
        )

        for criteria in (
            {"emotion": "frustrated"},
            {"emotion": "Frustration"},
            {"max_valence": -0.3},
        ):
            found = await call(client, "find_memories", kind="decision", since=since, **criteria)
            assert contents(found) == ["Drop it", "From REST to GraphQL"]
        assert (await call(client, "find_memories", kind="decision", since=since))["total"] == 3
        assert "Drop it" not in contents(await call(client, "find_memories", until=since))


async def test_the_service_holds_the_shodh_fields_and_no_session_id(service, memories):
    async with service.mcp() as client:
        fields = await call(client, "get_memory_fields", session_id="telegram:angry")
        stored = await call(
            client, "store_memory", content="Pin it", metadata={"a": 1}, session_id="telegram:angry"
        )
    kept = memories.get(f"/api/memories/{stored['content_hash']}")
    assert kept.json()["tags"] == fields["tags"] == ["emotion:frustrated"]
    assert kept.json()["metadata"].items() >= (stored["metadata"] | {"a": 1}).items()
    assert stored["metadata"] == pytest.approx(fields["metadata"], abs=0.05)
    assert fields["metadata"]["emotional_valence"] < -0.3 and "frustrated" in fields["line"]
    assert "telegram" not in kept.text


async def test_no_reading_puts_no_mood_on_a_memory(service):
    service.push("안녕하세요 오늘 날씨가 어떤가요", "unreadable")
    async with service.mcp() as client:
        for session_id in ("nobody", "unreadable"):
            stored = await call(client, "store_memory", content=session_id, session_id=session_id)
            assert (stored["metadata"], stored["tags"]) == ({}, [])


async def test_a_refused_store_is_an_error(service):
    async with service.mcp() as client:
        await call(client, "store_memory", content="Said once")
        assert "not stored: Duplicate" in await refusal(client, "store_memory", content="Said once")
        assert "empty" in await refusal(client, "store_memory", content=" ")
        wrong = {"emotional_valence": -7}
        assert "valence" in await refusal(client, "store_memory", content="x", metadata=wrong)


async def test_a_merged_memory_keeps_its_own_mood_and_not_todays(service, since):
    kept = {"emotion": "curious", "emotional_valence": 0.4, "emotional_arousal": 0.5}
    today = {"session_id": "telegram:angry", "add_mood": False}
    async with service.mcp() as client:
        tags = ["db", "emotion:tired"]
        merged = await call(
            client, "store_memory", content="Merged", tags=tags, metadata=kept, **today
        )
        plain = await call(client, "store_memory", content="Merged, with no mood", **today)
        found = await call(client, "find_memories", emotion="curiosity", since=since)
    assert (merged["metadata"], merged["tags"]) == (kept, ["db", "emotion:curious"])
    assert plain["metadata"] == {} and contents(found) == ["Merged"]


async def test_a_period_is_summarized_and_nonsense_left_out(service, memories, since):
    store_directly(memories, "one", emotion="frustration", emotional_valence=-0.8)
    store_directly(memories, "two", emotion="frustrated", emotional_valence=-0.4)
    store_directly(
        memories, "three", ["emotion:frustrated"], emotional_valence=-7, emotional_arousal="high"
    )
    store_directly(memories, "four", emotion=["x"])
    async with service.mcp() as client:
        summary = await call(client, "summarize_memories", since=since)
    assert [
        (group["emotion"], group["count"], group["mean_valence"], group["mean_arousal"])
        for group in summary["emotions"]
    ] == [("frustrated", 3, -0.6, None), (None, 1, None, None)]
    assert summary["total"] == 4 and summary["complete"]


async def test_every_page_is_read_and_a_cut_is_reported(service, memories, since, monkeypatch):
    store_directly(memories, "old, untagged", emotion="tired")
    store_directly(memories, "old, tagged", ["emotion:tired"], emotion="tired")
    for number in range(205):
        store_directly(memories, f"filler {number}")
    async with service.mcp() as client:
        found = await call(client, "find_memories", emotion="tired", since=since)
        last = await call(client, "find_memories", since=since, offset=206, limit=5)
    assert contents(found) == ["old, tagged", "old, untagged"] and found["complete"]
    assert (contents(last), last["total"]) == (["old, untagged"], 207)

    monkeypatch.setattr(recall, "MAX_MEMORY_PAGES", 1)
    async with aclosing(MemoryService(str(memories.base_url), SecretStr(KEY))) as direct:
        cut = await recall.find(direct, recall.Criteria(emotion="tired", since=since))
    assert [memory.content for memory in cut.memories] == ["old, tagged"] and not cut.complete


async def test_a_wrong_key_or_address_names_the_setting(memories):
    url = str(memories.base_url).rstrip("/")
    for address, key, setting in [
        (url, "wrong", "memory_api_key"),
        (f"{url}/mcp", KEY, "memory_url"),
        (f"http://127.0.0.1:{free_port()}", KEY, "memory_url"),
    ]:
        async with aclosing(MemoryService(address, SecretStr(key))) as direct:
            with pytest.raises(Unavailable, match=setting):
                await direct.page(1, None)


async def test_a_damaged_database_never_gives_a_complete_search(tmp_path):
    def damage(statement):
        with closing(sqlite3.connect(next(tmp_path.rglob("*.db")))) as database, database:
            database.execute(statement)

    with start_memory_service(tmp_path) as memory:
        async with aclosing(MemoryService(memory.url, SecretStr(KEY))) as direct:
            search = partial(recall.find, direct, recall.Criteria())
            assert await search() == recall.FoundMemories([], total=0, complete=True)

            for number in range(101):
                store_directly(memory.http, f"memory {number}")
            damage("UPDATE memories SET tags = x'ff' WHERE content = 'memory 50'")
            found = await search()
            assert (found.total, found.complete) == (100, False)

            # First a page is empty although it has more after it. Then the count fails too.
            for change in ("RENAME COLUMN metadata TO lost", "RENAME TO lost"):
                damage(f"ALTER TABLE memories {change}")
                with pytest.raises(Unavailable, match="cannot read its database"):
                    await search()


async def test_the_search_on_the_memory_page_runs(service):
    page = (Path(__file__).parents[2] / "docs" / "memory.md").read_text()
    search = json.loads(re.findall(r"```json(.*?)```", page, re.DOTALL)[-1])
    async with service.mcp() as client:
        decision = {"content": "Rewrite it", "memory_type": "decision"}
        await call(client, "store_memory", session_id="telegram:angry", **decision)
        assert "Rewrite it" in contents(await call(client, "find_memories", **search))
