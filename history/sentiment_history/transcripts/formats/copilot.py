"""Copilot CLI's events."""

from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.formats.shared import Format, objects, part, texts

_KINDS = frozenset({
    "session.start", "session.model_change", "user.message", "assistant.message",
    "tool.execution_complete", "abort",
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
            builder.section.fields.setdefault("id", data.get("sessionId"))
            builder.project = part(data, "context").get("cwd")
        elif kind == "user.message" and data.get("source") in (None, "user"):
            builder.person(texts(data.get("content")), time)
        elif kind == "assistant.message":
            builder.assistant(texts(data.get("content")), time)
            for request in objects(data.get("toolRequests")):
                builder.tool(request.get("name"), request.get("arguments"), time)
        elif kind == "tool.execution_complete":
            builder.tool_result(data.get("success") is False, time)
        elif kind == "abort":
            builder.stop("interrupt", time)
