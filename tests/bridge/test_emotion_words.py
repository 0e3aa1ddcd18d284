"""The words by which memories are found, against a stand-in for the memory service's pages."""

from contextlib import asynccontextmanager

import pytest
from mcp import Client

from mcp_sentiment.core.bridge import open_bridge
from mcp_sentiment.mcp.server import open_server
from mcp_sentiment.mcp.subscriptions import Subscriptions
from mcp_sentiment.memory import recall
from mcp_sentiment.memory.rest_client import MemoryPage, MemoryService, StoredMemory
from sentiment_engine.reading import EMOTIONS
from sentiment_streams.settings import load_settings
from tests.support.service import call, refusal

STORED = [
    StoredMemory("A note", emotion, [f"emotion:{emotion}"], None, {"emotion": emotion}, 1)
    for emotion in ("frustrated", "anger", "tired", "surprise")
]


@pytest.fixture(autouse=True)
def pages(monkeypatch):
    async def page(self, number, tag):
        """One memory a page."""
        found = [each for each in STORED if tag in (None, *each.tags)]
        return MemoryPage(found[number - 1 : number], len(found), number < len(found), number)

    monkeypatch.setattr(MemoryService, "page", page)


@asynccontextmanager
async def connected():
    async with (
        open_bridge(load_settings(memory_url="http://memory.invalid")) as bridge,
        open_server(bridge, Subscriptions()) as server,
        Client(server) as client,
    ):
        yield client


async def found_by(word):
    async with connected() as client:
        found = await call(client, "find_memories", emotion=word)
    return [memory["emotion"] for memory in found["memories"]]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("annoyed", ["frustrated", "anger"]),
        ("Frustration", ["frustrated", "anger"]),
        (" Worn-out", ["tired"]),
        ("surprise", ["surprise"]),
        ("happy", []),
    ],
)
async def test_a_word_finds_its_emotion_and_each_memory_keeps_its_own_word(word, expected):
    assert await found_by(word) == expected


@pytest.mark.parametrize(("word", "stored"), [("sleepy", "tired"), ("anger", "anger")])
async def test_a_search_that_is_cut_short_still_finds_the_tag(word, stored, monkeypatch):
    monkeypatch.setattr(recall, "MAX_MEMORY_PAGES", 1)
    assert stored in await found_by(word)


@pytest.mark.parametrize("tool", ["find_memories", "summarize_memories"])
async def test_an_unknown_emotion_is_an_error_that_gives_the_choices(tool):
    async with connected() as client:
        error = await refusal(client, tool, emotion="wistful")
    assert all(emotion in error for emotion in EMOTIONS)
