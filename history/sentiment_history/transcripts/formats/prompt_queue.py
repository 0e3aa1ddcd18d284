"""Prompts that are typed while Claude Code works. Each counts once, however it is written down."""

from collections import deque
from dataclasses import dataclass

from sentiment_history.transcripts.entry_builder import EntryBuilder

_MOST_PROMPTS = 200


@dataclass(slots=True, eq=False)
class _Prompt:
    texts: list[str]
    time: object
    is_settled: bool = False


class PromptQueue:
    """A prompt that is dequeued comes again as a user line. One that is removed was absorbed by
    the running turn, and only newer versions then repeat it as an attachment."""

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
            self._builder.person(texts, prompt.time if prompt else time)

    def deliver(self, texts: list[str]) -> None:
        """A user line has come, which may hold a queued prompt."""
        self._settle(texts)

    def write_absorbed(self) -> None:
        while self._absorbed:
            if not (prompt := self._absorbed.popleft()).is_settled:
                self._builder.person(prompt.texts, prompt.time)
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
