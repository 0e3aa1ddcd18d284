"""What a bridge remembers of one chat between two of its hook's events. None of it is words."""

from hashlib import blake2b

from sentiment_engine import Reading
from sentiment_engine.authorship import FailureRun

# Claude Code cuts a long prompt short where it lists the job.
_COMPARED_CHARACTERS = 400
_MOST_JOBS = 100


class ChatNotes:
    def __init__(self) -> None:
        self.failures = FailureRun()
        self.gave_hint = False
        self.turns_seen = 0
        self._scheduled: frozenset[bytes] = frozenset()

    def note_schedule(self, jobs: list[object]) -> None:
        prompts = [job.get("prompt") for job in jobs[:_MOST_JOBS] if isinstance(job, dict)]
        self._scheduled = frozenset(_digest(text) for text in prompts if isinstance(text, str))

    def is_scheduled(self, prompt: str) -> bool:
        return _digest(prompt) in self._scheduled

    def hint_stands(self, before_prompt: Reading) -> bool:
        """Whether the chat's last prompt got a hint."""
        if before_prompt.state.window_size > self.turns_seen:
            # Another bridge answered it, or this one did before a restart.
            return bool(before_prompt.hint)
        return self.gave_hint


def _digest(prompt: str) -> bytes:
    opening = prompt.strip()[:_COMPARED_CHARACTERS]
    return blake2b(opening.encode(errors="surrogatepass"), digest_size=8).digest()
