"""Notices a restated request or a repeated error, without keeping any of its words.

A message and a pasted error each leave one of 31 values, so a wrong guess at either matches about
once in 31 tries. The salt makes one sentence leave different values in different conversations. It
is no secret, because a random salt would give a replay other readings.
"""

from dataclasses import dataclass
from typing import Any
from zlib import crc32

from sentiment_engine.lexicon.cues import Cues

_VALUES = 31
_FEWEST_WORDS = 3
_NO_DIGITS = str.maketrans("", "", "0123456789")


def sample_of(topic_words: set[str]) -> str:
    """Messages that share most words tend to share the first and the last in sorted order."""
    return min(topic_words) + max(topic_words) if len(topic_words) >= _FEWEST_WORDS else ""


@dataclass(slots=True)
class Likeness:
    salt: int
    """The number of words in the first message, which a window holds anyway."""
    wording: int = 0
    """A hash of two of the last message's words. It is 0 for a short message."""
    error: int | None = None
    """A hash of the last pasted error."""

    def compare(self, cues: Cues, sample: str, error: str | None, follows_reply: bool) -> None:
        """Add the cues for a message with this `sample_of` its words, and remember its hashes."""
        wording = self._hash(sample) if sample else 0
        # Sent again before any reply, a message is a retry and shows no failure of an answer.
        if follows_reply and wording and wording == self.wording:
            cues["restated"] = 1.0
        self.wording = wording
        if error:
            # Line numbers and times change from run to run.
            hashed = self._hash(error.translate(_NO_DIGITS))
            if hashed == self.error:
                cues["same_error"] = 1.0
            self.error = hashed

    def to_json(self) -> list[Any]:
        return [self.salt, self.wording, self.error]

    def _hash(self, text: str) -> int:
        return 1 + crc32(text.encode(errors="surrogatepass"), self.salt) % _VALUES
