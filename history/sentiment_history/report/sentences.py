"""A person's sentences: what each is about, and how well it would stand as a rule."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain, islice, pairwise

from sentiment_engine.lexicon.cues import FAILURE, VENTING
from sentiment_engine.text import prose
from sentiment_engine.text.tokens import BREAKS, PAUSE, tokenize
from sentiment_history.report.dialogues import Words

_LISTS = tomllib.loads((files(__package__) / "rule_words.toml").read_text(encoding="utf-8"))
RULE, STANDING_RULE = 1.0, 2.0
"""The clarity of an instruction, and of one that is meant for every time."""
_MOST_SENTENCES = 6
_LONGEST_CHARACTERS = 240
_STEM_LETTERS = 6
_BRIEF_WORDS = 10
_VENTING = VENTING | {"giving_up", "sarcasm", "ultimatum"}
_NOT_A_TOPIC = FAILURE | _VENTING | {"already_tried", "impatience"}

_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE = re.compile(r"\S.*?(?:[.!?…]+(?=\s)|[。！？]|(?=\n)|\Z)")
# An address, a number, a file, a line, a name in the code, a long command or the start of a list.
_PARTICULAR = re.compile(r"://|#\d|(?<!\S)@\w|\d{3}|\w:\d|\w\.[A-Z][a-z]|\w\(\)|`[^`]{30}|:$")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|e?s|en|[aeio]|ов|ами|[аеиіоуыя]{1,2})$")
_SPACELESS = re.compile("[\u3040-\u9fff]")


def _entries(name: str) -> list[str]:
    return [entry.strip() for entry in _LISTS[name].split(",")]


def _any_of(phrases: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))


def _phrases(name: str) -> list[str]:
    """A list's entries as their tokens spell them."""
    return [" ".join(tokenize(entry)) for entry in _entries(name)]


def _root(word: str) -> str:
    return _ENDING.sub("", word)[:_STEM_LETTERS]


