"""Reduces a batch of tool calls to what the person refused or typed, with no input or output."""

from typing import Any

_QUESTION_TOOL = "AskUserQuestion"
_OPENING_CHARACTERS = 200


def refusals_and_answers(calls: object) -> list[dict[str, Any]]:
    """The calls that the person refused or answered, as `{tool_use_id, refused, typed}`.

    Calls in that form pass unchanged, so the command hook can apply this before the route does.
    """
    listed = calls if isinstance(calls, list) else []
    candidates = [call for call in listed if isinstance(call, dict) and _may_involve_person(call)]
    return [call for call in map(_reduced, candidates) if call["refused"] or call["typed"]]


def _may_involve_person(call: dict[str, Any]) -> bool:
    """Spares the hook a slow import after ordinary calls. Every refusal names the user."""
    opening = str(call.get("tool_response"))[:_OPENING_CHARACTERS]
    return "typed" in call or call.get("tool_name") == _QUESTION_TOOL or "user" in opening.lower()


def _reduced(call: dict[str, Any]) -> dict[str, Any]:
    from sentiment_engine.authorship.tool_results import is_refusal, refusal_words, typed_answers

    refused, typed = call.get("refused") is True, call.get("typed")
    response, given = call.get("tool_response"), call.get("tool_input")
    if isinstance(response, str) and is_refusal(response):
        refused, typed = True, refusal_words(response)
    elif call.get("tool_name") == _QUESTION_TOOL and isinstance(given, dict):
        answers = response.get("answers") if isinstance(response, dict) else response
        typed = typed_answers(given.get("questions"), answers)
    return {"tool_use_id": call.get("tool_use_id"), "refused": refused, "typed": typed}
