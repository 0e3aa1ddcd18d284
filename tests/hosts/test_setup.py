"""`sentiment setup`: what it writes, and that it keeps, repeats and undoes cleanly."""

import json
import os
import plistlib
import shutil
import subprocess
import sys
import tomllib
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_sentiment.core.hosts import HOSTS
from sentiment_hosts.setup.edits import Edit, WrongShape

CLAUDE_SETTINGS = {
    "model": "opus",
    "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "date"}]}]},
}
REMOTE = "https://127.0.0.1.invalid/sentiment"


def write(path, content, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    path.chmod(mode)
    return path


def read(path):
    return json.loads(path.read_text())


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def data_dir():
    return Path(os.environ["SENTIMENT_DATA_DIR"])


def token():
    return (data_dir() / "token").read_text().strip()


def connection():
    return read(data_dir() / "clients/cursor.json")["connection"]


@pytest.fixture
def offline(monkeypatch):
    """Set-up does not try the address that it was given."""
    monkeypatch.setattr("sentiment_cli.commands.setup._conclude", lambda *_: None)
    monkeypatch.setattr("sentiment_hosts.setup.pairing.service_problem", lambda *_: None)


@pytest.mark.parametrize("client", HOSTS)
def test_set_up_is_repeatable_private_and_leaves_nothing_when_undone(client, home, sentiment):
    printed = sentiment("setup", client)
    written = files_in(home)
    assert all(str(path) in printed for path in written)
    assert any("sentiment-rules" in str(path) for path in written)
    assert token() not in printed
    assert all(token().encode() not in content for content in written.values())
    for path, content in files_in(data_dir()).items():
        assert token().encode() not in content or path.stat().st_mode & 0o077 == 0

    assert "Nothing to change." in sentiment("setup", client)
    assert files_in(home) == written

    sentiment("setup", client, "--undo")
    assert list(home.iterdir()) == []
    assert "Nothing to change." in sentiment("setup", client, "--undo")


def test_an_undo_with_another_data_folder_says_why_nothing_changed(sentiment, home, monkeypatch):
    sentiment("setup", "cursor")
    monkeypatch.setenv("SENTIMENT_DATA_DIR", str(home / "elsewhere"))
    assert "If it used another SENTIMENT_DATA_DIR" in sentiment("setup", "cursor", "--undo")


def test_the_users_own_settings_survive_set_up_and_undo(home, sentiment):
    settings = write(home / ".claude/settings.json", CLAUDE_SETTINGS)
    state = {"mcpServers": {"sentiment": {"command": "mine"}}, "history": ["é", "\ud83d"]}
    state_file = write(home / ".claude.json", "\ufeff" + json.dumps(state))

    sentiment("setup", "claude-code")
    theirs, ours = read(settings)["hooks"]["UserPromptSubmit"]
    assert theirs == CLAUDE_SETTINGS["hooks"]["UserPromptSubmit"][0]
    assert token() not in json.dumps(ours)
    assert (settings.stat().st_mode & 0o777, state_file.stat().st_mode & 0o777) == (0o644, 0o644)

    adjusted = read(settings) | {"theme": "dark"}
    adjusted["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 9
    write(settings, adjusted)
    sentiment("setup", "claude-code", "--undo")
    assert read(settings) == CLAUDE_SETTINGS | {"theme": "dark"}
    assert read(state_file) == state


@pytest.mark.parametrize("has_receipt", [True, False])
def test_a_hook_that_the_user_put_beside_ours_is_kept_once(home, sentiment, has_receipt):
    sentiment("setup", "claude-code")
    path, theirs = home / ".claude/settings.json", {"type": "command", "command": "date"}
    settings = read(path)
    (ours,) = settings["hooks"]["Stop"][0]["hooks"]
    settings["hooks"]["Stop"][0]["hooks"].append(theirs)
    write(path, settings)
    if not has_receipt:
        (data_dir() / "clients/claude-code.json").unlink()

    sentiment("setup", "claude-code")
    assert read(path)["hooks"]["Stop"] == [{"hooks": [theirs]}, {"hooks": [ours]}]
    sentiment("setup", "claude-code", "--undo")
    left = [hook for group in read(path)["hooks"]["Stop"] for hook in group["hooks"]]
    assert left == [theirs]


@pytest.mark.parametrize("has_receipt", [True, False])
def test_the_users_additions_to_our_entry_last_until_it_is_undone(home, sentiment, has_receipt):
    sentiment("setup", "gemini")
    settings = read(path := home / ".gemini/settings.json")
    settings["mcpServers"]["sentiment"]["excludeTools"] = ["get_state"]
    write(path, settings)
    if not has_receipt:
        (data_dir() / "clients/gemini.json").unlink()

    sentiment("setup", "gemini")
    assert read(path) == settings
    sentiment("setup", "gemini", "--undo")
    assert not path.exists() or "sentiment" not in path.read_text()


@pytest.mark.parametrize("theirs", ["# to try later\n", "# a proxy\n[providers.x]\nport = 1\n"])
def test_comments_below_our_table_survive_an_undo(home, sentiment, theirs):
    sentiment("setup", "codex")
    path = home / ".codex/config.toml"
    path.write_text(f"{path.read_text()}\n{theirs}")
    sentiment("setup", "codex", "--undo")
    assert path.read_text().strip() == theirs.strip()


@pytest.mark.usefixtures("linux", "managers")
def test_a_repair_of_the_service_keeps_its_broker_and_variables(home, sentiment, monkeypatch):
    monkeypatch.setenv("SENTIMENT_MEMORY_URL", "http://127.0.0.1:9")
    sentiment("setup", "service", "--with-broker")
    before = files_in(home) | files_in(data_dir())
    monkeypatch.delenv("SENTIMENT_MEMORY_URL")
    sentiment("setup", "service")
    assert files_in(home) | files_in(data_dir()) == before


def test_hooks_added_later_keep_the_version_that_cursor_needs(home, sentiment):
    sentiment("setup", "cursor")
    path = home / ".cursor/hooks.json"
    write(path, read(path) | {"hooks": {"stop": [{"command": "date"}]}})
    sentiment("setup", "cursor", "--undo")
    assert read(path) == {"version": 1, "hooks": {"stop": [{"command": "date"}]}}


def test_a_linked_settings_file_stays_a_link(home, sentiment):
    real = write(home / "dotfiles/hooks.json", {"version": 1})
    (home / ".cursor").mkdir()
    (home / ".cursor/hooks.json").symlink_to(real)
    sentiment("setup", "cursor")
    assert "beforeSubmitPrompt" in read(real)["hooks"]


@pytest.mark.parametrize(
    "name", [".cursor/hooks.json", ".cursor/commands/sentiment-rules.md", ".cursor"]
)
def test_a_link_to_nothing_is_as_it_was_after_an_undo(home, sentiment, name):
    link, target = home / name, home / "a/dotfiles/target"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)
    before = set(home.rglob("*"))
    sentiment("setup", "cursor")
    assert link.is_symlink() and target.exists()
    assert "Nothing to change." in sentiment("setup", "cursor")
    sentiment("setup", "cursor", "--undo")
    assert set(home.rglob("*")) == before and link.is_symlink()


@pytest.mark.parametrize("name", [".cursor/hooks.json", ".cursor"])
def test_a_link_that_was_made_later_stays_and_loses_our_hooks(home, sentiment, name):
    sentiment("setup", "cursor")
    (home / name).symlink_to((home / name).rename(home / "moved"))
    sentiment("setup", "cursor", "--undo")
    assert (home / name).is_symlink() and (home / name).exists()
    assert b"sentiment" not in b"".join(files_in(home).values())


@pytest.mark.parametrize("client", HOSTS)
def test_an_undo_saves_a_command_that_the_user_edited(home, sentiment, client):
    sentiment("setup", client)
    path = min(path for path in files_in(home) if "sentiment-rules" in str(path))
    write(path, edited := path.read_text() + "Answer in Dutch.")
    assert f"{path}.bak" in sentiment("setup", client, "--undo")
    assert files_in(home) == {Path(f"{path}.bak"): edited.encode()}


def test_repairs_lose_neither_an_edit_nor_the_file_that_was_there_first(home, sentiment):
    path = write(home / ".cursor/commands/sentiment-rules.md", "first")
    sentiment("setup", "cursor")
    ours = path.read_text()
    for edit in ("second", "third", "second"):
        write(path, edit)
        sentiment("setup", "cursor")
        assert path.read_text() == ours
    sentiment("setup", "cursor", "--undo")
    kept = {each.name.removeprefix(path.name): text for each, text in files_in(home).items()}
    assert kept == {"": b"first", ".bak": b"second", ".2.bak": b"third"}


@pytest.mark.parametrize(
    ("client", "variable", "names"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ["settings.json", ".claude.json"]),
        ("codex", "CODEX_HOME", ["hooks.json", "config.toml"]),
        ("gemini", "GEMINI_CLI_HOME", [".gemini/settings.json"]),
    ],
)
def test_a_hosts_own_folder_is_followed(home, sentiment, monkeypatch, client, variable, names):
    monkeypatch.setenv(variable, str(home / "work"))
    sentiment("setup", client)
    assert set(files_in(home)) >= {home / "work" / name for name in names}
    assert list(home.iterdir()) == [home / "work"]


