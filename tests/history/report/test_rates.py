"""The intervals hold what they claim to, though turns of one conversation resemble each other."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_history.report.rates import rate


@pytest.mark.parametrize("conversations", [2, 10, 60])
@pytest.mark.parametrize("correlation", [0.01, 0.1, 0.25])
def test_the_interval_holds_the_true_rate(conversations, correlation):
    chance, truth, trials = random.Random(0), 0.15, 300
    weight, held = 1 / correlation - 1, 0
    for _ in range(trials):
        sizes = [1 + int(chance.lognormvariate(1.8, 1)) for _ in range(conversations)]
        shares = [chance.betavariate(truth * weight, (1 - truth) * weight) for _ in sizes]
        counts = [
            sum(chance.random() < share for _ in range(size))
            for share, size in zip(shares, sizes, strict=True)
        ]
        found = rate(counts, sizes)
        held += found.low <= 100 * truth <= found.high
    assert held / trials > 0.92


def test_independent_turns_give_wilsons_interval():
    found = rate([1] * 200 + [0] * 800, [1] * 1000)
    assert (found.per_100, found.low, found.high) == (20, 17.6, 22.6)


def test_friction_packed_into_one_conversation_is_less_certain_than_the_same_spread_out():
    packed, spread = rate([20] + [0] * 19, [20] * 20), rate([1] * 20, [20] * 20)
    assert packed.per_100 == spread.per_100
    assert packed.high - packed.low > 2 * (spread.high - spread.low)


def test_one_long_conversation_settles_nothing():
    found = rate([100], [1000])
    assert found.high - found.low > 40


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(1, 500)), min_size=1))
def test_the_rate_lies_in_its_interval(pairs):
    found = rate([min(pair) for pair in pairs], [size for _, size in pairs])
    assert 0 <= found.low <= found.per_100 <= found.high <= 100
