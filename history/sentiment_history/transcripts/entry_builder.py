"""Turns what a format's parser finds into entries, by the rules that all formats share."""

from collections.abc import Iterable

from sentiment_engine import DEFAULT_SESSION, Action, Message
from sentiment_engine.authorship.machine_text import own_words
from sentiment_engine.authorship.tool_results import FailureRun, StopCounter
from sentiment_engine.message import ASSISTANT, USER
from sentiment_history.transcripts.dates import read_time
from sentiment_history.transcripts.entries import Entry, Fields, MessageList, Thread, ToolCall
from sentiment_history.transcripts.file_state import FileState
from sentiment_history.transcripts.projects import project_of
from sentiment_streams.records.fields import checked_content

_OPENING_CHARACTERS = 80
_SUMMARY_CHARACTERS = 200
_SUMMARY_ARGUMENTS = (
    "command",
    "cmd",
    "file_path",
    "target_file",
    "path",
    "pattern",
    "query",
    "url",
    "description",
)


class EntryBuilder:
    """Builds the entries of one list of messages. A `time` may be in any form that files use."""

    def __init__(self, file: FileState, fields: Fields | None = None) -> None:
        self.file, self.message_list = file, MessageList(file.name, fields or {})
        self.model: object = self.message_list.fields.get("model")
        self.project: object = None
        self.sender: str | None = None
        """Who wrote last, when that was not the owner."""
        self.session_id: str | None = None
        """The session that the current message names."""
        self._default_session = self.message_list.session_id or DEFAULT_SESSION
        self._threads: dict[tuple[str, str | None], Thread] = {}
        self._since_reset: dict[str, dict[Thread, None]] = {}
        self._failures = FailureRun()
        self._stops = StopCounter()
        self._is_after_error = False
        self._awaits_prompt = False
        """Whether the assistant has replied or been stopped, and has called no tool since."""
        self._has_other_prompt = False
        """Whether a prompt with no words of the person's has come since their last message."""

    def add_user_turn(
        self, texts: Iterable[str], time: object, id: object = None, labels: Fields | None = None
    ) -> None:
        """A turn in the user's role. Only the person's own words are kept, if it has any."""
        if words := own_words_in(texts):
            self.add_own_words(words, time, id, labels)
        else:
            self.note_wordless_turn()

    def note_wordless_turn(self) -> None:
        """A turn in the user's role that is only a command, an image or a host's text.

        In the midst of the assistant's work it is context. After that work it is a new prompt.
        """
        self._has_other_prompt |= self._awaits_prompt

    def add_own_words(
        self, words: str, time: object, id: object = None, labels: Fields | None = None
    ) -> None:
        """A turn from which the host's text has already been removed."""
        self._failures.note(False)
        self._stops.note_activity()
        self._add_text(USER, words, time, id, labels)

    def add_reply(
        self, texts: Iterable[str], time: object, id: object = None, labels: Fields | None = None
    ) -> None:
        self._stops.note_activity()
        if (text := "\n".join(texts)) and not text.isspace():
            self._is_after_error = False
            self._add_text(ASSISTANT, text, time, id, labels)

    def add_tool_call(self, name: object, arguments: object, time: object) -> None:
        self._stops.note_activity()
        self._is_after_error = False
        thread, call = self._thread(), ToolCall(str(name or "tool"), _summary(arguments))
        entry = Entry(thread, self.parse_time(time), thread.model, tool=call)
        entry.answers_other_prompt, self._awaits_prompt = self._has_other_prompt, False
        self.file.entries.append(entry)

    def add_tool_result(self, failed: bool, time: object) -> None:
        if self._failures.note(failed):
            self.add_action("tool_failure", time)

    def add_stop(self, action: Action, time: object, words: str | None = None) -> None:
        """An interrupt or a refusal, with any words that the person typed to explain it."""
        self._failures.note(False)
        self._awaits_prompt = True
        if self._stops.is_new(words):
            self.add_action(action, time)
            if words:
                self._add_text(USER, words, time, None, None)

    def note_api_error(self) -> None:
        """A request to the model failed, so the person's next message may only be a retry."""
        self._is_after_error = True

    def add_action(self, action: Action, time: object) -> None:
        thread = self._thread()
        self.file.entries.append(Entry(thread, self.parse_time(time), thread.model, action=action))

    def add_message(self, message: Message, labels: Fields | None = None) -> None:
        """A message that is already validated, and that holds no machine's words."""
        thread = self._thread()
        conversation = self.message_list.name, self.session_id or self._default_session, self.sender
        if not (screened := self.file.retries.screen(message, conversation)):
            return
        entry = Entry(thread, message.timestamp, thread.model, screened, labels=labels)
        self.file.entries.append(entry)
        if message.role == ASSISTANT:
            entry.answers_other_prompt, self._awaits_prompt = self._has_other_prompt, True
        elif message.role == USER:
            self._awaits_prompt = self._has_other_prompt = False
            entry.after_error, self._is_after_error = self._is_after_error, False
            if not thread.opening:
                self.file.has_turns = True
                thread.opening = _one_line(message.content, _OPENING_CHARACTERS)

    def add_reset(self) -> None:
        threads = self._since_reset.pop(self.session_id or self._default_session, ())
        self.file.entries += map(Entry, threads)

    def parse_time(self, time: object) -> int | None:
        try:
            return read_time(time, self.file.table.day_first)
        except ValueError as error:
            self.file.warn_of_time(error)
            return None

    def _add_text(
        self, role: str, text: str, time: object, id: object, labels: Fields | None
    ) -> None:
        try:
            text = checked_content(text)
        except ValueError as error:
            self.file.warn(f"content: {error}")
        else:
            message_id = id if isinstance(id, str) else None
            self.add_message(Message(role, text, self.parse_time(time), message_id), labels)

    def _thread(self) -> Thread:
        """The current conversation, updated with the latest model and project."""
        session_id = self.session_id or self._default_session
        if not (thread := self._threads.get((session_id, self.sender))):
            thread = self._threads[session_id, self.sender] = Thread(self.message_list, self.sender)
            self.message_list.name = self.message_list.name or self.file.name_a_list()
            self.file.is_recognised = True
            self.file.threads += 1
        thread.own_session_id = self.session_id or thread.own_session_id
        if isinstance(self.model, str):
            thread.model = self.model
        if thread.project is None and isinstance(self.project, str):
            thread.project = project_of(self.project)
        self._since_reset.setdefault(session_id, {})[thread] = None
        return thread


def own_words_in(texts: Iterable[str]) -> str:
    """The person's words in a turn's blocks of text. Hosts add blocks of their own."""
    return "\n".join([words for words in map(own_words, texts) if words and not words.isspace()])


def _summary(arguments: object) -> str:
    if isinstance(arguments, dict):
        arguments = next(filter(None, map(arguments.get, _SUMMARY_ARGUMENTS)), "")
    if isinstance(arguments, list):
        arguments = " ".join(each for each in arguments if isinstance(each, str))
    return _one_line(arguments, _SUMMARY_CHARACTERS) if isinstance(arguments, str) else ""


def _one_line(text: str, most_characters: int) -> str:
    line = " ".join(text[: 2 * most_characters].split())
    return line if len(line) <= most_characters else f"{line[: most_characters - 1]}…"
