from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triage.ml.optimiser import Costs, Ladder, Policy, best

USUAL = Costs(bad_sold=100, good_recycled=50, check=12)
ALLOWED = {
    Policy.SELL_RECYCLE: lambda low, high: low == high,
    Policy.SELL_CHECK: lambda low, high: low == -np.inf,
    Policy.CHECK_RECYCLE: lambda low, high: high == np.inf,
    Policy.ALL_THREE: lambda low, high: True,
}
any_costs = st.builds(Costs, *[st.integers(0, 100)] * 3)
any_cap = st.sampled_from([0, 0.05, 0.1, 0.25, 1 / 3, 0.5, 1])


def counted(scores, items, bad, costs, low, high):
    """Cost per item and share checked, item by item."""
    sold, recycled = scores >= high, scores < low
    checked = items[~sold & ~recycled].sum()
    mistakes = costs.bad_sold * bad[sold].sum() + costs.good_recycled * (items - bad)[recycled].sum()
    return (mistakes + costs.check * checked) / items.sum(), checked / items.sum()


def assert_is_the_cheapest(ladder, scores, items, bad, costs, cap, policy):
    pairs = combinations_with_replacement([-np.inf, *np.unique(scores), np.inf], 2)
    tried = [counted(scores, items, bad, costs, *pair) for pair in pairs if ALLOWED[policy](*pair)]
    cuts = best(ladder, costs, cap, policy)
    cost, share = counted(scores, items, bad, costs, cuts.low, cuts.high)
    assert ALLOWED[policy](cuts.low, cuts.high)
    assert share <= cap + 1e-9
    assert cost == pytest.approx(min(own for own, checked in tried if checked <= cap + 1e-9))
    assert ladder.cost(costs, cuts.low, cuts.high) == pytest.approx(cost)


@settings(max_examples=400)
@given(
    st.lists(st.tuples(st.integers(-6, 6), st.booleans()), min_size=1, max_size=40),
    any_costs,
    any_cap,
    st.sampled_from(list(ALLOWED)),
)
def test_the_tuner_equals_brute_force_with_ties_and_caps(rows, costs, cap, policy):
    scores, is_bad = np.array([row[0] for row in rows], float), np.array([row[1] for row in rows])
    assert_is_the_cheapest(
        Ladder.of_items(scores, is_bad), scores, np.ones(len(rows)), is_bad * 1.0, costs, cap, policy
    )


@settings(max_examples=150)
@given(st.integers(0, 10**6), any_costs, any_cap)
def test_the_tuner_equals_brute_force_on_weighted_groups(seed, costs, cap):
    random, scores = np.random.default_rng(seed), np.arange(20.0)
    items = random.choice([1.0, 2.5, 50.0], 20)
    bad = items * np.clip(1 - scores / 20 + random.normal(0, 0.3, 20), 0, 1)
    assert_is_the_cheapest(Ladder.of_groups(scores, items, bad), scores, items, bad, costs, cap, Policy.ALL_THREE)


def test_on_calibrated_scores_it_finds_the_thresholds_that_theory_gives():
    random = np.random.default_rng(0)
    scores = random.random(1_000_000)
    cuts = best(Ladder.of_items(scores, random.random(len(scores)) > scores), USUAL)
    assert (cuts.low, cuts.high) == pytest.approx((0.24, 0.88), abs=0.01)


def test_three_bands_cost_less_with_two_thresholds_than_with_one():
    items = np.array([0.174, 0.333, 0.493])
    ladder = Ladder.of_groups(np.arange(3.0), items, items * [0.855, 0.203, 0.068])
    one, two = best(ladder, USUAL, policy=Policy.SELL_RECYCLE), best(ladder, USUAL)
    assert ladder.cost(USUAL, one.low, one.high) == pytest.approx(11.37, abs=0.005)
    assert ladder.cost(USUAL, two.low, two.high) == pytest.approx(8.61, abs=0.005)
    assert ladder.share_checked(two.low, two.high) == pytest.approx(0.333)


def test_under_a_cap_that_is_used_in_full_the_cost_of_checking_makes_no_difference():
    scores = np.arange(1, 1000) / 1000
    ladder = Ladder.of_groups(scores, np.ones(999), 1 - scores)
    assert len({best(ladder, Costs(100, 50, check), cap=0.1) for check in (0, 5, 12)}) == 1
