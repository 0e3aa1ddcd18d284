import dataclasses
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_engine import Message
from sentiment_streams import limits
from sentiment_streams.errors import Refused, TooLarge
from sentiment_streams.records import (
    ActionRecord,
    FeedbackRecord,
    ResetRecord,
    decode_json,
    encode_record,
    parse_message,
    parse_record,
    parse_traceparent,
    to_record,
)
from sentiment_streams.records.plain_message import plain_message

CLEAN = {"session_id": "42", "role": "user", "content": "não dá", "timestamp": 1767225600000}
SECRET = "hunter2"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["type", "text"]), inner)
    ),
    max_leaves=5,
)


def encoded(**changes):
    return json.dumps(CLEAN | changes).encode()


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + encoded(),
        json.dumps(CLEAN, indent=2).replace("\n", "\r\n").encode() + b"\r\n\r\n",
        encoded(role="User"),
        encoded(role=" human "),
        encoded(timestamp=1767225600),
        encoded(timestamp=1767225600.0),
        encoded(timestamp="1767225600000"),
        encoded(timestamp="2026-01-01T01:00:00+01:00"),
        encoded(session_id=42),
        encoded(id=None, timezone=""),
        encoded(type="message", sessionId="other", channel={"name": "general"}),
        encoded(content=[{"type": "image", "url": "x"}, {"type": "text", "text": "não dá"}]),
        encoded(content=["não dá", {"type": "tool_result", "content": "FAILED"}]),
    ],
)
def test_common_spellings_read_like_the_clean_form(data):
    assert parse_record(data) == Message(**CLEAN)


def test_null_content_is_empty_and_half_an_emoji_is_no_question_mark():
    assert parse_record(encoded(content=None)).content == ""
    assert parse_record(encoded(content="ok \ud83d")).content == "ok \ufffd"


@pytest.mark.parametrize(
    ("given", "millis"), [(0, 0), (30, 30_000), ("1970-01-01T00:00:00.007", 7)]
)
def test_a_small_time_is_converted_once(given, millis):
    record = parse_record(encoded(timestamp=given))
    assert record.timestamp == parse_record(encode_record(record)).timestamp == millis
    assert dataclasses.replace(record, id="again").timestamp == millis


def test_a_tool_result_is_not_the_persons_turn_unless_they_wrote_beside_it():
    result = {"type": "tool_result", "content": "FAILED"}
    assert parse_record(encoded(content=[result])).role == "system"
    assert parse_record(encoded(content=[result, {"type": "text", "text": "no"}])).role == "user"


def test_the_key_stands_in_for_a_missing_session_and_then_the_default():
    assert parse_record(encoded(session_id=None), b"keyed").session_id == "keyed"
    assert parse_record(encoded(), b"keyed").session_id == "42"
    assert parse_record(encoded(session_id=None)).session_id == "main"
    assert parse_message({"role": "user", "content": "", "sessionId": "x"}).session_id == "main"


def test_resets_and_verdicts_are_told_by_their_type():
    assert parse_record(b'{"type": "Reset", "session_id": 7}') == ResetRecord("7")
    verdict = b'{"type": "feedback", "verdict": "Wrong", "actual": "TIRED"}'
    assert parse_record(verdict) == FeedbackRecord("wrong", "tired")
    everyday = b'{"type": "feedback", "verdict": "wrong", "actual": "Annoyed"}'
    assert parse_record(everyday).actual == "frustrated"
    action = b'{"type": "action", "action": "Interrupt", "timestamp": 30}'
    assert parse_record(action, b"7") == ActionRecord("interrupt", "7", 30_000)


def test_labels_become_text_and_empty_ones_are_left_out():
    labels = {"tenant": "acme", "seats": 12, "trial": True, "plan": None, "region": ""}
    wanted = {"tenant": "acme", "seats": "12", "trial": "true"}
    assert parse_record(encoded(labels=labels)).labels == wanted


