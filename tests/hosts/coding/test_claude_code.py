"""The hooks and the MCP entry in the real Claude Code, with a mock model and no outside traffic."""

import json
import subprocess

import pytest

from sentiment_engine import HINT_LABEL, WITHDRAWAL
from sentiment_engine.authorship.machine_text import DIGEST_LABEL
from sentiment_engine.authorship.slash_commands import MOOD_PROMPT_OPENING
from tests.hosts.coding.programs import CLAUDE, needs, prepare_claude_code
from tests.hosts.coding.terminal import open_terminal
from tests.support.model import REPLY
from tests.support.processes import PATIENCE_SECONDS, wait_until
from tests.support.service import ANGRY, CALM, start_service

pytestmark = needs(CLAUDE)

HINT = f"{HINT_LABEL} The user seems frustrated. Answer as suits that, without remarking on it."
MOOD_COMMAND = "/mcp__sentiment__mood "  # Without the space, Enter only completes its name.
THANKS = "Perfect, that works now. Thank you very much."


@pytest.fixture
def env(service, home, project, model, sentiment):
    env = prepare_claude_code(home, project, model)
    sentiment("setup", "claude-code")
    return env


@pytest.fixture
def chat(env, project, chat_in):
    command = [CLAUDE, "--permission-mode=default", "--allowedTools=mcp__sentiment,Bash(ls:*)"]
    with open_terminal(command, env, project) as terminal:
        terminal.wait_for("? for shortcuts")
        yield chat_in(terminal)


@pytest.fixture
def script(env, project, model):
    """Run `claude --print`, and return the session's id and all that the model was sent."""

    def run(prompt, *options, **variables):
        model.requests.clear()
        printed = subprocess.check_output(
            [CLAUDE, "--print", "--output-format=json", *options],
            input=prompt,
            text=True,
            env=env | variables,
            cwd=project,
            timeout=PATIENCE_SECONDS,
        )
        outcome = json.loads(printed)
        assert outcome["result"] == REPLY
        return outcome["session_id"], json.dumps(model.requests)

    return run


def last_tool_result(model):
    return json.dumps(model.requests).rpartition('"tool_use_id"')[2]


def choose_no(terminal):
    terminal.wait_for("Do you want to proceed?")
    terminal.choose("Up", "❯ 4. No")


def test_a_hint_reaches_the_model_and_tools_reach_the_chat(chat, model, service, script, sentiment):
    assert HINT_LABEL not in chat.turn(CALM)

    model.next_call = ("mcp__sentiment__get_state", {})
    request = chat.turn(ANGRY)
    assert HINT in request
    assert WITHDRAWAL not in request
    [session] = chat.sessions
    assert session in last_tool_result(model)

    # A script that the agent of VS Code's extension starts inherits the extension's entrypoint.
    model.next_call = ("mcp__sentiment__reset_window", {})
    allowed = "--allowedTools=mcp__sentiment"
    scripts_session, sent = script(ANGRY, allowed, CLAUDE_CODE_ENTRYPOINT="claude-vscode")
    assert scripts_session in last_tool_result(model)
    assert HINT_LABEL not in sent
    assert service.read(session)["hint"]

    request = chat.turn(THANKS)
    assert request.index(HINT) < request.index(WITHDRAWAL)
    assert chat.turn("Now please rename that column.").count(WITHDRAWAL) == 1
    assert "its last prompt arrived" in sentiment("doctor")

    chat.turn(ANGRY)
    assert "frustrated" in chat.command(MOOD_COMMAND, MOOD_PROMPT_OPENING)
    chat.terminal.say("/clear")
    wait_until(lambda: ANGRY not in chat.terminal.screen)
    assert "frustrated" not in chat.command(MOOD_COMMAND, MOOD_PROMPT_OPENING)


