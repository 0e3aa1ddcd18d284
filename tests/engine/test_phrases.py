import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentiment_engine import ConfigError
from sentiment_engine.lexicon.phrases import CLAUSE_ENDS, Phrases, framed
from sentiment_engine.text.tokens import BREAKS, tokenize

SLOTS = {"pet": ["cat", "big dog", "[a] b"], "owner": ["my @pet"]}


def found(text, always=(), **kinds):
    """Each match's kind and the words that it covers."""
    words = framed(tokenize(text))
    matches = Phrases(kinds, SLOTS, frozenset(always)).find(words)
    return [
        (phrase.kind, " ".join(words[start:end]))
        for start, end, phrases, _ in matches
        for phrase in phrases
    ]


@pytest.mark.parametrize(
    ("phrase", "text", "words"),
    [
        ("red fox", "a Red FOX", "red fox"),
        ("red|dark+grey fox", "dark grey fox", "dark grey fox"),
        ("red [old] fox", "red fox", "red fox"),
        ("red [old] fox", "red old fox", "red old fox"),
        ("@owner ran", "my big dog ran", "my big dog ran"),
        ("red .. fox", "red one two three fox", "red one two three fox"),
        ("red .. fox", "red one two three four fox", None),
        ("red .. fox", "red one, fox", None),
        ("red .. .. fox", "red 1 2 3 4 5 6 fox", "red 1 2 3 4 5 6 fox"),
        ("red ..", "red one two. three", "red one two"),
        ("^ fox", "well, fox", ", fox"),
        ("^ fox", "red fox", None),
        ("fox $", "fox", "fox ."),
        ("fox $", "fox ran", None),
        ("red ~ fox", "red, fox", "red , fox"),
        ("狐狸", "一只狐狸", "狐 狸"),
        ("fox", "foxglove", None),
    ],
)
def test_each_part_of_the_notation(phrase, text, words):
    assert found(text, kind=[phrase]) == ([("kind", words)] if words else [])


def test_the_longest_phrase_at_a_word_wins_but_over_kinds_that_are_always_found():
    kinds = {"short": ["not"], "long": ["not again"], "later": ["again"]}
    assert found("not again", **kinds) == [("long", "not again"), ("later", "again")]
    assert found("not again", always=["short"], **kinds)[0] == ("short", "not")


def test_a_stem_stands_for_longer_words_that_other_phrases_name():
    phrases = Phrases({"any": ["walk* home"], "one": ["walked"]}, {})
    assert (phrases.stem("walking"), phrases.stem("wall")) == ("walk*", None)
    assert [match[2][0].kind for match in phrases.find(framed(["walked", "home"]))] == ["any"]


@pytest.mark.parametrize(
    ("phrase", "message"),
    [(".. fox", "cannot begin"), ("[fox]", "needs a word"), ("a " * 3000, "too many parts")],
)
def test_a_phrase_that_cannot_be_compiled_is_refused(phrase, message):
    with pytest.raises(ConfigError, match=message):
        Phrases({"kind": [phrase, f"{phrase} too"]}, {})


def test_many_gaps_do_not_multiply_the_work():
    assert found("a " * 200, kind=["a .. " * 30 + "b"]) == []


def test_searching_changes_nothing():
    phrases = Phrases({"kind": ["i am .. tired", "@owner"]}, SLOTS)
    before = pickle.dumps(phrases)
    assert phrases.find(framed(tokenize("I am so tired of my cat")))
    assert pickle.dumps(phrases) == before


def naive_ends(parts, words, at):
    """Every place at which these parts can end, straight from the meaning of the notation."""
    if not parts:
        return {at}
    part, *rest = parts
    if part == "..":
        ends = [end for end in range(at, at + 4) if CLAUSE_ENDS.isdisjoint(words[at:end])]
    elif part in "^$":
        ends = [at + 1] if words[at] in BREAKS else []
    elif part == "~":
        ends = naive_ends(["[,]"], words, at)
    elif part[0] == "[":
        ends = {at} | naive_ends([part[1:-1]], words, at)
    elif "|" in part or "+" in part or part[0] == "@":
        choices = SLOTS[part[1:]] if part[0] == "@" else part.replace("+", " ").split("|")
        ends = {end for choice in choices for end in naive_ends(choice.split(), words, at)}
    else:
        ends = [at + 1] if words[at] == part else []
    return {last for end in ends for last in naive_ends(rest, words, end)}


required = st.sampled_from(["a", "b", "c", "a|b", "b|c+a", "@pet", "@owner", "^", "$"])
optional = st.sampled_from(["[a]", "[b|c]", "[a+b|@pet]", "..", "..", "~", "c|.."])
rows = st.builds(
    lambda lead, first, rest: " ".join([*lead, first, *rest]),
    st.sampled_from([(), (), ("[a]",), ("[b|c]",)]),
    required,
    st.lists(required | optional, max_size=4),
)
lexicons = st.dictionaries(st.sampled_from("xyz"), st.lists(rows, min_size=1, max_size=4))
vocabulary = st.sampled_from([*"aaabbbcc,.?", "my", "cat", "big", "dog", "other"])


@settings(max_examples=400)
@given(lexicons, st.lists(vocabulary, max_size=14))
def test_it_finds_what_a_naive_matcher_finds(kinds, tokens):
    words = framed(tokens)
    expected = set()
    for start in range(len(words)):
        every = {
            (start, end, kind)
            for kind, phrases in kinds.items()
            for phrase in phrases
            for end in naive_ends(phrase.split(), words, start)
        }
        longest = max([end for _, end, _ in every], default=0)
        expected |= {match for match in every if match[1] == longest or match[2] == "z"}
    matches = Phrases(kinds, SLOTS, always=frozenset("z")).find(words)
    assert {(start, end, p.kind) for start, end, some, _ in matches for p in some} == expected
    assert [match[0] for match in matches] == sorted(match[0] for match in matches)
    for start, end, phrases, skipped in matches:
        assert all(end in naive_ends(p.text.split(), words, start) for p in phrases)
        assert all(start < place < end for place in skipped)