@pytest.mark.parametrize(
    "theirs",
    [
        '# mine\nmodel = "m"  # the best\nsince = 2026-01-01\n',
        '[mcp_servers.docs]\ncommand = "docs"  # mine\n\n[tui]\ntheme = "dark"\n',
        '[mcp_servers.a]\nurl = "a"\n\n[tui]\nx = 1\n\n[mcp_servers.b]\nurl = "b"\n',
        'mcp_servers = {docs = {command = "docs"}}\n',
        'mcp_servers.docs.command = "docs"\nmodel = "m"\n',
        '[mcp_servers.sentiment]\ncommand = "mine"\ncwd = "/code"\n',
        'model = "m"\r\n[tui]\r\ntheme = "dark"',
    ],
)
def test_codexs_settings_keep_their_values_and_comments(home, sentiment, theirs):
    path = write(home / ".codex/config.toml", theirs)
    sentiment("setup", "codex")
    expected, changed = tomllib.loads(theirs), tomllib.loads(path.read_text())
    ours = {"sentiment": changed["mcp_servers"]["sentiment"]}
    assert changed == expected | {"mcp_servers": expected.get("mcp_servers", {}) | ours}
    assert "cwd" not in ours["sentiment"]
    assert "Nothing to change." in sentiment("setup", "codex")

    sentiment("setup", "codex", "--undo")
    assert tomllib.loads(path.read_text()) == expected
    assert path.read_text().count("#") == theirs.count("#")


