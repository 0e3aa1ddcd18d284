"""Groups the corrections that a person keeps making, and finds their clearest sentence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import combinations
from math import log
from typing import Literal, NamedTuple

from sentiment_engine import FrustrationCause
from sentiment_engine.lexicon.cues import CAUSES
from sentiment_history.report.dialogues import Dialogue, Exchange, Place
from sentiment_history.report.sentences import (
    RULE,
    STANDING_RULE,
    Sentence,
    count_stems,
    is_verb,
    may_instruct,
    sentences,
)

_BACKGROUND_TURNS = 1000
_BACKGROUND_CHARACTERS = 300
_TOPICS_OF_A_SENTENCE = 6
_SHARE_OF_A_SENTENCE = {1: 0.3, 2: 0.45, 3: 0.45}
"""So many shared words join sentences only if they are this much of what each is about."""
_LEAST_CLARITY_TO_JOIN = -1.5
_FEW_WORDS_CHARACTERS = 80
_TYPED_CHARACTERS = 400
"""A longer message that shows no friction is more likely a brief or a pasted review."""
_MOST_SAID_ONCE = 12
_EACH_UNSHARED_TOPIC = 0.15

Shared = tuple[str, ...]
"""The stems that sentences have in common."""


class Saying(NamedTuple):
    place: Place
    sentence: Sentence


@dataclass(slots=True)
class CorrectionGroup:
    joined_by: Literal["wording", "cause", "nothing"]
    """By nothing, for a sentence from one conversation that reads like a rule."""
    places: list[Place]
    cause: str | None
    shared_words: list[str]
    rule: Saying

    @property
    def says_what_to_do(self) -> bool:
        sentence = self.rule.sentence
        return sentence.reads_as_rule or (self.joined_by == "wording" and sentence.is_order)

    @property
    def conversations(self) -> int:
        return len({place.dialogue for place in self.places})


def find_groups(dialogues: Sequence[Dialogue]) -> list[CorrectionGroup]:
    """Most conversations first, but a cause that offers only a complaint comes last."""
    places = [Place(each, at) for each in dialogues for at in range(len(each.exchanges))]
    left = {place: found for place in places if (found := _corrections(place.exchange))}
    others = [place.exchange.words.text for place in places if place not in left]
    groups = list(_by_wording(left, _Rarity(others)))
    groups += _by_cause(left)
    offered = {group.rule.sentence.text for group in groups}
    groups += _single_rules(left, offered)
    return sorted(groups, key=_rank, reverse=True)


def _corrections(exchange: Exchange) -> list[Sentence]:
    """The sentences in which a turn puts the assistant right, or lays down a rule for it."""
    if _puts_right(exchange):
        return sentences(exchange.words)
    if len(exchange.words.text) > _TYPED_CHARACTERS or not may_instruct(exchange.words.text):
        return []
    return [
        each for each in sentences(exchange.words) if each.unwanted or each.clarity >= STANDING_RULE
    ]


def _puts_right(exchange: Exchange) -> bool:
    is_an_edit = exchange.stopped == "nothing"
    if (exchange.is_pointed or exchange.stopped) and not is_an_edit:
        return True
    return exchange.conceded and len(exchange.words.text) <= _TYPED_CHARACTERS


class _Rarity:
    """How seldom this person uses a word. One that is in all their messages tells nothing."""

    def __init__(self, texts: Sequence[str]) -> None:
        sample = texts[:: len(texts) // _BACKGROUND_TURNS + 1]
        self._turns = len(sample)
        self._uses = count_stems(text[:_BACKGROUND_CHARACTERS] for text in sample)

    def of(self, stem: str) -> float:
        return log(1 + (self._turns + 10) / (self._uses[stem] + 2))


def _by_wording(left: dict[Place, list[Sentence]], rarity: _Rarity) -> Iterator[CorrectionGroup]:
    """Take each group out of `left`, so that no correction is counted twice."""
    candidates: dict[Shared, list[Saying]] = defaultdict(list)
    holding: dict[str, list[Saying]] = defaultdict(list)
    for saying in filter(_may_join, (Saying(at, each) for at in left for each in left[at])):
        for shared in dict.fromkeys(_main_words(saying.sentence, rarity)):
            candidates[shared].append(saying)
        for stem in saying.sentence.topics:
            holding[stem].append(saying)

    def promise(shared: Shared) -> tuple[int, int, float]:
        return _conversations(candidates[shared]), len(shared), sum(map(rarity.of, shared))

    for shared in sorted(candidates, key=promise, reverse=True):
        sayings = [saying for saying in candidates[shared] if saying.place in left]
        if _conversations(sayings) < 2 or not _is_a_habit(sayings, shared):
            continue
        rule = _clearest(sayings).sentence
        if len(rule.topics) > 1:  # A sentence with every word of the rule belongs, however long.
            sayings += (
                saying
                for saying in min(map(holding.__getitem__, rule.topics), key=len)
                if saying.place in left and rule.topics.keys() <= saying.sentence.topics.keys()
            )
        group = _group("wording", sayings)
        words = group.rule.sentence.topics
        common = set(words).intersection(*(each.sentence.topics for each in sayings))
        group.shared_words = [word for stem, word in words.items() if stem in common]
        for place in group.places:
            del left[place]
        yield group


def _is_a_habit(sayings: list[Saying], shared: Shared) -> bool:
    """Whether they say what to do or what is unwanted, and do not only share a subject."""
    objections = (each for each in sayings if each.sentence.unwanted in shared)
    orders = (each for each in sayings if each.sentence.is_order and len(shared) > 1)
    return _conversations(objections) > 1 or _conversations(orders) > 1 or any(map(_binds, sayings))


def _binds(saying: Saying) -> bool:
    """Whether it is a rule even if said once. A calm remark must say that it is for every time."""
    least = RULE if _puts_right(saying.place.exchange) else STANDING_RULE
    return saying.sentence.clarity >= least


def _may_join(saying: Saying) -> bool:
    """A few words that stop the assistant are an instruction, even in the form of a question."""
    exchange = saying.place.exchange
    is_curt_stop = bool(exchange.stopped) and len(exchange.words.text) <= _FEW_WORDS_CHARACTERS
    sentence = saying.sentence
    return is_curt_stop or bool(sentence.unwanted) or sentence.clarity > _LEAST_CLARITY_TO_JOIN


def _main_words(sentence: Sentence, rarity: _Rarity) -> Iterator[Shared]:
    if sentence.unwanted:  # It is the point of the sentence, however common the word.
        yield (sentence.unwanted,)
    weights = {stem: rarity.of(stem) for stem in sentence.topics}
    whole = sum(weights.values())
    stems = sorted(sorted(weights, key=weights.__getitem__)[-_TOPICS_OF_A_SENTENCE:])
    for size, share in _SHARE_OF_A_SENTENCE.items():
        for shared in combinations(stems, size):
            lacks_its_object = size < len(stems) and all(map(is_verb, shared))
            if sum(weights[stem] for stem in shared) >= share * whole and not lacks_its_object:
                yield shared
    if len(stems) > max(_SHARE_OF_A_SENTENCE):  # No few words are much of a long sentence.
        yield tuple(stems)


def _by_cause(left: dict[Place, list[Sentence]]) -> Iterator[CorrectionGroup]:
    by_cause: dict[FrustrationCause, list[Saying]] = defaultdict(list)
    for place, found in left.items():
        if (cause := place.exchange.cause) and cause != "other":
            by_cause[cause] += (Saying(place, sentence) for sentence in found)
    for name, sayings in by_cause.items():
        group = _group("cause", sayings)
        group.rule = _clearest(_typical(sayings, name))
        if len(group.places) > 1:
            yield group


def _typical(sayings: list[Saying], cause: FrustrationCause) -> list[Saying]:
    """The rules among them or, with none, those that complain in the most usual way."""
    signs = [saying.sentence.cues & CAUSES[cause] for saying in sayings]
    # A mild instruction that only stands beside the complaint is about something else.
    rules = [
        saying
        for saying, own in zip(sayings, signs, strict=True)
        if saying.sentence.clarity >= (RULE if own else STANDING_RULE)
    ]
    uses = Counter(sign for own in signs for sign in own)
    usual = max(sorted(uses), key=uses.__getitem__, default=None)
    return rules or [saying for saying in sayings if usual in saying.sentence.cues] or sayings


def _single_rules(left: dict[Place, list[Sentence]], offered: set[str]) -> list[CorrectionGroup]:
    rules: dict[str, list[Saying]] = defaultdict(list)
    for place, found in left.items():
        saying = Saying(place, max(found, key=lambda sentence: sentence.clarity))
        # A remark on a plan is about that plan, unless it says otherwise.
        if place.exchange.stopped == "proposal" and saying.sentence.clarity < STANDING_RULE:
            continue
        if _binds(saying) and saying.sentence.text not in offered:
            rules[saying.sentence.text].append(saying)
    return nlargest(_MOST_SAID_ONCE, (_group("nothing", same) for same in rules.values()), _rank)


def _group(
    joined_by: Literal["wording", "cause", "nothing"], sayings: list[Saying]
) -> CorrectionGroup:
    places = list(dict.fromkeys(saying.place for saying in sayings))
    causes = Counter(c for place in places if (c := place.exchange.cause) and c != "other")
    cause = next((name for name, count in causes.most_common(1) if count * 2 >= len(places)), None)
    return CorrectionGroup(joined_by, places, cause, [], _clearest(sayings))


def _clearest(sayings: list[Saying]) -> Saying:
    """Of sentences that are about as clear, the one with least that belongs to its own occasion."""
    said_in = {(stem, saying.place) for saying in sayings for stem in saying.sentence.topics}
    uses = Counter(stem for stem, _ in said_in)

    def merit(saying: Saying) -> float:
        own = sum(uses[stem] == 1 for stem in saying.sentence.topics)
        return saying.sentence.clarity - _EACH_UNSHARED_TOPIC * own

    return max([each for each in sayings if each.sentence.reads_as_rule] or sayings, key=merit)


def _conversations(sayings: Iterable[Saying]) -> int:
    return len({saying.place.dialogue for saying in sayings})


def _rank(group: CorrectionGroup) -> tuple[bool, int, int, float]:
    rule = group.rule.sentence
    is_more_than_a_complaint = group.joined_by == "wording" or rule.reads_as_rule
    return is_more_than_a_complaint, group.conversations, len(group.places), rule.clarity
