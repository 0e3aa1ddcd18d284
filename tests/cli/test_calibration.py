import json
import random
import tomllib

import numpy as np
import pytest
from click.testing import CliRunner

from sentiment_cli.calibration.measures import ranking
from sentiment_cli.main import main
from sentiment_engine import Engine
from tests.support.reading import chat

THINGS = ["header", "footer", "login page", "report", "search box", "menu", "export", "chart"]
# A simulated person. They groan and swear when content, and go formal when they are cross.
CONTENT = [
    "ugh, ok, add the {}",
    "argh, damn, now move the {} up",
    "ugh ffs I forgot, add the {}",
    "please rename the {}",
]
CROSS = [
    "The {} should be blue, obviously...",
    "But the {} was supposed to be gone...",
    "However, I expected the {} there...",
]
ORDINARY = (["please add the {}", "rename the {}"], ["this is useless, you broke the {} again"])


def turns(seed, count, content=CONTENT, cross=CROSS):
    chance = random.Random(seed)
    for _ in range(count):
        frustrated = chance.random() < 0.3
        yield (
            chance.choice(cross if frustrated else content).format(chance.choice(THINGS)),
            frustrated,
        )


def write_chats(path, seed, count, *wordings, length=5):
    said = [
        {"role": "user", "content": text, "labels": {"frustration": int(frustrated)}}
        for text, frustrated in turns(seed, count, *wordings)
    ]
    lines = [
        {"id": f"agent:main:chat:{at}", "messages": said[at : at + length]}
        for at in range(0, count, length)
    ]
    path.write_text("\n".join(map(json.dumps, lines)))
    return str(path)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def auc(file):
    return json.loads(run("evaluate", file, "--json"))[file]["dimensions"]["frustration"]["auc"]


def test_ranking_figures_match_a_worked_example_with_ties():
    figures = ranking(np.array([1.0, 1, 0, 1, 0]), np.array([0.9, 0.5, 0.5, 0.3, 0.1]))
    assert figures == pytest.approx(
        {"auc": 4.5 / 6, "average_precision": (1 + 2 / 3 + 3 / 4) / 3, "recall_at_5_percent": 1 / 3}
    )


def test_labelled_chats_mend_the_reading_of_a_person_whom_the_defaults_misread(tmp_path):
    later = write_chats(tmp_path / "later.jsonl", 2, 200)
    assert auc(later) < 0.6
    output = run("calibrate", write_chats(tmp_path / "earlier.jsonl", 1, 100))
    assert "before" in output
    assert "after" in output
    assert auc(later) > 0.95


def test_verdicts_mend_it_too_and_a_weight_set_by_hand_stays(tmp_path):
    lines = []
    for text, frustrated in turns(1, 80):
        window = Engine().window()
        reading = window.push(*chat(text))
        right = frustrated == (reading.strategy.style == "concise")
        verdict = {
            "verdict": "right" if right else "wrong",
            "actual": None if right else "frustrated" if frustrated else "calm",
            "style": reading.strategy.style,
            "dimensions": {"frustration": reading.state.frustration},
            "signals": {},
            "cues": window.cues(),
        }
        lines.append(json.dumps(verdict))
    verdicts, config = tmp_path / "verdicts.jsonl", tmp_path / "config.toml"
    verdicts.write_text("\n".join(lines))
    config.write_text("[engine.weights.frustration]\nellipsis = 0.4")
    run("calibrate", "--feedback", str(verdicts), "--config", str(config))
    assert auc(write_chats(tmp_path / "later.jsonl", 2, 200)) > 0.9
    written = tomllib.loads((tmp_path / "data/calibration.toml").read_text())
    assert "ellipsis" not in written["engine"]["weights"]["frustration"]


@pytest.mark.parametrize(
    ("count", "cause"), [(20, "too little data"), (100, "no fit does clearly")]
)
def test_calibrate_refuses_without_enough_data_or_a_gain(tmp_path, count, cause):
    file = write_chats(tmp_path / "chats.jsonl", 1, count, *ORDINARY, length=1)
    assert cause in run("calibrate", file, status=1).splitlines()[-1]
    assert not (tmp_path / "data/calibration.toml").exists()


def test_evaluate_scores_scenarios(tmp_path):
    scenarios = [
        {"id": text, "accept": ["concise"], "messages": [{"role": "user", "content": text}]}
        for text in ("this is useless", "add a test")
    ]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, scenarios)))
    assert "50.0% of 2" in run("evaluate", str(tmp_path / "s.jsonl"))


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(None, "no user turn with"), ({"frustration": "yes"}, "message 1: the label frustration")],
)
def test_evaluate_names_what_is_wrong_with_the_labels(tmp_path, labels, cause):
    conversation = {"id": "c", "messages": [{"role": "user", "content": "hi", "labels": labels}]}
    (tmp_path / "c.jsonl").write_text(json.dumps(conversation))
    assert cause in run("evaluate", str(tmp_path / "c.jsonl"), status=1)