def test_damaged_toml_stops_everything(home, sentiment):
    write(home / ".codex/config.toml", "model = \n")
    before = files_in(home)
    assert "line 1" in sentiment("setup", "codex", exit_code=1)
    assert files_in(home) == before


def test_a_dry_run_shows_the_changes_and_writes_nothing(home, sentiment):
    assert "hooks.beforeSubmitPrompt +=" in sentiment("setup", "cursor", "--dry-run")
    assert list(home.iterdir()) == []
    assert not data_dir().exists()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{\n// mine\n"a": 1}', "line 2"),
        ("[]", "should hold a JSON object"),
        ('{"mcpServers": []}', "mcpServers should be an object"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_stops_everything(home, sentiment, content, complaint):
    write(home / ".cursor/mcp.json", content)
    before = files_in(home)
    assert complaint in sentiment("setup", "cursor", exit_code=1)
    assert files_in(home) == before


def test_a_remote_service_is_never_given_the_local_token(home, sentiment, offline):
    sentiment("setup", "cursor")
    assert "remote-secret" not in sentiment(
        "setup", "cursor", "--url", REMOTE, typed="remote-secret\n"
    )
    assert (connection()["url"], connection()["token"]) == (REMOTE, "remote-secret")
    assert b"remote-secret" not in b"".join(files_in(home).values())
    assert "Nothing to change." in sentiment("setup", "cursor", "--url", REMOTE)


def test_a_plain_set_up_keeps_the_address_and_its_token(sentiment, offline, monkeypatch):
    sentiment("setup", "cursor", "--url", REMOTE, typed="remote-secret\n")
    monkeypatch.setenv("SENTIMENT_TOKEN", "the-local-one")
    for _ in range(2):
        assert "Nothing to change." in sentiment("setup", "cursor")
    assert (connection()["url"], connection()["token"]) == (REMOTE, "remote-secret")

    sentiment("setup", "cursor", "--undo")
    sentiment("setup", "cursor")
    assert connection()["token"] == "the-local-one"


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("http://service.invalid", "in the clear"),
        ("https://me:secret@service.invalid", "http(s)://HOST"),
        ("https://service.invalid:port", "http(s)://HOST"),
        ("service.invalid", "must start with http"),
    ],
)
def test_an_unsafe_or_broken_address_is_refused(sentiment, url, complaint):
    assert complaint in sentiment("setup", "cursor", "--url", url, "--dry-run", exit_code=1)


