"""Claude Code's transcripts, as JSON Lines or under `loglines`."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from sentiment_engine.authorship.host_marks import is_scripted, marked_as_machine
from sentiment_engine.authorship.machine_text import own_words
from sentiment_engine.authorship.tool_results import is_refusal, refusal_words, typed_answers
from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder, own_words_in
from sentiment_history.transcripts.formats.base import Format, is_a_row, object_at, objects, texts

_INTERRUPTED = "[Request interrupted by user"
_NOT_ITS_OWN_FAILURE = re.compile(r"\[Request interrupted|<\w+>Sibling tool call")
# The later a kind of line stands here, the better the title that it gives.
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
_BOOKKEEPING = frozenset({*_TITLES, "attachment", "queue-operation", "file-history-snapshot"})
_RECENT_LINES = 200
_MOST_PROMPTS = 200


class ClaudeCodeLines(Format):
    host = "claude-code"

    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        self._queue = _PromptQueue(builder)
        self._is_scripted = False
        self._last_calls: dict[str, Fields] = {}
        self._plan_refused_at: list[object] = []
        self._titles: dict[str, object] = {}
        self._summaries: dict[str, object] = {}
        self._recent_ids: deque[object] = deque(maxlen=_RECENT_LINES)

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        if kind in ("user", "assistant"):
            return "role" not in fields and "content" in object_at(fields, "message")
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
        elif kind == "system" and fields.get("subtype") == "api_error":
            self.builder.note_api_error()
        elif kind == "queue-operation" and not self._is_scripted:
            self._queue.operate(fields.get("operation"), texts(fields.get("content")), time)
        elif (queued := object_at(fields, "attachment")).get("type") == "queued_command":
            is_typed = queued.get("commandMode", "prompt") == "prompt"
            is_persons = is_typed and not self._is_scripted and not marked_as_machine(queued)
            self._queue.attach(texts(queued.get("prompt")), time, is_persons)
        elif kind == "summary":
            self._summary(fields)
        elif kind in _TITLES:
            self._titles[kind] = fields.get(_TITLES[kind])

    def finish(self) -> Iterable[Entry]:
        self._queue.finish()
        for kind in filter(self._titles.get, _TITLES):
            self.builder.message_list.fields["title"] = self._titles[kind]
        return ()

    def _summary(self, line: Fields) -> None:
        """A summary may describe another session. It is this one's if it points to a line here."""
        if (leaf := line.get("leafUuid")) is None or leaf in self._recent_ids:
            self._titles["summary"] = line.get("summary")
        else:
            self._summaries[str(leaf)] = line.get("summary")

    def _reply(self, line: Fields, time: object) -> None:
        message, line_id = line["message"], line.get("uuid")
        if line.get("isApiErrorMessage"):
            self.builder.note_api_error()
            return
        if message.get("model") == "<synthetic>":
            return
        self._recent_ids.append(line_id)
        if self._summaries and (summary := self._summaries.get(str(line_id))):
            self._titles["summary"] = summary
        self._flush_pending()
        self.builder.model = message.get("model")
        self.builder.add_reply(texts(message["content"]), time)
        for block in objects(message["content"]):
            if block.get("type") == "tool_use":
                self.builder.add_tool_call(block.get("name"), block.get("input"), time)
                if block.get("name") in ("AskUserQuestion", "ExitPlanMode"):
                    self._last_calls = {str(block.get("id")): block}

    def _user_line(self, line: Fields, time: object) -> None:
        content = line["message"]["content"]
        # A script's refusals and interrupts are not a person's, unless one has typed into it.
        if not self.builder.file.has_turns:
            self._is_scripted = is_scripted(line) and marked_as_machine(line)
            if self._is_scripted:
                self._queue.deliver(texts(content))
                return
        results = [block for block in objects(content) if block.get("type") == "tool_result"]
        for result in results:
            self._tool_result(result, line, time)
        # What is typed while a tool runs can stand beside its result.
        if not (said := texts(content)) and results:
            return
        if any(text.startswith(_INTERRUPTED) for text in said) and not self._plan_refused_at:
            self.builder.add_stop("interrupt", time)
        self._queue.deliver(said)
        if not marked_as_machine(line) and (words := own_words_in(said)):
            self._flush_pending()
            self.builder.add_own_words(words, time, line.get("uuid"))
        else:
            self.builder.note_wordless_turn()

    def _tool_result(self, result: Fields, line: Fields, time: object) -> None:
        call = self._last_calls.get(str(result.get("tool_use_id")), {})
        if not result.get("is_error"):
            self.builder.add_tool_result(False, time)
            details = object_at(line, "toolUseResult")
            if "answers" in details or call.get("name") == "AskUserQuestion":
                questions = details.get("questions") or object_at(call, "input").get("questions")
                answers = details.get("answers") or "\n".join(texts(result.get("content")))
                self.builder.add_user_turn([typed_answers(questions, answers) or ""], time)
            return
        output = "\n".join(texts(result.get("content")))
        if is_refusal(output) or line.get("toolDenialKind") == "user-rejected":
            words = _typed_feedback(line) or refusal_words(output)
            if words or call.get("name") != "ExitPlanMode":
                self.builder.add_stop("refusal", time, words)
            else:
                self._plan_refused_at = [time]
        elif output.startswith(_INTERRUPTED):
            self.builder.add_stop("interrupt", time)
        elif not _NOT_ITS_OWN_FAILURE.match(output):
            self.builder.add_tool_result(True, time)

    def _flush_pending(self) -> None:
        """A plan that is accepted into a new session looks refused, so a refusal of a plan counts
        only once this session goes on."""
        if self._plan_refused_at:
            self.builder.add_stop("refusal", self._plan_refused_at.pop())
        self._queue.write_absorbed()


