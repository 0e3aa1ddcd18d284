"""Finds the messages in a JSON stream, however they are wrapped."""

import re
from collections import OrderedDict
from collections.abc import Generator, Iterable, Iterator

from sentiment_cli.transcripts.errors import NotATranscript, TranscriptError
from sentiment_cli.transcripts.formats import SENDER, Entry, chatgpt_branch, to_fields
from sentiment_cli.transcripts.json_stream import LONG, MOST_VALUES, JsonStream
from sentiment_cli.transcripts.turns import Section, Thread, Turn
from sentiment_engine import DEFAULT_SESSION, Message
from sentiment_engine.message import USER
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_NESTING
from sentiment_streams.records import check_nesting, to_record

MOST_BLANKS = 10_000
"""Empty lists and values that are no message, after which a file is taken to hold none."""
_REMEMBERED_IDS = 10_000
_LISTS = frozenset({"messages", "entries", "conversations", "conversation", "history"})
# OpenClaw's `sessions_history` tool answers {"result": {"details": {"messages": [...]}}}.
_WRAPPERS = frozenset({"result", "details"})
_HOLDERS = _LISTS | _WRAPPERS
_NAMES_A_FIELD = re.compile(r"\w+: ")


class Walk:
    """One pass over one file. A `place` is the path to a value, such as `messages[3]`."""

    def __init__(self, stream: JsonStream, stem: str) -> None:
        """`stem` names the conversations that have no id of their own."""
        self._stream = stream
        self._stem = stem
        self._sections = 0
        self._recognised = False
        self._doubt: tuple[str, int] | None = None
        self._blanks = 0
        self._seen: OrderedDict[int, None] = OrderedDict()

    def __iter__(self) -> Iterator[Turn]:
        loose = Section()
        while self._stream.peek():
            yield from self._value(loose, "", 0)
        if not self._recognised:
            raise NotATranscript(self._stream.name, *self._doubt or ())

    def _value(self, section: Section, place: str, depth: int) -> Iterable[Turn]:
        stream = self._stream
        if stream.token == "[":
            return self._list(Section(), place, depth)
        entry = stream.short_value() if stream.token == "{" else stream.value()
        if isinstance(entry, dict) and "role" not in entry and not _HOLDERS.isdisjoint(entry):
            stream.back_up()
        elif entry is not LONG:
            return self._entry(entry, section, place)
        return self._object(section, place, depth)

    def _list(self, section: Section, place: str, depth: int) -> Iterator[Turn]:
        self._check(depth)
        index = None
        for index in self._stream.elements():
            yield from self._value(section, f"{place}[{index}]", depth + 1)
        if index is None:
            self._recognise()
            self._note_blank()

    def _object(self, outer: Section, place: str, depth: int) -> Iterator[Turn]:
        section, line = Section(), self._stream.line
        if not (yield from self._fields(section, place, depth)):
            yield from self._entry(section.fields, outer, place, line)

    def _fields(self, section: Section, place: str, depth: int) -> Generator[Turn, None, bool]:
        """Take an object field by field, and return whether one was a list of messages."""
        self._check(depth)
        stream, found = self._stream, False
        for key in stream.fields():
            may_hold = "role" not in section.fields
            if may_hold and key in _LISTS and stream.token == "[":
                yield from self._list(section, _join(place, key), depth + 1)
                found = True
            elif may_hold and key in _WRAPPERS and stream.token == "{":
                found |= yield from self._fields(Section(), _join(place, key), depth + 1)
            else:
                section.fields[key] = stream.value()
                if len(section.fields) > MOST_VALUES:
                    raise stream.too_many_values()
        return found

    def _entry(self, entry: object, section: Section, place: str, line: int = 0) -> list[Turn]:
        try:
            if not isinstance(entry, dict):
                raise Refused("a message must be a JSON object")
            if "role" in entry:
                self._recognise()
            elif "mapping" in entry and ("current_node" in entry or "title" in entry):
                self._recognise()
                return self._chatgpt(entry)
            if (fields := to_fields(entry)) is None:
                return []
            self._recognise()
            return self._turns(fields, section)
        except ValueError as error:
            problem = _at(place, error), line or self._stream.line
            if self._recognised:
                raise TranscriptError(self._stream.name, *problem) from None
            # Whether this is a broken message or another kind of file shows only later.
            self._doubt = self._doubt or problem
            self._note_blank()
            return []

    def _chatgpt(self, conversation: Entry) -> list[Turn]:
        section = Section({key: value for key, value in conversation.items() if key != "mapping"})
        turns = []
        for node_id, message in chatgpt_branch(conversation):
            try:
                turns += self._turns(message, section)
            except Refused as error:
                raise Refused(_at(f"mapping.{node_id}", error)) from None
        return turns

    def _turns(self, fields: Entry, section: Section) -> list[Turn]:
        check_nesting(fields)
        record = to_record(fields, DEFAULT_SESSION.encode())
        if not section.name:
            self._sections += 1
            section.name = self._stem if self._sections == 1 else f"{self._stem}:{self._sections}"
        names_session = fields.get("session_id") is not None
        session_id = record.session_id if names_session else section.session_id or DEFAULT_SESSION
        if not isinstance(record, Message):
            return [Turn(thread, None) for thread in section.since_reset.pop(session_id, ())]
        if record.role == USER:
            section.last_sender = str(fields[SENDER]) if fields.get(SENDER) else None
        key = session_id, section.last_sender
        if not (thread := section.threads.get(key)):
            thread = section.threads[key] = Thread(section, section.last_sender)
        if names_session:
            thread.own_session_id = session_id
        if record.id and self._is_retry(thread, record):
            return []
        section.since_reset.setdefault(session_id, {})[thread] = None
        labels = fields.get("labels")
        return [Turn(thread, record, labels if isinstance(labels, dict) else None)]

    def _is_retry(self, thread: Thread, message: Message) -> bool:
        """The id alone would not do: some files give a whole conversation one id."""
        said = (message.id, message.role, message.content, message.timestamp)
        key = hash((thread.section.name, thread.own_session_id, thread.sender, said))
        if key in self._seen:
            return True
        self._seen[key] = None
        if len(self._seen) > _REMEMBERED_IDS:
            self._seen.popitem(last=False)
        return False

    def _note_blank(self) -> None:
        self._blanks += 1
        if self._blanks > MOST_BLANKS and not self._sections:
            raise NotATranscript(self._stream.name, *self._doubt or ())

    def _recognise(self) -> None:
        if self._doubt:
            raise TranscriptError(self._stream.name, *self._doubt)
        self._recognised = True

    def _check(self, depth: int) -> None:
        if depth >= MAX_NESTING:
            raise self._stream.too_deep()


def _join(place: str, key: str) -> str:
    return f"{place}.{key}" if place else key


def _at(place: str, error: ValueError) -> str:
    cause = str(error)
    if _NAMES_A_FIELD.match(cause) or cause.startswith("mapping."):
        return _join(place, cause)
    return f"{place}: {cause}" if place else cause