@pytest.fixture
def openclaw(home):
    return write(home / ".openclaw/openclaw.json", "{}")


@pytest.mark.parametrize("secret", ["marker", 'marker"quote', "marker\\slash"])
def test_a_token_is_never_shown_however_json_spells_it(openclaw, sentiment, monkeypatch, secret):
    monkeypatch.setenv("SENTIMENT_TOKEN", secret)
    printed = sentiment("setup", "openclaw", "--url", REMOTE, "--dry-run")
    assert '***"' in printed
    assert "marker" not in printed


def test_a_token_that_openclaw_would_expand_is_refused(openclaw, sentiment, monkeypatch):
    monkeypatch.setenv("SENTIMENT_TOKEN", "a${HOME}b")
    assert "Choose another token" in sentiment("setup", "openclaw", "--dry-run", exit_code=1)


def test_openclaw_must_be_there_first(sentiment):
    assert "openclaw onboard" in sentiment("setup", "openclaw", exit_code=1)


def test_openclaws_easily_missed_switches_are_set(openclaw, sentiment):
    write(openclaw, "{ // mine\n channels: {whatsapp: {}}, plugins: {$include: 'plugins.json5'},}")
    write(openclaw.parent / "plugins.json5", "{allow: ['other']}")
    printed = sentiment("setup", "openclaw", "--observe-only", "--dry-run")
    for line in (
        "plugins.entries.sentiment.hooks.allowConversationAccess = true",
        "plugins.entries.sentiment.config.observeOnly = true",
        "channels.whatsapp.pluginHooks.messageReceived = true",
        'plugins.allow += "sentiment"',
        "OpenClaw drops comments",
    ):
        assert line in printed


def test_no_list_is_started_that_would_turn_other_plugins_or_hooks_off(openclaw, sentiment):
    write(openclaw, {"hooks": {"internal": {"enabled": True}}})
    assert "plugins.allow" not in sentiment("setup", "openclaw", "--dry-run")
    scratchpad = sentiment("setup", "openclaw", "--route", "scratchpad", "--dry-run")
    assert "hooks.internal.entries" not in scratchpad


def test_a_change_that_openclaw_refuses_is_rolled_back(openclaw, home, sentiment, managers):
    managers.answer("openclaw", 1)
    before = files_in(home)
    assert "openclaw config patch --stdin` failed" in sentiment("setup", "openclaw", exit_code=1)
    assert files_in(home) == before
    assert managers.calls == ["openclaw config patch --stdin"]


