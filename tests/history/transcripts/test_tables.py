"""Support desks' tables, as CSV or JSON, and as spreadsheets save them."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_history.transcripts import TableLayout, TranscriptError, read_entries, read_stream
from sentiment_streams.mapping import FieldMapping
from tests.support.commands import START, said, save, sentiment

MINUTE = 60_000
ROWS = [
    ["ticket_id", "sender", "text", "created_at"],
    ["8", "customer", "still no parcel", "2026-01-01T10:02:00Z"],
    ["9", "customer", "how do I pay?", "2026-01-01T10:01:00Z"],
    ["8", "Support Bot", "It ships, soon; sorry", "2026-01-01T10:01:00Z"],
    ["8", "customer", "where is\nmy parcel", "2026-01-01T10:00:00Z"],
    ["8", "system", "Ticket closed", "2026-01-01T10:03:00Z"],
]
TICKETS = [
    (
        "8",
        ["user: where is\nmy parcel", "assistant: It ships, soon; sorry", "user: still no parcel"],
    ),
    ("9", ["user: how do I pay?"]),
]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(newline=""), **dialect).writerows(rows)
    return text.getvalue()


def write(tmp_path, text):
    (path := tmp_path / "desk.csv").write_bytes(text.encode())
    return path


def turns(path, *options):
    lines = sentiment("analyze", path, "--turns", *options).stdout.splitlines()
    return [(each["text"], each["timestamp"]) for each in map(json.loads, lines)]


@pytest.mark.parametrize(
    "text",
    [
        as_csv(ROWS),
        as_csv(ROWS, delimiter=";", quoting=csv.QUOTE_ALL),
        as_csv(ROWS, delimiter="\t", lineterminator="\r", quoting=csv.QUOTE_ALL),
        "\ufeffsep=,\nExport of 1 January\n\n" + as_csv(ROWS) + ",,,\n\n",
        as_csv([["Ticket ID", " Author Type ", "Body", "Created At"], *ROWS[1:]]),
        as_csv([*row[::-1], ""] for row in ROWS),
        as_csv([*ROWS[:2], ROWS[0], *ROWS[2:]]),
        as_csv(ROWS).replace("\n8,", "\n8.0,", 1).replace("customer", "End-User."),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, caplog, text):
    assert said(write(tmp_path, text)) == TICKETS
    assert not caplog.text


@pytest.mark.parametrize(
    "wrap", [lambda rows: rows, lambda rows: [rows], lambda rows: [{"data": rows}]]
)
def test_rows_of_json_read_like_the_csv(tmp_path, wrap):
    rows = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    assert said(save(tmp_path / "desk.json", *wrap(rows))) == TICKETS


def test_a_rows_type_does_not_make_it_a_hosts_line(tmp_path):
    kinds = ("attachment", "user", "text")
    rows = [
        {"type": kind, "author": "user", "content": kind, "id": 1, "timestamp": START}
        for kind in kinds
    ]
    assert said(save(tmp_path / "a.json", rows)) == [("a", [f"user: {kind}" for kind in kinds])]


def test_a_tickets_comments_are_one_conversation(tmp_path):
    comments = [{"author": who, "user_id": who, "body": "hi"} for who in ("customer", "agent")]
    path = save(
        tmp_path / "a.json", {"tickets": [{"id": 4, "subject": "Pay", "comments": comments}]}
    )
    assert said(path) == [("4", ["user: hi", "assistant: hi"])]
    assert next(read_entries(path)).thread.title == "Pay"


def test_progress_is_reported_for_a_table(tmp_path):
    path, reports = write(tmp_path, as_csv(ROWS)), []
    list(read_entries(path, lambda *report: reports.append(report)))
    assert reports == [(path.stat().st_size,) * 2]


def test_a_chain_of_replies_is_one_conversation(tmp_path):
    rows = [
        ["tweet_id", "inbound", "created_at", "text", "in_response_to_tweet_id"],
        ["3", "True", "Thu Jan 01 10:02:00 +0000 2026", "this &amp; that", "2.0"],
        ["7", "TRUE", "Thu Jan 01 10:01:00 +0000 2026", "another", "6"],
        ["2", "False", "Thu Jan 01 10:01:00 +0000 2026", "what?", "1"],
        ["1", "True", "Thu Jan 01 10:00:00 +0000 2026", "help", ""],
    ]
    assert said(write(tmp_path, as_csv(rows))) == [
        ("1", ["user: help", "assistant: what?", "user: this & that"]),
        ("6", ["user: another"]),
    ]


def test_other_columns_and_senders_can_be_named(tmp_path):
    rows = [
        ["Wer", "Was", "Wann", "Fall"],
        ["Ana", "hi", START, "Shop"],
        ["Bo", "yes?", START, "Shop"],
    ]
    columns = [
        f"--column={each}" for each in ("sender=Wer", "text=was", "time=Wann", "project=Fall")
    ]
    as_json = save(tmp_path / "a.json", [dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
    for path in (write(tmp_path, as_csv(rows)), as_json):
        assert "--column" in sentiment("analyze", path, exit_code=1).stderr
        assert "--person" in sentiment("analyze", path, *columns, exit_code=1).stderr
        assert turns(path, *columns, "--person=ana") == [("hi", START)]
        assert turns(path, *columns, "--assistant=Ana") == [("yes?", START)]
    wrong = sentiment("analyze", tmp_path / "desk.csv", *columns, "--column=time=Wan", exit_code=1)
    assert "no column is called 'Wan'" in wrong.stderr


@pytest.mark.parametrize(
    "time",
    [
        "01.01.2026 10:00",
        "1/1/26 10:00",
        "Jan 1, 2026 5:00 AM EST",
        "2026/01/01 12:00 GMT+2",
        "1767261600",
    ],
)
def test_times_are_read_as_exports_write_them(tmp_path, time):
    path = write(tmp_path, as_csv([["sender", "text", "sent_at"], ["user", "hi", time]]))
    assert next(read_entries(path)).timestamp == START


def test_a_date_and_a_time_of_day_may_stand_apart(tmp_path):
    assert turns(write(tmp_path, "Date,Time,From,Message\n2026-01-01,10:00,user,hi")) == [
        ("hi", START)
    ]


def test_the_order_of_day_and_month_is_never_guessed(tmp_path):
    day, text = 24 * 60 * MINUTE, "sender,text,date\nuser,hi,02/01/2026 10:00\n"
    error = sentiment("analyze", path := write(tmp_path, text), exit_code=1).stderr
    assert "line 2: 02/01/2026 could be two dates" in error and "--date-order" in error
    assert turns(path, "--date-order=mdy") == [("hi", START + 31 * day)]
    settled = write(tmp_path, text + "user,bye,13/01/2026 10:00")
    assert turns(settled) == [("hi", START + day), ("bye", START + 12 * day)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("user,a secret, unquoted,2026-01-01", "has more cells than the header"),
        ('user,"secret"ly,', "a quotation mark is unpaired"),
        (",secret,", "sender: is missing"),
        ("user", "text: is missing"),
        ("agent,secret,46023.41", "timestamp is a bare number"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_is_read(tmp_path, row, cause):
    path = write(tmp_path, f"sender,text,date\nuser,one,\n{row}\nuser,two,\n")
    result = sentiment("analyze", path, "--turns")
    assert f"line 3: {cause}" in result.stderr and "secret" not in result.stderr
    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == ["one", "two"]


@given(st.permutations(range(6)), st.text('ab ,;"\n\té', min_size=1), st.sampled_from(",;\t"))
def test_rows_come_out_in_order_of_time_with_their_text_whole(order, text, separator):
    rows = [["user", f"{text.strip()}{n}".lstrip(), START + n * MINUTE] for n in order]
    data = as_csv([["sender", "text", "timestamp"], *rows], delimiter=separator).encode()
    read = [entry.message.content for entry in read_stream("desk", io.BytesIO(data))]
    assert read == [row[1] for row in sorted(rows, key=lambda row: row[2])]


def test_a_row_with_no_time_follows_its_own_conversation(tmp_path):
    rows = f"A,user,one,{START}\nB,user,other,{START - MINUTE}\nA,user,two,\nB,user,last,"
    assert said(write(tmp_path, f"ticket,sender,text,time\n{rows}")) == [
        ("A", ["user: one", "user: two"]),
        ("B", ["user: other", "user: last"]),
    ]


def test_unclear_senders_are_named_with_the_options_that_settle_them(tmp_path):
    senders = ["Ai Tanaka", "Support Bot", "Team Lead", "customer", "Customer Care"]
    path = write(tmp_path, as_csv([["author", "text"], *([each, each] for each in senders)]))
    error = sentiment("analyze", path, exit_code=1).stderr
    assert "'Ai Tanaka', 'Team Lead'." in error and "--person" in error and "--assistant" in error
    for option in ("--person=ai tanaka", "--assistant=Team Lead"):
        assert turns(path, option) == [("Ai Tanaka", None), ("customer", None)]


def test_a_user_beside_contacts_may_be_staff(tmp_path):
    path = write(tmp_path, "sender_type,text\nContact,one\nUser,two\nAgentBot,three")
    assert "customers or staff: 'User'" in sentiment("analyze", path, exit_code=1).stderr
    assert turns(path, "--assistant=User") == [("one", None)]


@pytest.mark.parametrize(
    ("table", "unclear"),
    [
        ("role,text\ncustomer,one\nagent,two\nhuman,three", "'human'"),
        ("author_type,author_name,text\ncustomer,Bo,one\nmember,Lead,two", "'member'"),
        ("author,text\nAi,one\nagent,two", "'Ai'"),
        ("author,text\ncustomer,one\nLead,two", "'Lead'"),
        ("author,text\ncustomer,one\nClient Lead,two", "'Client Lead'"),
        ("sender,text\ncustomer,one\nDeveloper,two", "'Developer'"),
        ("sender,text\nBo T.,one\nagent,two", "'Bo T.'"),
        ("sender_name,text\nVisitor,one\nlead,two", "'lead'"),
        ("author_name,text\nNote,one\nSupport Bot,two", "'Note'"),
        ("author_name,text\nAdmin,one\nAI,two", "'Admin'"),
    ],
)
def test_a_word_that_could_mean_either_side_is_not_guessed_at(tmp_path, table, unclear):
    assert f"staff: {unclear}." in sentiment("analyze", write(tmp_path, table), exit_code=1).stderr


@pytest.mark.parametrize(
    "table",
    [
        "author_type,text\nLead,one\nAdmin,two",
        "role,text\nUser,one\nAi,two\nDeveloper,three",
        "sender,text\nlead,one\nAdmin,two\nNote,three",
    ],
)
def test_a_word_that_is_given_as_a_role_is_one(tmp_path, table):
    assert turns(write(tmp_path, table)) == [("one", None)]


@pytest.mark.parametrize("options", [[], ["--column=sender=author.name"]])
def test_a_nested_name_is_settled_like_any_other_name(tmp_path, options):
    rows = [{"author": {"name": name}, "text": name} for name in ("Bo", "lead")]
    assert turns(save(tmp_path / "a.json", rows), "--person=Bo", *options) == [("Bo", None)]


def test_a_named_sender_is_found_in_any_of_the_senders_columns(tmp_path):
    path = write(tmp_path, "author,author_id,text\nAna,11,one\nAna,22,two\nTotal,2,")
    assert turns(path, "--person=11") == [("one", None)]


def test_message_ids_may_start_again_for_each_customer(tmp_path):
    rows = "a,1,,user,one\nb,1,,user,two\na,2,1,bot,to one\nb,2,1,bot,to two"
    assert said(write(tmp_path, f"customer_id,id,in_reply_to,sender,text\n{rows}")) == [
        ("a#1", ["user: one", "assistant: to one"]),
        ("b#1", ["user: two", "assistant: to two"]),
    ]
    with pytest.raises(TranscriptError, match=r"message ids repeat.*--column conversation"):
        said(write(tmp_path, f"account,id,in_reply_to,sender,text\n{rows}"))


NESTED = [
    {"chat": {"id": "c"}, "author": {"kind": kind}, "text": text, "meta": {"at": START}}
    for kind, text in (("customer", "<p>late</p>"), ("bot", "Sorry."))
]


def test_a_nested_field_is_named_by_its_path(tmp_path):
    path = save(tmp_path / "a.json", [*NESTED, {**NESTED[0], "meta": None}])
    paths = ["--column=sender=author.kind", "--column=time=meta.at"]
    assert [text for text, _ in turns(path, *paths)] == ["late", "late"]
    assert turns(path, *paths)[0] == ("late", START)


def test_a_path_may_lead_to_the_fields_around_the_rows(tmp_path):
    path = save(tmp_path / "a.json", {"uuid": "u", "messages": NESTED})
    layout = TableLayout((("sender", "author.kind"), ("conversation", "parent.uuid")))
    assert {entry.thread.id for entry in read_entries(path, table=layout)} == {"u"}


@pytest.mark.parametrize("wrong", ["sender=author.type", "text=no such", "time=meta.on"])
def test_a_name_that_no_row_has_is_an_error(tmp_path, wrong):
    options = ["--column=sender=author.kind", f"--column={wrong}"]
    error = sentiment("analyze", save(tmp_path / "a.json", NESTED), *options, exit_code=1).stderr
    assert f"no column is called {wrong.partition('=')[2]!r}" in error


@pytest.mark.parametrize(
    "as_line",
    [
        lambda record: record,
        lambda record: {"topic": "t", "offset": 0, "ts": START, "payload": json.dumps(record)},
    ],
    ids=["bare", "kcat"],
)
def test_a_topics_dump_is_read_by_the_topics_mapping(tmp_path, caplog, as_line):
    mapping = FieldMapping(
        session_id="chat.id",
        role="author.kind",
        content="text",
        id="text",
        labels={"tenant": "history[0]"},
        filter="!typing",
    )
    first = {**NESTED[0], "history": ["acme"]}
    records = [first, {"typing": True}, first, {"text": "secret"}, NESTED[1]]
    path = save(tmp_path / "dump.jsonl", *map(as_line, records))
    entries = read_entries(path, table=TableLayout(mapping=mapping))
    assert [(each.thread.id, each.message.content, each.labels) for each in entries] == [
        ("c", "late", {"tenant": "acme"}),
        ("c", "Sorry.", None),
    ]
    assert caplog.messages == [f"{path}, line 4: role (author.kind): is missing"]


def test_a_filter_that_leaves_no_turn_is_named(tmp_path, caplog):
    mapping = FieldMapping(session_id="chat.id", role="author.kind", content="text", filter="tpyo")
    path = save(tmp_path / "dump.jsonl", NESTED[0], NESTED[1])
    assert not [*read_entries(path, table=TableLayout(mapping=mapping))]
    [warning] = caplog.messages
    assert warning.startswith(f"{path}: the source's filter skipped 2 of its records")


def test_html_and_quoted_mail_are_left_out_of_csv_and_json(tmp_path):
    body = "<p>It came.</p><div>On 2 Mar 2026, Bo wrote:</div><blockquote>late</blockquote>"
    as_json = save(tmp_path / "desk.json", [{"role": "customer", "content": body}])
    ticket = save(tmp_path / "ticket.json", [{"ticket_id": 7, "role": "user", "content": body}])
    assert said(ticket) == [("7", ["user: It came."])]
    for path in (as_json, write(tmp_path, as_csv([["sender", "body"], ["customer", body]]))):
        assert said(path) == [("desk", ["user: It came."])]


def test_a_row_may_hold_a_whole_exchange(tmp_path):
    rows = f"u,two,,{START + MINUTE}\nu,one,Sorry.,{START}"
    path = write(tmp_path, f"user_id,user_message,bot_message,time\n{rows}")
    assert said(path) == [("u", ["user: one", "assistant: Sorry.", "user: two"])]
    path = save(tmp_path / "a.jsonl", {"author": "Ana", "Frage": "one", "Antwort": "Sorry."})
    assert turns(path, "--column=text=Frage", "--column=reply=Antwort") == [("one", None)]


def test_a_tables_other_columns_are_labels(tmp_path):
    path = write(tmp_path, f"sender,text,bot_version,blank,long\nuser,hi,2.0,,{'x' * 200}")
    assert [entry.labels for entry in read_entries(path)] == [{"bot_version": "2"}]


HELPED = [("7", ["user: where is it?", "assistant: Sent."])]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda ticket, comments: {**ticket, "comments": comments},
        lambda ticket, comments: {"tickets": [{"comments": comments, **ticket}]},
        lambda ticket, comments: {"ticket": ticket, "comments": comments},
    ],
)
@pytest.mark.parametrize("whole_bytes", [20, 20_000])
def test_zendesks_export_needs_no_options(tmp_path, monkeypatch, wrap, whole_bytes):
    monkeypatch.setattr("sentiment_history.transcripts.json_values.WHOLE_BYTES", whole_bytes)
    comments = [
        {"type": "Comment", "author_id": author, "body": body, "public": public}
        for author, body, public in [
            (1, "where is it?", True),
            (2, "ugh", False),
            (2, "Sent.", True),
        ]
    ]
    ticket = {"id": 7, "type": "incident", "subject": "Parcel", "requester_id": 1}
    path = save(tmp_path / "a.json", wrap(ticket, comments))
    assert said(path) == HELPED and next(read_entries(path)).thread.title == "Parcel"


@pytest.mark.parametrize(
    "kinds", [(0, 1, 2), (0.0, 1.0, 2.0), ("incoming", "outgoing", "activity")]
)
def test_chatwoots_export_needs_no_options(tmp_path, kinds):
    rows = [
        ["conversation_id", "message_type", "private", "sender_type", "content"],
        [7, kinds[0], False, "Contact", "where is it?"],
        [7, kinds[1], True, "User", "ugh"],
        [7, kinds[2], False, None, "Assigned to Bo"],
        [7, kinds[1], False, "User", "Sent."],
    ]
    messages = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    listed = {"data": {"payload": [{"id": 7, "messages": messages}]}}
    for export in (listed, {"meta": {}, "payload": messages}):
        assert said(save(tmp_path / "a.json", export)) == HELPED
    assert said(write(tmp_path, as_csv(rows))) == HELPED
