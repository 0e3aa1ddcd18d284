"""OpenClaw's archives, its history route's answers and its exported trajectories."""

import re

from sentiment_engine.authorship import marked_as_machine, own_words
from sentiment_engine.authorship.machine_text import queued_messages
from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.formats.shared import Format, objects, part, texts

_STOP = re.compile(r"(?:^|\] )/stop(?:@\w+)?\s*$", re.MULTILINE)
_DENIAL = re.compile(r"(?:^|\] )/approve \S+ deny\s*$", re.MULTILINE)
_TIMED_OUT = re.compile("timed? ?out", re.IGNORECASE)
# Older archives say who wrote only in a block of JSON before the words.
_IN_A_GROUP = '"is_group_chat": true'
_SENDER_ID = re.compile(r'"sender_id": "([^"\n]{1,80})"')


class OpenClawEvents(Format):
    host = "openclaw"

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        if "role" in fields:
            is_marked = "__openclaw" in fields or "provenance" in fields or "stopReason" in fields
            return is_marked or fields["role"] == "toolResult" or _is_a_commands_answer(fields)
        if kind == "message":
            return "role" in part(fields, "message")
        is_header = kind == "session" and "version" in fields
        return is_header or fields.get("traceSchema") == "openclaw-trajectory"

    def read(self, kind: str, fields: Fields) -> None:
        if "role" in fields:
            self._message(fields, None)
        elif "traceSchema" in fields:
            if fields.get("source") == "transcript":
                self._message(part(part(fields, "data"), "message"), fields.get("ts"))
        elif kind == "session":
            self.builder.project = fields.get("cwd")
        else:
            self._message(fields["message"], fields.get("timestamp"))

    def _message(self, message: Fields, event_time: object) -> None:
        role, time = message.get("role"), message.get("timestamp") or event_time
        if role == "toolResult":
            failed = message.get("isError") or part(message, "details").get("status") == "error"
            self.builder.tool_result(bool(failed), time)
        elif role == "user" and not marked_as_machine(message):
            for text in queued_messages("\n".join(texts(message.get("content")))):
                self._turn(text, part(message, "__openclaw"), time)
        elif role == "assistant":
            if not _is_a_commands_answer(message):
                self._reply(message, time)
            if _was_stopped(message):
                self.builder.stop("interrupt", time)

    def _turn(self, text: str, details: Fields, time: object) -> None:
        is_stop, is_denial = _STOP.search(text), _DENIAL.search(text)
        if (words := own_words(text)) or is_stop or is_denial:
            self.builder.sender = _sender(details, text)
        if words:
            self.builder.person([words], time)
        elif is_stop or is_denial:
            self.builder.stop("interrupt" if is_stop else "refusal", time)

    def _reply(self, message: Fields, time: object) -> None:
        # A reply that is only a copy of one sent to a channel names this in place of a model.
        if message.get("model") != "delivery-mirror":
            self.builder.model = message.get("model")
        if said := texts(message.get("content")):
            self.builder.assistant(said, time)
        for block in objects(message.get("content")):
            if block.get("type") == "toolCall":
                self.builder.tool(block.get("name"), block.get("arguments"), time)


def _is_a_commands_answer(message: Fields) -> bool:
    return message.get("model") == "gateway-injected"


def _was_stopped(reply: Fields) -> bool:
    is_aborted = "openclawAbort" in reply or reply.get("stopReason") == "aborted"
    return is_aborted and not _TIMED_OUT.search(str(reply.get("errorMessage")))


def _sender(details: Fields, text: str) -> str | None:
    is_owner = details.get("senderIsOwner")
    # Only groups record a sender. Direct chats share one session, and differ by conversation.
    name = details.get("senderId") or part(details, "transport").get("conversationRef")
    if not name and _IN_A_GROUP in text and (named := _SENDER_ID.search(text)):
        name = named[1]
    if is_owner or (is_owner is None and not name):
        return None
    return str(name or "guest")