_ROLES = ("standing", "commanding", "directing", "passing", "requesting", "asking")
_ROLE_OF = {phrase: role for role in _ROLES for phrase in _phrases(role)}
_PHRASE = re.compile(rf"(?<!\S)(?:{_any_of(_ROLE_OF)})(?!\S)")
_CLAUSE_START = " (?:[,.!?]|and|but|just|please) "
_BEFORE_A_CLAUSE = re.compile(rf"{_CLAUSE_START}$")
_OBJECTION = re.compile(rf"{_CLAUSE_START}(?:{_any_of(_phrases('objecting'))}) (?P<to>[^,.!?]+)")
_STANDING = re.compile(rf" (?:{_any_of(_phrases('standing'))}) ")
_VERBS = frozenset(_phrases("verbs"))
_POINTING = frozenset(_phrases("pointing"))
_VERB_ROOTS = frozenset(map(_root, _VERBS))
_FIRST_SYNONYM = {
    _root(word): _root(line.split()[0])
    for line in _LISTS["synonyms"].splitlines()
    for word in line.split()
}
_OPENERS, _PAUSED_OPENERS = _entries("openers"), _entries("openers_before_a_pause")
_FILLER = frozenset(tokenize(" ".join([_LISTS["filler"], *_OPENERS, *_PAUSED_OPENERS])))
_OPENING = re.compile(
    r"(?:[-*•]\s+|\d[.)]\s+"
    rf"|(?:{_any_of(_OPENERS + _PAUSED_OPENERS)})\s*(?:[,:，、]|[-–—]\s)\s*"
    rf"|(?:{_any_of(_OPENERS)})\s+(?!(?:to|not|far|that|many|much)\b))*",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Sentence:
    text: str
    """Exactly as it was written, less an opening such as "no, ". """
    topics: dict[str, str]
    """The stems of the words that say what it is about, each with its word."""
    clarity: float
    """The higher, the more it reads as an instruction that needs no context."""
    cues: set[str]
    unwanted: str | None
    """The topic that it objects to, as "don't commit yet" and "I didn't ask for a commit" do."""
    is_order: bool
    """Whether it opens with a verb, as "run the tests" does."""

    @property
    def reads_as_rule(self) -> bool:
        return self.clarity >= RULE


def sentences(words: Words) -> list[Sentence]:
    """The first sentences of the person's own, without code, logs or quoted lines."""
    text = _FENCED.sub(lambda block: "\n" * len(block.group()), words.text)
    own = prose.split(words.text)
    own_tokens = set(tokenize(own.text)) if own else set()
    matches = (match for match in _SENTENCE.finditer(text) if _is_own(match.group(), own_tokens))
    found = []
    for match in islice(matches, _MOST_SENTENCES):
        cues = [
            (kind, text[start:end])
            for start, end, kind in words.spans
            if start < match.end() and end > match.start()
        ]
        said = _OPENING.sub("", match.group(), count=1).strip()
        if said and said.isprintable():
            sentence = _sentence(said, cues)
            found += [sentence, *_closing_objection(sentence)]
    return found


def _closing_objection(sentence: Sentence) -> Iterator[Sentence]:
    """In "fix the typo, don't push", the second order stands without the first."""
    first, _, last = sentence.text.partition(", ")
    if sentence.is_order and sentence.unwanted and ", " not in last and not may_instruct(first):
        clause = _sentence(_OPENING.sub("", last, count=1), [])
        if clause.unwanted and clause.reads_as_rule:
            yield clause


def _sentence(text: str, cues: list[tuple[str, str]]) -> Sentence:
    """`cues` has the kind and the words of each that fired in it."""
    tokens = tokenize(text)
    complaint = {word for kind, words in cues if kind in _NOT_A_TOPIC for word in tokenize(words)}
    topics = _topics([PAUSE if token in complaint else token for token in tokens])
    kinds = {kind for kind, _ in cues}
    clarity = _clarity(text, tokens, kinds) - 2.0 * (not topics)
    return Sentence(text, topics, clarity, kinds, _unwanted(tokens, topics), _is_order(tokens))


def _is_order(tokens: list[str]) -> bool:
    return bool(tokens) and tokens[0] in _VERBS


def _unwanted(tokens: list[str], topics: dict[str, str]) -> str | None:
    if not (objection := _OBJECTION.search(_spaced(tokens))):
        return None
    named = [stem for stem in _topics(objection["to"].split()) if stem in topics]
    # "Don't touch the schema" is about the schema, and "don't touch anything" about touching.
    return min(named, key=is_verb, default=None)


def is_verb(stem: str) -> bool:
    return stem in _VERB_ROOTS


def may_instruct(text: str) -> bool:
    """A quick test for a sentence that speaks of every time, or objects to something."""
    spaced = _spaced(tokenize(text))
    return bool(_STANDING.search(spaced) or _OBJECTION.search(spaced))


def _spaced(tokens: list[str]) -> str:
    """With a space on each side of every token, and a full stop before the first clause."""
    return f" . {' '.join(tokens)} "


def count_stems(texts: Iterable[str]) -> Counter[str]:
    """How many of the texts hold each stem."""
    words = Counter(chain.from_iterable({*_words(tokenize(text))} for text in texts))
    stems: Counter[str] = Counter()
    for word, count in words.items():
        stems[_stem(word)] += count
    return stems


def _topics(tokens: list[str]) -> dict[str, str]:
    words = _words(_PHRASE.sub(",", " ".join(tokens)).split())
    return {_stem(word): word for word in words if word[0].isalpha() and word[1:]}


def _words(tokens: list[str]) -> list[str]:
    """Those that are not filler. In scripts without spaces, each pair of characters is a word."""
    words = [token for token in tokens if token not in _FILLER]
    if not _SPACELESS.search("".join(words)):
        return words
    is_kept = {word for word in words if _SPACELESS.match(word)}.issuperset
    return words + ["".join(pair) for pair in pairwise(tokens) if is_kept(pair)]


def _stem(word: str) -> str:
    root = _root(word)
    return _FIRST_SYNONYM.get(root, root)


def _is_own(sentence: str, own_tokens: set[str]) -> bool:
    alone = prose.split(sentence)
    if alone is None or alone.pasted or len(sentence) > _LONGEST_CHARACTERS:
        return False
    tokens = {token for token in tokenize(alone.text) if token.isalpha()}
    return bool(tokens) and tokens <= own_tokens


def _roles(tokens: list[str]) -> Iterator[tuple[str, bool]]:
    """The role of each listed phrase, and whether it opens a clause."""
    text = _spaced(tokens)
    for match in _PHRASE.finditer(text):
        yield _ROLE_OF[match.group()], bool(_BEFORE_A_CLAUSE.search(text[: match.start()]))


def _clarity(sentence: str, tokens: list[str], cues: set[str]) -> float:
    found = list(_roles(tokens))
    roles = [role for role, _ in found]
    leading = {role for role, leads in found if leads}
    words = sum(0.5 if _SPACELESS.match(token) else 1 for token in tokens if token not in BREAKS)

    commands = "commanding" in leading or "prohibition" in cues
    directs = "directing" in roles
    # "Never push" lays down a rule, where "the hook is never called" only reports.
    stands = "standing" in (roles if commands or directs else leading)
    requests = "requesting" in leading
    asks = not requests and ("?" in tokens or "asking" in leading)
    return (
        2.5 * stands
        + (1.5 if commands else 0.5 * _is_order(tokens))
        + (1.5 if words <= _BRIEF_WORDS else 0.8) * directs
        - 1.0 * roles.count("passing")
        - 2.5 * bool(_POINTING.intersection(tokens[:1]))
        - 1.0 * requests
        - 2.5 * asks
        - 2.0 * bool(cues & _VENTING)
        - 1.5 * bool(cues & FAILURE)
        - 1.0 * bool(_PARTICULAR.search(sentence))
        - 2.0 * (words < 2)
        - 0.1 * max(6 - words, words - 20, 0)
    )
