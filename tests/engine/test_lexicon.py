"""Runs the examples and near misses that stand beside the phrases, and checks the data's form."""

from functools import partial

import pytest

from sentiment_engine import Config, Engine, data_files
from sentiment_engine.lexicon import pack_files
from sentiment_engine.lexicon.cues import CAUSES, EXTRACTOR_OF, HEATED
from sentiment_engine.lexicon.modifiers import MODIFIERS
from sentiment_engine.lexicon.pack import Language
from sentiment_engine.text.tokens import tokenize
from tests.support.reading import chat

PACKS = {code: pack_files.read_pack(code) for code in pack_files.shipped_codes()}
READ = [code for code in PACKS if "cues" in PACKS[code]]
ENGLISH = PACKS["en"]


def window_after(*turns, code="en", engine=None):
    """A conversation that is already going on in this language."""
    engine = engine or Engine()
    window = engine.window()
    window.push(*chat("one moment"))
    window = engine.window(window.snapshot() | {"language": code})
    for message in chat(*turns):
        window.push(message)
    return window


def last_cues(*turns, **edits):
    return window_after(*turns, engine=Engine(Config(languages={"en": edits}))).last_cues()


def wrong_samples(entry, fires):
    missed = [text for text in entry["examples"] if not fires(text)]
    return missed + [text for text in entry.get("near_misses", ()) if fires(text)]


@pytest.mark.parametrize("code", READ)
def test_each_kind_fires_on_its_examples_and_not_on_its_near_misses(code):
    def fires(kind, text):
        if kind in PACKS[code]["assistant"]:
            return kind in window_after(f"AI: {text}", code=code).reply_cues()
        return kind in window_after(text, code=code).last_cues()

    wrong = {
        kind: wrong_samples(entry, partial(fires, kind))
        for kind, entry in (PACKS[code]["cues"] | PACKS[code]["assistant"]).items()
        if kind not in MODIFIERS
    }
    assert {kind: texts for kind, texts in wrong.items() if texts} == {}


@pytest.mark.slow
@pytest.mark.parametrize("code", READ)
def test_each_modifier_changes_its_examples_and_not_its_near_misses(code):
    def changes(without, text):
        return without.cues(tokenize(text)) != Engine().languages.named(code).cues(tokenize(text))

    pack, universal = pack_files.phrases_only(PACKS[code]), data_files.load("universal")
    for modifier in MODIFIERS.keys() & pack["cues"].keys():
        without = Language(pack, universal, {"replace": {modifier: []}})
        assert wrong_samples(PACKS[code]["cues"][modifier], partial(changes, without)) == []


@pytest.mark.parametrize("code", READ)
def test_every_kind_in_every_pack_has_an_example(code):
    kinds = PACKS[code]["cues"] | PACKS[code]["assistant"]
    assert [kind for kind, entry in kinds.items() if not entry.get("examples")] == []


def test_every_english_kind_is_described_and_has_examples_and_near_misses():
    for kind, entry in (ENGLISH["cues"] | ENGLISH["assistant"]).items():
        assert all(entry[key] for key in ("description", "examples", "near_misses")), kind


@pytest.mark.parametrize("code", pack_files.shipped_codes())
def test_a_pack_has_one_phrase_to_a_line_and_none_in_two_heated_kinds(code):
    pack = pack_files.phrases_only(pack_files.read_pack(code))
    for section in ("slots", "cues", "assistant"):
        assert not [name for name, text in pack.get(section, {}).items() if "," in text]
    heated = [line for kind in HEATED for line in pack.get("cues", {}).get(kind, "").splitlines()]
    assert not {line for line in heated if heated.count(line) > 1}


def test_the_traits_and_causes_name_real_kinds():
    named = {kind for kinds in data_files.load("cues")["traits"].values() for kind in kinds.split()}
    assert named.union(*CAUSES.values()) <= EXTRACTOR_OF.keys()


def test_removing_a_phrase_that_is_not_in_its_list_warns_and_removes_the_others(caplog):
    assert "hurry" not in last_cues("asap", remove={"hurry": ["urgnte", "asap"]})
    [warning] = caplog.messages
    assert warning.startswith("languages.en.remove.hurry: 'urgnte' is not in that list")


@pytest.mark.parametrize("kind", ["again", "hedge", "startled", "failure_streak"])
def test_a_retired_kind_is_still_accepted_in_settings_and_snapshots(kind):
    edits = {"en": {"add": {kind: ["flibber"]}}}
    engine = Engine(Config(weights={"frustration": {kind: 6.0}}, languages=edits))
    window = window_after("flibber", engine=engine)
    assert window.mood == "frustrated"
    assert Engine().window(window.snapshot()).read().state.frustration < 0.1
