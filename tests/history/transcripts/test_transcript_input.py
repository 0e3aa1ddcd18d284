"""Files as people save them, broken files, limits and wrong clocks."""

import gzip
import io
import json
import tracemalloc
from itertools import islice

import pytest

from sentiment_history.transcripts import (
    TranscriptError,
    json_stream,
    json_values,
    read_conversations,
    read_stream,
)
from sentiment_streams.limits import MAX_CONTENT_BYTES, MAX_ENTRY_CHARACTERS, MAX_NESTING
from tests.support.commands import START, said, save, sentiment, user

MINUTE = 60_000
DAY = 24 * 60 * MINUTE
FUTURE = 4_000_000_000_000
FIRST = b'{"role": "user", "content": "one"}\n'


def messages_in(tmp_path, data):
    path = tmp_path / "chat.jsonl"
    path.write_bytes(data)
    return [message for each in read_conversations(path) for message in each.messages]


@pytest.mark.parametrize(
    "line",
    [
        b'\xef\xbb\xbf{"role": "user", "content": "caf\xc3\xa9", "timestamp": 1767261600000}',
        b'\r\n\r\n{"role": "User", "content": "caf\\u00e9",\r\n"timestamp": 1767261600}\r\n\r\n',
        b'{"role": "human", "content": "caf\\u00e9", "timestamp": "2026-01-01T11:00:00+01:00"}',
        b'{"role": "user", "content": "caf\\u00e9", "timestamp": "1767261600000", "score": NaN}',
        b'{"role": "human", "content": "caf\\u00e9", "timestamp": 1767261600, "provider": "any"}',
        b'{"details": {}, "role": "user", "content": "caf\\u00e9", "timestamp": 1767261600.0}',
    ],
)
def test_other_spellings_read_like_the_clean_form_even_in_joined_files(tmp_path, line):
    found = [(each.role, each.content, each.timestamp) for each in messages_in(tmp_path, line * 2)]
    assert found == [("user", "café", START)] * 2


def test_null_content_and_half_an_emoji_are_read(tmp_path):
    path = save(tmp_path / "chat.json", [user(None), user("cut \ud83d")])
    assert said(path) == [("chat", ["user: ", "user: cut \ufffd"])]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (FIRST + b'{"role": "wizard", "content": "secret"}', "line 2: role: must be one of"),
        (b'{"messages": [\n' + FIRST + b',{"role": "user"}]}', "jsonl: messages[1].content: is"),
        (b'[{"role": "user", "content": 7}]', "line 1: [0].content: must be text"),
        (b'{"role": "user", "content": "secret", "sesion_id": "a"}', "did you mean session_id?"),
        (b"[" + FIRST, "not valid JSON: it ends too soon"),
        (b"[" + FIRST + FIRST + b"]", "line 2: not valid JSON: expecting ',' delimiter"),
        (b"[" + FIRST + b",]", "line 2: not valid JSON: a comma stands before a closing bracket"),
        (b"[{'role': 'user', 'content': 'secret'}]", "line 1: not valid JSON: use double quotes"),
        (b'[\n{"role": "user", "content": "secret caf\xe9"}]', "line 2: not UTF-8"),
        (FIRST.decode().encode("utf-16"), "not UTF-8"),
        (b'{"a": ' + b"9" * 5000 + b"}", "a number is too long"),
        (b"[" * 100_000, f"nested over {MAX_NESTING} levels"),
        (b'{"a":' * 100_000, f"nested over {MAX_NESTING} levels"),
        (FIRST[:-2] + b', "a": ' + b"[" * 40 + b"]" * 40 + b"}", f"nested over {MAX_NESTING}"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_names_the_file_place_and_cause_but_no_words(tmp_path, data, problem):
    with pytest.raises(TranscriptError) as raised:
        messages_in(tmp_path, data)
    assert raised.value.message.startswith(str(tmp_path / "chat.jsonl"))
    assert problem in raised.value.message
    assert "secret" not in raised.value.message


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"User: secret\nAssistant: ok",
        b"[3/9/26, 10:00] Ana: secret",
        b"# Notes\n\nsecret, and more\n",
        b"name,age\nsecret,3\n",
        b'{"name": "secret"}',
        b'[{"author": "Ana", "message": "secret"}]',
        b"<html>secret</html>",
        b"\x89PNG\r\n\x1a\n\0\0",
    ],
)
def test_any_other_file_gets_one_message_that_lists_what_can_be_read(tmp_path, data):
    (tmp_path / "other").write_bytes(data)
    message = sentiment("analyze", tmp_path / "other", exit_code=1).stderr
    assert message.count("\n") == 1 and "Claude Code" in message and "CSV" in message
    assert "valid JSON" not in message and "secret" not in message


