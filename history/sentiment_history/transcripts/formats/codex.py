"""Codex's rollouts. Most versions write each turn twice: as an item, and as an event."""

import json
from collections import deque
from collections.abc import Iterable

from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats.shared import Format, part, texts

_LINES = frozenset({"session_meta", "turn_context", "response_item", "event_msg"})
_MOST_ITEMS = 200


class CodexRollout(Format):
    host = "codex"

    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        self._is_a_machines = False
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
        if self._is_a_machines:
            return
        if kind == "event_msg":
            self._event(payload, time)
        elif kind == "response_item":
            self._item(payload, time)
        elif kind == "turn_context":
            self.builder.model = payload.get("model")
        else:
            self.builder.section.fields.setdefault("id", payload.get("id"))
            self.builder.project, source = payload.get("cwd"), payload.get("source")
            self._is_a_machines = source == "exec" or "subagent" in part(payload, "source")

    def finish(self) -> Iterable[Entry]:
        self._write_items()
        return ()

    def _event(self, event: Fields, time: object) -> None:
        item = part(event, "item") if event.get("type") == "item_completed" else event
        kind, said = item.get("type"), texts(item.get("message") or item.get("content"))
        if kind in ("user_message", "UserMessage"):
            self._has_events = True
            self._items.clear()
            last_kind, last_said = self._last_event
            if kind == last_kind or said != last_said:
                self._last_event, self._last_reply = (kind, said), ""
                self.builder.person(said, time)
        elif kind in ("agent_message", "AgentMessage"):
            self._reply(said, time)
        elif kind == "turn_aborted" and item.get("reason", "interrupted") == "interrupted":
            self._write_items()
            self.builder.stop("interrupt", time)

    def _item(self, item: Fields, time: object) -> None:
        if item.get("role") == "user" and not self._has_events:
            self._items.append((texts(item.get("content")), time))
        elif item.get("role") == "assistant":
            self._reply(texts(item.get("content")), time)
        elif item.get("type") in ("function_call", "custom_tool_call"):
            self._write_items()
            self.builder.tool(
                item.get("name"), _decoded(item.get("arguments", item.get("input"))), time
            )

    def _reply(self, said: list[str], time: object) -> None:
        self._write_items()
        if (text := "".join(said)) != self._last_reply:
            self._last_reply = text
            self.builder.assistant(said, time)

    def _write_items(self) -> None:
        while self._items:
            self._last_reply = ""
            self.builder.person(*self._items.popleft())


def _decoded(arguments: object) -> object:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments
