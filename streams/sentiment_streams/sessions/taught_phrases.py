"""Phrases that the owner has taught, such as "no spoons left" for `tired`.

Each phrase is stored as a registered pattern of its own, so teaching one never rewrites another.
All the phrases of a mood then run as one extractor, which matches them as literal text.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

from sentiment_engine import Mood, Signal, Turn, to_mood
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_PHRASE_LENGTH
from sentiment_streams.records import Pattern, parse

_EFFECTS: dict[Mood, tuple[str, float]] = {
    "frustrated": ("frustration", 0.75),
    "playful": ("playfulness", 0.75),
    "urgent": ("urgency", 0.75),
    "curious": ("curiosity", 0.75),
    "tired": ("fatigue", 0.75),
    "distressed": ("distress", 0.75),
    "calm": ("frustration", -1.0),
}
"""The score that a phrase of each mood moves, and by how much."""
_MOOD_OF_EFFECT = {effect: mood for mood, effect in _EFFECTS.items()}
_NAME = re.compile(r"taught\.[0-9a-f]{16}")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff"
_TOKEN = re.compile(rf"[^\W{_UNSPACED}]+(?:'\w+)?|\S")


@dataclass(frozen=True, slots=True)
class TaughtPhrase:
    phrase: str
    mood: Mood


def pattern_name(phrase: str) -> str:
    """The same for every spelling that matches the same messages. It holds none of the words."""
    return f"taught.{sha256(_normalised(phrase).encode()).hexdigest()[:16]}"


def is_taught(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def to_pattern(phrase: str, mood_word: str) -> Pattern:
    phrase = " ".join(phrase.split())
    if not 0 < len(phrase) <= MAX_PHRASE_LENGTH:
        raise Refused(f"phrase: must have from 1 to {MAX_PHRASE_LENGTH} characters")
    if any(unicodedata.category(character) == "Cc" for character in phrase):
        raise Refused("phrase: must not hold control characters")
    try:
        dimension, weight = _EFFECTS[to_mood(mood_word)]
    except ValueError as error:
        raise Refused(str(error)) from None
    fields = {"name": pattern_name(phrase), "patterns": [re.escape(phrase)]}
    return parse(Pattern, {**fields, "dimension": dimension, "weight": weight})


def from_pattern(pattern: Pattern) -> TaughtPhrase | None:
    """The phrase that a pattern stores, or None for a pattern that was not taught."""
    mood = _MOOD_OF_EFFECT.get((pattern.dimension, pattern.weight))
    if not mood or not is_taught(pattern.name):
        return None
    phrase = re.sub(r"\\(.)", r"\1", pattern.patterns[0])
    return TaughtPhrase(phrase, mood) if pattern.name == pattern_name(phrase) else None


class PhraseExtractor:
    """Matches all the phrases of one mood."""

    def __init__(self, mood: Mood, phrases: Iterable[str]) -> None:
        # No registered pattern can have a colon in its name.
        self.name = f"taught:{mood}"
        self.dimension, self.weight = _EFFECTS[mood]
        self.means_calm = mood == "calm"
        self._phrases = {pattern_name(phrase): _normalised(phrase) for phrase in phrases}

    def observe(self, turn: Turn) -> Mapping[str, float]:
        text = _normalised(turn.prose)
        return {name: 1.0 for name, phrase in self._phrases.items() if phrase in text}

    def signal(self, observed: Sequence[tuple[float, Mapping[str, float]]]) -> Signal:
        # A calm phrase speaks for its own message only. It must not mute a later outburst.
        messages = observed[:1] if self.weight < 0 else observed
        known = self._phrases.keys()
        score = sum(weight for weight, names in messages if not known.isdisjoint(names))
        if not score:
            return Signal(self.name, 0.0, 0.0)
        return Signal(self.name, min(1.0, score), 1.0, ("matched a taught phrase",))


def phrase_extractors(patterns: Iterable[Pattern]) -> list[PhraseExtractor]:
    by_mood = defaultdict(list)
    for each in filter(None, map(from_pattern, patterns)):
        by_mood[each.mood].append(each.phrase)
    return [PhraseExtractor(mood, of_mood) for mood, of_mood in by_mood.items()]


def _normalised(text: str) -> str:
    """Lower-case tokens with a space on either side, so that a substring is made of whole words."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return f" {' '.join(_TOKEN.findall(folded))} "
