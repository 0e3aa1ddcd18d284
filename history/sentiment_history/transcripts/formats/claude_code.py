"""Claude Code's transcripts, as JSON Lines or under `loglines`."""

import re
from collections import deque
from collections.abc import Iterable

from sentiment_engine.authorship import (
    is_refusal,
    marked_as_machine,
    own_words,
    refusal_words,
    typed_answers,
)
from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder, heard
from sentiment_history.transcripts.formats.prompt_queue import PromptQueue
from sentiment_history.transcripts.formats.shared import Format, is_a_row, objects, part, texts

_INTERRUPTED = "[Request interrupted by user"
_NOT_ITS_OWN_FAILURE = re.compile(r"\[Request interrupted|<\w+>Sibling tool call")
# The later a kind of line stands here, the better the title that it gives.
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
_BOOKKEEPING = frozenset({*_TITLES, "attachment", "queue-operation", "file-history-snapshot"})
_RECENT_LINES = 200


class ClaudeCodeLines(Format):
    host = "claude-code"

    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        self._queue = PromptQueue(builder)
        self._last_calls: dict[str, Fields] = {}
        self._plan_refused_at: list[object] = []
        self._titles: dict[str, object] = {}
        self._summaries: dict[str, object] = {}
        self._recent_ids: deque[object] = deque(maxlen=_RECENT_LINES)

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        if kind in ("user", "assistant"):
            return "role" not in fields and "content" in part(fields, "message")
        is_bookkeeping = kind in _BOOKKEEPING and not is_a_row(fields)
        return (is_bookkeeping or "parentUuid" in fields) and "role" not in fields

    def read(self, kind: str, fields: Fields) -> None:
        if fields.get("isSidechain"):
            return
        time = fields.get("timestamp")
        self.builder.project = self.builder.project or fields.get("cwd")
        if kind == "assistant":
            self._reply(fields, time)
        elif kind == "user":
            self._user_line(fields, time)
        elif kind == "queue-operation":
            self._queue.operate(fields.get("operation"), texts(fields.get("content")), time)
        elif (queued := part(fields, "attachment")).get("type") == "queued_command":
            is_typed = queued.get("commandMode", "prompt") == "prompt"
            is_persons = is_typed and not marked_as_machine(queued)
            self._queue.attach(texts(queued.get("prompt")), time, is_persons)
        elif kind == "summary":
            self._summary(fields)
        elif kind in _TITLES:
            self._titles[kind] = fields.get(_TITLES[kind])

    def finish(self) -> Iterable[Entry]:
        self._queue.finish()
        for kind in filter(self._titles.get, _TITLES):
            self.builder.section.fields["title"] = self._titles[kind]
        return ()

    def _summary(self, line: Fields) -> None:
        """It is often of another session, which only the line that it points to shows."""
        if (leaf := line.get("leafUuid")) is None or leaf in self._recent_ids:
            self._titles["summary"] = line.get("summary")
        else:
            self._summaries[str(leaf)] = line.get("summary")

    def _reply(self, line: Fields, time: object) -> None:
        message, line_id = line["message"], line.get("uuid")
        if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        self._recent_ids.append(line_id)
        if self._summaries and (summary := self._summaries.get(str(line_id))):
            self._titles["summary"] = summary
        self._carry_on()
        self.builder.model = message.get("model")
        self.builder.assistant(texts(message["content"]), time)
        for block in objects(message["content"]):
            if block.get("type") == "tool_use":
                self.builder.tool(block.get("name"), block.get("input"), time)
                if block.get("name") in ("AskUserQuestion", "ExitPlanMode"):
                    self._last_calls = {str(block.get("id")): block}

    def _user_line(self, line: Fields, time: object) -> None:
        content = line["message"]["content"]
        for block in objects(content):
            if block.get("type") == "tool_result":
                self._tool_result(block, line, time)
        # What is typed while a tool runs can stand beside its result.
        if not (said := texts(content)):
            return
        if any(text.startswith(_INTERRUPTED) for text in said) and not self._plan_refused_at:
            self.builder.stop("interrupt", time)
        self._queue.deliver(said)
        if not marked_as_machine(line) and heard(said):
            self._carry_on()
            self.builder.person(said, time, line.get("uuid"))

    def _tool_result(self, result: Fields, line: Fields, time: object) -> None:
        call = self._last_calls.get(str(result.get("tool_use_id")), {})
        if not result.get("is_error"):
            self.builder.tool_result(False, time)
            details = part(line, "toolUseResult")
            if "answers" in details or call.get("name") == "AskUserQuestion":
                questions = details.get("questions") or part(call, "input").get("questions")
                answers = details.get("answers") or "\n".join(texts(result.get("content")))
                self.builder.person([typed_answers(questions, answers) or ""], time)
            return
        output = "\n".join(texts(result.get("content")))
        if is_refusal(output) or line.get("toolDenialKind") == "user-rejected":
            words = _typed_feedback(line) or refusal_words(output)
            if words or call.get("name") != "ExitPlanMode":
                self.builder.stop("refusal", time, words)
            else:
                self._plan_refused_at = [time]
        elif output.startswith(_INTERRUPTED):
            self.builder.stop("interrupt", time)
        elif not _NOT_ITS_OWN_FAILURE.match(output):
            self.builder.tool_result(True, time)

    def _carry_on(self) -> None:
        """A plan that is accepted into a fresh session looks refused, but this one then ends."""
        if self._plan_refused_at:
            self.builder.stop("refusal", self._plan_refused_at.pop())
        self._queue.write_absorbed()


def _typed_feedback(line: Fields) -> str | None:
    feedback = line.get("userFeedback")
    return own_words(feedback) if line.get("feedbackTyped") and isinstance(feedback, str) else None
