"""Codex's rollouts. Most versions write each turn twice: as an item, and as an event."""

import json
import re
from collections import deque
from collections.abc import Iterable

from sentiment_engine.authorship.host_marks import is_scripted
from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats.base import Format, object_at, texts

_LINES = frozenset({"session_meta", "turn_context", "response_item", "event_msg"})
_MOST_ITEMS = 200
# A version 7 UUID opens with its time, so two of them compare as their times do.
_TIMED_ID = re.compile(r"([0-9a-f]{8}-[0-9a-f]{4})-7")
_LONGEST_GAP_IN_A_COPY_MS = 1000


class CodexRollout(Format):
    host = "codex"

    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        self._is_scripted = False
        self._fork: _ForkFilter | None = None
        # Codex's own notices are items in the person's role too. Events hold only what was typed.
        self._has_events = False
        self._items: deque[tuple[list[str], object]] = deque(maxlen=_MOST_ITEMS)
        self._last_event: tuple[object, list[str]] = (None, [])
        self._last_reply = ""

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        return kind in _LINES and isinstance(fields.get("payload"), dict)

    def read(self, kind: str, fields: Fields) -> None:
        payload, time = fields["payload"], fields.get("timestamp")
        if self._is_scripted:
            return
        if self._fork and self._fork.is_copied(kind, payload, self.builder.parse_time(time)):
            return
        if kind == "event_msg":
            self._event(payload, time)
        elif kind == "response_item":
            self._item(payload, time)
        elif kind == "turn_context":
            self.builder.model = payload.get("model")
        else:
            self.builder.message_list.fields.setdefault("id", payload.get("id"))
            self.builder.project, self._is_scripted = payload.get("cwd"), is_scripted(payload)
            if payload.get("forked_from_id"):
                self._fork = _ForkFilter(payload.get("id"))

    def finish(self) -> Iterable[Entry]:
        self._write_items()
        return ()

    def _event(self, event: Fields, time: object) -> None:
        item = object_at(event, "item") if event.get("type") == "item_completed" else event
        kind, said = item.get("type"), texts(item.get("message") or item.get("content"))
        if kind in ("user_message", "UserMessage"):
            self._has_events = True
            self._items.clear()
            last_kind, last_said = self._last_event
            if kind == last_kind or said != last_said:
                self._last_event, self._last_reply = (kind, said), ""
                self.builder.add_user_turn(said, time)
        elif kind in ("agent_message", "AgentMessage"):
            self._reply(said, time)
        elif kind == "turn_aborted" and item.get("reason", "interrupted") == "interrupted":
            self._write_items()
            self.builder.add_stop("interrupt", time)
        elif kind in ("error", "stream_error") or (kind == "task_complete" and item.get("error")):
            self._write_items()
            self._last_event = (None, [])
            self.builder.note_api_error()

    def _item(self, item: Fields, time: object) -> None:
        if item.get("role") == "user" and not self._has_events:
            self._items.append((texts(item.get("content")), time))
        elif item.get("role") == "assistant":
            self._reply(texts(item.get("content")), time)
        elif item.get("type") in ("function_call", "custom_tool_call"):
            self._write_items()
            self.builder.add_tool_call(
                item.get("name"), _decoded(item.get("arguments", item.get("input"))), time
            )

    def _reply(self, said: list[str], time: object) -> None:
        self._write_items()
        if (text := "".join(said)) != self._last_reply:
            self._last_reply = text
            self.builder.add_reply(said, time)

    def _write_items(self) -> None:
        while self._items:
            self._last_reply = ""
            self.builder.add_user_turn(*self._items.popleft())


class _ForkFilter:
    """A fork opens with a copy of its parent's lines, all stamped with the time of the fork.

    The id of a turn shows whether it is older than the fork. In files with no such ids, the copy
    runs from the parent's header to the first pause.
    """

    def __init__(self, fork_id: object) -> None:
        self._fork_id, self._forked_at = fork_id, _time_of_id(fork_id)
        self._is_copying = self._has_turn_ids = False
        self._last_ms = 0

    def is_copied(self, kind: str, payload: Fields, time_ms: int | None) -> bool:
        if kind == "session_meta":
            self._is_copying = payload.get("id") != self._fork_id
        elif self._forked_at and (started_at := _time_of_id(payload.get("turn_id"))):
            self._is_copying, self._has_turn_ids = started_at < self._forked_at, True
        elif not self._has_turn_ids:
            gap_ms = None if time_ms is None else time_ms - self._last_ms
            self._is_copying &= gap_ms is not None and gap_ms <= _LONGEST_GAP_IN_A_COPY_MS
        self._last_ms = time_ms or self._last_ms
        return self._is_copying


def _time_of_id(id: object) -> str | None:
    return timed[1] if isinstance(id, str) and (timed := _TIMED_ID.match(id)) else None


def _decoded(arguments: object) -> object:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments
