"""The intervals hold what they claim to, though turns of one conversation resemble each other."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_streams.intervals import Sums, difference, share

TRIALS = 300


def simulated(chance, conversations, truth, correlation):
    weight, pairs = 1 / correlation - 1, []
    for _ in range(conversations):
        turns = 1 + int(chance.lognormvariate(1.8, 1))
        own_share = chance.betavariate(truth * weight, (1 - truth) * weight)
        pairs.append((turns, sum(chance.random() < own_share for _ in range(turns))))
    return Sums.of(pairs)


@pytest.mark.parametrize("conversations", [2, 10, 30, 60])
@pytest.mark.parametrize("correlation", [0.01, 0.25])
def test_the_intervals_hold_the_true_share_and_the_true_difference(conversations, correlation):
    chance, shares_held, differences_held = random.Random(0), 0, 0
    for _ in range(TRIALS):
        a, b = (simulated(chance, conversations, truth, correlation) for truth in (0.15, 0.1))
        shares_held += share(a).low <= 0.15 <= share(a).high
        differences_held += difference(a, b).low <= 0.05 <= difference(a, b).high
    assert min(shares_held, differences_held) / TRIALS > 0.91  # Three standard errors under 95%.


def test_independent_turns_give_wilsons_interval():
    found = share(Sums.of([(1, 1)] * 200 + [(1, 0)] * 800))
    assert found == pytest.approx((0.2, 0.176, 0.226), abs=0.001)


def test_hits_packed_into_one_conversation_are_less_certain_than_the_same_spread_out():
    packed, spread = share(Sums.of([(20, 20)] + [(20, 0)] * 19)), share(Sums.of([(20, 1)] * 20))
    assert packed.value == spread.value
    assert packed.high - packed.low > 2 * (spread.high - spread.low)


def test_one_long_conversation_settles_nothing():
    found = share(Sums.of_one(1000, 100))
    assert found.high - found.low > 0.4


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 500))))
def test_the_share_lies_in_its_interval(pairs):
    found = share(Sums.of((max(pair), min(pair)) for pair in pairs))
    assert 0 <= found.low <= found.value <= found.high <= 1
