"""Which messages raise alerts and turn events, through the step function."""

from dataclasses import asdict

import msgspec
import pytest

from sentiment_engine import Engine, Message
from sentiment_engine.lexicon.cues import EXTRACTOR_OF
from sentiment_streams.errors import Refused
from sentiment_streams.limits import REMEMBERED_IDS
from sentiment_streams.records import ActionRecord, Pattern, ResetRecord
from sentiment_streams.sessions.alerts import HEAT, STALE_AFTER_MS
from sentiment_streams.sessions.announcing import alerts_raised_by
from sentiment_streams.sessions.live_sessions import LiveSessions, PackedRows
from sentiment_streams.sessions.patterns import PatternChange, Patterns
from sentiment_streams.sessions.row import Origin, Row, SourcePlace
from sentiment_streams.sessions.taught_phrases import to_pattern
from tests.support.events import ASKS_FOR_HUMAN, FURIOUS, NOT_UNDERSTOOD, SETBACK

ENGINE = Engine()
START = 1767225600000
CALM = "Thanks, that works. Please add a test for the parser."
PASTE = "```\nx = [1, 2, 3]\n```"
LEGAL = Pattern("legal", [r"\bsolicitor\b"], "engagement", 0, alert=True)


class Chat:
    def __init__(self, engine=ENGINE, hint_holdout=0):
        self.engine, self.hint_holdout = engine, hint_holdout
        self.table = LiveSessions(PackedRows({}), engine.config.max_age_ms)
        self.offset, self.now = 0, START

    def apply(self, record, partition=0, arrival=None):
        self.offset, self.now = self.offset + 1, self.now + 20_000
        origin = Origin(partition, self.offset, arrival or self.now)
        self.last = self.table.apply(self.engine, record, origin, self.hint_holdout)
        return [alert.reason for alert in self.last.alerts]

    def say(self, text, role="user", **fields):
        return self.apply(Message(role, text, **fields))

    def answer(self, text, **fields):
        self.say("Here is what I suggest.", "assistant")
        return self.say(text, **fields)

    def alerts_of(self, message_id):
        return alerts_raised_by("main", self.table.rows.get("main"), message_id)


@pytest.fixture
def chat():
    started = Chat()
    assert started.say("Please write a parser for this file format.") == []
    return started


def with_patterns(*entries):
    patterns = Patterns(ENGINE)
    for entry in entries:
        patterns.apply(msgspec.json.encode(entry))
    return patterns.engine_at()


def test_a_polite_request_for_a_human_alerts_whatever_the_mood(chat):
    assert Chat().say(ASKS_FOR_HUMAN) == ["wants_human"]
    assert chat.answer(FURIOUS) == ["angry"]
    assert chat.answer(ASKS_FOR_HUMAN) == ["wants_human"]


@pytest.mark.parametrize(
    "complaint",
    ["That's a bit annoying.", "That is not what I asked for.", "That was a bit disappointing."],
)
def test_one_mild_complaint_is_never_anger_even_when_a_bare_word_follows(chat, complaint):
    assert chat.answer(complaint) == chat.answer("ok") == []


def test_frustration_that_lasts_is_anger_without_any_heat(chat):
    assert chat.answer("This is so frustrating, you ignored what I said.") == []
    assert chat.answer("I already told you, that is not what I asked for.") == ["angry"]


def test_every_cue_of_heat_is_one_that_the_engine_has():
    assert EXTRACTOR_OF.keys() >= HEAT


def test_the_third_setback_in_a_row_is_stuck(chat):
    assert chat.answer(SETBACK) == []
    assert "stuck" not in chat.answer("That is not what I asked for.")
    assert "stuck" in chat.answer(SETBACK)
    assert "stuck" not in chat.answer(SETBACK)


def test_the_bots_own_third_failure_to_understand_is_stuck_at_once():
    chat, raised = Chat(), []
    for question in ("Where is my parcel?", "Order 4411", "The blue lamp", "Delivery status"):
        raised += [chat.say(question), chat.say(NOT_UNDERSTOOD, "assistant")]
    assert raised == [[], [], [], [], [], ["stuck"], [], []]


