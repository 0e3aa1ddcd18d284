"""Every format tells a builder what happened, and the builder applies the rules that they share."""

from collections.abc import Iterable

from sentiment_engine import DEFAULT_SESSION, Action, Message
from sentiment_engine.authorship import FailureRun, own_words
from sentiment_engine.message import ASSISTANT, USER
from sentiment_history.transcripts.entries import Entry, Fields, Section, Thread, ToolCall
from sentiment_history.transcripts.open_file import OpenFile
from sentiment_history.transcripts.written_dates import read_time
from sentiment_streams.records.fields import checked_content

_OPENING_CHARACTERS = 80
_SUMMARY_CHARACTERS = 200
_TELLING_ARGUMENTS = (
    "command",
    "cmd",
    "file_path",
    "path",
    "pattern",
    "query",
    "url",
    "description",
)


class EntryBuilder:
    """Writes down one section's entries. A `time` is in any form that a file may give it."""

    def __init__(self, file: OpenFile, fields: Fields | None = None) -> None:
        self.file, self.section = file, Section(file.name, fields or {})
        self.model: object = self.section.fields.get("model")
        self.project: object = None
        self.sender: str | None = None
        """Who wrote last, when that was not the owner."""
        self.session_id: str | None = None
        """The session that the current message names."""
        self._usual_session = self.section.session_id or DEFAULT_SESSION
        self._threads: dict[tuple[str, str | None], Thread] = {}
        self._since_reset: dict[str, dict[Thread, None]] = {}
        self._failures = FailureRun()
        self._can_be_stopped = False
        self._last_refusal: str | None = None

    def person(self, texts: Iterable[str], time: object, id: object = None) -> None:
        """A turn in the person's role. Only their own words in it are kept, if there are any."""
        if words := heard(texts):
            self._failures.note(False)
            self._can_be_stopped, self._last_refusal = True, None
            self._say(USER, words, time, id)

    def assistant(self, texts: Iterable[str], time: object) -> None:
        self._can_be_stopped = True
        if (text := "\n".join(texts)) and not text.isspace():
            self._say(ASSISTANT, text, time, None)

    def tool(self, name: object, arguments: object, time: object) -> None:
        self._can_be_stopped, self._last_refusal = True, None
        thread, call = self._thread(), ToolCall(str(name or "tool"), _summary(arguments))
        self.file.entries.append(Entry(thread, self.time(time), thread.model, tool=call))

    def tool_result(self, failed: bool, time: object) -> None:
        if self._failures.note(failed):
            self.action("tool_failure", time)

    def stop(self, action: Action, time: object, words: str | None = None) -> None:
        """An interrupt or a refusal. Hosts note one twice, or once for each call that it stops."""
        is_new = words is not None and words != self._last_refusal
        if self._can_be_stopped or is_new:
            self.action(action, time)
        self._can_be_stopped = False
        self._failures.note(False)
        if words and is_new:
            self._last_refusal = words
            self._say(USER, words, time, None)

    def action(self, action: Action, time: object) -> None:
        thread = self._thread()
        self.file.entries.append(Entry(thread, self.time(time), thread.model, action=action))

    def message(self, message: Message, labels: Fields | None = None) -> None:
        """A message that has been checked, and that holds no machine's words."""
        thread = self._thread()
        conversation = self.section.name, self.session_id or self._usual_session, self.sender
        if not (screened := self.file.retries.screen(message, conversation)):
            return
        entry = Entry(thread, message.timestamp, thread.model, screened, labels=labels)
        self.file.entries.append(entry)
        if message.role == USER and not thread.opening:
            self.file.has_turns = True
            thread.opening = _one_line(message.content, _OPENING_CHARACTERS)

    def reset(self) -> None:
        threads = self._since_reset.pop(self.session_id or self._usual_session, ())
        self.file.entries += map(Entry, threads)

    def time(self, time: object) -> int | None:
        try:
            return read_time(time, self.file.table.day_first)
        except ValueError as error:
            self.file.warn_of_time(error)
            return None

    def _say(self, role: str, text: str, time: object, id: object) -> None:
        try:
            text = checked_content(text)
        except ValueError as error:
            self.file.warn(f"content: {error}")
        else:
            self.message(Message(role, text, self.time(time), id if isinstance(id, str) else None))

    def _thread(self) -> Thread:
        """The conversation that is being written, brought up to date."""
        session_id = self.session_id or self._usual_session
        if not (thread := self._threads.get((session_id, self.sender))):
            thread = self._threads[session_id, self.sender] = Thread(self.section, self.sender)
            self.section.name = self.section.name or self.file.name_a_section()
            self.file.is_recognised = True
            self.file.threads += 1
        thread.own_session_id = self.session_id or thread.own_session_id
        if isinstance(self.model, str):
            thread.model = self.model
        if thread.project is None and isinstance(self.project, str):
            thread.project = self.project
        self._since_reset.setdefault(session_id, {})[thread] = None
        return thread


def heard(texts: Iterable[str]) -> str:
    """The person's words in a turn's blocks of text. Hosts add blocks of their own."""
    return "\n".join([words for words in map(own_words, texts) if words and not words.isspace()])


def _summary(arguments: object) -> str:
    if isinstance(arguments, dict):
        arguments = next(filter(None, map(arguments.get, _TELLING_ARGUMENTS)), "")
    if isinstance(arguments, list):
        arguments = " ".join(each for each in arguments if isinstance(each, str))
    return _one_line(arguments, _SUMMARY_CHARACTERS) if isinstance(arguments, str) else ""


def _one_line(text: str, most_characters: int) -> str:
    line = " ".join(text[: 2 * most_characters].split())
    return line if len(line) <= most_characters else f"{line[: most_characters - 1]}…"
