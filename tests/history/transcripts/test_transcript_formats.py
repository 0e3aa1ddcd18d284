"""Each program's transcripts are recognised, and only people and replies are kept."""

import gzip
import json
import zipfile

import pytest

from sentiment_history.transcripts import (
    ProblemLog,
    TranscriptError,
    read_conversations,
    read_entries,
)
from tests.support.commands import START, said, save, sentiment, user

EXCHANGE = ["user: the build fails", "assistant: Fixed."]
MESSAGES = [user("the build fails"), {"role": "assistant", "content": "Fixed."}]


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    "values",
    [
        [MESSAGES],
        MESSAGES,
        [{"messages": MESSAGES}],
        [{"model": "any", "system": "Be brief.", "messages": MESSAGES, "stream": False}],
        [{"conversations": [{"messages": MESSAGES}]}],
        [{"ok": True, "result": {"content": [text("{}")], "details": {"messages": MESSAGES}}}],
    ],
    ids=["array", "lines", "object", "API request", "list of conversations", "tool answer"],
)
def test_every_wrapping_gives_the_same_conversation(tmp_path, values):
    assert said(save(tmp_path / "chat.json", *values)) == [("chat", EXCHANGE)]


def test_labels_and_other_fields_come_with_a_packed_conversation(tmp_path):
    labelled = [user("ugh", labels={"frustration": 1}), MESSAGES[1]]
    lines = [{"accept": ["concise"], "messages": labelled, "id": name} for name in ("a", 7)]
    path = tmp_path / "set.jsonl.gz"
    path.write_bytes(gzip.compress(save(tmp_path / "plain", *lines).read_bytes()))
    first, second = read_conversations(path)
    assert (first.id, second.id) == ("a", "7")
    assert [entry.labels for entry in first.entries] == [{"frustration": 1}, None]
    assert first.fields == {"accept": ["concise"], "id": "a"}


def test_conversations_without_ids_are_numbered(tmp_path):
    path = save(tmp_path / "chat.jsonl", MESSAGES, MESSAGES)
    assert said(path) == [("chat", EXCHANGE), ("chat:2", EXCHANGE)]


def test_a_dump_of_the_topic_is_split_by_session_and_reset(tmp_path):
    path = save(
        tmp_path / "topic.jsonl",
        user("one", session_id=7),
        user("two"),
        {"type": "feedback", "session_id": "7", "verdict": "right"},
        {"type": "reset", "session_id": "7"},
        user("three", session_id="7"),
        user("four", session_id="main"),
    )
    assert said(path) == [
        ("7", ["user: one"]),
        ("7", ["user: three"]),
        ("main", ["user: two", "user: four"]),
    ]


def test_openai_tool_and_system_turns_are_not_the_person(tmp_path):
    messages = [
        {"role": "system", "content": "You are terse."},
        user([text("the build"), {"type": "image_url", "image_url": {"url": "x"}}, text("fails")]),
        {"role": "assistant", "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "FAILED!! " * 100_000},
        {"type": "function_call_output", "output": "FAILED"},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Ok"}],
        },
    ]
    [(_, turns)] = said(save(tmp_path / "chat.json", messages))
    assert turns == ["system: ", "user: the build\nfails", "system: ", "assistant: Ok"]


def test_anthropic_tool_results_and_thinking_are_left_out(tmp_path):
    result = {"type": "tool_result", "tool_use_id": "1", "content": [text("FAILED again!!")]}
    messages = [
        user([result, text("the build fails")]),
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "input": {}}]},
        user([result]),
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, text("Fixed.")]},
    ]
    assert said(save(tmp_path / "chat.json", messages)) == [("chat", EXCHANGE)]


def claude_line(role, content, **fields):
    message = {"role": role, "content": content}
    when = "2026-01-01T10:00:00.000Z"
    return {"type": role, "sessionId": "s", "timestamp": when, "message": message, **fields}


