"""Overrides and scorers that were written for 0.1.0 name its phrases and cues."""

from sentiment_engine import Config, Engine, Scores
from tests.support.reading import chat


def test_an_override_that_removes_a_phrase_which_has_since_been_reworded_still_loads(caplog):
    engine = Engine(Config(languages={"en": {"remove": {"hurry": ["urgent"]}}}))
    assert engine.analyze(chat("asap")).strategy.mood == "urgent"
    assert "'urgent' is not in that list" in caplog.text


def test_a_scorer_still_finds_its_cues_by_name():
    seen = set()

    def scorer(signals, cues):
        seen.update(cues)
        return Scores(frustration=cues.get("not_heard", 0))

    messages = chat("I already told you", "AI: Sorry.", "still broken")
    assert Engine(scorer=scorer).analyze(messages[:1]).state.frustration == 1
    Engine(scorer=scorer).analyze(messages)
    assert {"not_heard", "curt_complaint", "simmering", "after_apology", "still_failing"} <= seen
