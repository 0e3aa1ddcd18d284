"""Copilot CLI's events."""

from sentiment_engine.authorship.host_marks import marked_as_machine
from sentiment_engine.authorship.machine_text import own_words
from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.formats.base import Format, object_at, objects, texts

_KINDS = frozenset({
    "session.start", "session.model_change", "user.message", "assistant.message",
    "tool.execution_complete", "abort", "permission.completed", "exit_plan_mode.completed",
    "session.error",
})  # fmt: skip


class CopilotEvents(Format):
    host = "copilot"

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        return kind in _KINDS and isinstance(fields.get("data"), dict)

    def read(self, kind: str, fields: Fields) -> None:
        builder, data, time = self.builder, fields["data"], fields.get("timestamp")
        if fields.get("agentId") or data.get("parentToolCallId"):  # A subagent's.
            return
        named = data.get("newModel") or data.get("selectedModel") or data.get("model")
        builder.model = named or builder.model
        if kind == "session.start":
            builder.message_list.fields.setdefault("id", data.get("sessionId"))
            builder.project = object_at(data, "context").get("cwd")
        elif kind == "user.message":
            if data.get("source") in (None, "user") and not marked_as_machine(data):
                builder.add_user_turn(texts(data.get("content")), time)
        elif kind == "assistant.message":
            builder.add_reply(texts(data.get("content")), time)
            for request in objects(data.get("toolRequests")):
                builder.add_tool_call(request.get("name"), request.get("arguments"), time)
        elif kind == "tool.execution_complete":
            builder.add_tool_result(data.get("success") is False, time)
        elif kind == "abort" and data.get("reason") != "autopilot_credit_limit":
            builder.add_stop("interrupt", time)
        elif kind == "permission.completed" and _is_refused_by_the_person(data):
            builder.add_stop("refusal", time, _feedback(data["result"]))
        elif kind == "exit_plan_mode.completed" and data.get("approved") is False:
            builder.add_stop("refusal", time, _feedback(data))
        elif kind == "session.error":
            builder.note_api_error()


def _is_refused_by_the_person(decision: Fields) -> bool:
    is_refused = object_at(decision, "result").get("kind") == "denied-interactively-by-user"
    return is_refused and decision.get("decisionSource") in (None, "human_response")


def _feedback(decision: Fields) -> str | None:
    return own_words("\n".join(texts(decision.get("feedback"))).strip())