def test_the_tools_route_keeps_one_passage_in_agents_md(openclaw, sentiment, managers):
    managers.answer("openclaw", 0)
    agents = write(openclaw.parent / "workspace/AGENTS.md", "# Mine\r\nBe kind.")
    for _ in range(2):
        sentiment("setup", "openclaw", "--route", "tools")
    assert agents.read_text().count("push_message") == 1
    sentiment("setup", "openclaw", "--undo")
    assert agents.read_bytes() == b"# Mine\r\nBe kind."

    sentiment("setup", "openclaw", "--route", "tools")
    agents.write_bytes(agents.read_bytes() + b"Be brief.")
    sentiment("setup", "openclaw", "--undo")
    assert agents.read_bytes() == b"# Mine\r\nBe kind.\nBe brief."


def test_an_undo_that_openclaw_finds_too_large_is_finished_by_hand(openclaw, sentiment, managers):
    managers.answer("openclaw", 0)
    sentiment("setup", "openclaw")
    write(openclaw, {"plugins": {"entries": {"sentiment": {"enabled": True}}}})
    managers.answer("openclaw", 1, "Config write rejected: (size-drop:1154->294)")
    assert "by hand" in sentiment("setup", "openclaw", "--undo", exit_code=1)
    write(openclaw, {})
    sentiment("setup", "openclaw", "--undo")
    assert list(openclaw.parent.iterdir()) == [openclaw]


def test_a_hook_of_the_same_name_comes_back_after_an_undo(openclaw, sentiment, managers):
    managers.answer("openclaw", 0)
    theirs = write(openclaw.parent / "hooks/sentiment-inject/HOOK.md", "mine")
    for _ in range(2):
        printed = sentiment("setup", "openclaw", "--route", "scratchpad", "--heartbeat")
    assert "sentiment scratchpad --gateway" in printed
    assert "agent:bootstrap" in theirs.read_text()
    sentiment("setup", "openclaw", "--undo")
    assert files_in(theirs.parent) == {theirs: b"mine"}


@pytest.fixture
def linux(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")


@pytest.mark.usefixtures("linux")
def test_the_service_starts_with_this_shells_settings(home, sentiment, managers, monkeypatch):
    secret = 'a"b$c`d\\e%f'
    monkeypatch.setenv("SENTIMENT_TOKEN", secret)
    sentiment("setup", "service", "--with-broker")

    unit = (home / ".config/systemd/user/sentiment.service").read_text()
    assert '"sentiment_cli" "up"' in unit
    assert "SENTIMENT_TOKEN" not in unit
    environment = data_dir() / "clients/sentiment.env"
    assert environment.stat().st_mode & 0o077 == 0
    # systemd documents its double-quoted values as following the shell's rules.
    script = '. "$0"; printf %s "$SENTIMENT_TOKEN"'
    assert subprocess.check_output(["sh", "-c", script, environment], text=True, env={}) == secret
    assert "loginctl enable-linger" in managers.calls
    assert managers.calls[-1] == "systemctl --user restart sentiment.service"

    sentiment("setup", "service", "--undo")
    assert managers.calls[-1] == "systemctl --user disable --now sentiment.service"
    assert list(home.iterdir()) == []


@pytest.mark.integration
@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="Run scripts/install/deploy-tools")
def test_systemd_accepts_the_units(openclaw, home, sentiment, managers, tmp_path):
    managers.answer("openclaw", 0)
    write(openclaw, {"agents": {"defaults": {"workspace": '~/100% "odd" $place'}}})
    sentiment("setup", "service")
    sentiment("setup", "openclaw", "--route", "scratchpad", "--hours", "22-2")

    units = sorted((home / ".config/systemd/user").iterdir())
    assert len(units) == 3
    env = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}
    verify = ["systemd-analyze", "--user", "--man=no", "verify", *units]
    verified = subprocess.run(verify, env=env, capture_output=True, text=True)
    assert verified.returncode == 0, verified.stderr
    assert "sentiment" not in verified.stderr

    calendar = units[1].read_text().partition("OnCalendar=")[2].splitlines()[0]
    times = ["--iterations=3", "--base-time=2027-01-01 01:35"]
    elapses = subprocess.check_output(["systemd-analyze", "calendar", *times, calendar], text=True)
    assert all(time in elapses for time in ("01:40:00", "01:50:00", "22:00:00"))


