"""Held-out figures for a model of a yes-or-no outcome."""

from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, brier_score_loss, log_loss, roc_auc_score

from scoring.ml.arrays import Flags, Floats
from scoring.ml.drift import bands

TOP_SHARE = 0.1
CUTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)


def loss(outcome: Flags, probability: Floats) -> float:
    return float(log_loss(outcome, probability, labels=[False, True]))


def ranking_figures(outcome: Flags, score: Floats) -> dict[str, Any]:
    """How well any score, a rule of thumb included, puts the positives first."""
    top = _cut(outcome, score, TOP_SHARE)
    return {
        "auc": float(roc_auc_score(outcome, score)),
        "average_precision": float(average_precision_score(outcome, score)),
        "top_precision": top["precision"],
        "top_recall": top["recall"],
        "cuts": [_cut(outcome, score, share) for share in CUTS],
    }


def probability_figures(outcome: Flags, probability: Floats, usual_rate: float) -> dict[str, Any]:
    """Ranking figures, and how true the probabilities are beside always quoting the usual rate."""
    constant = np.full(len(outcome), usual_rate)
    return ranking_figures(outcome, probability) | {
        "rows": len(outcome),
        "positives": int(outcome.sum()),
        "rate": float(outcome.mean()),
        "mean_probability": float(probability.mean()),
        "bands": bands(outcome, probability),
        "brier_skill": float(1 - brier_score_loss(outcome, probability) / brier_score_loss(outcome, constant)),
    }


def _cut(outcome: Flags, score: Floats, share: float) -> dict[str, float]:
    """What working on the top share finds. Rows that tie at the edge share what room is left."""
    room = max(1, round(share * len(score)))
    edge = np.sort(score)[-room]
    above, tied = score > edge, score == edge
    found = float((above + tied * (room - above.sum()) / tied.sum()) @ outcome)
    return {
        "share": share,
        "precision": found / room,
        "recall": found / int(outcome.sum()),
        "lift": found / room / float(outcome.mean()),
    }
