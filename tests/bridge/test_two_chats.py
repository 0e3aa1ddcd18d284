"""A call that changes a session reaches the chat that made it, or is refused."""

import pytest

from tests.support.service import ANGRY, call, refusal

CHANGES = [
    ("reset_window", {}),
    ("give_feedback", {"verdict": "wrong", "actual": "calm"}),
    ("push_message", {"role": "user", "content": "thanks, all good"}),
]


def play(service, client, steps):
    """`a` is a prompt in chat a, and `A` the end of its answer."""
    for step in steps:
        event = "UserPromptSubmit" if step.islower() else "Stop"
        body = {"session_id": client + step.lower(), "hook_event_name": event}
        body |= {"prompt": ANGRY, "last_assistant_message": "Done."}
        service.http.post(
            "/v1/hooks/claude-code", json=body, headers={"X-Sentiment-Client": client}
        )


@pytest.mark.parametrize(("tool", "arguments"), CHANGES)
@pytest.mark.parametrize(
    ("steps", "caller"), [("a", "a"), ("aA", "a"), ("aAb", "b"), ("abBa", "a")]
)
async def test_it_reaches_the_only_chat_that_can_be_calling(
    shared, session, tool, arguments, steps, caller
):
    play(shared, session, steps)
    async with shared.mcp({"X-Sentiment-Client": session}) as client:
        assert (await call(client, tool, **arguments))["session_id"] == session + caller


@pytest.mark.parametrize(("steps", "read"), [("ab", "b"), ("aAbB", "b"), ("abB", "a")])
async def test_it_is_refused_when_either_chat_could_be_calling(shared, session, steps, read):
    play(shared, session, steps)
    async with shared.mcp({"X-Sentiment-Client": session}) as client:
        for tool, arguments in CHANGES:
            assert "Another chat is open" in await refusal(client, tool, **arguments)
        assert all(shared.read(session + chat)["hint"] for chat in "ab")
        assert (await call(client, "get_state"))["session_id"] == session + read

        await call(client, "reset_window", session_id=f"{session}a")
        assert [bool(shared.read(session + chat)["hint"]) for chat in "ab"] == [False, True]