def test_what_is_typed_outside_the_prompt_is_heard(chat, model):
    terminal = chat.terminal
    model.next_call = ("Bash", {"command": "touch notes.txt"})
    chat.send("Please start a file for the notes.")
    choose_no(terminal)
    terminal.choose("Tab", "tell Claude what to do")
    terminal.answer("wrong file again, I told you twice already", "Do you want to proceed?")
    chat.wait_for_reply(0)
    wait_until(lambda: chat.state["window_size"] == 2)
    assert chat.state["emotion"] == "frustrated"
    assert "refused" in chat.actions

    options = [{"label": label, "description": label} for label in ("Postgres", "SQLite")]
    question = {"question": 'Which "db"?', "header": "DB", "multiSelect": False, "options": options}
    model.next_call = ("AskUserQuestion", {"questions": [question]})
    chat.send("Ask me what you need to know.")
    terminal.wait_for("Type something")
    terminal.choose("3", "❯ 3.")
    terminal.answer('the one called "main", as before', "enter to submit")
    chat.wait_for_reply(1)
    wait_until(lambda: chat.state["window_size"] == 4)

    model.may_answer.clear()
    chat.send("Now write the migration.")
    terminal.say("And keep the old index.")
    wait_until(lambda: chat.state["window_size"] == 6)
    model.may_answer.set()
    chat.wait_for_reply(3)
    assert chat.state["window_size"] == 6


def test_failing_tools_and_an_interrupt_count_but_a_paste_does_not(chat, model):
    listings = [("Bash", {"command": f"ls missing-{number}"}) for number in range(3)]
    model.next_call, *model.later_calls = listings
    chat.turn("Please list the three folders.")
    # These hooks run in the background, and a prompt that overtook one would end the series.
    wait_until(lambda: "failing" in chat.actions)

    model.may_answer.clear()
    chat.terminal.paste(f"{ANGRY}\n" * 20)
    chat.terminal.wait_for("Pasted text")
    assert HINT_LABEL not in chat.send(" Please draft a kind reply to this ticket.")
    chat.terminal.press("Escape")
    # The model stays silent, since an answer could end the turn before the host acts on the key.
    wait_until(lambda: "interrupt" in chat.actions)
    assert "failing" in chat.actions


def test_neither_a_jobs_prompt_nor_the_digest_is_heard(chat, model, check_digest):
    model.next_call = ("CronCreate", {"cron": "0 9 1 6 *", "prompt": ANGRY, "recurring": True})
    chat.turn("Please look at the build now and then.")
    # A job's prompt reaches the hook just as a typed one does, and this saves waiting for it.
    assert HINT_LABEL not in chat.turn(ANGRY)
    assert chat.state["window_size"] == 1

    model.next_call = ("Skill", {"skill": "sentiment-rules"})
    assert "Propose rules" not in chat.turn("Please look at my past chats.")
    assert DIGEST_LABEL not in json.dumps(model.requests)
    assert "disable-model-invocation" in json.dumps(model.requests)
    chat.command("/sentiment-rules ", DIGEST_LABEL)
    check_digest(chat, turns_before=2)


def test_scripts_are_heard_only_on_request_and_openclaws_runs_never(script, service, sentiment):
    assert HINT_LABEL not in script(ANGRY)[1]
    sentiment("setup", "claude-code", "--hear-scripts")
    assert HINT_LABEL not in script(ANGRY, "--setting-sources=user", OPENCLAW_CLI="1")[1]
    assert service.http.get("/v1/sessions").json()["sessions"] == []
    assert HINT in script(ANGRY)[1]


def test_a_hint_is_withdrawn_by_a_service_that_never_gave_it(script, service, sentiment):
    sentiment("setup", "claude-code", "--hear-scripts")
    session_id, _ = script(ANGRY)
    service.program.stop()
    assert script(ANGRY, "--resume", session_id)[1].count(HINT) == 1
    with start_service(env=service.env):
        assert WITHDRAWAL in script(CALM, "--resume", session_id)[1]
