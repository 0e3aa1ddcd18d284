"""The examples and the table of settings in docs/clients.md."""

import json
import re
import shlex

from tests.support.openclaw import ROOT
from tests.support.service import service  # noqa: F401

PAGE = (ROOT / "docs/clients.md").read_text() + (ROOT / "docs/openclaw.md").read_text()


def test_every_command_runs(service, home, sentiment, managers):  # noqa: F811
    managers.answer("openclaw", 0)
    (home / ".openclaw").mkdir()
    (home / ".openclaw/openclaw.json").write_text("{}")
    lines = re.findall(r"^sentiment (.*)", PAGE, re.MULTILINE)
    assert len(lines) > 10
    for line in lines:
        sentiment(*shlex.split(line, comments=True))


def test_the_plugins_settings_are_listed_with_their_defaults():
    manifest = json.loads(
        (ROOT / "hosts/sentiment_hosts/openclaw/plugin/openclaw.plugin.json").read_text()
    )
    section = PAGE.partition("## Plugin settings")[2].partition("##")[0]
    listed = dict(re.findall(r"^\| `(\w+)` \| ?`?([^`|]*?)`? \|", section, re.MULTILINE))
    assert listed == {
        key: json.dumps(schema.get("default", "")).strip('"')
        for key, schema in manifest["configSchema"]["properties"].items()
    }
