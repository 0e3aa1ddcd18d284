"""What the bridge may rely on, whichever runtime is behind it."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from prometheus_client import CollectorRegistry

from sentiment_engine import Engine, Message
from sentiment_streams import limits
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import NotCountedYet, Refused
from sentiment_streams.opening import open_runtime
from sentiment_streams.records import (
    ActionRecord,
    Calibration,
    FeedbackRecord,
    Pattern,
    StateEvent,
    StrategyEvent,
    parse_message,
)
from sentiment_streams.settings import load_settings
from tests.support.events import ASKS_FOR_HUMAN, FURIOUS
from tests.support.kafka import Kafka, shared_broker
from tests.support.processes import Sentiment, eventually

ANGRY = "still broken, this is the third time. wtf"
HURRIED = "production is down, I need this right now"
TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
CALM = "Please add a test for the parser."
FIXTURES = sorted((Path(__file__).parents[2] / "fixtures").glob("*.json"))
BRIEF = {"max_age_ms": 3000, "half_life_ms": 1200}
RUNTIMES = ["embedded", pytest.param("kafka", marks=pytest.mark.integration)]


class Deployment:
    """Topics and a worker, or else only a data folder. Both outlive any one runtime."""

    def __init__(self, kind, folder, engine):
        self.values = {"data_dir": folder, "engine": engine, "reply_timeout_ms": 60_000}
        self.values["turn_events"] = True
        self.kafka = Kafka([shared_broker()]) if kind == "kafka" else None
        self.worker = None
        self.restart_worker()

    def restart_worker(self):
        self.stop()
        if self.kafka:
            env = self.kafka.env | {"SENTIMENT_ENGINE": json.dumps(self.values["engine"])}
            self.worker = Sentiment("worker", env=env | {"SENTIMENT_TURN_EVENTS": "true"})
            self.worker.wait_for_output("Worker ready")

    def stop(self):
        if self.worker:
            self.worker.stop()

    @asynccontextmanager
    async def open(self, **overrides):
        load = self.kafka.settings if self.kafka else load_settings
        async with open_runtime(load(**self.values | overrides), CollectorRegistry()) as runtime:
            await eventually(lambda: not runtime.health().problems)
            yield runtime


@pytest.fixture(scope="module", params=RUNTIMES)
def deployment(request, tmp_path_factory):
    deployment = Deployment(request.param, tmp_path_factory.mktemp("data"), {})
    yield deployment
    deployment.stop()


@pytest.fixture
async def runtime(deployment):
    async with deployment.open() as runtime:
        yield runtime


@pytest.fixture
def session(request):
    return f"agent:{request.node.name}:topic/4 ü"


@pytest.fixture
def say(runtime, session):
    return lambda text, role="user", **fields: runtime.push(
        Message(role, text, session_id=session, **fields)
    )


def listen(runtime, session, *kinds):
    events = []
    runtime.listen(lambda event: event.session_id == session and events.append(event), *kinds)
    return events


def signals(reading):
    return {signal.name: signal.score for signal in reading.state.signals}


def changes(events):
    return [(e.previous_style, e.strategy.style) for e in events if isinstance(e, StrategyEvent)]


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
async def test_each_push_answers_as_the_library_does(runtime, session, fixture):
    conversation = json.loads(fixture.read_text())
    turns = conversation["messages"] if isinstance(conversation, dict) else conversation
    window = Engine().window()
    for turn in turns:
        record = parse_message({**turn, "session_id": session})
        assert await runtime.push(record) == window.push(record)


async def test_times_counted_from_zero_read_as_in_the_library(runtime, session):
    window = Engine().window()
    for seconds in (0, 30, 60):
        fields = {"role": "user", "content": ANGRY, "timestamp": seconds}
        pushed = await runtime.push(parse_message(fields | {"session_id": session}))
        assert pushed == window.push(Message(**fields))


async def test_pushes_made_at_once_each_answer_as_of_their_own_message(say):
    readings = await asyncio.gather(*(say(CALM) for _ in range(15)))
    assert sorted(reading.state.window_size for reading in readings) == list(range(1, 16))


async def test_a_read_decays_to_now(runtime, session, say):
    an_hour_ago = now_ms() - 3_600_000
    pushed = await say(ANGRY, timestamp=an_hour_ago)
    window = Engine().window()
    window.push(Message("user", ANGRY, an_hour_ago))

    read = await runtime.read(session)

    assert pushed.strategy.style == "concise"
    assert read == window.read(read.state.timestamp)
    assert read.state.frustration < pushed.state.frustration / 2


async def test_sessions_are_apart_and_an_unknown_one_is_empty(runtime, session, say):
    await say(ANGRY)
    stranger = await runtime.read(f"{session}x")
    assert (stranger.state.window_size, stranger.strategy.style) == (0, "neutral")
    assert await runtime.sessions(1) == [session]
    assert runtime.health().last_message_at == pytest.approx(now_ms(), abs=60_000)


async def test_a_retry_counts_once_even_across_a_reset(runtime, session, say):
    first = await say(ANGRY, id="m1")
    assert await say(ANGRY, id="m1") == first
    await runtime.reset(session)
    assert (await say(ANGRY, id="m1")).state.window_size == 0
    assert (await say(ANGRY, id="m2")).state.window_size == 1


async def test_a_read_can_wait_for_a_message(runtime, session, say):
    waiting = asyncio.create_task(runtime.read(session, after="late"))
    await say(CALM, id="early")
    assert not waiting.done()
    await say(ANGRY, id="late")
    assert (await waiting).state.window_size == 2


async def test_waiting_for_a_message_that_never_comes_is_an_error(deployment, session):
    async with deployment.open(reply_timeout_ms=200) as runtime:
        with pytest.raises(NotCountedYet) as error:
            await runtime.read(session, after="never")
    assert error.value.message_id == "never"


async def test_a_wrong_clock_neither_freezes_nor_wipes_a_window(say):
    future = await say(CALM, timestamp=now_ms() + 10**10)
    ancient = await say(CALM, timestamp=1_000_000_000)
    await eventually(lambda: now_ms() > ancient.state.timestamp)
    present = await say(ANGRY)

    assert future.state.timestamp == ancient.state.timestamp < present.state.timestamp <= now_ms()
    assert (present.state.window_size, present.strategy.style) == (3, "concise")


async def test_the_largest_message_is_counted(say):
    text = "x" * (limits.MAX_CONTENT_BYTES - 100) + " " + ANGRY
    assert (await say(text)).state.window_size == 1


async def test_a_listener_hears_each_change_once_the_reading_shows_it(runtime, session, say):
    events, reads = listen(runtime, session), []
    runtime.listen(lambda _: 1 / 0)
    stop = runtime.listen(
        lambda event: event in events and reads.append(asyncio.create_task(runtime.read(session)))
    )

    await say(ANGRY)
    await eventually(lambda: changes(events))
    stop()
    styles = {reading.strategy.style for reading in await asyncio.gather(*reads)}
    await say("Let me look.", role="assistant")
    await runtime.reset(session)
    await eventually(lambda: len(events) == 4)

    assert styles == {"concise"}
    assert changes(events) == [("neutral", "concise"), ("concise", "neutral")]
    assert [e.state.window_size for e in events if isinstance(e, StateEvent)] == [1, 0]
    assert len({event.event_id for event in events}) == 4
    assert "broken" not in json.dumps([asdict(event) for event in events])


async def test_a_hurried_person_who_turns_angry_brings_an_event_to_act_on(runtime, session, say):
    events, labels = listen(runtime, session), {"tenant": session}
    await say(HURRIED, id="m1", labels=labels)
    await runtime.push(Message("user", ANGRY, id="m2", session_id=session), TRACE)
    await eventually(lambda: len(changes(events)) == 2)

    hurried, angry = (event for event in events if isinstance(event, StrategyEvent))
    assert changes(events) == [("neutral", "concise"), ("concise", "concise")]
    assert (hurried.mood, hurried.message_id, hurried.traceparent) == ("urgent", "m1", None)
    assert (angry.previous_mood, angry.strategy.mood) == ("urgent", "frustrated")
    assert (angry.message_id, angry.labels, angry.traceparent) == ("m2", labels, TRACE)
    assert (angry.cause, angry.lapses_at > angry.timestamp) == ("still_failing", True)
    assert runtime.labels(session) == labels
    assert await runtime.sessions(9, labels, "frustrated") == [session]
    assert (
        await runtime.sessions(9, labels, "urgent")
        == await runtime.sessions(9, {"tenant": "x"})
        == []
    )


async def test_a_push_is_answered_with_its_own_alerts_among_others_and_when_retried(
    runtime, session
):
    alerts, turns = listen(runtime, session, ["alert"]), listen(runtime, session, ["turn"])
    unasked = listen(runtime, session)
    texts = [CALM, ASKS_FOR_HUMAN, CALM, FURIOUS, CALM]
    messages = [
        Message("user", text, id=str(n), session_id=session) for n, text in enumerate(texts)
    ]

    async def push_all():
        answers = await asyncio.gather(*map(runtime.push_with_alerts, messages))
        return [raised for _, raised in answers]

    answered = await push_all()
    assert await push_all() == answered
    _, without_id = await runtime.push_with_alerts(Message("user", CALM, session_id=session))
    await eventually(lambda: len(alerts) == 2 and len(turns) == len(texts) + 1)

    reasons = [[alert.reason for alert in raised] for raised in (*answered, without_id)]
    assert reasons == [[], ["wants_human"], [], ["angry"], [], []]
    assert {e.event_id for e in alerts} == {answered[1][0].event_id, answered[3][0].event_id}
    assert {event.kind for event in unasked} <= {"state", "strategy"}


async def test_a_session_whose_mood_has_lapsed_is_not_listed_under_it(runtime, session, say):
    await say(ANGRY, timestamp=now_ms() - 3 * 3_600_000, labels={"tenant": session})
    assert await runtime.sessions(9, {"tenant": session}) == [session]
    assert await runtime.sessions(9, {"tenant": session}, "frustrated") == []


async def test_an_action_counts_once_and_as_in_the_library(runtime, session, say):
    window, time = Engine().window(), now_ms() - 9000
    window.push(Message("user", CALM, time))
    await say(CALM, timestamp=time)
    action = ActionRecord("interrupt", session, time + 2000, id="a1")

    assert await runtime.push(action) == window.act("interrupt", time + 2000)
    await runtime.push(action)

    after = await say("no", timestamp=time + 4000)
    assert after == window.push(Message("user", "no", time + 4000))
    assert signals(after)["actions"] > 0


async def test_an_engine_in_use_is_not_changed_by_a_new_pattern(runtime):
    engine = runtime.engine
    await runtime.register_pattern(Pattern("late", ["zorp"], "urgency"))
    assert "late" in set(runtime.engine.extractor_names) - set(engine.extractor_names)
    await runtime.remove_pattern("late")


@pytest.mark.parametrize("kind", RUNTIMES)
async def test_silence_ends_the_style_and_then_the_session(kind, tmp_path):
    deployment = Deployment(kind, tmp_path, BRIEF)
    try:
        async with deployment.open() as runtime:
            events = listen(runtime, "main")
            await runtime.push(Message("user", ANGRY, id="m1", labels={"tenant": "acme"}), TRACE)
            await eventually(lambda: runtime.health().sessions == 0)
            await eventually(
                lambda: any(isinstance(e, StateEvent) and not e.state.window_size for e in events)
            )
            await eventually(lambda: len(changes(events)) == 2)
    finally:
        deployment.stop()
    assert changes(events) == [("neutral", "concise"), ("concise", "neutral")]
    began, ended = (event for event in events if isinstance(event, StrategyEvent))
    assert (ended.timestamp, ended.trigger.silence_at) == (began.lapses_at, began.lapses_at)
    assert (ended.message_id, ended.traceparent, ended.lapses_at) == (None, None, None)
    assert ended.labels == {"tenant": "acme"}


async def test_a_new_session_past_the_limit_is_refused(deployment, session):
    async with deployment.open() as runtime:
        room = runtime.health().sessions + 1
    async with deployment.open(max_sessions=room) as runtime:
        await runtime.push(Message("user", CALM, session_id=session))
        with pytest.raises(Refused, match="max_sessions"):
            await runtime.push(Message("user", CALM, session_id=f"{session}x"))
        again = await runtime.push(Message("user", CALM, session_id=session))
    assert again.state.window_size == 2


async def test_resetting_an_unknown_session_makes_no_session(runtime, session, say):
    await runtime.reset(f"{session}x")
    await say(CALM)
    assert f"{session}x" not in await runtime.sessions(1000)


async def test_a_pattern_applies_from_its_registration_to_its_removal(runtime, say):
    pattern = Pattern("pager", [r"\bsev[- ]?0\b"], "urgency", 1.0)
    await say("This one is a sev0.")
    await runtime.register_pattern(pattern)
    assert signals(await say(CALM))["pager"] == 0
    assert (await say("This one is a SEV-0.")).state.urgency > 0.8
    assert runtime.patterns() == [pattern]
    assert "pager" in runtime.engine.extractor_names

    await runtime.register_pattern(replace(pattern, patterns=["zorp"]))
    assert signals(await say(CALM))["pager"] == 0

    await runtime.remove_pattern("pager")
    assert "pager" not in signals(await say("This one is a zorp."))
    assert runtime.patterns() == []


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (Pattern("keywords", ["a"], "urgency"), "built-in"),
        (Pattern("p", ["ok", r"(a)\1"], "urgency"), "patterns.1: .*RE2"),
        (Pattern("p", ["a*"], "urgency"), "empty text"),
        (Pattern("p", ["a"], "urgency", 7), "weight"),
    ],
)
async def test_a_bad_pattern_is_refused(runtime, pattern, cause):
    with pytest.raises(Refused, match=cause):
        await runtime.register_pattern(pattern)
    with pytest.raises(Refused):
        await runtime.remove_pattern(pattern.name)
    assert runtime.patterns() == []


async def test_a_correction_acts_at_once_and_only_numbers_are_kept(runtime, session, say):
    await runtime.erase_feedback()
    with pytest.raises(Refused, match="no reading"):
        await runtime.give_feedback(FeedbackRecord("right", session_id=session))
    angry = await say(ANGRY)

    confirmed = await runtime.give_feedback(FeedbackRecord("right", session_id=session))
    corrected = await runtime.give_feedback(FeedbackRecord("wrong", "tired", session))

    assert (confirmed.strategy.style, corrected.strategy.style) == ("concise", "gentle")
    assert (await runtime.read(session)).strategy.style == "gentle"
    right, wrong = await runtime.feedback()
    assert (right.verdict, wrong.verdict, wrong.actual) == ("right", "wrong", "tired")
    assert (wrong.style, wrong.dimensions["frustration"]) == ("concise", angry.state.frustration)
    assert wrong.cues
    assert not any(private in repr(wrong) for private in ("agent:", "third time"))


async def test_patterns_and_feedback_survive_a_restart_until_erased(deployment, session):
    pattern = Pattern("yawn", ["zorp"], "fatigue", 1.0)
    async with deployment.open() as runtime:
        await runtime.erase_feedback()
        await runtime.register_pattern(pattern)
        await runtime.push(Message("user", ANGRY, session_id=session))
        await runtime.give_feedback(FeedbackRecord("wrong", "calm", session))

    deployment.restart_worker()

    async with deployment.open() as runtime:
        assert runtime.patterns() == [pattern]
        reading = await runtime.push(Message("user", "It is a zorp.", session_id=session))
        assert reading.state.fatigue > 0.8
        await runtime.remove_pattern("yawn")
        assert [kept.actual for kept in await runtime.feedback()] == ["calm"]
        assert await runtime.erase_feedback() == 1
    async with deployment.open() as runtime:
        assert (runtime.patterns(), await runtime.feedback()) == ([], [])


async def test_a_calibration_applies_at_once_outlasts_a_restart_and_can_be_undone(deployment):
    async def style(runtime, session_id):
        return (await runtime.push(Message("user", HURRIED, session_id=session_id))).strategy.mood

    unhurried = Calibration({"urgency": dict.fromkeys(Engine().cues_raising("urgency"), 0.0)}, {})
    async with deployment.open() as runtime:
        usual = await style(runtime, "before-calibration")
        with pytest.raises(Refused, match="nonsense"):
            await runtime.calibrate(Calibration({"urgency": {"nonsense": 1.0}}, {}))
        await runtime.calibrate(unhurried)
        events = []
        runtime.listen(events.append, ["turn"])
        assert usual != await style(runtime, "calibrated")
        await eventually(lambda: events)
        assert usual != events[-1].mood
    async with deployment.open() as runtime:
        assert usual != await style(runtime, "after-restart")
        await runtime.calibrate(Calibration({}, {}))
        assert usual == await style(runtime, "defaults-again")
        assert not runtime.health().warnings
