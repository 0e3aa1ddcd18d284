"""Finds the messages in JSON values, however they are wrapped."""

import re
from collections.abc import Iterable, Iterator

from mcp_sentiment.hearing.retries import Retries
from sentiment_cli.transcripts.entries import Entry, Section, Thread
from sentiment_cli.transcripts.formats import SENDER, Fields, chatgpt_branch, to_fields
from sentiment_cli.transcripts.json_values import JsonValues
from sentiment_cli.transcripts.long_json import LISTS
from sentiment_cli.transcripts.problems import TOO_DEEP, NotATranscript, TranscriptError
from sentiment_engine import DEFAULT_SESSION, Message
from sentiment_engine.message import USER
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_NESTING
from sentiment_streams.records import check_nesting, to_record

MOST_BLANKS = 10_000
"""Empty lists and values that are no message, after which a file is taken to hold none."""
# OpenClaw's `sessions_history` tool answers {"result": {"details": {"messages": [...]}}}.
_WRAPPERS = ("result", "details")
_HOLDERS = frozenset({*LISTS, *_WRAPPERS})
_NAMES_A_FIELD = re.compile(r"\w+: ")


class Walk:
    """One pass over one file. A `place` is the path to a value, such as `messages[3]`."""

    def __init__(self, name: str, values: JsonValues, stem: str) -> None:
        """`stem` names the conversations that have no id of their own."""
        self._name, self._values, self._stem = name, values, stem
        self._sections = 0
        self._recognised = False
        self._doubt: tuple[str, int | None] | None = None
        self._blanks = 0
        self._retries = Retries()

    def __iter__(self) -> Iterator[Entry]:
        loose = Section()
        for value in self._values:
            yield from self._value(value, loose, "", 0)
        if not self._recognised:
            raise NotATranscript(self._name, *self._doubt or ())

    def _value(self, value: object, section: Section, place: str, depth: int) -> Iterable[Entry]:
        if isinstance(value, list | Iterator):
            return self._list(value, Section(), place, depth)
        if isinstance(value, dict) and _holds_a_list(value):
            return self._lists_in(value, place, depth)
        return self._entry(value, section, place)

    def _lists_in(self, fields: Fields, place: str, depth: int) -> Iterator[Entry]:
        section = Section(_other_fields(fields))
        for key, value in list(fields.items()):
            if key in LISTS and isinstance(value, list | Iterator):
                yield from self._list(value, section, _join(place, key), depth)
            elif key in _WRAPPERS and isinstance(value, dict) and _holds_a_list(value):
                yield from self._lists_in(value, _join(place, key), depth + 1)
        # In a long file, the fields that follow a list are there only now.
        section.fields.update(_other_fields(fields))

    def _list(
        self, values: Iterable[object], section: Section, place: str, depth: int
    ) -> Iterator[Entry]:
        if depth >= MAX_NESTING:
            raise TranscriptError(self._name, TOO_DEEP)
        index = None
        for index, value in enumerate(values):
            yield from self._value(value, section, f"{place}[{index}]", depth + 1)
        if index is None:
            self._recognise()
            self._note_blank()

    def _entry(self, entry: object, section: Section, place: str) -> list[Entry]:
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
            problem = _at(place, error), self._values.line_of(entry)
            if self._recognised:
                raise TranscriptError(self._name, *problem) from None
            # Whether this is a broken message or another kind of file shows only later.
            self._doubt = self._doubt or problem
            self._note_blank()
            return []

    def _chatgpt(self, conversation: Fields) -> list[Entry]:
        section = Section({key: value for key, value in conversation.items() if key != "mapping"})
        turns = []
        for node_id, message in chatgpt_branch(conversation):
            try:
                turns += self._turns(message, section)
            except Refused as error:
                raise Refused(_at(f"mapping.{node_id}", error)) from None
        return turns

    def _turns(self, fields: Fields, section: Section) -> list[Entry]:
        check_nesting(fields)
        record = to_record(fields, DEFAULT_SESSION.encode())
        if not section.name:
            self._sections += 1
            section.name = self._stem if self._sections == 1 else f"{self._stem}:{self._sections}"
        names_session = fields.get("session_id") is not None
        session_id = record.session_id if names_session else section.session_id or DEFAULT_SESSION
        if not isinstance(record, Message):
            return [Entry(thread, None) for thread in section.since_reset.pop(session_id, ())]
        if record.role == USER:
            section.last_sender = str(fields[SENDER]) if fields.get(SENDER) else None
        key = session_id, section.last_sender
        if not (thread := section.threads.get(key)):
            thread = section.threads[key] = Thread(section, section.last_sender)
        if names_session:
            thread.own_session_id = session_id
        if not (message := self._retries.screen(record, (section.name, key))):
            return []
        section.since_reset.setdefault(session_id, {})[thread] = None
        labels = fields.get("labels")
        return [Entry(thread, message, labels if isinstance(labels, dict) else None)]

    def _note_blank(self) -> None:
        self._blanks += 1
        if self._blanks > MOST_BLANKS and not self._sections:
            raise NotATranscript(self._name, *self._doubt or ())

    def _recognise(self) -> None:
        if self._doubt:
            raise TranscriptError(self._name, *self._doubt)
        self._recognised = True


def _holds_a_list(fields: Fields, wrappers: int = len(_WRAPPERS)) -> bool:
    if "role" in fields or _HOLDERS.isdisjoint(fields):
        return False
    inner = [fields[key] for key in _WRAPPERS if wrappers and isinstance(fields.get(key), dict)]
    has_list = any(isinstance(fields.get(key), list | Iterator) for key in LISTS)
    return has_list or any(_holds_a_list(each, wrappers - 1) for each in inner)


def _other_fields(fields: Fields) -> Fields:
    return {key: value for key, value in fields.items() if key not in _HOLDERS}


def _join(place: str, key: str) -> str:
    return f"{place}.{key}" if place else key


def _at(place: str, error: ValueError) -> str:
    cause = str(error)
    if _NAMES_A_FIELD.match(cause) or cause.startswith("mapping."):
        return _join(place, cause)
    return f"{place}: {cause}" if place else cause
