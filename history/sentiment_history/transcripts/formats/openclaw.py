"""OpenClaw's archives, its history route's answers and its exported trajectories."""

import re

from sentiment_engine.authorship.host_marks import marked_as_machine
from sentiment_engine.authorship.machine_text import envelope_of, own_words, queued_messages
from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats.base import Format, object_at, objects, texts

_STOP = re.compile(r"(?:^|\] )/stop(?:@\w+)?\s*$", re.MULTILINE)
_DENIAL = re.compile(r"(?:^|\] )/approve \S+ deny\s*$", re.MULTILINE)
_TIMED_OUT = re.compile("timed? ?out", re.IGNORECASE)
# Older archives say who wrote only in a block of JSON before the words.
_IN_A_GROUP = '"is_group_chat": true'
_SENDER_ID = re.compile(r'"sender_id": "([^"\n]{1,80})"')


class OpenClawEvents(Format):
    host = "openclaw"

    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        self._first_sender_on: dict[str, str] = {}

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        if "role" in fields:
            is_marked = "__openclaw" in fields or "provenance" in fields or "stopReason" in fields
            return is_marked or fields["role"] == "toolResult" or _is_a_commands_answer(fields)
        if kind == "message":
            return "role" in object_at(fields, "message")
        is_header = kind == "session" and "version" in fields
        return is_header or fields.get("traceSchema") == "openclaw-trajectory"

    def read(self, kind: str, fields: Fields) -> None:
        if "role" in fields:
            self._message(fields, None)
        elif "traceSchema" in fields:
            if fields.get("source") == "transcript":
                self._message(object_at(object_at(fields, "data"), "message"), fields.get("ts"))
        elif kind == "session":
            self.builder.project = fields.get("cwd")
        else:
            self._message(fields["message"], fields.get("timestamp"))

    def _message(self, message: Fields, event_time: object) -> None:
        role, time = message.get("role"), message.get("timestamp") or event_time
        if role == "toolResult":
            failed = (
                message.get("isError") or object_at(message, "details").get("status") == "error"
            )
            self.builder.add_tool_result(bool(failed), time)
        elif role == "user" and not marked_as_machine(message):
            for text in queued_messages("\n".join(texts(message.get("content")))):
                self._turn(text, object_at(message, "__openclaw"), time)
        elif role == "assistant":
            if not _is_a_commands_answer(message):
                self._reply(message, time)
            if _was_stopped(message):
                self.builder.add_stop("interrupt", time)
            elif message.get("stopReason") in ("error", "aborted"):
                self.builder.note_api_error()

    def _turn(self, text: str, details: Fields, time: object) -> None:
        is_stop, is_denial = _STOP.search(text), _DENIAL.search(text)
        if (words := own_words(text)) or is_stop or is_denial:
            self.builder.sender = self._sender(details, text)
        if words and not words.isspace():
            self.builder.add_own_words(words, time)
        elif is_stop or is_denial:
            self.builder.add_stop("interrupt" if is_stop else "refusal", time)
        else:
            self.builder.note_wordless_turn()

    def _sender(self, details: Fields, text: str) -> str | None:
        """Who wrote the turn, or None for the owner."""
        if is_owner := details.get("senderIsOwner"):
            return None
        # Only groups record a sender. Direct chats share one session, and differ by conversation.
        name = details.get("senderId") or object_at(details, "transport").get("conversationRef")
        if not name and _IN_A_GROUP in text and (named := _SENDER_ID.search(text)):
            name = named[1]
        if name or is_owner is not None:
            return str(name or "guest")
        if not (envelope := envelope_of(text)):
            return None
        if envelope.is_group:
            return envelope.sender
        # Older archives do not mark the owner, who is usually the first to write directly.
        first = self._first_sender_on.setdefault(envelope.channel, envelope.sender)
        return None if envelope.sender == first else envelope.sender

    def _reply(self, message: Fields, time: object) -> None:
        # A reply that is only a copy of one sent to a channel names this in place of a model.
        if message.get("model") != "delivery-mirror":
            self.builder.model = message.get("model")
        if said := texts(message.get("content")):
            self.builder.add_reply(said, time)
        for block in objects(message.get("content")):
            if block.get("type") == "toolCall":
                self.builder.add_tool_call(block.get("name"), block.get("arguments"), time)


def _is_a_commands_answer(message: Fields) -> bool:
    return message.get("model") == "gateway-injected"


def _was_stopped(reply: Fields) -> bool:
    is_aborted = "openclawAbort" in reply or reply.get("stopReason") == "aborted"
    return is_aborted and not _TIMED_OUT.search(str(reply.get("errorMessage")))
