"""Turns one hook event into records for the runtime, and finds the hint for a prompt."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.failures import report_failure
from mcp_sentiment.core.hosts import HINT_STANDS_FIELD, PROMPT_FIELD, TIMEZONE_FIELD, Host
from mcp_sentiment.core.schemas import Json
from mcp_sentiment.hooks.jobs import checksum, checksums_of
from mcp_sentiment.hooks.tool_calls import refusals_and_answers
from sentiment_engine import WITHDRAWAL, Action, Message, to_zone
from sentiment_engine.authorship.machine_text import own_words
from sentiment_engine.authorship.tool_results import FailureRun, StopCounter
from sentiment_streams.errors import Refused, Unavailable
from sentiment_streams.records import ActionRecord, TimedRecord, parse, parse_message

_HINT_TIMEOUT_SECONDS = 0.5

_logger = logging.getLogger(__name__)


@dataclass
class ChatMemory:
    """What a bridge remembers of a chat between two events. It holds no text."""

    failures: FailureRun = field(default_factory=FailureRun)
    gave_hint: bool = False
    turns_seen: int = 0
    scheduled_prompts: frozenset[str] = frozenset()
    """Their checksums, for a host that calls the route itself. Our command hook keeps its own."""


@dataclass
class HostedChat:
    bridge: Bridge
    host: Host
    session_id: str
    memory: ChatMemory

    async def handle(self, fields: Json) -> str:
        """Record the event. Return the note for the model, which only a prompt can get."""
        event = self.host.event_of(fields)
        if event == self.host.prompt_event:
            return await self._answer_prompt(fields)
        if event == self.host.reply_event:
            await self._record(*self._reply(fields))
        elif event == self.host.tool_batch_event:
            await self._record(*self._tool_batch(fields))
        else:
            await self._record(*self._actions(fields))
        return ""

    async def _answer_prompt(self, fields: Json) -> str:
        prompt = fields.get(PROMPT_FIELD)
        if not isinstance(prompt, str):
            raise Refused(f"{PROMPT_FIELD}: must be a string.")
        if checksum(prompt) in self.memory.scheduled_prompts or not (words := own_words(prompt)):
            return ""
        self.memory.failures.note(failed=False)
        hint_stands = self.host.keeps_hints and await self._hint_stands(fields)
        hint = await self._record(self._message("user", words, timezone=_timezone(fields)))
        self.memory.gave_hint = bool(hint)
        return hint or (WITHDRAWAL if hint_stands else "")

    async def _hint_stands(self, fields: Json) -> bool:
        """Whether the chat's previous prompt got a hint, which the model can still see."""
        if isinstance(told := fields.get(HINT_STANDS_FIELD), bool):
            return told
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(0):  # A bridge that is catching up would keep us waiting.
                reading = await self.bridge.runtime.read(self.session_id)
            if reading.state.window_size > self.memory.turns_seen:
                # Another bridge answered that prompt, or this one did before a restart.
                return bool(reading.hint)
        return self.memory.gave_hint

    def _reply(self, fields: Json) -> Iterator[Message]:
        if isinstance(jobs := fields.get(self.host.schedule_field), list):
            self.memory.scheduled_prompts = checksums_of(jobs)
        if text := fields.get(self.host.reply_field):
            yield self._message("assistant", text)

    def _tool_batch(self, fields: Json) -> Iterator[TimedRecord]:
        stops = StopCounter()  # One refusal ends every call of the batch, and is listed with each.
        stops.note_activity()
        for call in refusals_and_answers(fields.get("tool_calls")):
            if call["refused"] and not stops.is_new(str(call["typed"] or "")):
                continue
            self.memory.failures.note(failed=False)
            call_id = call["tool_use_id"]
            if call["refused"]:
                # A refusal without words ends the turn, and another event may report it too.
                turn_id = fields.get(self.host.turn_field)
                yield self._action("refusal", call_id if call["typed"] else turn_id)
            if call["typed"]:
                yield self._message("user", call["typed"], id=call_id, timezone=_timezone(fields))

    def _actions(self, fields: Json) -> Iterator[ActionRecord]:
        match meaning := self.host.meaning_of(fields):
            case "interrupt" | "refusal":
                yield self._action(meaning, fields.get(self.host.turn_field))
            case "tool_failed" | "tool_worked":
                if self.memory.failures.note(failed=meaning == "tool_failed"):
                    yield self._action("tool_failure", None)

    def _message(self, role: str, content: object, **optional: object) -> Message:
        fields = {"role": role, "content": content, "session_id": self.session_id}
        return parse_message({**fields, **optional, "labels": {"host": self.host.name}})

    def _action(self, action: Action, once_in: object) -> ActionRecord:
        """Two events that report the same action in one turn give it one id, so it counts once."""
        record_id = f"{action}:{once_in}" if once_in else None
        fields = {"action": action, "session_id": self.session_id, "id": record_id}
        return parse(ActionRecord, fields)

    async def _record(self, *records: TimedRecord) -> str:
        """The last record's hint, if it comes in time. A slow one still counts for later turns."""
        pushes = self.bridge.tasks.create_task(self._push(records))
        await asyncio.wait([pushes], timeout=_HINT_TIMEOUT_SECONDS)
        return pushes.result() if pushes.done() else ""

    async def _push(self, records: tuple[TimedRecord, ...]) -> str:
        hint = ""
        try:
            for record in records:
                reading = await self.bridge.runtime.push(record)
                hint, self.memory.turns_seen = reading.hint, reading.state.window_size
        except (Refused, Unavailable) as error:
            _logger.warning("A hook got no hint: %s", error)
        except Exception as error:  # No fault of ours may reach the person's prompt.
            report_failure("A hook", error)
        return hint


def _timezone(fields: Json) -> str | None:
    """The hook takes the name from its machine. One that we do not know must not cost a prompt."""
    name = fields.get(TIMEZONE_FIELD)
    with suppress(ValueError):
        return to_zone(name).key if isinstance(name, str) else None
    return None
