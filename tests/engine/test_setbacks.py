"""Setbacks: turns which show that the assistant let the person down, however calmly."""

import json
import random
from collections import Counter
from string import ascii_lowercase

import pytest

from sentiment_engine import SETBACK_FROM, Engine, Message, explain
from sentiment_engine.extract.likeness import Likeness, sample_of
from tests.support.reading import HOUR, NOON, chat, read, rows, state

WORK = ("add an export button to the invoice page", "AI: Done, I've added the button.")
REQUEST = "sort the invoices by due date, oldest unpaid first"
TRACEBACK = '```\nTraceback (most recent call last):\n  File "a.py", line {}\nKeyError: {}\n```'
PUZZLED = "AI: Sorry, I didn't understand that. Could you rephrase?"

# Each line is the cause, and what the person says after the work.
SETBACKS = """
still_failing that didn't work
still_failing when I click it, the page goes blank
still_failing better, but the button overlaps the table
still_failing TypeError: cannot read properties of undefined
still_failing me sale un error al hacer clic
still_failing o botão não funciona, deu erro
still_failing quand je clique j'ai une erreur
still_failing ich bekomme einen Fehler beim Klicken
still_failing mi dà un errore quando clicco
still_failing при нажатии выдает ошибку
still_failing при натисканні видає помилку
still_failing 点击按钮后报错了
still_failing ボタンを押すとエラーが出ます
still_failing przycisk nadal nie działa, jest błąd
wrong_answer that's wrong, the capital is Canberra
wrong_answer no, I meant the other page
wrong_answer eso es incorrecto
wrong_answer 不对，你算错了
not_heard that is not what I asked for
not_heard I already told you to use tabs
unasked_change why did you delete my comments
wants_human could I speak to a human about this?
"""
NO_SETBACKS = """
next thanks, that works. Now add a footer.
next also add error handling for failed uploads
next actually, make it blue instead
next why does it use a stream?
slip my bad, I forgot to save the file so it still failed
closing No, that's enough. Thanks.
next ahora agrega un filtro por fecha
next 接下来添加一个搜索框
"""


def window_after(*turns):
    window = Engine().window()
    for message in chat(*turns):
        window.push(message)
        window = Engine().window(json.loads(json.dumps(window.snapshot())))
    return window


@pytest.mark.parametrize(("cause", "text"), rows(SETBACKS))
def test_a_setback_is_read_with_its_cause(cause, text):
    after = state(*WORK, text)
    assert after.setback >= SETBACK_FROM
    assert (after.cause, after.setbacks_in_a_row) == (cause, 1)


@pytest.mark.parametrize(("_kind", "text"), rows(NO_SETBACKS))
def test_a_next_step_or_the_persons_own_slip_is_none(_kind, text):
    after = state(*WORK, text)
    assert after.setback < SETBACK_FROM
    assert (after.cause, after.setbacks_in_a_row, after.setback_evidence) == (None, 0, ())


@pytest.mark.parametrize("answer", ["No, I haven't.", "I did, and that movie was terrible"])
def test_an_answer_to_the_assistants_question_is_none(answer):
    assert state("suggest a comedy", "AI: Have you seen Airplane?", answer).setback < SETBACK_FROM


@pytest.mark.parametrize("greeting", [(), ("AI: Hello! How can I help?",)])
@pytest.mark.parametrize(
    "text",
    [
        "My build is failing, can you help?",
        "The login page is not working",
        "My order still hasn't arrived, can you check the tracking?",
        "Fix the date parser.\nDo not change the schema.\nDo not change the tests.",
        TRACEBACK.format(1, "'id'"),
    ],
)
def test_a_first_report_is_neither_a_setback_nor_frustration(greeting, text):
    first = state(*greeting, text)
    assert first.setback < SETBACK_FROM
    assert first.frustration < 0.3


@pytest.mark.parametrize(
    "text", ["that didn't work", "same error", "still broken", TRACEBACK.format(1, "'id'")]
)
def test_a_calm_setback_changes_no_style_and_says_why(text):
    reading = read(*WORK, text)
    assert (reading.strategy.style, reading.hint) == ("neutral", "")
    assert reading.state.setback_evidence
    assert "\nSetback (" in explain(reading)


def test_a_run_is_counted_until_a_good_turn():
    turns = [*WORK, *["same error", "AI: Try it now."] * 3, "thanks, that works"]
    runs = [window_after(*turns[:end]).setbacks_in_a_row for end in range(3, len(turns) + 1)]
    assert runs == [1, 1, 2, 2, 3, 3, 0]


def test_a_setback_does_not_fade_but_leaves_with_its_window():
    window = window_after(*WORK, "same error")
    assert window.read(NOON + 3 * HOUR).state.setback == window.read().state.setback
    gone = window.read(NOON + 5 * HOUR).state
    assert (gone.setback, gone.setbacks_in_a_row, gone.cause) == (0, 0, None)


