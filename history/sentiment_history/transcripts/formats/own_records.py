"""Our own records, and the messages of the OpenAI and Anthropic APIs."""

from sentiment_engine import DEFAULT_SESSION, Message, to_role
from sentiment_engine.authorship.machine_text import own_words
from sentiment_engine.message import ASSISTANT, MACHINE, USER
from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.entry_builder import own_words_in
from sentiment_history.transcripts.formats.base import Format, object_at, texts
from sentiment_history.transcripts.tables.columns import columns_of, role_of
from sentiment_history.transcripts.tables.rows import identifier
from sentiment_streams.errors import Refused, TooLarge
from sentiment_streams.records import ActionRecord, check_nesting, decode_json, to_record
from sentiment_streams.records.bodies import new_text
from sentiment_streams.records.fields import checked_content

_WORDLESS = {"reset": "reset", "session.reset": "reset", "action": "action"}
_TICKET_FIELDS = frozenset({"ticket", "ticket_id", "ticketId"})
_PLAINEST = frozenset({"role", "content", "timestamp"})


class OwnRecords(Format):
    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        if "role" not in fields:
            return kind.strip().lower() in _WORDLESS
        # With its words under another name, it is a row of a table.
        return "content" in fields or columns_of(tuple(fields)).text is None

    def read(self, kind: str, fields: Fields) -> None:
        role, content = fields.get("role"), fields.get("content")
        if role in (USER, ASSISTANT) and isinstance(content, str) and fields.keys() <= _PLAINEST:
            self._plain_message(role, content, fields.get("timestamp"))
        elif "role" in fields:
            self._message(fields)
        else:
            self._reset_or_action(_WORDLESS[kind.strip().lower()], fields)

    def _plain_message(self, role: str, content: str, time: object) -> None:
        """Most messages need none of a record's other checks, which take longer than the rest."""
        text = own_words(content) if role == USER else content
        if text is None:
            role, text = MACHINE, ""
        try:
            text = checked_content(text)
        except TooLarge as error:
            raise TooLarge(f"content: {error}") from None
        self.builder.session_id = None
        self._write(Message(role, text, self.builder.parse_time(time)), None)

    def _message(self, fields: Fields) -> None:
        check_nesting(fields)
        builder, labels = self.builder, object_at(fields, "labels")
        role = role_of(fields["role"], builder.file.table) or fields["role"]
        if (role_and_text := _role_and_text(role, fields)) is None:
            return
        columns = columns_of(tuple(fields), builder.file.table)
        # Here the labels are the truth about a message, and need not be text.
        given = {**fields, **role_and_text, "labels": None}
        given["timestamp"] = builder.parse_time(columns.time_in(fields))
        if columns.conversation and fields.get("session_id") is None:
            given["session_id"] = identifier(given.pop(columns.conversation)) or None
        if isinstance(message := self._record(given), Message):
            model = labels.get("model") or fields.get("model")
            builder.model = model or builder.message_list.fields.get("model")
            builder.project = labels.get("project")
            self._write(message, labels or None)

    def _reset_or_action(self, kind: str, fields: Fields) -> None:
        record = self._record({**fields, "type": kind})
        if isinstance(record, ActionRecord):
            self.builder.add_action(record.action, record.timestamp)
        else:
            self.builder.add_reset()

    def _record(self, fields: Fields) -> object:
        record = to_record(fields, DEFAULT_SESSION.encode())
        self.builder.session_id = None if fields.get("session_id") is None else record.session_id
        return record

    def _write(self, message: Message, labels: Fields | None) -> None:
        if message.role == USER:
            self.builder.sender = None
        self.builder.add_message(message, labels)


def _role_and_text(role: object, fields: Fields) -> Fields | None:
    """The role and the content to check, or None for only images, tool calls or their results."""
    content = fields.get("content")
    said = texts(content)
    has_desk_role = role != fields["role"] and _is_support_desk_role(fields["role"])
    if role != MACHINE and (has_desk_role or not _TICKET_FIELDS.isdisjoint(fields)):
        said = list(map(new_text, said))
    text = own_words_in(said) if role == USER else "\n".join(said)
    # Nothing reads what a machine wrote, so it may be of any size and shape.
    if role == MACHINE or (not text and "".join(said).strip()):
        return {"role": MACHINE, "content": ""}
    if said:
        return {"role": role, "content": text}
    only_calls_tools = "tool_calls" in fields and "content" not in fields
    return None if only_calls_tools or (content and isinstance(content, list)) else {"role": role}


def _is_support_desk_role(sender: object) -> bool:
    """A role such as `customer` shows a support desk's export, whose text may be HTML or mail."""
    try:
        to_role(str(sender))
    except ValueError:
        return True
    return False


class TopicDump(OwnRecords):
    """Records of the messages topic with their keys and times, as kcat and rpk print them."""

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        return (
            "topic" in fields and "offset" in fields and ("payload" in fields or "value" in fields)
        )

    def read(self, kind: str, fields: Fields) -> None:
        record, time = dumped_record(fields)
        record["session_id"] = record.get("session_id") or fields.get("key")
        record["timestamp"] = record.get("timestamp") or time
        if OwnRecords.recognises(kind := str(record.get("type", "")), record):
            super().read(kind, record)


def dumped_record(line: Fields) -> tuple[Fields, object]:
    """The record in a line of a topic's dump, and the time that Kafka gave it."""
    record = line.get("payload", line.get("value"))
    record = decode_json(record.encode(errors="replace")) if isinstance(record, str) else record
    if not isinstance(record, dict):
        raise Refused("a record must be a JSON object")
    return record, line.get("ts", line.get("timestamp"))
