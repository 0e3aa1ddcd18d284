"""Whose words and deeds the hook routes count, and when they withdraw a hint."""

from contextlib import ExitStack

import pytest

from mcp_sentiment.core.hosts import HOSTS
from sentiment_engine import WITHDRAWAL
from tests.support.processes import Sentiment
from tests.support.service import ANGRY, CALM, start_service

THANKS = "Perfect, that works now. Thank you very much."
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
QUESTIONS = {"questions": [{"question": "Which?", "options": [{"label": "It is still broken"}]}]}


class HookCaller:
    def __init__(self, service, session, name="claude-code"):
        self.service = service
        self.session = session
        self.host = HOSTS[name]

    def post(self, event, **fields):
        body = {self.host.session_field: self.session, "hook_event_name": event, **fields}
        response = self.service.http.post(f"/v1/hooks/{self.host.name}", json=body)
        return self.host.hint_in(response.raise_for_status().json()) or ""

    def say(self, prompt, **fields):
        return self.post(self.host.prompt_event, prompt=prompt, **fields)

    def run_tool(self, response, name="Bash", given=None, **fields):
        call = {"tool_name": name, "tool_input": given, "tool_response": response}
        return self.post("PostToolBatch", tool_calls=[call], **fields)

    @property
    def state(self):
        return self.service.read(self.session)["state"]

    def actions(self):
        """The signal, once a message has followed."""
        self.say(CALM)
        return next(signal for signal in self.state["signals"] if signal["name"] == "actions")


@pytest.fixture
def claude(shared, session):
    return HookCaller(shared, session)


@pytest.mark.parametrize("name", HOSTS)
def test_a_hinted_stretch_is_withdrawn_once_where_the_host_keeps_hints(shared, session, name):
    chat = HookCaller(shared, session, name)
    assert chat.say(CALM) == ""
    for _ in range(2):
        assert "seems frustrated" in chat.say(ANGRY)
        assert chat.post(chat.host.reply_event, **{chat.host.reply_field: "Sorry."}) == ""
        assert "seems frustrated" in chat.say(f"{ANGRY}!")
        assert chat.say(THANKS) == ("" if name == "cursor" else WITHDRAWAL)
        assert chat.say(CALM) == ""


def test_a_hint_is_withdrawn_even_when_its_window_has_gone(claude, shared, session):
    claude.say(ANGRY)
    shared.http.delete(f"/v1/sessions/{session}")
    assert claude.say(CALM) == WITHDRAWAL


def test_the_callers_word_on_its_history_beats_the_services_memory(claude):
    assert claude.say(CALM, hint_stands=True) == WITHDRAWAL
    assert "seems frustrated" in claude.say(ANGRY, hint_stands=True)
    assert claude.say(THANKS, hint_stands=False) == ""


def test_a_withheld_hint_is_not_withdrawn_but_an_earlier_one_is():
    with start_service(env={"SENTIMENT_HINT_HOLDOUT": "1"}) as service:
        chat = HookCaller(service, "s")
        assert (chat.say(ANGRY), chat.say(THANKS)) == ("", "")
        assert chat.say(ANGRY, hint_stands=True) == WITHDRAWAL


@pytest.mark.integration
def test_bridges_that_take_turns_withdraw_once(kafka):
    with ExitStack() as stack:
        stack.enter_context(Sentiment("worker", env=kafka.env))
        first, second = (
            HookCaller(stack.enter_context(start_service(env=kafka.env)), "s") for _ in range(2)
        )
        for bridge in (first, second):
            bridge.service.push(CALM, "warm-up")
        assert "seems frustrated" in first.say(ANGRY)
        second.service.push(CALM, "warm-up")
        second.service.program.wait_until(lambda: second.state["window_size"] == 1)
        assert second.say(THANKS) == WITHDRAWAL
        first.service.program.wait_until(lambda: first.state["window_size"] == 2)
        assert first.say(CALM) == ""


@pytest.mark.parametrize(
    "fields",
    [
        {"source": "sdk"},
        {"source": "schedule_wakeup"},
        {"timestamp": "2027-01-02T10:00:00Z"},
        {"cursor_version": "3.20"},
    ],
)
def test_the_hosts_own_fields_come_before_the_wording(claude, fields):
    assert claude.say(ANGRY, **fields) == ""
    assert claude.state["window_size"] == 0


def test_a_time_stamp_beside_claude_codes_own_fields_is_no_mark_of_another_program(claude):
    assert claude.say(ANGRY, timestamp="2027-01-02T10:00:00Z", prompt_id="p1", source="user")


