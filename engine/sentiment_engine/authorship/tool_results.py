"""Finds refusals, typed answers and runs of failures in tool results, and counts each once."""

import re
from collections.abc import Iterator
from typing import Any

from sentiment_engine.authorship.machine_text import own_words

FAILURES_IN_A_RUN = 3

_REFUSAL = re.compile(
    r"(?:Error: )?(?:The user doesn['’]t want to (?:proceed with|take) this "
    r"|The agent proposed a plan that was rejected by the user|User rejected tool use)"
)
_BEFORE_THE_WORDS = "the user said:\n"
_AFTER_THE_WORDS = "\n\nNote: The user's next message"
# The host writes this in the person's place, when they choose to talk a question over.
_NOT_TYPED = "The user wants to clarify these questions"
_END_OF_ANSWER = re.compile(
    r'"(?:, "|\.? (?:You can now|Read the answers|selected preview:|(?:user )?notes:)|\.?\s*+$)'
)


def is_refusal(output: str) -> bool:
    """Whether the person refused the call. A rule or a hook that denies one is not the person."""
    return _REFUSAL.match(output) is not None


def refusal_words(output: str) -> str | None:
    """What the person typed when refusing the call, if anything."""
    if not is_refusal(output):
        return None
    words = output.partition(_BEFORE_THE_WORDS)[2].partition(_AFTER_THE_WORDS)[0].strip()
    return own_words(words) if words and not words.startswith(_NOT_TYPED) else None


def typed_answers(questions: object, answers: object) -> str | None:
    """The answers that the person typed. An option that they picked is the assistant's wording.

    `answers` maps each question to its answer, or is the tool's result as text.
    """
    asked = _objects(questions)
    options = [option for question in asked for option in _objects(question.get("options"))]
    labels = {str(option.get("label")) for option in options}
    if isinstance(answers, str):
        given = list(_answers_in(answers, [str(each.get("question")) for each in asked]))
    else:
        given = list(answers.values()) if isinstance(answers, dict) else []
    typed = [_unpicked(answer, labels) for answer in given if isinstance(answer, str)]
    return own_words("\n".join(filter(None, typed))) or None


def _answers_in(result: str, questions: list[str]) -> Iterator[str]:
    """The result lists them as `"question"="answer", ...`, with nothing escaped."""
    for question in questions:
        if answer := result.partition(f'"{question}"="')[2]:
            yield _END_OF_ANSWER.split(answer, maxsplit=1)[0]


def _unpicked(answer: str, labels: set[str]) -> str:
    """Several picks are joined by commas, and anything typed comes after them."""
    for _ in labels:
        picks = [label for label in labels if f"{answer}, ".startswith(f"{label}, ")]
        if not picks:
            break
        answer = answer[len(max(picks, key=len)) + len(", ") :]
    return answer.strip()


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


class FailureRun:
    """Counts one conversation's tool calls that fail in a row. One failure is ordinary work."""

    __slots__ = ("_length",)

    def __init__(self) -> None:
        self._length = 0

    def note(self, failed: bool) -> bool:
        """Whether this result completes a run, for which a `tool_failure` record is due."""
        self._length = (self._length + 1) % FAILURES_IN_A_RUN if failed else 0
        return failed and not self._length


class StopCounter:
    """Counts each of one conversation's interrupts and refusals once.

    Hosts report one stop several times: as a refusal and as an interrupt, or once for each tool
    call that it ends. So a stop is new only if something happened since the last one, or if the
    person typed other words with it.
    """

    __slots__ = ("_can_be_stopped", "_last_words")

    def __init__(self) -> None:
        self._can_be_stopped = False
        self._last_words: int | None = None

    def note_activity(self) -> None:
        """The person sent a prompt, or the assistant answered or called a tool."""
        self._can_be_stopped, self._last_words = True, None

    def is_new(self, words: str | None = None) -> bool:
        """Whether a reported stop counts, together with any words that were typed with it."""
        is_new, self._can_be_stopped = self._can_be_stopped, False
        if words and hash(words) != self._last_words:  # Only a hash, so that no words are kept.
            self._last_words = hash(words)
            return True
        return is_new