DAMAGE = {
    "role: is missing": b'{"content": "secret"}',
    "a message must be a JSON object": b'"secret"',
    "not valid JSON: it ends too soon": b'{"role": "user", "content": "secret',
    "not valid JSON: it ends": b'{"role": "user", "content": "secret",',
    "not valid JSON: it": b'{"role": "user", "content": [{"text": "secret"},',
    "not valid JSON": b"\0" * 300,
    "not valid JSON: it cannot hold comments": b"// secret",
    "not valid JSON: remove the Markdown fence": b"```",
    "not UTF-8": b'{"role": "user", "content": "secret caf\xe9"}',
    "content: is over the limit": json.dumps(user("secret" * MAX_CONTENT_BYTES)).encode(),
}


@pytest.mark.parametrize("cause", DAMAGE)
@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_damaged_line_is_named_and_the_rest_is_read(tmp_path, caplog, cause, line):
    data = FIRST * (line - 1) + DAMAGE[cause] + b"\n" + FIRST * (3 - line)
    assert [each.content for each in messages_in(tmp_path, data)] == ["one", "one"]
    [warning] = caplog.messages
    assert warning.startswith(f"{tmp_path / 'chat.jsonl'}, line {line}: {cause}")
    assert "secret" not in warning


def test_a_line_that_follows_zero_bytes_directly_is_still_read(tmp_path):
    assert len(messages_in(tmp_path, FIRST + FIRST[:9] + b"\0" * 99 + FIRST)) == 2


def test_a_line_past_the_limit_is_left_out_and_the_next_is_read(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_ENTRY_CHARACTERS", 1_000_000)
    huge = json.dumps({"role": "tool", "content": "x" * 9_000_000}).encode()
    assert len(messages_in(tmp_path, FIRST + huge + b"\n" + FIRST)) == 2
    assert "line 2: an entry is over the limit" in caplog.text


def test_a_flood_of_damage_is_counted_rather_than_listed(tmp_path, caplog):
    assert len(messages_in(tmp_path, FIRST + b"{oops\n" * 25)) == 1
    warnings = caplog.messages
    assert len(warnings) == 11 and warnings[-1].endswith("15 more parts are left out")


def test_a_mistake_in_one_conversation_of_several_is_only_a_warning(tmp_path, caplog):
    path = save(tmp_path / "a.json", [[user("one"), {"role": "user"}], [user("two")]])
    assert said(path) == [("a", ["user: one"]), ("a:2", ["user: two"])]
    assert "[0][1].content: is missing" in caplog.text


@pytest.mark.parametrize(
    "field", ["created_at", "createdAt", "time", "date", "ts", "Timestamp", "received_at"]
)
@pytest.mark.parametrize("time", [START, "2026-01-01 10:00", "Thu, 01 Jan 2026 11:00:00 +0100"])
def test_a_time_is_used_whatever_its_field_is_called(tmp_path, field, time):
    line = {"role": "user", "content": "hi", field: time, "response_time": 1.5}
    assert messages_in(tmp_path, json.dumps(line).encode())[0].timestamp == START


@pytest.mark.parametrize(("time", "cause"), [("01/02/2026", "--date-order"), ("noon", "no known")])
def test_a_time_that_cannot_be_read_is_named_and_the_words_are_kept(tmp_path, caplog, time, cause):
    [message] = messages_in(tmp_path, json.dumps(user("hi", time)).encode())
    assert (message.content, message.timestamp) == ("hi", None)
    assert cause in caplog.text


@pytest.mark.parametrize("shift", range(0, 20, 3))
def test_a_long_file_reads_like_a_short_one(tmp_path, monkeypatch, shift):
    texts = ["x" * shift + "cut \ud83d", "\ude00 cut", "whole 😀😀"]
    about = {"messages": [user(text, 1767261600.5) for text in texts], "id": "after"}
    path = tmp_path / "a.json"
    path.write_text("\ufeff" + json.dumps(about) + json.dumps([user("next")]), "utf-8")
    short = said(path)
    monkeypatch.setattr(json_values, "WHOLE_BYTES", 20)
    monkeypatch.setattr(json_values, "PIECE_BYTES", 7)
    assert said(path) == short and [name for name, _ in short] == ["after", "a:2"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("missing.json", None, "No such file"),
        ("a.zip", b"secret", "not a zip file"),
        ("a.json.gz", b"secret", "not a sound gzip file"),
        pytest.param("a.json.gz", gzip.compress(FIRST)[:-9], "ended before", id="cut gzip"),
    ],
)
def test_a_file_that_cannot_be_opened_says_why(tmp_path, name, data, cause):
    if data:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(TranscriptError, match=f"{name}: cannot be read: .*{cause}"):
        said(tmp_path / name)


def test_a_message_may_reach_the_size_limit_and_no_more(tmp_path):
    [(_, [turn])] = said(save(tmp_path / "a.json", user("x" * MAX_CONTENT_BYTES)))
    assert len(turn) == len("user: ") + MAX_CONTENT_BYTES
    over = user("x" * (MAX_CONTENT_BYTES + 1))
    assert said(save(tmp_path / "a.json", [user("x"), over])) == [("a", ["user: x"])]


