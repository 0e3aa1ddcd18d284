"""Turns one event of a host's chat into records, and finds the note for a prompt."""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.failures import report_failure
from mcp_sentiment.core.schemas import Json
from mcp_sentiment.hooks.chat_notes import ChatNotes
from mcp_sentiment.hooks.hosts import HINT_STANDS_FIELD, PROMPT_FIELD, Host
from mcp_sentiment.hooks.tool_calls import persons_part
from sentiment_engine import WITHDRAWAL, Action, Message
from sentiment_engine.authorship import is_command, own_words
from sentiment_streams.errors import Refused, Unavailable
from sentiment_streams.records import ActionRecord, TimedRecord, parse, parse_message

_SECONDS_FOR_A_HINT = 0.5

_logger = logging.getLogger(__name__)


@dataclass
class HostedChat:
    bridge: Bridge
    host: Host
    client: str | None
    session_id: str
    notes: ChatNotes

    async def hear(self, fields: Json) -> str:
        """Count what the event tells of the person. Only a prompt of theirs gets a note."""
        event = self.host.event_of(fields)
        if event == self.host.prompt_event:
            return await self._answer_prompt(fields)
        if event == self.host.reply_event:
            await self._count(*self._reply(fields))
        elif event == self.host.tool_batch_event:
            await self._count(*self._tool_batch(fields))
        else:
            await self._count(*self._sign(fields))
        return ""

    async def _answer_prompt(self, fields: Json) -> str:
        prompt = fields.get(PROMPT_FIELD)
        if not isinstance(prompt, str):
            raise Refused(f"{PROMPT_FIELD}: must be a string.")
        if self.notes.is_scheduled(prompt):
            return ""
        words = own_words(prompt)
        # A bare command is not scored, but it shows where the person is.
        if words or is_command(prompt):
            self.bridge.chats.prompted(self.client, self.session_id)
        if not words:
            return ""
        self.notes.failures.note(failed=False)
        hint_stands = self.host.keeps_hints and await self._hint_stands(fields)
        hint = await self._count(self._message("user", words))
        self.notes.gave_hint = bool(hint)
        return hint or (WITHDRAWAL if hint_stands else "")

    async def _hint_stands(self, fields: Json) -> bool:
        if isinstance(told := fields.get(HINT_STANDS_FIELD), bool):
            return told
        try:
            async with asyncio.timeout(0):  # A bridge that is catching up would keep us waiting.
                return self.notes.hint_stands(await self.bridge.runtime.read(self.session_id))
        except (Unavailable, TimeoutError):
            return self.notes.gave_hint

    def _reply(self, fields: Json) -> Iterator[Message]:
        self.bridge.chats.replied(self.client, self.session_id)
        if isinstance(jobs := fields.get(self.host.schedule_field), list):
            self.notes.note_schedule(jobs)
        if text := fields.get(self.host.reply_field):
            yield self._message("assistant", text)

    def _tool_batch(self, fields: Json) -> Iterator[TimedRecord]:
        for call in persons_part(fields.get("tool_calls")):
            self.notes.failures.note(failed=False)
            call_id = call["tool_use_id"]
            if call["refused"]:
                # A refusal without words ends the turn, and another event may report it too.
                turn_id = fields.get(self.host.turn_field)
                yield self._action("refusal", call_id if call["typed"] else turn_id)
            if call["typed"]:
                yield self._message("user", call["typed"], call_id)

    def _sign(self, fields: Json) -> Iterator[ActionRecord]:
        match meaning := self.host.meaning_of(fields):
            case "interrupt" | "refusal":
                self.bridge.chats.replied(self.client, self.session_id)  # No reply event follows.
                yield self._action(meaning, fields.get(self.host.turn_field))
            case "tool_failed" | "tool_worked":
                if self.notes.failures.note(failed=meaning == "tool_failed"):
                    yield self._action("tool_failure", None)

    def _message(self, role: str, content: object, message_id: object = None) -> Message:
        fields = {"role": role, "content": content, "id": message_id}
        labels = {"host": self.host.name}
        return parse_message({**fields, "session_id": self.session_id, "labels": labels})

    def _action(self, action: Action, once_in: object) -> ActionRecord:
        """Two events that report the same action in one turn give it one id, so it counts once."""
        record_id = f"{action}:{once_in}" if once_in else None
        fields = {"action": action, "session_id": self.session_id, "id": record_id}
        return parse(ActionRecord, fields)

    async def _count(self, *records: TimedRecord) -> str:
        """The last record's hint, if it comes in time. A slow one still counts for later turns."""
        pushes = self.bridge.tasks.create_task(self._push(records))
        await asyncio.wait([pushes], timeout=_SECONDS_FOR_A_HINT)
        return pushes.result() if pushes.done() else ""

    async def _push(self, records: tuple[TimedRecord, ...]) -> str:
        hint = ""
        try:
            for record in records:
                reading = await self.bridge.runtime.push(record)
                hint, self.notes.turns_seen = reading.hint, reading.state.window_size
        except (Refused, Unavailable) as error:
            _logger.warning("A hook got no hint: %s", error)
        except Exception as error:  # No fault of ours may reach the person's prompt.
            report_failure("A hook", error)
        return hint
