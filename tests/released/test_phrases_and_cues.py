"""Overrides and scorers that were written for 0.1.0 name its phrases and cues."""

import gzip
import json
from pathlib import Path

import pytest

from sentiment_engine import Config, Engine, Scores, data_files
from sentiment_engine.lexicon import pack_files
from tests.support.reading import chat

PHRASES = json.loads(gzip.decompress(Path(__file__).with_name("phrases.json.gz").read_bytes()))


@pytest.mark.parametrize("code", PHRASES)
def test_each_phrase_is_still_in_its_list_or_is_retired(code):
    pack = pack_files.phrases_only(pack_files.read_pack(code))
    lists = pack["cues"] | pack["assistant"] | {f"@{k}": v for k, v in pack["slots"].items()}
    retired = data_files.load("retired_phrases").get(code, {})
    for name, phrases in PHRASES[code].items():
        assert set(phrases) <= {*lists[name].splitlines(), *retired.get(name, ())}, name


def test_an_override_that_removes_every_phrase_of_a_kind_still_loads_and_silences_them():
    remove = {"names_frustration": PHRASES["en"]["names_frustration"]}
    engine = Engine(Config(languages={"en": {"remove": remove}}))
    messages = chat("this is so frustrating")
    assert Engine().analyze(messages).strategy.style == "concise"
    assert engine.analyze(messages).strategy.style == "neutral"


def test_a_scorer_still_finds_its_cues_by_name():
    seen = set()

    def scorer(signals, cues):
        seen.update(cues)
        return Scores(frustration=cues.get("not_heard", 0))

    messages = chat("I already told you", "AI: Sorry.", "still broken")
    assert Engine(scorer=scorer).analyze(messages[:1]).state.frustration == 1
    Engine(scorer=scorer).analyze(messages)
    assert {"not_heard", "curt_complaint", "simmering", "after_apology", "still_failing"} <= seen
