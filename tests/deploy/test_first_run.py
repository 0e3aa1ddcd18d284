"""What a first run installs, and what a missing extra tells the user to run."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest

from sentiment_streams import extras

ROOT = Path(__file__).parents[2]


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def clone(tmp_path):
    """The scripts, with a pip and a `sentiment` that only print their last argument."""
    clone = tmp_path / "a clone"
    shutil.copytree(ROOT / "scripts", clone / "scripts")
    for name in ("pyproject.toml", "constraints.txt"):
        (clone / name).touch()
        os.utime(clone / name, (0, 0))
    program(clone / ".venv/bin/pip", 'for last; do :; done; echo "pip $last"')
    program(clone / ".venv/bin/sentiment", 'echo "$@"')
    return clone


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("", ""),
        ("serve", ""),
        ("analyze up", ""),
        ("analyze chat.json --plot chat.png", "[plot]"),
        ("analyze --plot=chat.png chat.json", "[plot]"),
        ("up", "[broker]"),
        ("broker --port 9093", "[broker]"),
        ("setup service --with-broker", "[broker]"),
        ("calibrate", "[calibrate]"),
    ],
)
def test_a_command_installs_what_it_needs_once_and_shows_it(clone, command, extra):
    script = [clone / "scripts/sentiment", *command.split()]
    first, second = (subprocess.run(script, capture_output=True, text=True) for _ in range(2))
    assert first.stderr.endswith(f"pip {clone}{extra}\n")
    assert (first.stdout, second.stdout, second.stderr) == (f"{command}\n", f"{command}\n", "")


GIT = {"url": "https://example.com/s.git", "vcs_info": {"vcs": "git", "requested_revision": "v2"}}
FROM_GIT = "'sentiment-archaeology[broker,plot] @ git+https://example.com/s.git@v2'"
CLONE = {"url": "file:///a%20clone", "dir_info": {"editable": True}}
PYTHON = shlex.quote(sys.executable)


@pytest.mark.parametrize(
    ("receipt", "installer", "origin", "command"),
    [
        ("uv-receipt.toml", "uv", GIT, f"uv tool install {FROM_GIT}"),
        ("pipx_metadata.json", "pip", GIT, f"pipx install --force {FROM_GIT}"),
        ("pyvenv.cfg", "uv", GIT, f"uv pip install --python {PYTHON} {FROM_GIT}"),
        ("pyvenv.cfg", "pip", CLONE, f"{PYTHON} -m pip install --editable '/a clone[broker,plot]'"),
        ("pyvenv.cfg", "pip", {}, f"{PYTHON} -m pip install 'sentiment-archaeology[broker,plot]'"),
    ],
)
def test_an_extra_is_added_the_way_the_rest_came_and_none_is_lost(
    tmp_path, monkeypatch, receipt, installer, origin, command
):
    (tmp_path / receipt).touch()
    (tmp_path / "INSTALLER").write_text(f"{installer}\n")
    (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(extras, "distribution", lambda _: PathDistribution(tmp_path))
    for missing in ("numpy", "matplotlib", "opentelemetry.sdk"):
        monkeypatch.setitem(sys.modules, missing, None)
    assert extras.how_to_add("plot").endswith(f": {command}")
