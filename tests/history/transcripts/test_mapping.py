"""The mapping from another system's records to messages, which topics and files share."""

import pickle

import jmespath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentiment_engine import Message
from sentiment_streams.errors import Refused
from sentiment_streams.mapping import FieldMapping, compile_path
from sentiment_streams.records.bodies import new_text
from sentiment_streams.records.senders import role_of_sender

PATHS = {"session_id": "conversationId", "role": "author.type", "content": "body.text"}
FULL = FieldMapping(
    **PATHS,
    id="uuid",
    timestamp="times[0]",
    labels={"tenant": "org.id"},
    filter="kind == 'message'",
)
RECORD = {
    "kind": "message",
    "conversationId": 7,
    "uuid": "m1",
    "times": ["2026-01-01T10:00:00Z"],
    "author": {"type": "Customer"},
    "body": {"text": "<p>where is it?</p>"},
    "org": {"id": 12},
}


def test_a_record_becomes_a_message():
    expected = Message(
        "user", "where is it?", 1_767_261_600_000, "m1", session_id="7", labels={"tenant": "12"}
    )
    assert FULL.to_message(RECORD) == expected
    assert pickle.loads(pickle.dumps(FULL)).to_message(RECORD) == expected


def test_optional_fields_may_be_absent():
    bare = {key: RECORD[key] for key in ("kind", "conversationId", "author", "body")}
    expected = Message("user", "where is it?", session_id="7")
    assert FULL.to_message(bare) == FieldMapping(**PATHS).to_message(RECORD) == expected


def test_the_filter_skips_a_record_before_anything_is_checked():
    assert FULL.to_message({"kind": "typing"}) is None


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"conversationId": None}, "session_id (conversationId): is missing"),
        ({"conversationId": ["secret"]}, "session_id (conversationId): must be text"),
        ({"author": "secret"}, "role (author.type): is missing"),
        ({"author": {"type": "secret"}}, "role (author.type): must give a word"),
        ({"body": {}}, "content (body.text): is missing"),
        ({"body": {"text": "secret" * 90_000}}, "content (body.text): is over the limit"),
        ({"body": {"text": "<b>" * 2000}}, "content (body.text): is HTML that is nested"),
        ({"times": ["secret"]}, "timestamp (times[0]): timestamp must be"),
        ({"org": {"id": {"secret": 1}}}, "labels.tenant (org.id): a name or a value"),
    ],
)
def test_an_error_names_the_path_and_quotes_nothing(change, error):
    with pytest.raises(Refused) as refusal:
        FULL.to_message(RECORD | change)
    assert str(refusal.value).startswith(error) and "secret" not in str(refusal.value)


def test_a_functions_error_quotes_nothing():
    with pytest.raises(Refused, match=r"^id \(abs\(uuid\)\): met a value of the wrong type$"):
        FieldMapping(**PATHS, id="abs(uuid)").to_message(RECORD)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("", "is not a JMESPath expression"),
        ("a..b", "is not a JMESPath expression"),
        ("a && lowercase(b)", "no function lowercase"),
        ("a[1:][?length(b, c)]", "wrong number of arguments"),
        ('kind == "message"', "single quotes"),
    ],
)
def test_a_wrong_expression_is_refused_before_any_record(expression, cause):
    with pytest.raises(ValueError, match=rf"^filter \(.*{cause}"):
        FieldMapping(**PATHS, filter=expression)


@settings(derandomize=True, max_examples=50)
@given(
    st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map(".".join),
    st.recursive(st.none() | st.text("ab"), lambda x: st.dictionaries(st.sampled_from("ab"), x)),
)
def test_a_plain_path_finds_what_jmespath_finds(path, record):
    assert compile_path(path)(record) == jmespath.search(path, record)


@pytest.mark.parametrize(
    ("role", "senders"),
    [
        ("user", ["customer", "End-User", "HUMAN", "guest user"]),
        ("assistant", ["bot", "Support Bot", "AI assistant", "Customer Care", "human_agent"]),
        ("system", ["system", "Internal note"]),
        (None, ["Ai Tanaka", "Team Lead", "Agent Smith", "user_12", "Customer Bot", "", "?"]),
    ],
)
def test_a_sender_is_never_told_from_part_of_its_name(role, senders):
    assert {role_of_sender(sender) for sender in senders} == {role}


