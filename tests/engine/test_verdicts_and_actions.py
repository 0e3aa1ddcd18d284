import json

import pytest

from sentiment_engine import Engine, Message, explain, to_mood
from tests.support.reading import HOUR, MINUTE, NOON, evidence

GRUMBLE = "argh ffs, rain. open my diary"
ACTIONS = ("interrupt", "refusal", "tool_failure")


def say(window, text):
    return window.push(Message("user", text, (window.latest or NOON) + MINUTE))


def taught(text, mood="calm"):
    engine = Engine()
    window = engine.window()
    for _ in range(2):
        say(window, text)
        window.correct(mood)
    return engine.window(json.loads(json.dumps(window.snapshot())))


@pytest.mark.parametrize("text", [GRUMBLE, "you useless idiot, wtf, I give up", "damn it, wtf"])
def test_after_two_verdicts_the_same_words_are_calm_for_the_rest_of_the_window(text):
    assert say(Engine().window(), text).state.frustration > 0.5
    window = taught(text)
    assert all(say(window, text).state.frustration < 0.4 for _ in range(25))


def test_a_verdict_that_names_no_mood_teaches_too():
    assert say(taught(GRUMBLE, mood=None), GRUMBLE).state.frustration < 0.4


def test_other_signs_and_other_moods_still_work():
    assert say(taught(GRUMBLE), "I already told you, this is useless").strategy.mood == "frustrated"
    assert say(taught(GRUMBLE), "I am exhausted").strategy.mood == "tired"


def test_a_lesson_ends_with_its_window_or_with_the_opposite_verdict():
    later, reset, unsaid = taught(GRUMBLE), taught(GRUMBLE), taught(GRUMBLE)
    later.push(Message("assistant", "Hello again.", NOON + 5 * HOUR))
    reset.reset()
    unsaid.correct("annoyed")
    for window in (later, reset, unsaid):
        assert "penalties" not in window.snapshot()
        assert say(window, GRUMBLE).state.frustration > 0.7


@pytest.mark.parametrize(
    ("word", "mood"),
    [
        ("Annoyed", "frustrated"),
        (" fed  up!", "frustrated"),
        ("in a hurry", "urgent"),
        ("worn_out", "tired"),
        ("overwhelmed", "distressed"),
        ("fine", "calm"),
        ("curious", "curious"),
    ],
)
def test_everyday_words_name_a_mood(word, mood):
    assert to_mood(word) == mood
    assert Engine().window().correct(word, NOON).strategy.mood == (None if mood == "calm" else mood)


@pytest.mark.parametrize("word", ["not annoyed", "purple", "", 7])
def test_any_other_word_is_refused_with_the_choices(word):
    with pytest.raises(ValueError, match="one of: frustrated"):
        to_mood(word)


def after_actions(*actions):
    window = Engine().window()
    say(window, "add a footer to the page")
    for action in actions:
        window.act(action, window.latest + 1000)
    return window


def test_actions_alone_start_no_strategy_but_show_in_the_explanation():
    window = after_actions(*ACTIONS * 20)
    reading = window.read()
    assert (reading.strategy.style, reading.state.window_size) == ("neutral", 1)
    assert reading.state.frustration < 0.5
    assert evidence(reading.state, "actions") == ("interrupted", "refused_tool", "tools_failing")
    assert "interrupting the assistant" in explain(after_actions("interrupt").read())
    assert say(window, "use the staging database").strategy.style == "neutral"


@pytest.mark.parametrize("action", ACTIONS)
def test_an_action_counts_beside_a_curt_message_and_hardly_beside_a_polite_one(action):
    curt, polite = "no, wrong file", "sorry, I meant to add: please keep it grey"
    plain = say(after_actions(), "wrong one").state.frustration
    assert say(after_actions(action), "wrong one").state.frustration > plain + 0.2
    assert say(after_actions(action), curt).strategy.mood == "frustrated"
    assert say(after_actions(action), polite).strategy.style == "neutral"


def test_an_action_survives_a_snapshot_and_is_forgotten_in_time():
    window = Engine().window(json.loads(json.dumps(after_actions("refusal").snapshot())))
    assert evidence(window.read().state, "actions") == ("refused_tool",)
    late = window.push(Message("user", "wrong one", NOON + HOUR))
    assert evidence(late.state, "actions") == ()


def test_an_action_before_any_message_waits_for_the_first():
    window = Engine().window()
    assert window.act("interrupt", NOON).state.window_size == 0
    assert "interrupted" in evidence(say(window, "stop").state, "actions")


def test_an_unknown_action_is_refused_and_changes_nothing():
    window = after_actions()
    before = window.snapshot()
    with pytest.raises(ValueError, match="one of: interrupt"):
        window.act("sneeze", NOON + HOUR)
    assert window.snapshot() == before


def test_verdicts_on_one_phrase_leave_the_rest_of_its_kind():
    window = taught("what the hell does a quokka eat")
    assert say(window, "what the hell does a wombat eat").state.frustration < 0.4
    assert say(window, "wtf").strategy.mood == "frustrated"