def test_claude_code_keeps_what_the_person_typed(tmp_path):
    opened = text("<ide_opened_file>broken.py</ide_opened_file>")
    path = save(
        tmp_path / "4f1c.jsonl",
        {"type": "summary", "summary": "A build"},
        claude_line("user", [opened, text("the build fails")], origin={"kind": "human"}),
        *(claude_line("user", "no", **{flag: True}) for flag in ("isMeta", "isSidechain")),
        claude_line("user", "no", isCompactSummary=True),
        claude_line("user", "no", origin={"kind": "task-notification"}),
        claude_line("user", "no", promptSource="system"),
        claude_line("user", [{"type": "tool_result", "content": "no"}, text("Tool loaded.")]),
        claude_line("user", "<command-name>/clear</command-name>"),
        claude_line("user", "<local-command-stdout>no</local-command-stdout>"),
        claude_line("user", "<local-command-caveat>no</local-command-caveat>"),
        claude_line("user", "<task-notification>3 jobs FAILED!!</task-notification>"),
        claude_line("user", [text("[Request interrupted by user]")]),
        claude_line("assistant", [{"type": "tool_use", "name": "Bash"}]),
        claude_line("assistant", [text("Fixed.")]),
        {"type": "attachment", "attachment": {"type": "hook_additional_context"}},
    )
    assert said(path) == [("4f1c", EXCHANGE)]
    assert next(read_conversations(path)).messages[0].timestamp == START


OPENCLAW = [
    user("the build fails", START, __openclaw={"seq": 1}),
    user("/mood", START, __openclaw={"seq": 2}),
    {"role": "assistant", "content": [text("Reading: calm")], "model": "gateway-injected"},
    user("a subagent FAILED!!", START, provenance={"kind": "inter_session"}),
    user("[OpenClaw heartbeat poll]", START, __openclaw={"seq": 5}),
    {"role": "toolResult", "content": [text("no")], "details": {"messages": []}, "__openclaw": {}},
    {"role": "assistant", "content": [text("Fixed.")], "provider": "any", "timestamp": START},
]
EVENTS = [{"type": "message", "id": "e", "message": message} for message in OPENCLAW]


def test_openclaw_history_is_read_once_though_it_lists_its_messages_twice(tmp_path):
    history = {"items": OPENCLAW, "messages": OPENCLAW, "sessionKey": "agent:main:main"}
    assert said(save(tmp_path / "history.json", history)) == [("agent:main:main", EXCHANGE)]


def test_an_openclaw_voice_message_is_the_persons_own_words(tmp_path):
    heard = '[Audio transcript (machine-generated, untrusted)]: "the \\"build\\" fails"'
    path = save(tmp_path / "a.json", [user(heard, __openclaw={})])
    assert said(path) == [("a", ['user: the "build" fails'])]


def test_an_openclaw_archive_starts_afresh_at_a_reset(tmp_path):
    lines = [{"type": "session", "version": 4}, *EVENTS, {"type": "reset"}, EVENTS[0]]
    assert said(save(tmp_path / "a.jsonl", *lines)) == [("a", EXCHANGE), ("a", EXCHANGE[:1])]


def test_an_openclaw_bundle_counts_each_message_once(tmp_path):
    trace = {"traceSchema": "openclaw-trajectory", "source": "transcript", "type": "user.message"}
    events = [{**trace, "data": {"message": message}} for message in OPENCLAW]
    save(tmp_path / "events.jsonl", *events, {**events[0], "source": "runtime"})
    save(tmp_path / "session-branch.json", {"header": {"type": "session"}, "entries": EVENTS})
    save(tmp_path / "tools.json", [{"name": "exec"}])
    assert said(tmp_path / "events.jsonl") == [("events", EXCHANGE)]
    assert said(tmp_path) == [("session-branch", EXCHANGE)]


def test_openclaw_senders_are_kept_apart(tmp_path):
    messages = [
        user("owner on the web", __openclaw={}),
        user("in a group", __openclaw={"senderId": "111"}),
        {"role": "assistant", "content": "to 111", "__openclaw": {}},
        user("direct", __openclaw={"senderIsOwner": False, "transport": {"conversationRef": "c"}}),
        user("unnamed", __openclaw={"senderIsOwner": False}),
        user("owner on a phone", __openclaw={"senderId": "100", "senderIsOwner": True}),
    ]
    assert said(save(tmp_path / "h.json", {"sessionKey": "k", "messages": messages})) == [
        ("k", ["user: owner on the web", "user: owner on a phone"]),
        ("k#111", ["user: in a group", "assistant: to 111"]),
        ("k#c", ["user: direct"]),
        ("k#guest", ["user: unnamed"]),
    ]


