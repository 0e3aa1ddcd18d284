"""Notices a restated request or a repeated error, without keeping any of its words.

A message leaves 15 bits of its wording, and a pasted error 6 bits. Countless texts give the same
bits, so none can be confirmed from them. They are salted, so one sentence leaves different bits in
different conversations. The salt comes from the conversation itself, because a random one, or one
from a clock or an id, would give a replay other readings.
"""

from dataclasses import dataclass
from typing import Any
from zlib import crc32

from sentiment_engine.lexicon.cues import Cues

_SALTS = 251
_SAMPLED_WORDS = 3
_WORD_VALUES = 31
_ERROR_VALUES = 61
_SHARED_BY_RESTATEMENTS = 2
_NO_DIGITS = str.maketrans("", "", "0123456789")


@dataclass(slots=True)
class Likeness:
    salt: int
    wording: int = 0
    """A MinHash sample of the last message's words, as a bit set. It is 0 for a short message."""
    error: int | None = None
    """A hash of the last pasted error."""

    @classmethod
    def starting_with(cls, message: str) -> "Likeness":
        return cls(len(message) % _SALTS)

    def compare(self, cues: Cues, words: set[str], error: str | None, follows_reply: bool) -> None:
        """Add the cues for a message with these topic words, and remember its bits."""
        wording = 0
        if len(words) >= _SAMPLED_WORDS:
            hashes = sorted([crc32(word.encode(), self.salt) for word in words])
            for hashed in hashes[:_SAMPLED_WORDS]:
                wording |= 1 << hashed % _WORD_VALUES
        # Sent again before any reply, a message is a retry and shows no failure of an answer.
        if follows_reply and (wording & self.wording).bit_count() >= _SHARED_BY_RESTATEMENTS:
            cues["restated"] = 1.0
        self.wording = wording
        if error:
            # Line numbers and times change from run to run.
            line = error.translate(_NO_DIGITS).encode(errors="surrogatepass")
            hashed = crc32(line, self.salt) % _ERROR_VALUES
            if hashed == self.error:
                cues["same_error"] = 1.0
            self.error = hashed

    def to_json(self) -> list[Any]:
        return [self.salt, self.wording, self.error]
