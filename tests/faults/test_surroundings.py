"""Faults in what surrounds a worker: producers, clocks, operators and its own absence."""

import asyncio
import json

import psutil
import pytest

from sentiment_engine import Message
from tests.faults.bad_header import publish_bad_between_good
from tests.faults.stage import ANGRY, HOME, KEY, PATIENCE, bridge, expired_row
from tests.support.processes import eventually, free_port, http_client, wait_until

pytestmark = pytest.mark.integration

SAID = json.dumps({"role": "user", "content": ANGRY})


def test_a_backlog_that_unpacks_to_a_thousand_times_its_size_fits_in_memory(stage):
    count, large = 700, json.dumps({"role": "user", "content": "again " * 158_000})
    stage.kafka.publish(stage.topics.messages, [(KEY, large)] * count, {"compression.type": "zstd"})
    stage.kafka.publish(stage.topics.messages, [(KEY, SAID)])
    worker, peak_bytes = stage.worker(), 0

    def is_done():
        nonlocal peak_bytes
        peak_bytes = max(peak_bytes, psutil.Process(worker.pid).memory_info().rss)
        return stage.rows()

    wait_until(is_done, interval=0.02)
    assert peak_bytes < 400e6 < count * len(large)
    letters = stage.kafka.brokers[0].data_folder.glob(f"{stage.topics.dead_letters}-*/*.log")
    assert sum(segment.stat().st_size for segment in letters) < 10e6


def test_a_worker_whose_clock_jumps_ahead_announces_and_evicts_nothing_early(stage, tmp_path):
    clock = tmp_path / "clock"
    clock.write_text("0")
    stage.worker(clock=clock)
    stage.say()
    stage.wait_for_revision(1)

    clock.write_text(str(5 * 3600))
    stage.wait_for_heartbeats(2)
    clock.write_text("0")

    for revision in (2, 3):
        stage.say()
        stage.wait_for_revision(revision)
    assert stage.changes() == [("neutral", "concise")]


def test_a_bridge_whose_clock_is_put_right_finds_its_sessions_again(stage, tmp_path):
    clock, port = tmp_path / "clock", free_port()
    clock.write_text("0")
    stage.worker()
    stage.say()
    stage.start("serve", "--port", port, clock=clock).wait_for_url(
        f"http://127.0.0.1:{port}/readyz"
    )

    with http_client(port, stage.env["SENTIMENT_TOKEN"]) as http:
        for seconds_ahead, sessions in ((0, 1), (5 * 3600, 0), (0, 1)):
            clock.write_text(str(seconds_ahead))
            wait_until(lambda n=sessions: http.get("/v1/status").json()["sessions"] == n, PATIENCE)


@pytest.mark.parametrize("codec", ["none", "zstd"])
async def test_a_header_name_that_is_not_utf8_costs_only_its_own_record(stage, codec):
    others = [f"other-{number}" for number in range(40)]
    stage.kafka.publish(stage.topics.messages, [(name, SAID) for name in others])
    for commit in (True, False):
        said = KEY, SAID.encode()
        await publish_bad_between_good(
            stage.kafka, stage.topics.messages, HOME, said, codec, commit
        )
    await publish_bad_between_good(stage.kafka, stage.topics.windows, HOME, (b"x", b"junk"), codec)
    stage.write(stage.topics.windows, b"junk")
    stage.say()

    stage.worker()

    await eventually(lambda: stage.revisions() == dict.fromkeys(others, 1) | {"main": 3}, PATIENCE)
    [letter] = stage.kafka.read(stage.topics.dead_letters)
    assert (dict(letter.headers())["reason"], letter.value()) == (
        b"bad_header",
        f"{SAID} ".encode(),
    )
    async with bridge(stage.kafka, reply_timeout_ms=60_000) as runtime:
        await eventually(lambda: not runtime.health().problems)
        assert (await runtime.read("main")).state.window_size == 3


async def test_messages_count_while_a_bridge_and_the_workers_are_set_up_differently(stage, caplog):
    stage.worker()
    deaf = {"weights": {"frustration": {"bias": -20}}}
    async with bridge(stage.kafka, engine=deaf, reply_timeout_ms=60_000) as runtime:
        await eventually(lambda: runtime.health().warnings)
        reading = await runtime.push(Message("user", ANGRY))
        assert not runtime.health().problems

    assert (reading.state.frustration < 0.1, reading.strategy.style) == (True, "neutral")
    assert stage.wait_for_revision(1)["style"] == "concise"
    assert caplog.text.count("settings differ") == 1


def test_a_mood_is_closed_even_if_no_worker_ran_for_its_whole_window(stage):
    stage.write(stage.topics.windows, expired_row())

    stage.worker()

    wait_until(lambda: stage.rows()[-1] is None, PATIENCE)
    assert stage.changes() == [("concise", "neutral")]


async def test_resets_of_unknown_sessions_take_no_room_and_are_not_applied_late(stage):
    stage.env["SENTIMENT_MAX_SESSIONS"] = "2"
    reset = json.dumps({"type": "reset"})
    stage.kafka.publish(stage.topics.messages, [(f"nobody-{n}", reset) for n in range(9)])
    stage.write(stage.topics.messages, reset, (HOME + 1) % 6)
    stage.say()
    stage.worker()

    async with bridge(stage.kafka, reply_timeout_ms=60_000) as runtime:
        await eventually(lambda: runtime.health().workers_alive and not runtime.health().problems)
        await runtime.reset("nobody")
        assert (await runtime.push(Message("user", ANGRY, session_id="new"))).state.window_size == 1
        await asyncio.to_thread(stage.wait_for_revision, 2)
        assert (await runtime.read("main")).state.window_size == 1
        assert sorted(await runtime.sessions(9)) == ["main", "new"]