def chatgpt(name):
    def node(parent, role, *parts, kind="text", **fields):
        content = {"content_type": kind, "parts": list(parts)}
        message = {"author": {"role": role}, "content": content, "create_time": None, **fields}
        return {"parent": parent, "message": message}

    hidden = {"is_visually_hidden_from_conversation": True}
    mapping = {
        "h": node("g", "assistant", "Fixed.", recipient="all"),
        "root": {"parent": None, "message": None},
        "a": node("root", "system", "no"),
        "b": node("a", "user", "no", metadata=hidden),
        "edited away": node("b", "user", "no"),
        "d": node("b", "user", {"size": 1}, "the build fails", kind="multimodal_text"),
        "e": node("d", "assistant", "no", kind="thoughts"),
        "f": node("e", "assistant", "no", recipient="python"),
        "g": node("f", "tool", "no"),
    }
    mapping["d"]["message"]["create_time"] = START / 1000 + 0.25
    return {"title": "A build", "mapping": mapping, "current_node": "h", "conversation_id": name}


def test_a_chatgpt_export_gives_the_current_branch_of_every_conversation(tmp_path):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations-001.json", json.dumps([chatgpt("c")]))
        archive.writestr("conversations-000.json", json.dumps([chatgpt("a"), chatgpt("b")]))
        archive.writestr("message_feedback.json", '[{"content": "{}", "rating": "thumbs_up"}]')
        archive.writestr("__MACOSX/._conversations-000.json", b"\0\5\xff")
        archive.writestr("chat.html", "<html>")
    assert said(path) == [(name, EXCHANGE) for name in "abc"]
    assert next(read_conversations(path)).messages[0].timestamp == START + 250


def save_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "name", ["conversations.json", "conversations-000.json", "data/conversations.json"]
)
def test_an_export_in_a_folder_is_read_without_its_uploads(tmp_path, name):
    save_zip(tmp_path / "Export.ZIP", {name: json.dumps([chatgpt("a")]), "upload.json": "{"})
    assert said(tmp_path) == [("a", EXCHANGE)]


def test_an_export_that_a_folder_holds_twice_is_read_once(tmp_path):
    for name, chat in (("1", "a"), ("2", "b"), ("2 (1)", "b")):
        save_zip(tmp_path / f"{name}.zip", {"conversations.json": json.dumps([chatgpt(chat)])})
    with zipfile.ZipFile(tmp_path / "1.zip") as archive:
        archive.extractall(tmp_path / "unzipped")
    assert sorted(said(tmp_path)) == [("a", EXCHANGE), ("b", EXCHANGE)]


def test_other_zips_in_a_folder_are_counted_and_not_unpacked(tmp_path, monkeypatch):
    save(tmp_path / "chat.json", MESSAGES)
    members = {"a.json": "{", "inner.zip": "PK", "src/tests/conversations.json": "{"}
    whole = save_zip(tmp_path / "code.zip", members).read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[:-30])
    monkeypatch.delattr(zipfile.ZipFile, "open")
    assert sentiment("analyze", tmp_path).stderr == (
        "ZIPs not seen to be chat exports, skipped: 2. To read one, give its path.\n"
    )


@pytest.mark.parametrize("command", ["analyze", "report"])
def test_a_folder_with_nothing_but_such_a_zip_says_how_to_read_it(tmp_path, command):
    save_zip(tmp_path / "chats.zip", {"chat.json": json.dumps(MESSAGES)})
    assert "To read one, give its path." in sentiment(command, tmp_path, exit_code=1).stderr


def test_a_broken_export_in_a_folder_is_named(tmp_path):
    save_zip(tmp_path / "a.zip", {"conversations.json": json.dumps([chatgpt("a")])[:20]})
    assert "a.zip/conversations.json" in sentiment("analyze", tmp_path, exit_code=1).stderr


