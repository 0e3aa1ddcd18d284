"""The examples in docs/commands.md and docs/transcripts.md work as they are written."""

import re
import shlex
from pathlib import Path

from tests.support.commands import FIXTURES, said, sentiment
from tests.support.service import service  # noqa: F401 - a fixture

DOCS = FIXTURES.parent / "docs"
PAGE = (DOCS / "commands.md").read_text() + (DOCS / "transcripts.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_every_command_runs(service, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    Path("fixtures").symlink_to(FIXTURES)
    Path("other.toml").write_text("[engine.weights.frustration]\nbias = -9")
    for line in "".join(blocks("sh")).splitlines():
        command, _, source = line.partition(" > ")[0].partition(" < ")
        stdin = Path(source).read_bytes() if source else None
        assert sentiment(*shlex.split(command)[1:], stdin=stdin).output
    assert Path("tired.png").exists()
    assert Path("SCRATCHPAD.md").read_text().splitlines()[2] in PAGE


def test_the_sample_turns_are_those_that_analyze_prints(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("SENTIMENT_TIMEZONE", "UTC")
    printed = sentiment("analyze", FIXTURES / "frustrated-debug.json").stdout.splitlines()
    turns = [line for line in blocks("text")[0].splitlines() if line[0].isdigit()]
    assert turns and set(turns) <= set(printed)


def test_the_sample_file_and_the_sample_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [sample], path = blocks("json"), Path("chat.json")
    path.write_text(sample)
    assert [(name, len(turns)) for name, turns in said(path)] == [("export-bug", 3)]
    path.write_text(sample.replace('"content": "Fixed.", ', ""))
    assert sentiment("analyze", path, exit_code=1).stderr == blocks("text")[1]
