"""The command: what it reads, where it writes, and what it keeps to itself."""

import json
import os
import pty
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.history.report.sample import lost_row
from tests.history.report.sessions import CALM, FAILED, Session, findings_of
from tests.support.commands import minutes_ago, save, sentiment, user


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "CODEX", "OPENCLAW"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def chat(tmp_path):
    return lost_row(Session("chat")).save(tmp_path / "chats")


def test_with_no_path_it_finds_this_accounts_transcripts_and_writes_one_private_file(
    home, tmp_path, monkeypatch
):
    lost_row(Session("chat")).save(home / ".claude/projects/-home-ada-shop")
    monkeypatch.chdir(home)
    before = set(tmp_path.rglob("*"))

    printed = sentiment("report").stdout

    page = tmp_path / "data/report.html"
    assert set(tmp_path.rglob("*")) - before == {page.parent, page}
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert "claude-code 1" in printed and "codex 0" in printed and str(page) in printed
    assert "Same missing row" in page.read_text()


def test_an_account_with_no_transcripts_is_told_what_to_try(home, tmp_path):
    assert "No turns of yours" in sentiment("report").stdout
    page = (tmp_path / "data/report.html").read_text()
    assert "Nothing to report yet" in page and "Claude Code" in page


def test_a_file_that_others_could_read_becomes_private(chat, tmp_path):
    page = tmp_path / "old.html"
    page.touch(0o644)
    sentiment("report", chat, "--output", page)
    assert stat.S_IMODE(page.stat().st_mode) == 0o600


def test_it_overwrites_no_transcript_and_no_special_file(chat, tmp_path):
    before, pipe = chat.read_bytes(), tmp_path / "pipe"
    os.mkfifo(pipe)
    for path in (chat, chat.parent):
        assert "transcript" in sentiment("report", path, "-o", chat, exit_code=2).stderr
    assert "ordinary file" in sentiment("report", chat, "-o", pipe, exit_code=2).stderr
    assert chat.read_bytes() == before and pipe.is_fifo()


def test_json_goes_to_the_terminal_or_a_json_file_and_makes_no_page(chat, tmp_path):
    printed = sentiment("report", chat, "--json").stdout
    sentiment("report", chat, "--json", "--output", tmp_path / "findings.json")
    assert (tmp_path / "findings.json").read_text() == printed
    assert not list(tmp_path.rglob("*.html"))


def test_no_words_leaves_out_text_titles_and_paths(tmp_path):
    folder, page = tmp_path / "zebra-folder", tmp_path / "page.html"
    for day in range(3):
        session = Session(f"zebra{day}", day, "/zebra/zebra-project", "/zebra/models/small")
        session.says("Always feed the zebra.").answers("The zebra is fed.")
        session.is_refused("zebra --now", f"{FAILED} Never wake the zebra.", tool="mcp__zebra")
        file = session.answers("Sorry about the zebra.").save(folder)
    file.write_text(file.read_text().replace("\n", '\n{"zebra\n', 1))

    sentiment("rules", "add", "Let the zebra sleep.", "--pattern", "zebra", "--project", "/zebra")

    shared = sentiment("report", folder, "--no-words", "--json", "--output", page).stdout

    assert "zebra" not in (shared + page.read_text()).lower()
    assert str(tmp_path) not in shared + page.read_text()
    whole, shared = findings_of(folder), json.loads(shared)
    assert shared["summary"]["overall"] == whole["summary"]["overall"]
    assert shared["coverage"]["parts_damaged"] == 1 and whole["coverage"]["problems"]
    assert [group["count"] for group in shared["groups"]] == [3, 3]
    assert [rule["before"]["rate"]["count"] for rule in shared["rules"]] == [6]
    assert [m["severity"] for m in shared["moments"]] == [m["severity"] for m in whole["moments"]]


@pytest.mark.parametrize(
    ("since", "turns"), [("2h", 1), ("3 days", 2), ("2w", 3), ("2020-01-01", 4)]
)
def test_since_takes_an_age_or_a_date(tmp_path, since, turns):
    ages_in_hours = (1000, 200, 30, 1)
    save(
        tmp_path / "timed.jsonl", *(user(f"Step {h}.", minutes_ago(60 * h)) for h in ages_in_hours)
    )
    save(tmp_path / "untimed.jsonl", user("Hello."))

    findings = findings_of(tmp_path, options=("--since", since))

    assert findings["summary"]["overall"]["turns"] == turns
    assert findings["coverage"]["conversations_without_times"] == 1
    assert max(turn["turn"] for turn in findings["uncertain"]) == 4


def test_until_includes_its_whole_day(tmp_path):
    days = [Session(f"s{day}", day).chats(*CALM) for day in range(4)]
    options = ("--since", "2026-01-02", "--until", "2026-01-03")

    findings = findings_of(tmp_path, *days, options=options)

    coverage = findings["coverage"]
    assert len(findings["conversations"]) == 2
    assert coverage["conversations_before_since"] == coverage["conversations_after_until"] == 1
    reversed_dates = ("--since", "2026-01-03", "--until", "2026-01-02")
    assert "earlier" in sentiment("report", tmp_path, *reversed_dates, exit_code=2).stderr