def test_a_reason_fires_again_only_after_two_calm_turns_in_a_row(chat):
    script = [ASKS_FOR_HUMAN, CALM, ASKS_FOR_HUMAN, CALM, PASTE, ASKS_FOR_HUMAN]
    assert [chat.answer(text) for text in script] == [["wants_human"], [], [], [], [], []]
    assert [chat.answer(CALM), chat.answer(CALM)] == [[], []]
    assert chat.last.row.episode is None
    assert chat.answer(ASKS_FOR_HUMAN) == ["wants_human"]


def test_a_reset_or_an_emptied_window_starts_afresh(chat):
    chat.say(ASKS_FOR_HUMAN)
    chat.apply(ResetRecord("main"))
    assert chat.say(ASKS_FOR_HUMAN) == ["wants_human"]
    for _ in range(2):  # The assistant keeps the row alive while the person is away.
        chat.now += ENGINE.config.max_age_ms // 2
        chat.say("Are you still there?", "assistant")
    assert chat.say(ASKS_FOR_HUMAN) == ["wants_human"]


def test_only_the_persons_own_words_ask_for_a_human(chat):
    assert chat.say(ASKS_FOR_HUMAN, "assistant") == chat.say(ASKS_FOR_HUMAN, "system") == []
    assert chat.apply(ActionRecord("interrupt")) == []


def test_a_stale_message_raises_nothing_and_uses_up_no_reason():
    chat = Chat()
    assert chat.say(ASKS_FOR_HUMAN, timestamp=START - STALE_AFTER_MS) == []
    assert chat.last.is_stale
    assert chat.say("And another thing.", "assistant") == []
    assert chat.say(ASKS_FOR_HUMAN, timestamp=chat.now - 60_000) == ["wants_human"]


def test_a_late_outburst_alerts_and_leaves_the_mood(chat):
    chat.answer(CALM)
    assert chat.apply(Message("user", FURIOUS), partition=1, arrival=START + 1) == ["angry"]
    assert chat.last.reading.strategy.mood is None


def test_a_bot_whose_clock_is_behind_in_another_source_still_gets_stuck():
    table, reasons = LiveSessions(PackedRows({}), ENGINE.config.max_age_ms), []
    said = [("user", "Friday", 400), ("assistant", NOT_UNDERSTOOD, 0)] * 3
    for offset, (role, text, ms) in enumerate(said):
        time = START + offset // 2 * 10_000 + ms
        origin = Origin(0, offset, time + 900, source=SourcePlace(role, 0, 1, offset))
        reasons += [a.reason for a in table.apply(ENGINE, Message(role, text, time), origin).alerts]
    assert reasons == ["stuck"]


def test_a_late_request_or_pattern_alerts_once_unless_it_is_stale():
    chat = Chat(with_patterns(PatternChange("legal", LEGAL)))
    chat.say(CALM)

    def late(text, **fields):
        return chat.apply(Message("user", text, **fields), partition=1, arrival=START + 1)

    assert late(ASKS_FOR_HUMAN, timestamp=START - STALE_AFTER_MS) == []
    assert late(ASKS_FOR_HUMAN) == ["wants_human"]
    assert late("I have written to my solicitor.") == ["legal"]
    assert late(ASKS_FOR_HUMAN) == chat.say(ASKS_FOR_HUMAN) == []


def test_a_late_messages_turn_has_its_own_scores(chat):
    chat.answer(FURIOUS)
    chat.apply(Message("user", ASKS_FOR_HUMAN), partition=1, arrival=START + 1)
    alone = ENGINE.analyze([Message("user", ASKS_FOR_HUMAN, START + 1)]).state
    turn = chat.last.turn.event()
    assert (turn.late, turn.timestamp, turn.frustration) == (True, START + 1, alone.frustration)


def test_a_patterns_words_may_be_parted_by_any_space():
    pattern = Pattern("legal", [r"\bmy lawyer\b"], "engagement", 0, alert=True)
    assert Chat(with_patterns(PatternChange("legal", pattern))).say("Ask my\nlawyer.") == ["legal"]


def test_a_pattern_that_could_not_match_its_own_word_is_refused():
    def check(expression):
        Patterns(ENGINE).check(PatternChange("legal", Pattern("legal", [expression], "urgency")))

    check(r"\bprüfen\b")
    with pytest.raises(Refused, match="only beside the letters a to z"):
        check(r"\bюрист\b")