class Endless(io.RawIOBase):
    def __init__(self, opening, repeated):
        self.pending, self.repeated, self.given = opening, repeated, 0

    def readable(self):
        return True

    def readinto(self, buffer):
        size = len(buffer)
        data = self.pending + self.repeated * ((size - len(self.pending)) // len(self.repeated) + 1)
        buffer[:], self.pending = data[:size], data[size:]
        self.given += size
        return size


def test_an_endless_entry_is_refused_as_soon_as_it_passes_the_limit():
    file = Endless(b'{"role": "user", "content": "', b"x")
    with pytest.raises(TranscriptError, match="an entry is over the limit"):
        next(read_stream("endless", io.BufferedReader(file)))
    assert file.given < 1.25 * MAX_ENTRY_CHARACTERS


@pytest.mark.parametrize(
    ("opening", "repeated", "cause"),
    [
        (b"[", b"[],", "no messages found"),
        (b"[{},", b"1,", "no messages found"),
        (b"", b"{}", "no messages found"),
        (b'{"role": "user", "content": [', b'"",', "over the limit of 1,000,000 values"),
    ],
)
def test_endless_tiny_values_are_refused_early(opening, repeated, cause):
    file = Endless(opening, repeated)
    with pytest.raises(TranscriptError, match=cause):
        next(read_stream("endless", io.BufferedReader(file)))
    assert file.given < 5_000_000


def test_commas_in_a_tools_output_are_not_values(tmp_path):
    table = {"role": "tool", "content": '",[' * 2_000_000}
    assert said(save(tmp_path / "a.json", table, user("hi"))) == [("a", ["system: ", "user: hi"])]


@pytest.mark.parametrize("name", ["messages", "conversation", "history"])
def test_a_message_that_names_no_session_is_in_its_lists_session(tmp_path, name):
    messages = [user("one", session_id=7), user("two"), {"type": "reset"}, user("three")]
    path = save(tmp_path / "a.json", {"session_id": 7, name: messages})
    assert said(path) == [("7", ["user: one", "user: two"]), ("7", ["user: three"])]


def test_a_reset_reaches_only_the_senders_heard_since_the_last():
    lines = []
    for sender in range(1, 101):
        lines += [user("hi", __openclaw={"senderId": sender}), {"type": "reset"}]
    turns = list(read_stream("group", io.BytesIO(json.dumps(lines).encode())))
    resets = [turn.thread.sender for turn in turns if turn.message is None]
    assert resets == [str(sender) for sender in range(1, 101)]


def test_files_of_one_name_are_told_apart_by_their_paths(tmp_path):
    for name in ("a/chat.json", "b/chat.json", "b/other.json"):
        save(tmp_path / "all" / name, user("hi"))
    assert [name for name, _ in said(tmp_path / "all")] == ["a/chat.json", "b/chat.json", "other"]


def test_conversations_may_number_their_messages_alike(tmp_path):
    path = save(tmp_path / "a.jsonl", *[[user("hi", id=1), user("ho", id=2)]] * 50)
    assert [len(turns) for _, turns in said(path)] == [2] * 50


def test_a_retry_counts_once_but_a_shared_id_loses_nothing(tmp_path):
    one, other = user("one", id=1, session_id="a"), user("one", id=1, session_id="b")
    path = save(tmp_path / "a.json", one, other, one, {**one, "content": "two"})
    assert said(path) == [("a", ["user: one", "user: two"]), ("b", ["user: one"])]


@pytest.mark.parametrize(("opening", "comma"), [(b"", b""), (b"[", b","), (b'{"messages":[', b",")])
def test_memory_does_not_grow_with_the_conversation(opening, comma):
    file = Endless(opening, json.dumps(user("x" * 100_000)).encode() + comma)
    tracemalloc.start()
    count = sum(1 for _ in islice(read_stream("endless", io.BufferedReader(file)), 800))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 800
    assert peak < file.given / 5


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ([0, FUTURE, 2, 3], [0, 0, 2, 3]),
        ([0, 1, FUTURE], [0, 1, 1]),
        ([0, FUTURE, FUTURE + 1, 3], [0, 0, 0, 3]),
        ([FUTURE, 1, 2], [1, 1, 2]),
        ([FUTURE, FUTURE + 1, 2], [2, 2, 2]),
        ([0, 30 * DAY, 2, 3], [0, 0, 2, 3]),
        ([0, DAY, 1, DAY + 1, DAY + 2], None),
        ([0, 1, -DAY, 3], None),
        ([0, DAY, DAY + 1], None),
        ([0, 1, DAY], None),
        ([FUTURE, FUTURE + DAY], None),
    ],
)
def test_a_time_is_corrected_only_when_it_leaps_ahead_on_its_own(tmp_path, written, read):
    path = save(tmp_path / "chat.json", [user("hello", START + time) for time in written])
    [conversation] = read_conversations(path)
    assert [message.timestamp - START for message in conversation.messages] == (read or written)
