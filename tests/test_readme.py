import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sentiment_engine import Engine, Message

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reading_on_the_first_screen_is_real():
    conversation = json.loads((ROOT / "fixtures/frustrated-debug.json").read_text())
    window = Engine().window()
    readings = {m["content"]: window.push(Message(**m)) for m in conversation["messages"]}
    rows = re.findall(r"^\| (.+) \| (\d\.\d\d) \| (.+) \|$", PAGES[0].read_text(), re.MULTILINE)
    assert len(rows) == 2
    for said, frustration, told in rows:
        assert f"{readings[said].state.frustration:.2f}" == frustration
        assert told.removesuffix(" …") in (readings[said].hint or "nothing")


def test_the_first_example_needs_no_clone(tmp_path):
    [example] = re.findall(r"^echo .*", PAGES[0].read_text(), re.MULTILINE)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(example, shell=True, cwd=tmp_path, env=env, text=True)
    assert "concise" in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