def _typed_feedback(line: Fields) -> str | None:
    feedback = line.get("userFeedback")
    return own_words(feedback) if line.get("feedbackTyped") and isinstance(feedback, str) else None


@dataclass(slots=True, eq=False)
class _Prompt:
    texts: list[str]
    time: object
    is_settled: bool = False


class _PromptQueue:
    """Counts each prompt that is typed while Claude Code works once, however it is recorded.

    A prompt that is dequeued comes again as a user line. One that is removed was absorbed by the
    running turn, and only newer versions then repeat it as an attachment.
    """

    def __init__(self, builder: EntryBuilder) -> None:
        self._builder = builder
        self._waiting: deque[_Prompt] = deque(maxlen=_MOST_PROMPTS)
        self._absorbed: deque[_Prompt] = deque(maxlen=_MOST_PROMPTS)
        self._written: deque[_Prompt] = deque(maxlen=_MOST_PROMPTS)

    def operate(self, operation: object, texts: list[str], time: object) -> None:
        if operation == "enqueue":
            self._waiting.append(_Prompt(texts, time))
        elif operation == "popAll":  # The person took them back to edit.
            self._waiting.clear()
        elif operation in ("dequeue", "remove") and self._waiting:
            # Older versions do not say which prompt they mean.
            named = (each for each in self._waiting if each.texts == texts)
            self._waiting.remove(prompt := next(named, self._waiting[0]))
            if operation == "remove":
                self._absorbed.append(prompt)

    def attach(self, texts: list[str], time: object, is_persons: bool) -> None:
        if not (prompt := self._settle(texts)):
            for written in self._written:
                if written.texts == texts:
                    self._written.remove(written)
                    return
        if is_persons:
            self._builder.add_user_turn(texts, prompt.time if prompt else time)

    def deliver(self, texts: list[str]) -> None:
        """A user line has come, which may hold a queued prompt."""
        self._settle(texts)

    def write_absorbed(self) -> None:
        while self._absorbed:
            if not (prompt := self._absorbed.popleft()).is_settled:
                self._builder.add_user_turn(prompt.texts, prompt.time)
                self._written.append(prompt)

    def finish(self) -> None:
        self._absorbed += self._waiting
        self.write_absorbed()

    def _settle(self, texts: list[str]) -> _Prompt | None:
        for prompt in (*self._absorbed, *self._waiting):
            if not prompt.is_settled and prompt.texts and prompt.texts[-1] in texts:
                prompt.is_settled = True
                return prompt
        return None
