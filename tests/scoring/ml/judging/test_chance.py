import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from scoring.ml.attributes.strength import auc
from scoring.ml.judging.held_out import walk_forward
from scoring.ml.judging.replays import Difference, interval_of_mean


def test_the_auc_is_scikit_learns_even_with_ties():
    random = np.random.default_rng(0)
    outcome = random.random(500) < 0.2
    score = random.poisson(2 + outcome).astype(float)
    assert auc(outcome, score) == pytest.approx(roc_auc_score(outcome, score))


def test_each_period_is_judged_by_the_earlier_ones_alone_and_one_with_a_single_outcome_is_skipped():
    period = np.repeat([0, 1, 2, 3], 4)
    outcome = np.tile([True, False], 8) & (period != 2)
    fits = []

    def fit_and_score(seen, judged):
        fits.append((set(period[seen]), set(period[judged])))
        return outcome[judged].astype(float)

    results = walk_forward(outcome, period, range(4), fit_and_score, least_to_fit=2)

    assert fits == [({0}, {1}), ({0, 1, 2}, {3})]
    assert [result.auc for result in results] == [1, 1]


def test_a_lead_that_comes_from_one_block_is_too_close_to_tell():
    blocks = np.repeat(range(10), 100)
    gains = (blocks == 0).astype(float)
    assert Difference.of(*interval_of_mean(gains, blocks)) is Difference.TOO_CLOSE
    assert Difference.of(*interval_of_mean(gains, blocks=np.arange(1000))) is Difference.BETTER
    assert Difference.of(*interval_of_mean(-gains, blocks=np.arange(1000))) is Difference.WORSE