WROTE = "On Mon, 2 Mar 2026 at 10:00, Help <help@example.com> wrote:"
HEADERS = "From: Ana\nSent: Monday, March 2, 2026 10:00 AM\nTo: Help\nSubject: parcel"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<p>it is <b>still</b>\n late</p><p>Ana &amp; Bo&nbsp;</p>", "it is still late\nAna & Bo"),
        ("one<div>two</div>three<br>four", "one\ntwo\nthree\nfour"),
        ("<html><head><title>x</title><style>p {}</style></head><body>café", "café"),
        ("<p>run <code>ls</code></p><pre>a\n  b</pre>", "run `ls`\n```\na\n  b\n```"),
        ("<p>you said</p><blockquote>soon</blockquote>", "you said\n> soon"),
        ("<div>" * 900 + "deep", "deep"),
        ("<p>" + "é" * 40_000, "é" * 40_000),
        ("<br>", ""),
        ("I put &lt;script&gt; and &lt;br&gt; in", "I put <script> and <br> in"),
        ("thanks\n\nOn Mon, Mar 2, Ana <a@example.com> wrote:\nawful", "thanks"),
        ("dank\n\nOp 02-03-26 om 10.00 schreef Ana:\nvreselijk", "dank"),
        ("&lt;p&gt;it is late&lt;/p&gt;", "it is late"),
        ("Hello team,\n\n<div>it is late</div>", "Hello team,\nit is late"),
        ('<?xml version="1.0"?>\n<!-- mail -->\n<p>it is late</p>', "it is late"),
        ("Hello\nit is late<br>\nAna", "Hello it is late\nAna"),
        ("merci\n\nLe 2 mars 2026 à 10:00, Ana a écrit\xa0:\n\naffreux", "merci"),
        ("merci\n\nDe\xa0: Ana\nÀ\xa0: Aide\nObjet\xa0: colis\n\naffreux", "merci"),
        ("спасибо\n\nОт: Аня\nОтправлено: 2 марта\nКому: Бо\nТема: заказ\n\nужас", "спасибо"),
        ("спасибо\n\nпн, 2 мар. 2026 г. в 10:00, Аня <a@example.com>:\n\nужас", "спасибо"),
        (f"thanks\n\n    {WROTE}  \n\nawful", "thanks"),
        ("this &amp; that", "this & that"),
        (f"thanks\r\n\r\n-----Original Message-----\r\n{HEADERS}\r\n\r\nawful", "thanks"),
        (f"Note: it came\n\n{HEADERS}\n\nawful\n> worse\nworst", "Note: it came"),
        (f"thanks\n{'_' * 32}\n{HEADERS}\n\nawful", "thanks"),
        (f"thanks\n\n{WROTE}\n\nawful", "thanks"),
        (f"thanks\n\n{WROTE.replace('<', '<' + chr(10))}\n> awful", "thanks"),
        (f"{WROTE}\n> did it come?\nyes\n> intact?\n\nno", "yes\nno"),
        ("danke\n\nAm 02.03.2026 um 10:00 schrieb Ana:\n> furchtbar", "danke"),
        (f"my 2 points:\nit came\nit works\n\n{WROTE}\n> awful", "my 2 points:\nit came\nit works"),
        ("<div>ok</div><div>On 2 Mar 2026, Bo wrote:</div><blockquote>awful</blockquote>", "ok"),
        ("<p>ok</p><hr><b>From:</b> Ana<br><b>Subject:</b> parcel<p>awful</p>", "ok"),
    ],
    ids=lambda text: text[:20],
)
def test_a_body_is_cut_down_to_what_is_new(body, text):
    assert new_text(body) == text


@pytest.mark.parametrize(
    "body",
    [
        "why is my <div> not centred?",
        "is `<br>` allowed?",
        "this fails:\n<p>hello</p>",
        "<3 thanks",
        'This is broken!\n<script src="x.js">\nand nothing works',
        "The log:\n2026-03-02 10:00, failed to send to <a@example.com>:\nfull\nand no help",
        "My settings:\n    From: a@example.com\n    Subject: Order\nand it is not sent",
        "From: Oslo\nTo: Rome\nDate: 3 March 2026\nand it is still not booked",
        "On Monday your colleague wrote:\nsoon\nand still nothing",
        "Hello.\nOn March 2, your agent wrote:\nsoon\n\nand still nothing",
        f"one\n{'_' * 32}\ntwo",
    ],
)
def test_a_body_that_only_resembles_html_or_mail_is_kept(body):
    assert new_text(body) == body