@pytest.mark.parametrize("text", ["what the hell!!! WHAT THE HELL", "what the hell, I told you"])
def test_a_phrase_that_was_taught_as_calm_leaves_no_frustration_for_later(text):
    taught = to_pattern("what the hell", "calm")
    chat = Chat(with_patterns(PatternChange(taught.name, taught)))
    for each, mood in ((text, None), ("ok", None), (FURIOUS, "frustrated")):
        chat.answer(each)
        assert chat.last.reading.strategy.mood == mood


def test_an_alert_pattern_fires_on_its_own_message_only():
    chat = Chat(with_patterns(PatternChange("legal", LEGAL)))
    threat = "My solicitor will be in touch."
    script = [threat, threat, CALM, CALM, threat]
    assert [chat.answer(text) for text in script] == [["legal"], [], [], [], ["legal"]]
    assert Chat(chat.engine).say(threat, "assistant") == []


def test_a_pattern_stored_before_alerts_applies_and_raises_none():
    stored = {"name": "legal", "patterns": ["solicitor"], "dimension": "urgency", "weight": 1}
    chat = Chat(with_patterns({"name": "legal", "pattern": stored, "version": 1}))
    assert chat.say("My solicitor will be in touch.") == []
    assert chat.last.turn.event().mood == "urgent"


def test_a_retry_raises_nothing_new_but_finds_the_alerts_of_its_first_try(chat):
    chat.say(ASKS_FOR_HUMAN, id="m1")
    [event] = chat.last.alerts
    chat.answer(FURIOUS, id="m2")

    assert chat.say(ASKS_FOR_HUMAN, id="m1") == []
    assert chat.last.turn is None
    [alert] = chat.alerts_of("m1")
    assert asdict(alert).items() <= asdict(event).items()
    for number in range(REMEMBERED_IDS):
        chat.say("Noted.", "assistant", id=f"reply {number}")
    assert chat.last.row.alerted == {}


def test_a_message_without_an_id_does_not_lend_its_alerts_to_the_next(chat):
    chat.say(ASKS_FOR_HUMAN)
    assert [alert.reason for alert in chat.alerts_of(None)] == ["wants_human"]
    chat.apply(ActionRecord("tool_failure"))
    assert chat.alerts_of(None) == []


def test_alerts_and_turns_hold_no_words_and_a_replay_repeats_them():
    def sent():
        chat = Chat()
        chat.say(f"{FURIOUS}. {ASKS_FOR_HUMAN} It is about my zeppelin.", labels={"tenant": "a"})
        return [msgspec.json.encode(event) for event in chat.last.to_send(turn_events=True)]

    assert sent() == sent()
    assert len({msgspec.json.decode(event)["event_id"] for event in sent()}) == len(sent()) == 5
    assert b"zeppelin" not in b"".join(sent())


def test_each_of_the_persons_turns_has_one_flat_event(chat):
    for text in (CALM, CALM, PASTE, FURIOUS):
        chat.say("Done.", "assistant")
        assert chat.last.turn is None
        chat.say(text)
        fields, state = asdict(chat.last.turn.event()), asdict(chat.last.reading.state)
        assert all(fields[name] == state[name] for name in fields.keys() & state.keys())
        assert [name for name in fields if isinstance(fields[name], dict | list)] == ["labels"]
        assert chat.last.turn.event() not in chat.last.to_send(turn_events=False)
    assert (fields["mood"], fields["hint"]) == ("frustrated", chat.last.reading.hint)


def test_a_held_out_conversation_has_its_alerts_but_no_hint():
    chat = Chat(hint_holdout=1)
    assert chat.say(FURIOUS) == ["angry"]
    turn = chat.last.turn.event()
    assert (turn.hint, turn.hint_withheld) == ("", True)


def test_a_row_from_before_alerts_opens():
    chat = Chat(hint_holdout=0.5)
    chat.say(FURIOUS)
    fields = msgspec.json.decode(chat.table.rows.packed["main"].data) | {"version": 2}
    del fields["episode"], fields["alerted"], fields["last_turn"]
    del fields["trial"]["setbacks"], fields["trial"]["setback_turns"]
    chat.table.rows.packed["main"] = stored = Row.read(msgspec.json.encode(fields)).pack()
    chat.table.start_timer("main", stored.unpack())

    assert chat.answer(FURIOUS) == ["angry"]
    assert chat.last.row.trial["setbacks"] == 1


@pytest.mark.parametrize("outburst", ["I'm furious.", "You are an idiot", "This is ridiculous!"])
def test_one_clear_outburst_is_anger(chat, outburst):
    assert chat.answer(outburst) == ["angry"]
