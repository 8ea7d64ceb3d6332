"""Held-out figures for a model of a yes-or-no outcome."""

from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, brier_score_loss, log_loss, roc_auc_score

from scoring.ml.arrays import Flags, Floats

TOP_SHARE = 0.1


def loss(outcome: Flags, probability: Floats) -> float:
    return float(log_loss(outcome, probability, labels=[False, True]))


def ranking_figures(outcome: Flags, score: Floats) -> dict[str, float]:
    """How well any score, a rule of thumb included, puts the positives first."""
    taken = _top_share(score)
    return {
        "auc": float(roc_auc_score(outcome, score)),
        "average_precision": float(average_precision_score(outcome, score)),
        "top_precision": float(taken @ outcome / taken.sum()),
        "top_recall": float(taken @ outcome / outcome.sum()),
    }


def probability_figures(outcome: Flags, probability: Floats, usual_rate: float) -> dict[str, Any]:
    """Ranking figures, and how true the probabilities are beside always quoting the usual rate."""
    constant = np.full(len(outcome), usual_rate)
    return ranking_figures(outcome, probability) | {
        "rows": len(outcome),
        "positives": int(outcome.sum()),
        "rate": float(outcome.mean()),
        "mean_probability": float(probability.mean()),
        "brier_skill": float(1 - brier_score_loss(outcome, probability) / brier_score_loss(outcome, constant)),
    }


def _top_share(score: Floats) -> Floats:
    """How much of each row is in the top tenth. Rows that tie at the edge share what room is left."""
    room = max(1, round(TOP_SHARE * len(score)))
    edge = np.sort(score)[-room]
    above, tied = score > edge, score == edge
    return np.asarray(above + tied * (room - above.sum()) / tied.sum())
