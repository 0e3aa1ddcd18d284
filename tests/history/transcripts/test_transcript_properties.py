"""What holds for any input to the reader."""

import io
import json
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from sentiment_engine.authorship.machine_text import own_words
from sentiment_history.transcripts import TranscriptError, gather, json_values, read_stream
from sentiment_streams.printable import plain
from tests.support.commands import START

NAMES = st.sampled_from(
    [
        *("role", "content", "type", "message", "messages", "timestamp", "text", "session_id"),
        *("mapping", "current_node", "parent", "author", "parts", "result", "details", "id"),
        *("__openclaw", "senderId", "provenance", "labels", "user", "assistant", "reset"),
        *("sender", "created_at", "from", "value", "payload", "data", "chat_messages", "action"),
        *("event_msg", "user.message", "gemini", "tool_result", "queue-operation", "attachment"),
    ]
)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=12,
)
WORDS = st.text().filter(lambda text: own_words(text) == text)
CONVERSATIONS = st.lists(
    st.tuples(st.sampled_from(["user", "assistant"]), WORDS, st.floats(allow_nan=False)),
    min_size=1,
    max_size=6,
)
CHUNKS = st.integers(20, 80) | st.just(json_values.WHOLE_BYTES)


def outcome(data, chunk_bytes=json_values.WHOLE_BYTES):
    with mock.patch.multiple(json_values, WHOLE_BYTES=chunk_bytes, PIECE_BYTES=chunk_bytes):
        try:
            return list(gather(read_stream("chat", io.BytesIO(data))))
        except TranscriptError as error:
            return error.message


def encode(turns, layout, **options):
    messages = [
        {"extra": extra, "role": role, "content": content, "timestamp": START + number}
        for number, (role, content, extra) in enumerate(turns)
    ]
    values = {"lines": messages, "array": [messages], "object": [{"messages": messages}]}[layout]
    return "\n".join(json.dumps(value, **options) for value in values).encode()


LAYOUTS = st.sampled_from(["lines", "array", "object"])


@given(CONVERSATIONS, LAYOUTS, st.sampled_from([None, 2]), st.booleans(), CHUNKS)
def test_any_text_comes_back_whatever_the_layout_and_chunks(turns, layout, indent, escape, chunk):
    [conversation] = outcome(encode(turns, layout, indent=indent, ensure_ascii=escape), chunk)
    assert [(each.role, each.content, each.timestamp) for each in conversation.messages] == [
        (role, content, START + number) for number, (role, content, _) in enumerate(turns)
    ]


@given(CONVERSATIONS, st.sampled_from(["array", "object"]), CHUNKS, st.data())
def test_a_file_cut_short_is_never_taken_for_whole(turns, layout, chunk, data):
    whole = encode(turns, layout)
    cut = whole[: data.draw(st.integers(1, len(whole) - 1))]
    assert "not valid JSON" in outcome(cut, chunk)


@given(CONVERSATIONS, st.integers(0, 3))
def test_an_error_names_its_line(turns, blank_lines):
    data = encode(turns, "lines") + b"\n" * (1 + blank_lines) + b'{"role":\n"user"}'
    assert outcome(data) == f"chat, line {len(turns) + 1 + blank_lines}: content: is missing"


@settings(max_examples=300)
@given(
    st.binary()
    | st.lists(ANY_JSON, max_size=3).map(lambda values: "\n".join(map(json.dumps, values)).encode())
)
def test_any_bytes_give_conversations_or_one_printable_error(data):
    found = outcome(data)
    if isinstance(found, str):
        assert found.startswith("chat") and found.isprintable()
    else:
        assert all(entry.message or entry.action for each in found for entry in each.entries)


@given(st.text(st.characters(exclude_characters="\u200c\u200d", exclude_categories=())))
def test_any_text_can_be_made_printable(text):
    assert plain(text).isprintable()