def test_a_trace_header_is_kept_only_if_it_is_valid():
    valid = f"00-{'a1' * 16}-{'b2' * 8}-01"
    assert parse_traceparent(f" {valid} ") == parse_traceparent(f"{valid}-later") == valid
    for header in (None, SECRET, valid.upper(), valid.replace("a1", "00"), f"{valid}\n{SECRET}"):
        assert parse_traceparent(header) is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SECRET.encode(), r"Not valid JSON.*line 1, column 1"),
        (f'"{SECRET}"'.encode(), "must be a JSON object"),
        (b'{"content": "caf\xe9"}', "Not valid UTF-8 at byte 16"),
        (json.dumps(CLEAN).encode("utf-16"), "Not valid UTF-8 at byte 0"),
        (b'{"n": ' + b"1" * 5000 + b"}", "number that is too long"),
        (encoded(role=SECRET), "role: must be one of: user, human"),
        (encoded(content=7), "content: must be text"),
        (encoded(content=[{"type": "text", "value": SECRET}]), "content: has a block"),
        (json.dumps({"role": "user", "text": SECRET}).encode(), "content: is missing"),
        (encoded(timestamp=SECRET), "timestamp: must be Unix milliseconds"),
        (encoded(timestamp=float("nan")), "timestamp: is out of range"),
        (encoded(timezone=SECRET), "timezone: must be an IANA name"),
        (encoded(session_id=" "), "session_id: must not be empty"),
        (encoded(session_id=[SECRET]), "session_id: must be text"),
        (encoded(session_id="\ud83d"), "session_id: is not valid Unicode"),
        (encoded(session_id=None, sessionId=SECRET), "did you mean session_id"),
        (encoded(id=SECRET * 40), "id: is over the limit of 256"),
        (encoded(labels=[SECRET]), "labels: must be an object"),
        (encoded(labels={SECRET: [SECRET]}), "labels: a name or a value must be text"),
        (encoded(labels={"a": SECRET * 40}), "labels: .* over the limit of 128"),
        (encoded(labels=dict.fromkeys(range(17), SECRET)), "labels: are over the limit of 16"),
        (encoded(type="action", action=SECRET), "action: should be 'interrupt'"),
        (encoded(type="feedback", verdict="wrong", actual=SECRET), "actual: "),
        (b'{"type": "reset"}', "session_id: is missing"),
        (encoded(type="feedback", verdict=SECRET), "verdict: should be 'right' or 'wrong'"),
        (b"[" * 100_000, "nested over 32 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_field_and_the_cause_and_quotes_nothing(data, cause):
    with pytest.raises(Refused, match=cause) as refusal:
        parse_record(data)
    assert SECRET not in str(refusal.value)


def test_nesting_is_allowed_up_to_the_limit():
    def nested(levels):
        return encoded(
            extra=json.loads("[" * (levels - 1) + "]" * (levels - 1)), brackets="[{" * 99
        )

    assert parse_record(nested(limits.MAX_NESTING)) == Message(**CLEAN)
    with pytest.raises(Refused, match="nested"):
        parse_record(nested(limits.MAX_NESTING + 1))


@pytest.mark.parametrize(("letter", "size"), [("a", 1), ("я", 2), ("😂", 4), ("\x00", 6)])
def test_content_is_limited_by_the_room_it_takes_in_a_record(letter, size):
    most = letter * (limits.MAX_CONTENT_BYTES // size)
    assert parse_message(CLEAN | {"content": most}).content == most
    with pytest.raises(TooLarge, match="content: is over the limit of 500,000 bytes"):
        parse_message(CLEAN | {"content": most + letter})


@given(
    st.dictionaries(st.sampled_from([*CLEAN, "id", "timezone", "type", "verdict", "labels"]), JSON)
)
def test_any_fields_are_either_refused_or_survive_a_round_trip(changes):
    try:
        record = parse_record(encoded(**changes))
    except Refused:
        return
    assert parse_record(encode_record(record)) == record


NAMES = st.text(" \x1c\u2003\ud83da", max_size=3) | st.sampled_from(
    [
        "a" * (limit + extra)
        for limit in (limits.MAX_ID_LENGTH, limits.MAX_LABEL_LENGTH)
        for extra in (0, 1)
    ]
)
NEARLY_PLAIN = {
    "role": st.sampled_from(["assistant", "system", "User"]),
    "content": NAMES | st.just("\0" * (limits.MAX_CONTENT_BYTES // 6 + 1)),
    "session_id": NAMES,
    "id": NAMES,
    "timestamp": st.integers() | st.sampled_from([0, 1767225600, 2**70]),
    "timezone": st.sampled_from(["", "UTC", " Europe/Lisbon", "Europe/Lisbon", "Nowhere"]),
    "labels": st.dictionaries(NAMES, NAMES, max_size=2)
    | st.just(dict.fromkeys(map(str, range(limits.MAX_LABELS + 1)), "a")),
    "type": st.just("reset"),
}


@pytest.mark.parametrize("name", NEARLY_PLAIN)
@given(st.data())
def test_the_short_way_to_a_message_never_differs_from_the_long_way(name, data):
    assert plain_message(json.dumps(CLEAN).encode()) == to_record(CLEAN)
    record = json.dumps(CLEAN | {name: data.draw(NEARLY_PLAIN[name] | JSON)}).encode()
    if message := plain_message(record):
        assert message == to_record(decode_json(record))
