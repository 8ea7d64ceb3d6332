"""How well an order of loads foretold the bookings."""

from typing import TypedDict

import numpy as np
import scipy

from core.arrays import Flags, Floats
from recommender.matching.learning.trials import Trials
from recommender.matching.model import ONE_IN, MatchModel
from scoring.ml.judging.replays import interval_of_mean

TOP = 10
WAYS = {"match": "Match", "tfidf": "Plain TF-IDF", "popularity": "Popularity"}
BASELINES = ["tfidf", "popularity"]
HISTORIES = {
    "none": (0, 0),
    "1 to 9": (1, 9),
    "10 to 99": (10, 99),
    "100 to 999": (100, 999),
    "1,000 or more": (1000, np.inf),
}
BAND_EDGES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.9)


class RankFigures(TypedDict):
    hit_rate: float
    mrr: float


class MatchBand(TypedDict):
    predicted: float
    actual: float
    loads: int


class BookingGroup(TypedDict):
    bookings: int
    match: RankFigures
    tfidf: RankFigures
    popularity: RankFigures


class Advantage(TypedDict):
    """The match's lead in mean reciprocal rank over the better baseline, with a 95% interval."""

    over: str
    mrr: float
    low: float
    high: float


class MatchReport(TypedDict):
    all: BookingGroup
    by_history: dict[str, BookingGroup]
    by_lane: dict[str, BookingGroup]
    lead: Advantage
    rivals: int
    bands: list[MatchBand]


def ways(model: MatchModel, trials: Trials) -> dict[str, Floats]:
    return {"match": trials.totals(model), "tfidf": trials.cosine, "popularity": trials.popularity}


def reciprocal_ranks(trials: Trials, scores: Floats) -> Floats:
    """A tie takes its expected value, as if it were broken by lot."""
    above, tied = trials.places(scores)
    over_tied_places = scipy.special.digamma(above + tied + 2) - scipy.special.digamma(above + 1)
    return np.asarray(over_tied_places / (tied + 1))


def figures(trials: Trials, scores: Floats) -> RankFigures:
    above, tied = trials.places(scores)
    hits = np.clip((TOP - above) / (tied + 1), 0, 1)
    ranks = reciprocal_ranks(trials, scores)
    return {"hit_rate": _rounded(hits.mean()), "mrr": _rounded(ranks.mean())}


def lead_over_guessing(trials: Trials, scores: Floats) -> float:
    """Of the reciprocal ranks, in standard errors."""
    reciprocals = trials.is_real / np.arange(1, trials.is_real.shape[1] + 1)
    choices = trials.is_real.sum(axis=1)
    means = reciprocals.sum(axis=1) / choices
    variances = (reciprocals**2).sum(axis=1) / choices - means**2
    return float((reciprocal_ranks(trials, scores) - means).sum() / np.sqrt(variances.sum()))


def calibration(model: MatchModel, trials: Trials) -> list[MatchBand]:
    """For each band of the match, how often a load in it was the booked one of its ten."""
    chance = model.chance(trials.totals(model), trials.depth[:, None])
    weights = (ONE_IN - 1) * trials.rival_shares
    weights[:, 0] = 1
    band_of_load = np.digitize(chance, BAND_EDGES)
    bands = []
    for band in range(len(BAND_EDGES) + 1):
        is_in_band = band_of_load == band
        loads = weights[is_in_band].sum()
        if loads >= ONE_IN:
            predicted = _rounded((weights * chance)[is_in_band].sum() / loads)
            actual = _rounded(is_in_band[:, 0].sum() / loads)
            bands.append(MatchBand(predicted=predicted, actual=actual, loads=round(loads)))
    return bands or [MatchBand(predicted=1 / ONE_IN, actual=1 / ONE_IN, loads=0)]


def report(model: MatchModel, trials: Trials) -> MatchReport:
    scores = ways(model, trials)

    def among(rows: Flags) -> BookingGroup:
        some = trials.only(rows)
        return {
            "bookings": len(some),
            "match": figures(some, scores["match"][rows]),
            "tfidf": figures(some, scores["tfidf"][rows]),
            "popularity": figures(some, scores["popularity"][rows]),
        }

    histories = {}
    for name, (least, most) in HISTORIES.items():
        histories[name] = (trials.history >= least) & (trials.history <= most)
    lanes = {"known": trials.is_known_lane, "new": ~trials.is_known_lane}
    return {
        "all": among(np.ones(len(trials), dtype=bool)),
        "by_history": {name: among(rows) for name, rows in histories.items() if rows.any()},
        "by_lane": {name: among(rows) for name, rows in lanes.items() if rows.any()},
        "lead": _advantage(trials, scores),
        "rivals": int(np.median(trials.is_real.sum(axis=1))) - 1,
        "bands": calibration(model, trials),
    }


def _advantage(trials: Trials, scores: dict[str, Floats]) -> Advantage:
    ranks = {way: reciprocal_ranks(trials, scores[way]) for way in WAYS}
    baseline = max(BASELINES, key=lambda way: ranks[way].mean())
    gains = ranks["match"] - ranks[baseline]
    low, high = interval_of_mean(gains, blocks=trials.carrier)
    return {
        "over": baseline,
        "mrr": _rounded(gains.mean()),
        "low": _rounded(low),
        "high": _rounded(high),
    }


def _rounded(figure: float) -> float:
    return round(float(figure), 4)
