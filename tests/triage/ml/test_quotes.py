import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from scoring.ml.judging.estimates import Estimate
from triage.ml.calibration import Curve
from triage.ml.history import History
from triage.ml.optimiser import Costs, Cuts
from triage.ml.quotes import CHECK_EVERYTHING, GRID, Evidence

USUAL = Costs(bad_sold=100, good_recycled=50, check=12)


def evidence(chance, is_bad, weight=None, latest=None):
    latest = chance if latest is None else latest
    weight = np.ones(len(chance)) if weight is None else weight
    return Evidence.of(latest, np.ones(len(latest)), chance, is_bad, weight, np.arange(len(chance)) % 5)


def calibrated(size, seed=0):
    random = np.random.default_rng(seed)
    chance = random.choice(GRID, size)
    return chance, random.random(size) > chance


def true_cost(cuts):
    """Of scores that are true and evenly spread."""
    return 50 * cuts.low**2 / 2 + 12 * (cuts.high - cuts.low) + 100 * (1 - cuts.high) ** 2 / 2


def test_calibrated_scores_are_cut_where_theory_says():
    cuts = evidence(*calibrated(30_000)).recommended(USUAL, cap=1).cuts
    assert (cuts.low, cuts.high) == pytest.approx((0.24, 0.88), abs=0.01)


def test_quotes_from_few_verdicts_do_not_flatter_and_their_intervals_hold_the_truth():
    quotes = [evidence(*calibrated(300, seed)).tuned(USUAL, cap=1) for seed in range(40)]
    truths = [true_cost(quote.cuts) for quote in quotes]
    assert np.mean([quote.cost.value for quote in quotes]) == pytest.approx(np.mean(truths), rel=0.03)
    assert sum(quote.cost.low <= truth <= quote.cost.high for quote, truth in zip(quotes, truths, strict=True)) >= 36


def test_scores_that_say_nothing_lead_to_checking_everything():
    chance, _ = calibrated(2000)
    quote = evidence(chance, np.random.default_rng(1).random(2000) < 0.3).recommended(USUAL, cap=1)
    assert (quote.cuts, quote.cost) == (CHECK_EVERYTHING, Estimate(12, 12, 12))


def test_items_with_no_score_take_their_part_of_the_cap():
    chance, is_bad = calibrated(4750)
    quote = evidence(chance, is_bad, latest=np.append(chance, np.full(250, np.nan))).tuned(USUAL, cap=0.1)
    assert quote.checked == pytest.approx(0.1, abs=0.001)
    assert quote.cuts.high - quote.cuts.low == pytest.approx(0.05, abs=0.01)


def test_an_audit_counts_for_the_items_that_it_was_drawn_from():
    chance, is_bad = calibrated(60_000)
    weight = np.where(chance < 0.88, 1, 10 * (np.arange(len(chance)) % 10 == 0))
    seen, cuts = weight > 0, Cuts(0, 0.7)
    weighted, unweighted = (evidence(chance[seen], is_bad[seen], own, chance) for own in (weight[seen], None))
    assert weighted.quote(USUAL, cuts).cost.value == pytest.approx(true_cost(cuts), rel=0.03)
    assert unweighted.quote(USUAL, cuts).cost.value > 1.1 * true_cost(cuts)


def test_a_band_with_no_verdicts_gets_a_wide_interval():
    chance, is_bad = calibrated(3000)
    cost = evidence(chance[chance < 0.8], is_bad[chance < 0.8], latest=chance).quote(USUAL, Cuts(0, 0.8)).cost
    assert cost.high - cost.low > 15


def test_audits_stand_in_for_automatic_items_that_were_never_loaded():
    inspected = pd.DataFrame({"weight": [1.0] * 300 + [50.0] * 14})
    everything = pd.concat([inspected, pd.DataFrame({"weight": [0.0] * 650})])
    assert History(inspected, inspected, 0).flow.sum() == 1000
    assert set(History(inspected, everything, 0).flow) == {1}


def test_the_audited_period_is_trusted_less_than_a_fully_checked_one_as_a_whole():
    verdicts = pd.DataFrame({"received_at": [1, 2, 3, 4, 5], "weight": [1, 1, 25, 1, 25]})
    assert History(verdicts, verdicts, 0).trust.tolist() == [1, 1, 0.2, 0.2, 0.2]


@pytest.mark.parametrize("scale", [lambda x: x, lambda x: np.exp(30 * x), lambda x: 1e9 + x, lambda x: -1 / x])
def test_a_scanner_on_any_scale_is_calibrated_alike(scale):
    chance, is_bad = calibrated(8000)
    curve = Curve.choose(scale(chance), ~is_bad, np.ones(8000), np.arange(8000) % 5, any_scale=True)
    asked = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
    assert expit(curve(scale(asked))) == pytest.approx(asked, abs=0.03)


def test_a_perfect_scanner_gives_a_steep_but_finite_curve():
    scores = np.arange(200.0)
    curve = Curve.choose(scores, scores >= 50, np.ones(200), np.arange(200) % 5, any_scale=True)
    assert expit(curve(np.array([20.0, 100.0]))) == pytest.approx([0, 1], abs=0.01)
    assert np.isfinite(curve.log_odds).all()