def test_prompts_of_one_turn_each_count(claude):
    for prompt in (CALM, "And keep the old index."):
        claude.say(prompt, prompt_id="the running turn")
    assert claude.state["window_size"] == 2


@pytest.mark.parametrize("job", [ANGRY, f"{ANGRY} " * 40], ids=["short", "cut short"])
def test_a_scheduled_prompt_is_not_heard_while_its_job_is_listed(claude, shared, session, job):
    listed = job if len(job) <= 1000 else f"{job[:1000]}… [+{len(job) - 1000} chars]"
    claude.post("Stop", session_crons=[{"id": "j", "prompt": listed}])
    assert claude.say(job) == ""
    assert claude.state["window_size"] == 0
    assert HookCaller(shared, f"{session}-other").say(job)
    claude.post("Stop", session_crons=[])
    assert claude.say(job)


def test_a_typed_refusal_is_heard_but_leaves_nothing_to_withdraw(claude):
    assert claude.run_tool(f"{REFUSED} To tell you how to proceed, the user said:\n{ANGRY}") == ""
    assert (claude.state["emotion"], claude.state["window_size"]) == ("frustrated", 1)
    assert claude.say(THANKS) == ""


def test_words_that_refuse_several_calls_at_once_count_once(claude):
    calls = [{"tool_use_id": name, "refused": True, "typed": ANGRY} for name in "ab"]
    claude.post("PostToolBatch", tool_calls=calls)
    assert claude.state["window_size"] == 1


def test_a_typed_answer_is_heard_and_a_picked_one_or_a_tools_output_is_not(claude):
    answer = 'The user answered: "Which?"="{}". Read the answers carefully.'
    claude.run_tool(answer.format("It is still broken"), "AskUserQuestion", QUESTIONS)
    claude.run_tool(answer.format(ANGRY), "Read", QUESTIONS)
    assert claude.state["window_size"] == 0
    claude.run_tool(answer.format(ANGRY), "AskUserQuestion", QUESTIONS)
    assert claude.state["emotion"] == "frustrated"


FAILS, WORKS = ("PostToolUseFailure", {}), ("PostToolUse", {})


@pytest.mark.parametrize(
    ("name", "events", "cue"),
    [
        ("claude-code", [("Interrupt", {"source": "user", "reason": "stop"})], "interrupt"),
        (
            "claude-code",
            [("Interrupt", {"source": "user", "reason": "permission_denied"})],
            "refus",
        ),
        ("claude-code", [("Interrupt", {"source": "session", "reason": "stop"})], None),
        ("claude-code", [FAILS] * 3, "failing"),
        ("claude-code", [FAILS, FAILS, WORKS, FAILS], None),
        ("claude-code", [("PostToolUseFailure", {"agent_id": "a"})] * 3, None),
        ("cursor", [("stop", {"status": "aborted"})], "interrupt"),
        ("cursor", [("stop", {"status": "completed"})], None),
        ("cursor", [("postToolUseFailure", {"failure_type": "permission_denied"})] * 3, None),
        ("cursor", [("postToolUseFailure", {"failure_type": "error"})] * 3, "failing"),
        ("codex", [("Interrupt", {})], "interrupt"),
    ],
)
def test_what_happens_without_words_is_a_cue(shared, session, name, events, cue):
    chat = HookCaller(shared, session, name)
    for event, fields in events:
        assert chat.post(event, **fields) == ""
    evidence = " ".join(chat.actions()["evidence"])
    assert cue in evidence if cue else not evidence
    assert shared.read(session)["strategy"]["style"] == "neutral"


def test_one_interrupt_that_two_events_report_counts_once(claude, shared, session):
    once = HookCaller(shared, f"{session}-once")
    for chat in (once, claude):
        chat.post("Interrupt", source="user", reason="stop", prompt_id="p1")
    claude.post("PostToolUseFailure", is_interrupt=True, prompt_id="p1")
    assert claude.actions()["score"] == pytest.approx(once.actions()["score"], abs=0.01)


@pytest.mark.parametrize("junk", [None, 5, "x", [None], [{"prompt": 5, "typed": 5}], {"a": []}])
def test_fields_of_the_wrong_kind_never_fail_the_hook(claude, junk):
    names = ["prompt", "tool_calls", "session_crons", "last_assistant_message", "prompt_id"]
    for event in ("Stop", "PostToolBatch", "Interrupt", "Unknown", junk):
        assert claude.post(event, **dict.fromkeys([*names, "source", "reason"], junk)) == ""
