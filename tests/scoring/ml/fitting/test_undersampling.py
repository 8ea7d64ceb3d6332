import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from scoring.ml.fitting.undersampling import Fitter, Recipe, undersamples
from scoring.ml.formula import Formula


def rare_outcome(count, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"size": random.normal(1000, 50, count), "kind": random.choice(["a", "b", "c"], count)})
    truth = expit(-4.3 + (table["size"] - 1000) / 50 + 0.6 * (table["kind"] == "a")).to_numpy()
    return table, random.random(count) < truth, truth


@pytest.fixture(scope="module")
def formula():
    return Fitter(*rare_outcome(5000, seed=1)[:2]).fit(Recipe(ratio=1, penalty=3))


@pytest.mark.parametrize("ratio", [1, 3, 10])
def test_held_out_probabilities_are_true_whatever_the_ratio(ratio):
    table, _, truth = rare_outcome(40_000, seed=2)
    probability = Fitter(*rare_outcome(40_000, seed=1)[:2]).fit(Recipe(ratio, penalty=3)).probability(table)
    assert probability.mean() == pytest.approx(0.026, abs=0.003)
    assert np.abs(probability - truth).mean() < 0.003


def test_each_undersample_keeps_every_rare_row_and_different_common_ones():
    outcome = np.arange(1000) < 30
    samples = undersamples(outcome, ratio=3)
    assert [(outcome[rows].sum(), len(rows)) for rows in samples] == [(30, 120)] * 5
    assert len({tuple(sorted(rows)) for rows in samples}) == 5


def test_when_the_outcome_is_the_common_one_the_others_are_kept():
    outcome = np.arange(1000) >= 30
    assert [(~outcome[rows]).sum() for rows in undersamples(outcome, ratio=1)] == [30] * 5


def test_an_unseen_category_a_missing_number_and_a_wild_one_are_scored(formula):
    odd = pd.DataFrame({"size": [1000, np.nan, 1e12], "kind": ["never seen", None, "a"]})
    probability = formula.probability(odd)
    assert ((probability > 0.002) & (probability < 0.6)).all()


def test_a_formula_scores_the_same_after_being_stored_as_json(formula):
    table = rare_outcome(100, seed=3)[0]
    stored = Formula.from_json(json.loads(json.dumps(formula.to_json())))
    assert stored.probability(table).tolist() == formula.probability(table).tolist()
