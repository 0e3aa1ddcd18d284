import re
import tomllib
from pathlib import Path

import pytest

from examples.code_frustration import CodeFrustration
from sentiment_engine import Config, ConfigError, Engine, Scores, Signal
from tests.support.reading import chat, state

DOCS = Path(__file__).parents[2] / "docs"
PASTE_AND_ERROR = "```\nx = 1\n```\nthat gives an error"


def toml_blocks(page):
    return re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_a_custom_extractor_feeds_its_dimension_until_it_is_removed():
    engine = Engine()
    engine.register_extractor(CodeFrustration())
    found = engine.analyze(chat(PASTE_AND_ERROR)).state
    assert found.signals[-1] == Signal("code-frustration", 1.0, 0.7)
    assert found.frustration > state(PASTE_AND_ERROR).frustration + 0.3
    engine.remove_extractor("code-frustration")
    assert engine.analyze(chat(PASTE_AND_ERROR)).state == state(PASTE_AND_ERROR)


def test_a_copy_with_more_extractors_leaves_the_engine_as_it_was():
    engine = Engine()
    assert "code-frustration" in engine.with_extractors([CodeFrustration()]).extractor_names
    assert "code-frustration" not in engine.extractor_names


def test_the_manual_shows_the_example_as_it_is():
    source = (DOCS.parent / "examples/code_frustration.py").read_text()
    assert source[source.index("class ") :] in (DOCS / "library.md").read_text()


def raises(*_):
    raise RuntimeError("secret words")


@pytest.mark.parametrize(
    ("half", "fault"),
    [
        ("observe", raises),
        ("signal", raises),
        ("observe", lambda *_: {"n": "text"}),
        ("observe", lambda *_: {"n": float("nan")}),
        ("signal", lambda *_: None),
    ],
)
def test_a_failing_extractor_is_isolated_and_reported(half, fault, caplog):
    engine = Engine()
    engine.register_extractor(type("Faulty", (CodeFrustration,), {half: fault})())
    found = engine.analyze(chat("this is useless")).state
    assert found.frustration == state("this is useless").frustration
    assert found.signals[-1].evidence == ("failed",)
    engine.analyze(chat("and again"))
    assert caplog.text.count("code-frustration") == 1
    assert "secret" not in caplog.text


def test_the_scorer_can_be_replaced_and_is_held_to_its_ranges():
    engine = Engine(scorer=lambda signals, cues: Scores(fatigue=7 * cues.get("please", 0)))
    reading = engine.analyze(chat("please add a test"))
    assert (reading.state.fatigue, reading.strategy.style) == (1.0, "gentle")


def test_weights_and_thresholds_can_be_overridden():
    deaf = Engine(Config(weights={"frustration": {"verdict": 0}}))
    assert deaf.analyze(chat("this is unacceptable")).strategy.style == "neutral"
    keen = Engine(Config(thresholds={"urgency": {"enter": 0.03, "leave": 0.01}}))
    assert keen.analyze(chat("a quick one")).strategy.style == "concise"


def test_the_documented_pack_and_edits_work():
    edits, pack = toml_blocks("languages.md")
    engine = Engine(Config(language_packs=(pack,), **tomllib.loads(edits)["engine"]))
    assert engine.analyze(chat("het werkt nog steeds niet")).state.frustration > 0.4
    assert "exasperation" in repr(engine.analyze(chat("oh my days")))
    assert "mild_swearing" not in repr(engine.analyze(chat("the bloody thing")))
    assert "mild_swearing" in repr(state("the bloody thing"))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"max_messages": 0}, "max_messages must be"),
        ({"max_messages": 2.5}, "max_messages must be a whole number"),
        ({"decay_factor": 2}, "decay_factor must be a number from 0 to 1"),
        ({"timezone": "Mars/Olympus"}, "timezone must be"),
        ({"weights": {"anger": {}}}, "weights.anger is unknown; choose from: frustration"),
        ({"weights": {"fatigue": {"yawn": 1}}}, "weights.fatigue.yawn is unknown.*tired"),
        ({"weights": {"fatigue": {"tired": float("nan")}}}, "weights.fatigue.tired must be"),
        ({"thresholds": {"urgency": {"start": 0.5}}}, "urgency.start is unknown.*enter, leave"),
        ({"thresholds": {"urgency": {"enter": 0.1}}}, "urgency.leave must be"),
        ({"timezone": ["UTC"]}, "timezone must be"),
        ({"weights": {"frustration": 3}}, "weights.frustration must be a table"),
        ({"weights": None}, "weights must be a table"),
        ({"thresholds": {"frustration": 0.8}}, "thresholds.frustration must be a table"),
        ({"hints": {"cross": "x"}}, "hints.cross is unknown.*frustrated"),
        ({"hints": {"tired": False}}, "hints.tired must be text"),
        ({"languages": {"en": {"add": ["x"]}}}, "en.add must be a table"),
        ({"languages": {"en": {"add": {"insult": "dolt"}}}}, "add.insult must be a list"),
        ({"language_packs": ('code = ["x"]\ncommon_words = "a"',)}, "code must be text"),
        ({"language_packs": 'code = "x"'}, "language_packs must be a list"),
        ({"language_packs": ('code = "x"\ncommon_words = "a"\ncues = "b"',)}, "cues must be a"),
        ({"language_packs": ('code = "x"\ncommon_words = "a"\ncues.cues.a = "b"',)}, "be text"),
        ({"languages": {"xx": {}}}, "xx is unknown.*en"),
        ({"languages": {"en": {"append": {}}}}, "en.append is unknown.*add"),
        ({"languages": {"en": {"add": {"rage": ["x"]}}}}, "add.rage is unknown.*insult"),
        ({"languages": {"en": {"add": {"insult": ["@nope"]}}}}, "no slot @nope"),
        ({"languages": {"en": {"add": {"insult": ["a||b"]}}}}, "empty choice"),
        ({"languages": {"en": {"add": {"insult": ["[maybe]"]}}}}, "needs a word"),
        ({"languages": {"en": {"add": {"@you": ["@you"]}}}}, "contains itself"),
        ({"language_packs": ("code =",)}, "not valid TOML"),
        ({"language_packs": ('code = "x"\ncommon_words = ["a"]',)}, "words must be text"),
    ],
)
def test_a_wrong_setting_names_its_key(config, message):
    with pytest.raises(ConfigError, match=message):
        Engine(Config(**config))


def test_every_shipped_pack_compiles_and_every_weight_names_a_cue():
    engine = Engine()
    engine.prepare()
    assert Engine(Config(weights=engine.weights)).weights == engine.weights


def test_the_library_page_runs(capsys):
    for block in re.findall(
        r"```python\n(.*?)\n```\n", (DOCS / "library.md").read_text(), re.DOTALL
    ):
        exec(block, {})
    assert "Reply style: concise" in capsys.readouterr().out


def test_the_documented_hints_are_given():
    (settings,) = toml_blocks("reading.md")
    engine = Engine(Config(**tomllib.loads(settings)["engine"]))
    assert "] Give the fix first" in engine.analyze(chat("this is useless")).hint
    assert engine.analyze(chat("haha, just kidding")).hint == ""


def test_the_documented_overrides_load():
    (overrides,) = toml_blocks("calibration.md")
    engine = Engine(Config(**tomllib.loads(overrides)["engine"]))
    assert engine.weights["frustration"]["swearing"] == 0.5
    assert engine.thresholds["curiosity"]["enter"] == 0.7
