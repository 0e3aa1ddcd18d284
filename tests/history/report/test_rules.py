"""`sentiment rules`, and what the report says of each rule."""

import json
import random
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from sentiment_history.adopted_rules import RuleStore, matcher
from tests.history.report.sessions import CALM, Session, findings_of, one_each
from tests.support.commands import HOSTILE, is_plain, sentiment

PNPM = ("rules", "add", "Use pnpm, never npm.", "--pattern", r"\bpnpm\b")


def test_rules_are_added_listed_and_removed_in_a_private_file(tmp_path):
    assert "No rules" in sentiment("rules").stdout
    sentiment(*PNPM, "--date", "2026-02-01", "--project", "shop")
    sentiment("rules", "add", f"Be brief {HOSTILE}.", "--pattern", "shorter", "--pattern", "brief")

    listed = sentiment("rules").stdout
    assert "1. Use pnpm, never npm.\n   since 2026-02-01, in shop" in listed and is_plain(listed)
    assert listed == sentiment("rules", "list").stdout
    assert stat.S_IMODE((tmp_path / "data/rules.json").stat().st_mode) == 0o600

    sentiment("rules", "remove", 2)
    assert "3. Test first" in sentiment("rules", "add", "Test first", "--pattern", "test").stdout
    assert "no rule 2" in sentiment("rules", "remove", 2, exit_code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Test first.", "--pattern", "(test"], "not valid"),
        (["Test first.", "--pattern", "test|"], "every message"),
        (["Test first.", "--pattern", r"\bтесты\b"], "only beside the letters a to z"),
        ([" ", "--pattern", "test"], "text"),
        (PNPM[2:], "already rule 1"),
    ],
)
def test_a_bad_rule_is_refused_and_changes_nothing(arguments, cause):
    before = sentiment(*PNPM) and sentiment("rules").stdout
    assert cause in sentiment("rules", "add", *arguments, exit_code=1).stderr
    assert sentiment("rules").stdout == before


def test_a_file_from_a_later_release_is_not_replaced(tmp_path):
    sentiment(*PNPM)
    file = tmp_path / "data/rules.json"
    file.write_text(later := json.dumps(json.loads(file.read_text()) | {"version": 2}))
    assert "version 2" in sentiment("rules", "remove", 1, exit_code=1).stderr
    assert file.read_text() == later


def test_rules_added_at_once_are_all_kept(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: RuleStore(tmp_path).add(f"Rule {n}", 0, ["x"], None), range(8)))
    assert sorted(rule.id for rule in RuleStore(tmp_path).read()) == list(range(1, 9))


def history(share_before, share_after):
    """Sixty days, in which the person asks for pnpm in these shares of their turns."""
    chance = random.Random(1)
    for day in range(60):
        share = share_before if day < 31 else share_after
        said = ("No, use PNPM." if chance.random() < share else CALM[0] for _ in range(6))
        yield Session(f"s{day}", day).chats(*said)


@pytest.mark.parametrize(("share_after", "direction"), [(0.02, "down"), (0.2, "unclear")])
def test_a_rule_that_works_shows_a_fall_and_one_that_does_not_shows_none(
    tmp_path, share_after, direction
):
    sentiment(*PNPM, "--date", "2026-02-01")

    [rule] = findings_of(tmp_path / "chats", *history(0.2, share_after))["rules"]

    before, after, change = rule["before"], rule["after"], rule["change"]
    assert change["direction"] == direction
    assert change["low"] <= 100 * (share_after - 0.2) <= change["high"]
    assert before["turns"] + after["turns"] == 360
    assert len(rule["turns"]) == before["rate"]["count"] + after["rate"]["count"]
    assert {turn["text"] for turn in rule["turns"]} == {"No, use PNPM."}


@pytest.mark.parametrize("in_pattern", "'’")
@pytest.mark.parametrize("in_text", "'’")
def test_either_apostrophe_matches_the_other(in_pattern, in_text):
    assert matcher([f"don{in_pattern}t commit"])(f"Don{in_text}t commit yet.")


def test_only_the_persons_own_words_in_the_rules_project_match(tmp_path):
    sentiment(*PNPM, "--project", "shop")
    elsewhere = Session("blog", project="/home/ada/blog").chats("Use pnpm.")
    own = one_each("Use pnpm.", "It says:\n```\npnpm not found\n```")

    [rule] = findings_of(tmp_path / "chats", elsewhere, *own)["rules"]

    assert (rule["before"]["turns"], len(rule["turns"])) == (2, 1)
    assert rule["change"]["direction"] == "too_few"