def test_launchd_gets_an_agent_for_the_service_and_one_for_the_timer(
    openclaw, home, sentiment, managers, monkeypatch
):
    monkeypatch.setattr(sys, "platform", "darwin")
    managers.answer("openclaw", 0)
    sentiment("setup", "service")
    sentiment("setup", "openclaw", "--route", "scratchpad", "--hours", "9-17")

    agents = sorted((home / "Library/LaunchAgents").iterdir())
    timer, service = (plistlib.loads(path.read_bytes()) for path in agents)
    assert (service["ProgramArguments"][-1], service["RunAtLoad"]) == ("serve", True)
    assert service["ExitTimeOut"] == 90
    times = timer["StartCalendarInterval"]
    assert (len(times), times[-1]) == (48, {"Hour": 16, "Minute": 50})
    assert f"launchctl bootstrap gui/{os.getuid()} {agents[1]}" in managers.calls


def test_launchd_is_given_time_to_let_the_old_job_go(sentiment, managers, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "darwin")
    sentiment("setup", "service")
    stopping = tmp_path / "stopping"
    managers.follow(
        "launchctl",
        f'[ "$1" = bootout ] && touch {stopping} && exit 0',
        f'rm {stopping} && echo "Bootstrap failed: 5: Input/output error" && exit 5',
        "exit 0",
    )
    sentiment("setup", "service", "--with-broker")
    assert [call.split()[1] for call in managers.calls[-3:]] == ["bootout", *["bootstrap"] * 2]


def test_the_old_job_runs_again_when_launchd_refuses_the_new(
    home, sentiment, managers, monkeypatch
):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("sentiment_hosts.setup.system._BUSY_SECONDS", 0)
    sentiment("setup", "service")
    before = files_in(home)
    managers.follow("launchctl", '[ "$1" = bootstrap ] && grep -q ">up<" "$3" && exit 5', "exit 0")
    printed = sentiment("setup", "service", "--with-broker", exit_code=1)
    assert "failed" in printed
    assert "Going on" not in printed
    assert files_in(home) == before
    assert [call.split()[1] for call in managers.calls[-3:]] == ["bootout", *["bootstrap"] * 2]


@pytest.mark.usefixtures("linux")
def test_nothing_stays_when_the_service_manager_refuses(home, sentiment, managers):
    managers.answer("systemctl", 1)
    assert "daemon-reload` failed" in sentiment("setup", "service", exit_code=1)
    assert files_in(home) == {}


@pytest.mark.usefixtures("linux")
def test_a_timer_is_stopped_again_when_a_later_step_fails(openclaw, sentiment, managers):
    managers.answer("openclaw", 1)
    sentiment("setup", "openclaw", "--route", "scratchpad", exit_code=1)
    assert managers.calls[-1] == "systemctl --user disable --now sentiment-scratchpad.timer"


KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.integers(0, 2) | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=6,
)
EDITS = st.builds(
    Edit, st.lists(KEYS, min_size=1, max_size=3).map(tuple), st.just("ours"), st.booleans()
)


@given(st.dictionaries(KEYS, VALUES), st.lists(EDITS, max_size=4, unique_by=lambda edit: edit.keys))
def test_undoing_any_edits_gives_the_document_back(document, edits):
    edited = deepcopy(document)
    try:
        made = [edit.make(edited) for edit in edits]
    except WrongShape:
        return
    assert not made or made[-1].is_in(edited)
    for edit in reversed(made):
        edit.undo(edited)
    assert edited == document
