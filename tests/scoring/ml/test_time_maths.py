import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scoring.ml.fitting.splits import TooFewDaysError, split_by_day
from scoring.ml.judging.metrics import ranking_figures
from scoring.ml.survival import Survival
from scoring.ml.timeline import Timeline

moments = st.integers(0, 50)


@given(st.lists(st.tuples(st.integers(0, 2), moments, st.integers(-9, 9))), st.integers(0, 2), moments, moments)
def test_a_window_equals_counting_by_hand(observations, group, end, length):
    groups, times, values = np.array(observations, dtype=int).reshape(-1, 3).T
    count, total = Timeline(groups, times.astype(float), values).window(np.array([group]), np.array([end]), length)
    inside = [value for own, time, value in observations if own == group and end - length < time <= end]
    assert (count[0], total[0]) == (len(inside), sum(inside))


@given(st.lists(st.tuples(st.integers(1, 20), st.booleans()), min_size=1))
def test_survival_agrees_with_scipy(cases):
    durations, finished = np.array([case[0] for case in cases], float), np.array([case[1] for case in cases])
    expected = stats.ecdf(stats.CensoredData.right_censored(durations, ~finished)).sf.evaluate(np.arange(25))
    assert Survival(durations, finished, np.zeros(len(cases))).beyond(np.arange(25)) == pytest.approx(expected)


def test_a_case_is_compared_only_with_those_that_got_as_far():
    curve = Survival(np.array([1.0, 2, 10, 20]), np.ones(4, dtype=bool), np.zeros(4))
    assert curve.outlasts(np.array([0.0, 5, 30]), np.full(3, 6.0)) == pytest.approx([0.5, 0.5, 1])
    assert curve.remaining(np.array([5.0]), quantiles=[0.4]) == [[5]]


def test_a_case_counts_only_from_when_it_was_watched():
    curve = Survival(np.array([2.0, 9, 9]), np.ones(3, dtype=bool), entered=np.array([0.0, 0, 5]))
    assert curve.beyond(np.array([3.0])) == [0.5]


def test_days_are_split_whole_and_oldest_first():
    days = np.random.default_rng(0).integers(0, 60, 3000)
    split = split_by_day(days, np.arange(3000) % 10 == 0)
    assert days[split.fit].max() < days[split.validation].min() <= days[split.validation].max() < days[split.test].min()
    assert (split.fit | split.validation | split.test).all()


def test_held_out_days_reach_back_until_they_hold_enough_to_judge_by():
    days = np.arange(1000) // 10
    outcome = (np.arange(1000) % 10 == 0) & (days < 70)
    assert outcome[split_by_day(days, outcome).test].sum() == 10


def test_an_outcome_seen_on_one_day_cannot_be_split():
    with pytest.raises(TooFewDaysError):
        split_by_day(np.arange(1000) // 100, np.arange(1000) < 100)


def test_a_score_that_ties_everywhere_finds_a_tenth_in_its_top_tenth():
    figures = ranking_figures(np.arange(100) < 10, np.zeros(100))
    assert (figures["top_recall"], figures["top_precision"]) == pytest.approx((0.1, 0.1))
