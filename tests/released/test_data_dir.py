"""The verdicts, patterns and calibration in `data-dir/` were written by release 0.1.0."""

import json
import shutil
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest
from click.testing import CliRunner
from prometheus_client import CollectorRegistry

from sentiment_cli.main import main
from sentiment_engine import Config, Engine, Message
from sentiment_streams.runtime.embedded import EmbeddedRuntime
from sentiment_streams.settings import load_settings
from tests.support.processes import free_port

RELEASED = Path(__file__).with_name("data-dir")


@pytest.fixture
async def runtime():
    settings = load_settings()
    shutil.copytree(RELEASED, settings.data_dir)
    async with EmbeddedRuntime(settings, CollectorRegistry()) as opened:
        yield opened


async def test_every_verdict_opens_whole(runtime):
    stored = list(map(json.loads, (RELEASED / "feedback.jsonl").read_text().splitlines()))
    assert list(map(asdict, await runtime.feedback())) == stored
    assert len(stored) == 48


async def test_patterns_open_and_work_and_a_removed_one_stays_removed(runtime):
    assert [(p.name, p.weight) for p in runtime.patterns()] == [("pager", 0.9), ("puns", 0.75)]
    assert (await runtime.push(Message("user", "we have a sev 1"))).strategy.mood == "urgent"


async def test_every_calibrated_number_is_used(runtime):
    stored = tomllib.loads((RELEASED / "calibration.toml").read_text())["engine"]
    for table in ("weights", "thresholds"):
        in_use = getattr(runtime.engine, table)["frustration"]
        assert stored[table]["frustration"].items() <= in_use.items()


def test_a_calibration_may_name_any_cue_of_that_release():
    weights = dict.fromkeys(RELEASED.with_name("cue-kinds.txt").read_text().split(), 0.5)
    engine = Engine(Config(weights={"frustration": weights}))
    assert weights.items() <= engine.weights["frustration"].items()


def test_calibrate_learns_from_all_of_the_verdicts():
    command = ["calibrate", "--feedback", str(RELEASED / "feedback.jsonl")]
    result = CliRunner().invoke(main, command, env={"SENTIMENT_PORT": str(free_port())})
    assert (result.exit_code, "frustration: 48 examples" in result.output) == (0, True)