@pytest.mark.parametrize(
    ("node", "change", "cause"),
    [
        ("root", {"parent": "h"}, r"\[0\].mapping: the nodes' parents do not form a tree"),
        ("d", {"parent": "gone"}, r"\[0\].mapping: a node of the current branch is missing"),
    ],
)
def test_a_broken_chatgpt_tree_is_refused(tmp_path, node, change, cause):
    conversation = chatgpt("a")
    conversation["mapping"][node] |= change
    with pytest.raises(TranscriptError, match=cause):
        said(save(tmp_path / "conversations.json", [conversation]))


def test_one_broken_conversation_of_an_export_is_named_and_the_others_are_read(tmp_path):
    export = [chatgpt("a"), {**chatgpt("b"), "current_node": None}, chatgpt("c")]
    problems = ProblemLog()
    entries = read_entries(save(tmp_path / "conversations.json", export), None, problems)
    assert {entry.thread.id for entry in entries} == {"a", "c"}
    assert [each.cause[:28] for each in problems.damage] == ["[1].current_node: is missing"]


def test_chatgpts_voice_turns_are_heard(tmp_path):
    conversation = chatgpt("a") | {"default_model_slug": "m1"}
    speech = {"content_type": "audio_transcription", "text": "the build fails"}
    conversation["mapping"]["d"]["message"]["content"]["parts"] = [speech, {"text": "no"}]
    assert said(path := save(tmp_path / "a.json", [conversation])) == [("a", EXCHANGE)]
    assert next(read_entries(path)).model == "m1"


def test_a_claude_ai_export_gives_each_message_once_without_its_attachments(tmp_path):
    thought = {"type": "thinking", "thinking": "hm"}
    messages = [
        {
            "sender": "human",
            "text": "the build fails",
            "attachments": [{"extracted_content": "no"}],
        },
        {"sender": "assistant", "text": "hm Fixed.", "content": [thought, text("Fixed.")]},
    ]
    export = [{"uuid": "a", "name": "A build", "chat_messages": messages}]
    for wrapped in (export, {"conversations": export}):
        assert said(path := save(tmp_path / "a.json", wrapped)) == [("a", EXCHANGE)]
        assert next(read_entries(path)).thread.title == "A build"


def test_sharegpt_turns_are_read(tmp_path):
    turns = [
        ("system", "no"),
        ("human", "the build fails"),
        ("gpt", "Fixed."),
        ("observation", "no"),
    ]
    listed = [{"from": sender, "value": value} for sender, value in turns]
    assert said(save(tmp_path / "a.jsonl", {"id": "x", "conversations": listed})) == [
        ("x", EXCHANGE)
    ]


def test_specstory_is_split_at_its_speakers_and_not_at_its_rules(tmp_path):
    (path := tmp_path / "a.md").write_text(
        "<!-- Generated by SpecStory -->\n\n# A build (2025-12-25 09:00Z)\n\n"
        "_**User (2026-01-01 10:00Z)**_\n\none\n\n---\n\ntwo\n\n---\n\n"
        "_**Agent (model m1, mode Agent)**_\n\n<think>hm</think>\nFixed.\n\n---\n\n"
        "_**User (sidechain)**_\n\nno\n"
    )
    (tmp_path / "README.md").write_text("# Notes")
    assert said(tmp_path) == [("a", ["user: one\n\n---\n\ntwo", "assistant: Fixed."])]
    first, reply = read_entries(path)
    assert (first.timestamp, first.thread.title, reply.model) == (START, "A build", "m1")


def test_a_zip_within_a_zip_is_named_with_the_remedy(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("part-1.zip", b"PK")
    with pytest.raises(TranscriptError, match=r"part-1\.zip: .* unzip that first"):
        said(tmp_path / "export.zip")


def test_a_folder_is_read_without_its_subagents_and_other_files(tmp_path):
    save(tmp_path / "b/second.jsonl", claude_line("user", "two"))
    save(tmp_path / "a/first.jsonl", claude_line("user", "one"))
    save(tmp_path / "a/first/subagents/agent.jsonl", claude_line("user", "no"))
    save(tmp_path / "a/sessions-index.json", {"version": 1, "entries": [{"firstPrompt": "no"}]})
    assert said(tmp_path) == [("first", ["user: one"]), ("second", ["user: two"])]
