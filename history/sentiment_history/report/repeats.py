"""Finds the instructions that a person gave almost word for word in several conversations."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files

from sentiment_engine.text.tokens import BREAKS, tokenize
from sentiment_history.report.chats import Chat, Turn
from sentiment_history.report.masking import MASK

FEWEST_CONVERSATIONS = 3
_LONGEST_SENTENCE = 240
_SENTENCE = re.compile(r"(?:[-*•] |\d\d?[.)] )?(\S.*?(?:[.!?…]+(?=\s)|[。！？]|$))", re.MULTILINE)
_LISTS = tomllib.loads((files(__package__) / "instruction_words.toml").read_text(encoding="utf-8"))


def _phrases(name: str) -> list[str]:
    """A list's entries as the tokenizer spells them, longest first."""
    entries = (" ".join(tokenize(entry.strip())) for entry in _LISTS[name].split(","))
    return sorted(entries, key=len, reverse=True)


def _any_of(name: str) -> str:
    return f"(?:{'|'.join(map(re.escape, _phrases(name)))})"


# These match tokens that each have a space on both sides.
_OPENERS = re.compile(
    rf"(?: (?:{_any_of('openers')}|{_any_of('openers_before_a_comma')} ,|,)(?= ))*"
)
_ORDER = re.compile(rf" {_any_of('ordering')} ")
_STANDING = re.compile(rf" {_any_of('standing')} ")
_DIRECTING = re.compile(rf" {_any_of('directing')} ")
_OPTIONAL, _POINTING = BREAKS.union(_phrases("optional")), frozenset(_phrases("pointing"))
_NEGATIONS = re.compile(r"^ (?:do not|never) ")
_SYMBOL = re.compile(r"[+#=<>%&|^~$]|!=|(?<!\S)[*/'\"`](?![^\s.,])")
"""Tokens leave these out, but they tell C++ from C#, and `==` from `!=`."""


@dataclass(slots=True)
class Repeat:
    text: str
    """Its commonest wording."""
    words: list[str]
    """The words that all of its wordings share."""
    turns: list[Turn]

    @property
    def conversations(self) -> int:
        return len({turn.chat for turn in self.turns})


def find_repeats(chats: Iterable[Chat]) -> list[Repeat]:
    """Those in the most conversations come first."""
    sayings: dict[tuple[str, ...], list[tuple[Turn, str]]] = defaultdict(list)
    for chat in chats:
        for turn in chat.turns:
            for sentence in _sentences(turn.words.prose):
                if wording := _instruction_in(sentence):
                    sayings[wording, *_SYMBOL.findall(sentence)].append((turn, sentence))
    repeats = [
        Repeat(
            Counter(sentence for _, sentence in said).most_common(1)[0][0],
            wording.split(),
            list(dict.fromkeys(turn for turn, _ in said)),
        )
        for (wording, *_), said in sayings.items()
        if len({turn.chat for turn, _ in said}) >= FEWEST_CONVERSATIONS
    ]
    return sorted(repeats, key=lambda each: (-each.conversations, -len(each.turns)))


def instruction_score(prose: str) -> float:
    """From 0 to 1, how likely it is that a message holds an instruction worth keeping."""
    sentences = [_spaced(sentence) for sentence in _sentences(prose)]
    if any(map(_STANDING.search, sentences)):
        return 1.0
    if any(map(_DIRECTING.search, sentences)):
        return 0.6
    return 0.4 * any(_ORDER.match(_without_openers(sentence)) for sentence in sentences)


def _sentences(prose: str) -> Iterator[str]:
    return (each for each in _SENTENCE.findall(prose) if len(each) <= _LONGEST_SENTENCE)


def _instruction_in(sentence: str) -> str | None:
    """The words that decide what it asks for, or None if it is no instruction."""
    spaced = _spaced(sentence)
    bare = _without_openers(spaced)
    is_statement = not sentence.endswith(("?", "？"))
    is_instruction = _ORDER.match(bare) or (
        is_statement and (_STANDING.search(spaced) or _DIRECTING.search(spaced))
    )
    if not is_instruction or MASK in sentence:
        return None
    words = [word for word in _NEGATIONS.sub(" dont ", bare).split() if word not in _OPTIONAL]
    if words[:1] and words[0] in _POINTING:
        return None  # "It should be blue" is about whatever came before.
    return " ".join(words) if sum(word not in _POINTING for word in words) > 1 else None


def _spaced(sentence: str) -> str:
    return f" {' '.join(tokenize(sentence))} "


def _without_openers(spaced: str) -> str:
    return _OPENERS.sub("", spaced, count=1)
