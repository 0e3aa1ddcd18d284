"""What the contract suite cannot see of the embedded runtime: its files, metrics and limits."""

import json
import stat

import pytest
from prometheus_client import CollectorRegistry

from sentiment_engine import Message
from sentiment_streams import limits
from sentiment_streams.errors import Refused, Unavailable
from sentiment_streams.opening import open_runtime
from sentiment_streams.records import FeedbackRecord, Pattern
from sentiment_streams.settings import load_settings
from tests.support.processes import eventually

ANGRY = Message("user", "still broken, this is the third time. wtf", id="m1")


def embedded(registry=None):
    return open_runtime(load_settings(), registry or CollectorRegistry())


async def test_feedback_is_private_outlives_a_torn_write_and_is_really_erased():
    path = load_settings().data_dir / "feedback.jsonl"
    async with embedded() as runtime:
        await runtime.push(ANGRY)
        await runtime.give_feedback(FeedbackRecord("right"))
        path.write_bytes(path.read_bytes() + b'{"verdict": "wr')
        await runtime.give_feedback(FeedbackRecord("wrong"))

        assert [kept.verdict for kept in await runtime.feedback()] == ["right", "wrong"]
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert await runtime.erase_feedback() == 2
    assert list(path.parent.iterdir()) == []


async def test_two_processes_on_one_folder_keep_each_others_patterns():
    async with embedded() as one, embedded() as other:
        await one.register_pattern(Pattern("one", ["a"], "urgency"))
        await other.register_pattern(Pattern("other", ["b"], "urgency"))
    async with embedded() as later:
        assert [pattern.name for pattern in later.patterns()] == ["one", "other"]


async def test_patterns_are_limited_in_number_and_in_size():
    async with embedded() as runtime:
        with pytest.raises(Refused, match="compiled steps"):
            await runtime.register_pattern(Pattern("big", [r"\pL{200}"], "urgency"))
        for number in range(limits.MAX_PATTERN_EXTRACTORS):
            await runtime.register_pattern(Pattern(f"p{number}", ["(a+)+$"], "urgency"))
        with pytest.raises(Refused, match="The limit is 32"):
            await runtime.register_pattern(Pattern("more", ["a"], "urgency"))
        await runtime.register_pattern(Pattern("p0", ["b"], "urgency"))

        # A backtracking matcher would never finish this.
        reading = await runtime.push(Message("user", "a" * 60 + " hmm."))
    assert not any(signal.score for signal in reading.state.signals if signal.name[1:].isdigit())


async def test_a_folder_that_cannot_be_used_is_a_clear_error():
    load_settings().data_dir.write_text("a file")
    with pytest.raises(Unavailable, match="Cannot use"):
        async with embedded():
            pass


async def test_a_failed_timer_shows_in_the_health(monkeypatch):
    monkeypatch.setattr(
        "sentiment_streams.sessions.live_sessions.LiveSessions.tick", lambda *_: 1 / 0
    )
    async with embedded() as runtime:
        assert "timer" in (await eventually(lambda: runtime.health().problems))[0]


async def test_records_are_counted():
    registry = CollectorRegistry()
    async with embedded(registry) as runtime:
        await runtime.push(ANGRY)
        await runtime.push(ANGRY)
        await runtime.reset("main")
    for kind in ("message", "duplicate", "reset"):
        assert registry.get_sample_value("sentiment_records_total", {"kind": kind}) == 1


async def test_a_removed_or_replaced_pattern_leaves_the_disk_at_once():
    path = load_settings().data_dir / "patterns.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    old = {"name": "old", "patterns": ["secret 1"], "dimension": "urgency"}
    appended = [{"name": "old", "pattern": old, "version": 1}, {"name": "old", "version": 1}]
    newer = json.dumps({"name": "from a later release", "version": 99})
    path.write_text("\n".join([*map(json.dumps, appended), newer]))
    async with embedded() as runtime, embedded() as other:
        assert path.read_text().split("\n") == [newer, ""]
        await runtime.register_pattern(Pattern("removed", ["secret 2"], "urgency"))
        await other.register_pattern(Pattern("replaced", ["secret 3"], "urgency"))
        await other.remove_pattern("removed")
        await runtime.register_pattern(kept := Pattern("replaced", ["zorp"], "urgency"))
        assert runtime.patterns() == [kept]
    assert not any(b"secret" in each.read_bytes() for each in path.parent.iterdir())
    async with embedded() as later:
        assert later.patterns() == [kept]
