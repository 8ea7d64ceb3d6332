"""Figures for a model of a yes-or-no outcome.

A weight is how many rows a sampled one stands for.
"""

from typing import TypedDict

import numpy as np
from sklearn.metrics import average_precision_score, brier_score_loss, log_loss, roc_auc_score

from core.arrays import Flags, Floats
from scoring.ml.judging.drift import Band, bands
from scoring.ml.judging.lift import LiftPoint, lift_curve, top_point


class RankingFigures(TypedDict):
    auc: float
    average_precision: float
    top_precision: float
    top_recall: float
    cuts: list[LiftPoint]


class ProbabilityFigures(RankingFigures):
    rows: int
    positives: int
    rate: float
    mean_probability: float
    bands: list[Band]
    brier_skill: float


def loss(outcome: Flags, probability: Floats, weight: Floats | None = None) -> float:
    return float(log_loss(outcome, probability, labels=[False, True], sample_weight=weight))


def ranking_figures(outcome: Flags, score: Floats, weight: Floats | None = None) -> RankingFigures:
    """How well any score, a rule of thumb included, puts the positives first."""
    if weight is None:
        weight = np.ones(len(outcome))
    _, place = np.unique(-score, return_inverse=True)
    rows = np.append(0, np.bincount(place, weight).cumsum())
    found = np.append(0, np.bincount(place, weight * outcome).cumsum())
    cuts = lift_curve(rows / rows[-1], found / found[-1], float(found[-1] / rows[-1]))
    return {
        "auc": float(roc_auc_score(outcome, score, sample_weight=weight)),
        "average_precision": float(average_precision_score(outcome, score, sample_weight=weight)),
        "top_precision": top_point(cuts)["precision"],
        "top_recall": top_point(cuts)["recall"],
        "cuts": cuts,
    }


def probability_figures(
    outcome: Flags,
    probability: Floats,
    usual_rate: float,
    weight: Floats | None = None,
) -> ProbabilityFigures:
    """Ranking figures, and how true the probabilities are beside always quoting the usual rate."""
    error = brier_score_loss(outcome, probability, sample_weight=weight)
    usual_error = brier_score_loss(outcome, np.full(len(outcome), usual_rate), sample_weight=weight)
    return {
        **ranking_figures(outcome, probability, weight),
        "rows": len(outcome),
        "positives": int(outcome.sum()),
        "rate": float(np.average(outcome, weights=weight)),
        "mean_probability": float(np.average(probability, weights=weight)),
        "bands": bands(outcome, probability, weight=weight),
        "brier_skill": float(1 - error / usual_error),
    }
