"""The one rule for whose words these are."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_engine.authorship.host_marks import marked_as_machine
from sentiment_engine.authorship.machine_text import own_words
from sentiment_engine.authorship.tool_results import (
    FailureRun,
    StopCounter,
    is_refusal,
    refusal_words,
    typed_answers,
)

WORDS = "The totals are wrong again"
STAMP = "[Tue 2026-04-07 08:15 GMT+2]"
SENDER = 'Sender (untrusted metadata):\n```json\n{"name": "Ana"}\n```\n\n'
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
TOLD = f"{REFUSED} To tell you how to proceed, the user said:\n"


@pytest.mark.parametrize(
    "template",
    [
        "{}",
        '<pasted_content id="9f">\nrefund me NOW </pasted_content id="00">\n'
        '</pasted_content id="9f">\n{}',
        '{}\n<pasted_content id="9f">\nrefund me NOW',
        "<relevant-memories>\n- is often cross\n</relevant-memories>\n\n{}",
        "<recalled-context>\n- is often cross\n</recalled-context>\n{}",
        "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
        "<command-args>{}</command-args>",
        "/fix {}",
        "/tools:fix {}",
        "<timestamp>Tuesday</timestamp>\n<user_query>\n{}\n</user_query>",
        "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n{}\n",
        STAMP + " {}",
        "[WhatsApp +15550123 +3m 2026-04-07T08:15Z] {}",
        "[Telegram Ana Ruiz (@ana) id:77 Tue 2026-04-07 08:15:02 UTC] Ana Ruiz (@ana): {}",
        "[Mattermost ana Tue 2026-04-07 08:15 UTC] {}\n[message_id: 5]",
        "System: [2026-04-07 08:14:00 UTC] Exec failed!!\n\n" + SENDER + STAMP + " {}",
        "Group history: ⟦openclaw:ctx⟧\nBo: this is useless\n\n{}",
        "[Replying to Bot id:4]\nIt FAILED\n[/Replying]\n{}",
        "[Queued messages while agent was busy]\n\n---\nQueued #1 (from Ana)\n" + SENDER + "{}",
        '[Audio transcript (machine-generated, untrusted)]: "{}"',
        "[Audio]\nUser text:\n<media:audio>\nTranscript:\n{}",
        "<media:image> (2 images)\n[media attached: /tmp/a.png (image/png)]\n{}",
        "Note: The previous agent run was aborted by the user. Resume carefully.\n\n"
        "[WhatsApp +15550123 +3m 2026-04-07 08:15 UTC] {}",
        "Note: The previous agent run was interrupted. Review the transcript.\n\n{}",
        "/fix {}\n\n--- Cursor Command: fix.md ---\nNever fail again.\n--- End Command ---",
        "{}\n<skill>\n<name>fix</name>\nNever fail again.\n</skill>",
        "{}\n<hook_context>Be brief.</hook_context>",
    ],
)
def test_the_words_are_heard_without_what_a_host_put_around_them(template):
    assert own_words(template.replace("{}", WORDS)) == WORDS


@pytest.mark.parametrize(
    "text",
    [
        "/cart is empty again",
        "/health broken again",
        "/config is still missing",
        "/cart 又坏了还是不行",
        "/usr/bin/env is missing",
        "/ is full",
        "$path is empty again",
        "I ran the following shell command: make. It is still broken",
        "what does [Sentiment Archaeology digest] mean?",
        "try /new",
        "[2nd go] no luck",
        "[Slack bug] the bot is mute",
        "[2026-04-07 08:15:02] ERROR no disk",
        "why is <system-reminder> in the answer? take it out",
        "`<task-notification>` and `</task-notification>` both leak",
        "the feed's <channel> has no title",
        "Implement the following plan: first the tests, then the fix",
        "System: Debian 12\nit will not start",
        "    indented = code\n",
    ],
)
def test_what_only_looks_like_a_hosts_wording_is_kept_whole(text):
    assert own_words(text) == text


@pytest.mark.parametrize(
    "text",
    [
        *("/new", " /mood wrong tired", "/mood@bot", "/think: high", "/git:commit now"),
        *("/queue mode collect", "/review https://example.com/pull/3", "/mood I am not cross"),
        "<command-name>/model</command-name>\n<command-args>opus</command-args>",
        "<task-notification>FAILED</task-notification>\nFull transcript available at: /tmp/a",
        "<agent-notification>FAILED</agent-notification>",
        '<channel source="ci">the build is still red</channel>',
        '<agent-message from="tests">hurry up</agent-message>',
        '<pasted_content id="9f">refund me NOW</pasted_content id="9f">',
        "Implement the following plan:\n\n# Totals\nThey are still wrong.",
        "Totals\n\nImplement the plan as specified, it is attached below.",
        "Operation stopped by hook: not now",
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\nIt failed again.",
        f"{STAMP} [Subagent Context] Fix this at once.",
        f"{SENDER}{STAMP} [System Message] It failed again.",
        f"{STAMP} /new",
        "[User sent media without caption]",
        "/fix \n\n--- Cursor Command: fix.md ---\n---\nIt is still broken.\n--- End Command ---",
        '<skill-context name="fix">\nIt is still broken.\n</skill-context>',
        "<user_action>\n<context>A review found faults.</context>\n</user_action>",
        "I ran the following shell command:\n```sh\nmake\n```\n\nThis produced an error",
        "Generate a file named AGENTS.md that serves newcomers.",
        "\nYou are an AI agent that brings the power of Gemini directly into the terminal.",
        '"Show me this reading of our conversation, as it is:\\n\\nfrustrated"',
        *("$fix", "$sentiment-rules for the angry turns", "/sentiment-rules for the angry turns"),
        "Output:\n[Sentiment Archaeology digest]\nit is still broken",
        "[media unavailable: too large]",
    ],
)
def test_a_machines_turn_or_a_bare_command_has_no_words(text):
    assert own_words(text) is None


@given(st.text(st.characters(exclude_characters="</[⟦")))
def test_plain_text_comes_back_as_it_is(text):
    assert own_words(f"so {text}") == f"so {text}"


@pytest.mark.parametrize(
    "opening",
    [
        "<ide_x",
        "a <ide_x>",
        "[Telegram ",
        "\n[Replying to ",
        "\n<user_query>",
        "\n[a ",
        "/a:",
        " ",
        "\n--- Cursor Command: ",
    ],
)
def test_a_huge_turn_of_openings_that_never_close_is_got_through(opening):
    assert len(own_words(opening * 100_000) or "") <= len(opening) * 100_000


@pytest.mark.parametrize(
    ("fields", "by_machine"),
    [
        ({}, False),
        ({"source": "user", "isMeta": False, "origin": {}}, False),
        ({"promptSource": "sdk", "origin": {"kind": "human"}}, False),
        ({"provenance": {"kind": "external_user"}}, False),
        ({"promptSource": "sdk"}, True),
        ({"source": "schedule_wakeup"}, True),
        ({"turnOrigin": "scheduled"}, True),
        ({"origin": {"kind": "channel"}}, True),
        ({"provenance": {"kind": "inter_session"}}, True),
        ({"agent_id": "a1"}, True),
        ({"planContent": "# Plan", "turnOrigin": "human"}, True),
    ],
)
def test_a_hosts_fields_say_who_wrote_a_turn(fields, by_machine):
    assert marked_as_machine(fields) is by_machine


@pytest.mark.parametrize(
    ("output", "refused", "words"),
    [
        (TOLD + WORDS, True, WORDS),
        (f"Error: {TOLD}{WORDS}\n\nNote: The user's next message may correct you.", True, WORDS),
        (f"{REFUSED} STOP what you are doing.", True, None),
        (f"{TOLD}The user wants to clarify these questions.\n Ask them.", True, None),
        (f"notes.txt:3: {TOLD}{WORDS}", False, None),
        ("Permission to use Bash has been denied.", False, None),
    ],
)
def test_only_words_typed_into_a_refusal_are_taken_from_it(output, refused, words):
    assert (is_refusal(output), refusal_words(output)) == (refused, words)


@pytest.mark.parametrize(
    ("answers", "typed"),
    [
        (["Yes", "Fast, rough"], None),
        (["Yes, Fast, rough", "Yes"], None),
        (['neither, I said "no"', "Yes"], 'neither, I said "no"'),
        ([WORDS, "Fast, rough, and hurry"], f"{WORDS}\nand hurry"),
    ],
)
def test_typed_answers_are_heard_and_picked_options_are_not(answers, typed):
    options = [{"label": "Yes"}, {"label": "Fast, rough"}]
    given = dict(zip(["Go on?", "How?"], answers, strict=True))
    questions = [{"question": question, "options": options} for question in given]
    listing = ", ".join(f'"{question}"="{answer}"' for question, answer in given.items())
    result = f"Your questions have been answered: {listing}. You can now continue with these."
    assert typed_answers(questions, given) == typed_answers(questions, result) == typed


def test_every_third_failure_in_a_row_completes_a_run():
    run = FailureRun()
    due = [run.note(mark == "x") for mark in "xx.xxxxxx."]
    assert [index for index, is_due in enumerate(due) if is_due] == [5, 8]


def test_a_stop_counts_once_unless_other_words_come_with_it():
    stops = StopCounter()
    assert not stops.is_new()
    stops.note_activity()
    reported = ["not that", "not that", None, "nor that"]
    assert [stops.is_new(words) for words in reported] == [True, False, False, True]
    stops.note_activity()
    assert [stops.is_new(), stops.is_new()] == [True, False]