def test_a_verdict_on_the_mood_leaves_the_setback():
    window = window_after(*WORK, "wtf, same error")
    assert window.correct("calm").state.setbacks_in_a_row == 1


def test_a_reply_that_did_not_understand_counts_at_once_and_only_once():
    turns = ["change my delivery day", PUZZLED, "move it to Friday", PUZZLED, "Friday", PUZZLED]
    windows = [window_after(*turns[:end]) for end in range(1, len(turns) + 1)]
    assert [window.setbacks_in_a_row for window in windows] == [0, 1, 1, 2, 2, 3]
    assert [window.reply_failed for window in windows] == [False, True] * 3
    assert windows[2].read().state.cause == "not_heard"


def test_further_lines_after_a_failed_reply_do_not_end_the_run_but_a_good_reply_does():
    turns = ["hello", "about my delivery", PUZZLED, *["Friday", "please", "at noon", PUZZLED] * 2]
    assert window_after(*turns).setbacks_in_a_row == 3
    restored = Engine().window(window_after(*turns, "Friday").snapshot())
    assert restored.push(Message("user", "please")).state.setbacks_in_a_row == 3
    assert window_after(*turns, "Friday", "AI: It is moved.", "and Monday").setbacks_in_a_row == 0
    assert window_after(*turns, "never mind", "thanks, that works!").setbacks_in_a_row == 0


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("quiero cambiar el día de la entrega", PUZZLED),
        ("I want to change the day of the delivery", "AI: Perdón, no entendí."),
    ],
)
def test_a_reply_can_fail_in_another_language_than_the_persons(said, reply):
    assert window_after(said, reply).reply_failed


def test_a_request_for_a_human_is_seen_in_any_mood_until_the_next_message():
    for asked in ("Would it be possible to speak with someone?", "you idiot, get me a human"):
        assert window_after(*WORK, asked, "AI: One moment.").asks_for_human
        assert not window_after(*WORK, asked, "it is about my invoice").asks_for_human
    assert read(*WORK, "Could I speak to a human, please?").strategy.style == "neutral"


def test_stopping_the_assistant_is_a_setback_once_the_words_correct_it():
    def after_refusal(text):
        window = window_after(*WORK, "same error")
        assert window.act("refusal").state.setback < SETBACK_FROM
        return window.push(Message("user", text)).state.setback

    assert after_refusal("no, use the staging database") >= SETBACK_FROM
    assert after_refusal("thanks, let's commit first") < SETBACK_FROM


def test_the_same_error_is_recognised_whatever_its_numbers():
    first, again, other = (f"KeyError: {key}" for key in ("'id' in row 3", "'id' in row 9", "'x'"))
    assert "same_error" in window_after(*WORK, first, "AI: Fixed.", again).last_cues()
    assert "same_error" not in window_after(*WORK, first, "AI: Fixed.", other).last_cues()


def test_a_request_is_restated_only_after_a_reply():
    assert "restated" in window_after(REQUEST, "AI: Here.", f"please {REQUEST}").last_cues()
    assert "restated" not in window_after(REQUEST, REQUEST).last_cues()
    assert "restated" not in window_after(REQUEST, "AI: Here.", WORK[0]).last_cues()


def likeness_of(text, salt):
    likeness = Likeness(salt)
    likeness.compare({}, sample_of(set(text.split())), text, follows_reply=True)
    return likeness


@pytest.mark.parametrize("field", ["wording", "error"])
def test_a_wrong_guess_matches_the_likeness_bits_about_once_in_31_tries(field):
    chance = random.Random(0)
    words = ["".join(chance.sample(ascii_lowercase, 6)) for _ in range(2000)]
    guesses = [" ".join(chance.sample(words, 5)) for _ in range(6200)]
    matches = Counter(getattr(likeness_of(guess, 7), field) for guess in guesses)
    assert len(matches) == 31
    assert all(150 < count < 250 for count in matches.values())


def test_the_likeness_bits_differ_between_conversations_and_their_salt_tells_nothing_new():
    assert len({likeness_of(REQUEST, salt).wording for salt in range(50)}) > 15
    assert window_after(WORK[0]).snapshot()["likeness"][0] == len(WORK[0].split())


def test_a_window_that_was_saved_with_longer_likeness_bits_goes_on():
    window = Engine().window(window_after(*WORK).snapshot() | {"likeness": [40, 1 << 30 | 9, 60]})
    for message in chat(REQUEST, "AI: Here.", REQUEST, start=NOON + HOUR):
        window.push(message)
    assert "restated" in window.last_cues()


def test_an_apology_after_stopping_the_assistant_is_no_setback():
    window = window_after(*WORK)
    window.act("interrupt")
    assert window.push(Message("user", "sorry, carry on")).state.setback < SETBACK_FROM
