"""Runs the examples and near misses that stand beside the phrases, and checks the data's form."""

import pytest

from sentiment_engine import Config, Engine, data_files
from sentiment_engine.lexicon import pack_files
from sentiment_engine.lexicon.cues import CAUSES, EXTRACTOR_OF, HEATED
from sentiment_engine.lexicon.modifiers import MODIFIERS
from tests.support.reading import chat

ENGLISH = pack_files.read_pack("en")


def samples(kinds):
    return [
        pytest.param(kind, text, key == "examples", id=f"{kind}: {text}")
        for kind, entry in kinds.items()
        for key in ("examples", "near_misses")
        for text in entry[key]
    ]


def last_cues(*turns, **edits):
    window = Engine(Config(languages={"en": edits} if edits else {})).window()
    for message in chat("one moment", *turns):
        window.push(message)
    return window.last_cues()


@pytest.mark.parametrize(
    ("kind", "text", "fires"),
    samples({kind: entry for kind, entry in ENGLISH["cues"].items() if kind not in MODIFIERS}),
)
def test_a_kind_fires_on_its_examples_and_not_on_its_near_misses(kind, text, fires):
    assert (kind in last_cues(text)) == fires


@pytest.mark.parametrize(("kind", "text", "fires"), samples(ENGLISH["assistant"]))
def test_so_does_a_kind_of_reply(kind, text, fires):
    assert (kind in last_cues(f"AI: {text}", "go on")) == fires


@pytest.mark.parametrize("modifier", MODIFIERS)
def test_a_modifier_changes_its_examples_and_not_its_near_misses(modifier):
    entry = ENGLISH["cues"][modifier]
    without = Engine(Config(languages={"en": {"replace": {modifier: []}}}))

    def changes(text):
        window = without.window()
        for message in chat("one moment", text):
            window.push(message)
        return window.last_cues() != last_cues(text)

    assert [text for text in entry["examples"] if not changes(text)] == []
    assert [text for text in entry["near_misses"] if changes(text)] == []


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