def test_a_moment_keeps_its_request_from_before_since_unless_words_are_left_out(tmp_path):
    session = Session("a").chats("Feed the zebra.", FAILED)
    options = ["--since", "2026-01-01T10:01:30Z"]
    [moment] = findings_of(tmp_path, session, options=options)["moments"]
    assert moment["asked"]["text"] == "Feed the zebra."
    assert "zebra" not in str(findings_of(tmp_path, options=[*options, "--no-words"]))


@pytest.mark.parametrize(
    ("folder", "options", "projects"),
    [
        ("", ["--project", "shop"], {"shop"}),
        ("", ["--project", "shop", "--project", "blog"], {"shop", "blog"}),
        ("", ["--exclude-project", "shop"], {"shop-admin", "blog"}),
        ("shop", ["--project", "."], {"shop"}),
        ("shop", ["--exclude-project", "../blog"], {"shop", "shop-admin"}),
        ("shop/api/src", ["--project", "."], {"shop"}),
        ("shop/api/src", ["--exclude-project", "."], {"shop-admin", "blog"}),
        ("", ["--project", "."], set()),
    ],
)
def test_projects_are_chosen_by_name_or_by_folder(home, monkeypatch, folder, options, projects):
    (home / ".git").mkdir(parents=True)
    for name in ("shop", "shop-admin", "blog"):
        (home / name / ".git").mkdir(parents=True)
        (home / name / "api/src").mkdir(parents=True)
        Session(name, project=str(home / name)).chats(CALM[0]).save(home / "chats")
        Session(f"{name}-2", 1, str(home / name / "deleted")).chats(CALM[1]).save(home / "chats")
    monkeypatch.chdir(home / folder)
    findings = findings_of(home / "chats", options=options)
    assert {each["project"] for each in findings["conversations"]} == projects


@pytest.mark.parametrize("project", ["shpo", "/home/ada/shpo"])
def test_a_mistyped_project_is_refused_and_not_let_through(chat, project):
    error = sentiment("report", chat, "--exclude-project", project, exit_code=1).stderr
    assert "shpo'" in error and "shop" in error


@pytest.mark.parametrize("option", ["--project", "--exclude-project"])
def test_a_project_name_is_checked_against_files_that_since_leaves_unopened(home, option):
    folder = home / ".claude/projects/any"
    Session("new", project="/home/ada/shop").chats(CALM[0]).save(folder)
    os.utime(Session("old", project="/home/ada/blog").chats(CALM[1]).save(folder), (1, 1))
    report = ("report", "--json", "--since", "2020-01-01", option)

    error = sentiment(*report, "shpo", exit_code=1).stderr
    findings = json.loads(sentiment(*report, "blog").stdout)

    assert "'shpo'" in error and "shop" in error and "blog" in error
    assert findings["coverage"]["files_before_since"] == 1
    projects = [each["project"] for each in findings["conversations"]]
    assert projects == ([] if option == "--project" else ["shop"])


def test_the_page_for_sharing_does_not_replace_the_private_one(chat, tmp_path):
    sentiment("report", chat)
    sentiment("report", chat, "--no-words")
    assert "missing row" in (tmp_path / "data/report.html").read_text()
    assert "missing row" not in (tmp_path / "data/shared-report.html").read_text()


def test_a_since_that_could_mean_two_things_is_refused(chat):
    assert "2026-03-01" in sentiment("report", chat, "--since", "3/4/26", exit_code=2).stderr


def test_what_cannot_be_read_is_named_and_the_rest_is_reported(chat):
    (chat.parent / "settings.json").write_text('{"theme": "dark"}')
    chat.write_text(chat.read_text().replace("\n", '\n{"cut off\n', 1))

    result = sentiment("report", chat.parent, "--json")

    findings = json.loads(result.stdout)
    assert len(findings["moments"]) == findings["coverage"]["files_passed_over"] == 1
    assert chat.name in result.stderr and chat.name in findings["coverage"]["problems"][0]


def test_only_the_owners_turns_are_taken(tmp_path):
    def turn(text, **sender):
        message = {"role": "user", "content": text, "__openclaw": sender}
        return {"type": "message", "message": message}

    save(
        tmp_path / "group.jsonl",
        {"type": "session", "id": "group"},
        turn("Book the room.", senderId="1", senderIsOwner=True),
        turn("You useless idiot!", senderId="2", senderIsOwner=False),
    )
    findings = findings_of(tmp_path)
    assert findings["coverage"]["conversations_of_others"] == 1
    assert "idiot" not in json.dumps(findings)


@pytest.mark.parametrize(
    ("on_terminal", "options", "opens"),
    [(True, (), True), (True, ["--no-open"], False), (False, (), False)],
)
@pytest.mark.slow
def test_the_page_opens_only_from_a_terminal(chat, tmp_path, on_terminal, options, opens):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o700)
    screen, terminal = pty.openpty()
    subprocess.run(
        [Path(sys.executable).with_name("sentiment"), "report", chat, *options],
        stdout=terminal if on_terminal else subprocess.DEVNULL,
        env=os.environ | {"BROWSER": str(browser)},
        check=True,
    )
    os.close(screen), os.close(terminal)
    assert opened.exists() == opens
    assert not opens or opened.read_text().strip() == (tmp_path / "data/report.html").as_uri()
