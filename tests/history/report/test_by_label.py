"""`sentiment report --by`, from transcripts and from a dump of turn events."""

import json
from dataclasses import asdict
from itertools import count

import pytest

from sentiment_engine import Engine, Message
from sentiment_streams.sessions.live_sessions import LiveSessions, PackedRows
from sentiment_streams.sessions.row import Origin
from tests.history.report.sessions import CALM, FAILED
from tests.support.commands import START, save, sentiment, user

RELEASES = {"1.0": (CALM[0], FAILED, FAILED), "1.1": CALM}
CONVERSATIONS = [(f"{release}-{n}", release) for release in RELEASES for n in range(15)]


def transcripts():
    for session, release in CONVERSATIONS:
        for text in RELEASES[release]:
            yield user(text, session_id=session, labels={"release": release})
            yield {"role": "assistant", "content": "Done.", "session_id": session}


def events():
    for session, release in CONVERSATIONS:
        for turn, text in enumerate(RELEASES[release]):
            yield {
                "event_id": f"{session}-{turn}",
                "session_id": session,
                "timestamp": START + turn,
                "labels": {"release": release},
                "setback": 0.9 if text == FAILED else 0.1,
                "hint": None,
            }


def as_a_worker_sends_them():
    engine, offsets = Engine(), count()
    table = LiveSessions(PackedRows({}), engine.config.max_age_ms)
    for fields in transcripts():
        origin = Origin(0, offset := next(offsets), START + 20_000 * offset)
        if turn := table.apply(engine, Message(**fields), origin, 0).turn:
            yield asdict(turn.event())


def with_the_label_only_after_the_first_reply():
    return [each | {"labels": {}} if each["timestamp"] == START else each for each in events()]


def delivered_twice():
    return [*events(), *events()]


def as_kcat_prints_them():
    return [{"topic": "sentiment.turns", "payload": json.dumps(each)} for each in events()]


@pytest.mark.parametrize(
    "lines",
    [
        transcripts,
        as_a_worker_sends_them,
        with_the_label_only_after_the_first_reply,
        delivered_twice,
        as_kcat_prints_them,
    ],
)
def test_setback_rates_are_compared_by_a_label(tmp_path, lines):
    file = save(tmp_path / "lines.jsonl", *lines())

    printed = sentiment("report", file, "--by", "release").stdout.splitlines()
    findings = json.loads(sentiment("report", file, "--by", "release", "--json").stdout)

    assert [line.split()[:5] for line in printed[1:3]] == [
        ["1.0", "15", "45", "30", "66.7"],
        ["1.1", "15", "45", "0", "0.0"],
    ]
    change = findings["summary"]["by"]["release"][1]["against_the_rest"]
    assert change["low"] < change["per_100"] == -66.7 < change["high"] < 0
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(("options", "is_named"), [([], True), (["--no-words"], False)])
def test_projects_and_sessions_are_named_unless_words_are_left_out(tmp_path, options, is_named):
    named = (each | {"session_id": "zebra", "labels": {"project": "okapi"}} for each in events())
    file, page = save(tmp_path / "turns.jsonl", *named), tmp_path / "page.html"
    printed = sentiment("report", file, "--by", "project", "--output", page, *options).stdout
    assert ("okapi" in printed) == ("okapi" in page.read_text()) == is_named
    assert ("zebra" in page.read_text()) == is_named


def test_a_label_that_no_turn_has_is_refused(tmp_path):
    file = save(tmp_path / "turns.jsonl", *events())
    assert "'relase'" in sentiment("report", file, "--by", "relase", exit_code=1).stderr


def test_a_damaged_event_is_named_and_the_rest_are_counted(tmp_path):
    file = save(tmp_path / "turns.jsonl", *events(), {"event_id": "x", "setback": "high"}, [])
    result = sentiment("report", file, "--by", "release")
    assert "line 91" in result.stderr and "line 92" in result.stderr and "66.7" in result.stdout
