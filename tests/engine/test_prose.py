import dataclasses

import pytest

from sentiment_engine import Engine, is_machine_written
from tests.support.reading import chat, evidence, read, state

COMPLAINT = "this is useless, I already told you twice"
LOG_LINE = "2026-03-01 10:15:02 ERROR worker: still failing again, giving up!!\n"
PASTES = {
    "fence": "```\n# this is useless, WTF, you broke it again!!\n```",
    "log": LOG_LINE * 3,
    "huge log": LOG_LINE * 1500,
    "huge fence": "```\n" + "this is useless, you broke it again\n" * 3000 + "```",
    "bracketed log": "[ERROR] still not working\n[WARN] failed again, giving up\n",
    "traceback": (
        'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n'
        "    give_up(again)\nValueError: this is useless"
    ),
    "stack": "TypeError: stupid is not a function\n    at run (app.js:3:9)\n    at app.js:9:1",
    "quotation": "> are you kidding me, this is garbage",
    "code": "const stupid = useless();\nif (broken) {\n  throw wtf;\n}",
}


@pytest.mark.parametrize("name", PASTES)
def test_a_bare_paste_has_no_mood_and_low_confidence(name):
    found = state(PASTES[name])
    assert found.frustration < 0.1
    assert found.confidence <= 0.2


@pytest.mark.parametrize("name", PASTES)
@pytest.mark.parametrize(
    "layout", ["{words}\n{paste}", "{paste}\n{words}", "{paste}\r\n\r\n{words}"]
)
def test_words_beside_a_paste_count(name, layout):
    def style(words):
        return read(layout.format(words=words, paste=PASTES[name].strip())).strategy.style

    assert style(COMPLAINT) == "concise"
    assert style("here is the output") == "neutral"


@pytest.mark.parametrize(
    "text",
    [
        f"{LOG_LINE * 5}{COMPLAINT}\n{LOG_LINE * 5}",
        f"{COMPLAINT}: TypeError: x is undefined",
        f"TypeError: x is undefined (reading map) {COMPLAINT}",
        f"@src/app.py:12 {COMPLAINT}",
        f"<system-reminder>Be brief.</system-reminder>{COMPLAINT}",
        f"[Sat 2027-01-02 17:48 GMT+11] {COMPLAINT}",
        f"```\nunclosed\n{COMPLAINT}",
    ],
)
def test_words_inside_a_paste_or_on_its_line_count(text):
    assert read(text).strategy.style == "concise"


@pytest.mark.parametrize(
    "text",
    [
        "rename `this is useless` in the tests",
        "the button says 'you are stupid' in the mock",
        "the button says “you are stupid” in the mock",
        "open src/wtf/useless.py and is_still_broken",
        "see https://example.com/this-is-useless/wtf",
    ],
)
def test_quotations_paths_and_identifiers_do_not_count(text):
    assert state(text).frustration < 0.1


def test_skipping_text_lowers_the_confidence():
    assert state(LOG_LINE * 1500 + COMPLAINT).confidence < state(LOG_LINE + COMPLAINT).confidence


@pytest.mark.parametrize(
    "text",
    [
        "<task-notification>3 jobs FAILED!! retry aborted</task-notification>",
        "<task-notification>" + "FAILED again!!\n" * 2000 + "</task-notification>",
        "<command-name>/clear</command-name>\n<command-args></command-args>",
        "[cron: nightly] URGENT: run the report ASAP",
        "[Request interrupted by user]",
        "@agent Try Again",
        read("this is useless").hint,
    ],
    ids=range(7),
)
def test_a_machines_turn_leaves_the_state_unchanged(text):
    window = Engine().window()
    first, second = chat("haha nice one", text)
    before, after = window.push(first).state, window.push(second).state
    before = dataclasses.replace(before, timestamp=after.timestamp)
    assert is_machine_written(text)
    assert after == before


@pytest.mark.parametrize(
    "typed",
    [
        "it is _still_ failing, as I _already_ told you",
        "__it is still failing__, as I already told you",
        "[take 3] it is still failing, as I already told you",
        "[2/2] it is still failing, as I already told you",
        "[14:05] it is still failing, as I already told you",
        "now it's 23:41:07 and it is still failing, as I already told you",
        "at 9:30 it is still failing, as I already told you",
        "at work (on Windows) it is still failing, as I already told you",
    ],
)
def test_emphasis_a_tag_or_a_time_of_day_leaves_a_sentence_as_it_was(typed):
    found = state(typed)
    assert found.frustration > 0.9
    assert "beside_paste" not in evidence(found, "terseness")


@pytest.mark.parametrize(
    "line",
    [
        "[10:15:02] still failing, giving up",
        "[2026-03-01] still failing, giving up",
        "[4312] still failing, giving up",
        "[src/app.py:3] still failing, giving up",
        "[job 1] still failing\n[job 2] giving up",
        "Mar 1 10:15:02 host worker: still failing, giving up",
        "worker 10:15:02.113 still failing, giving up",
    ],
)
def test_a_logs_tag_or_time_still_marks_a_paste(line):
    assert state(line).frustration < 0.1
