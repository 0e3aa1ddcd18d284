"""Finds the words of a message on which each phrase fired.

Reading a message keeps no offsets, since that would slow every push. So its tokens are lined up
with the text afterwards.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher

from sentiment_engine.extract import wording
from sentiment_engine.lexicon.detection import Languages
from sentiment_engine.lexicon.modifiers import Hit
from sentiment_engine.reading import Mark
from sentiment_engine.text import prose
from sentiment_engine.text.tokens import BREAKS, located_tokens, tokenize

Span = tuple[int, int]


def find_marks(text: str, languages: Languages, usual: str) -> list[Mark]:
    own = prose.split(text)
    tokens = tokenize(own.text) if own else []
    language = languages.detect(set(tokens), usual) if tokens else None
    if language is None:
        return []
    hits: list[Hit] = []
    cues = language.cues(tokens, hits)
    hits += wording.hits(cues, tokens)
    spans = _spans(tokens, text) if hits else {}
    marks = []
    for first, end, kind, phrase in hits:
        if words := [spans[at] for at in range(first, end) if at in spans]:
            marks.append(Mark(words[0][0], words[-1][1], kind, phrase))
    return sorted(marks, key=lambda mark: (mark.start, mark.end))


def _spans(tokens: list[str], text: str) -> dict[int, Span]:
    """Where in the text each word of the person's prose stands, by its place among the tokens."""
    located = list(_ends_of(text))
    matcher = SequenceMatcher(None, tokens, [token for token, _ in located], autojunk=False)
    return {
        in_prose + step: located[in_text + step][1]
        for in_prose, in_text, size in matcher.get_matching_blocks()
        for step in range(size)
        if tokens[in_prose + step] not in BREAKS
    }


def _ends_of(text: str) -> Iterator[tuple[str, Span]]:
    """The tokens of the parts of a text that are ever read."""
    if len(text) <= 2 * prose.EDGE:
        yield from located_tokens(text, 0, len(text))
    else:
        yield from located_tokens(text, 0, prose.EDGE)
        yield from located_tokens(text, len(text) - prose.EDGE, len(text))
