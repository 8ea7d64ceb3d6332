"""How well an order of loads foretold the bookings."""

from typing import Any

import numpy as np
import scipy

from core.arrays import Floats
from recommender.matching.learning.trials import Trials
from recommender.matching.model import ONE_IN, Model

TOP = 10
WAYS = {"match": "Match", "tfidf": "Plain TF-IDF", "popularity": "Popularity"}
HISTORIES = {
    "none": (0, 0),
    "1 to 9": (1, 9),
    "10 to 99": (10, 99),
    "100 to 999": (100, 999),
    "1,000 or more": (1000, np.inf),
}
BAND_EDGES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.9)
RESAMPLES = 1000


def ways(model: Model, trials: Trials) -> dict[str, Floats]:
    return {"match": trials.totals(model), "tfidf": trials.cosine, "popularity": trials.popularity}


def reciprocal_ranks(trials: Trials, scores: Floats) -> Floats:
    """A tie takes its expected value, as if it were broken by lot."""
    above, tied = trials.places(scores)
    return np.asarray((scipy.special.digamma(above + tied + 2) - scipy.special.digamma(above + 1)) / (tied + 1))


def figures(trials: Trials, scores: Floats) -> dict[str, float]:
    above, tied = trials.places(scores)
    hits = np.clip((TOP - above) / (tied + 1), 0, 1)
    return {"hit_rate": round(float(hits.mean()), 4), "mrr": round(float(reciprocal_ranks(trials, scores).mean()), 4)}


def lead_over_guessing(trials: Trials, scores: Floats) -> float:
    """Of the reciprocal ranks, in standard errors."""
    reciprocals = trials.is_real / np.arange(1, trials.is_real.shape[1] + 1)
    choices = trials.is_real.sum(axis=1)
    means = reciprocals.sum(axis=1) / choices
    variances = (reciprocals**2).sum(axis=1) / choices - means**2
    return float((reciprocal_ranks(trials, scores) - means).sum() / np.sqrt(variances.sum()))


def calibration(model: Model, trials: Trials) -> list[dict[str, float]]:
    """For each band of the match, how often a load in it was the booked one of its ten."""
    chance = model.chance(trials.totals(model), trials.depth[:, None])
    weights = (ONE_IN - 1) * trials.rival_shares
    weights[:, 0] = 1
    band = np.digitize(chance, BAND_EDGES)
    loads, predicted, booked = (
        np.bincount(bands.ravel(), own.ravel(), len(BAND_EDGES) + 1)
        for bands, own in ((band, weights), (band, weights * chance), (band[:, 0], weights[:, 0]))
    )
    return [
        {
            "predicted": round(predicted[b] / loads[b], 4),
            "actual": round(booked[b] / loads[b], 4),
            "loads": round(loads[b]),
        }
        for b in np.flatnonzero(loads >= ONE_IN)
    ] or [{"predicted": 1 / ONE_IN, "actual": 1 / ONE_IN, "loads": 0}]


def report(model: Model, trials: Trials) -> dict[str, Any]:
    scores = ways(model, trials)

    def among(rows: Any) -> dict[str, Any]:
        some = trials.only(rows)
        return {"bookings": len(some)} | {way: figures(some, own[rows]) for way, own in scores.items()}

    sizes = {name: (trials.history >= least) & (trials.history <= most) for name, (least, most) in HISTORIES.items()}
    lanes = {"known": trials.is_known_lane, "new": ~trials.is_known_lane}
    return {
        "all": among(np.ones(len(trials), dtype=bool)),
        "by_history": {name: among(rows) for name, rows in sizes.items() if rows.any()},
        "by_lane": {name: among(rows) for name, rows in lanes.items() if rows.any()},
        "lead": _lead(trials, scores),
        "rivals": int(np.median(trials.is_real.sum(axis=1))) - 1,
        "bands": calibration(model, trials),
    }


def _lead(trials: Trials, scores: dict[str, Floats]) -> dict[str, Any]:
    """Over the better baseline, with a 95% interval. Carriers are resampled whole, since their bookings are alike."""
    ranks = {way: reciprocal_ranks(trials, own) for way, own in scores.items()}
    rival = max(["tfidf", "popularity"], key=lambda way: ranks[way].mean())
    _, carrier = np.unique(trials.carrier, return_inverse=True)
    gains, counts = np.bincount(carrier, ranks["match"] - ranks[rival]), np.bincount(carrier)
    drawn = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    low, high = np.quantile(gains[drawn].sum(axis=1) / counts[drawn].sum(axis=1), [0.025, 0.975]).round(4).tolist()
    return {"over": rival, "mrr": round(float(gains.sum() / counts.sum()), 4), "low": low, "high": high}
