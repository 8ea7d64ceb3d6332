"""Held-out figures for a model of a yes-or-no outcome. A weight is how many rows a sampled one stands for."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.metrics import average_precision_score, brier_score_loss, log_loss, roc_auc_score

from core.arrays import Flags, Floats, Integers
from scoring.ml.judging.drift import bands

GUESSING = 0.5
TOP_SHARE = 0.1
CUTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)


def loss(outcome: Flags, probability: Floats, weight: Floats | None = None) -> float:
    return float(log_loss(outcome, probability, labels=[False, True], sample_weight=weight))


def ranking_figures(outcome: Flags, score: Floats, weight: Floats | None = None) -> dict[str, Any]:
    """How well any score, a rule of thumb included, puts the positives first."""
    weight = np.ones(len(outcome)) if weight is None else weight
    ties = np.unique(-score, return_inverse=True)[1]
    rows, found = (np.append(0, np.bincount(ties, own).cumsum()) for own in (weight, weight * outcome))

    def cut(share: float) -> dict[str, float]:
        """Rows that tie at the edge share what room is left."""
        own = float(np.interp(share * rows[-1], rows, found))
        return {
            "share": share,
            "precision": own / (share * rows[-1]),
            "recall": own / found[-1],
            "lift": own / found[-1] / share,
        }

    return {
        "auc": float(roc_auc_score(outcome, score, sample_weight=weight)),
        "average_precision": float(average_precision_score(outcome, score, sample_weight=weight)),
        "top_precision": cut(TOP_SHARE)["precision"],
        "top_recall": cut(TOP_SHARE)["recall"],
        "cuts": [cut(share) for share in CUTS],
    }


class Ranked(NamedTuple):
    """How a fit ranked rows that it had not seen."""

    auc: float
    variance: float
    """That the AUC would have if the scores said nothing."""

    @classmethod
    def of(cls, outcome: Flags, score: Floats, weight: Floats | None = None, item: Integers | None = None) -> Self:
        """Rows about one item count as one."""
        weight = np.ones(len(outcome)) if weight is None else weight
        item = np.arange(len(outcome)) if item is None else item

        def effective_count(rows: Flags) -> float:
            by_item = np.bincount(item[rows], weight[rows])
            return float(by_item.sum() ** 2 / (by_item**2).sum())

        positives, negatives = effective_count(outcome), effective_count(~outcome)
        # That of the Mann-Whitney statistic.
        variance = (positives + negatives + 1) / (12 * positives * negatives)
        return cls(float(roc_auc_score(outcome, score, sample_weight=weight)), variance)


def lead_over_guessing(*periods: Ranked) -> float:
    """In standard errors. Each period counts by how much it can tell."""
    lead = sum((period.auc - GUESSING) / period.variance for period in periods)
    return float(lead / np.sqrt(sum(1 / period.variance for period in periods)))


def probability_figures(
    outcome: Flags, probability: Floats, usual_rate: float, weight: Floats | None = None
) -> dict[str, Any]:
    """Ranking figures, and how true the probabilities are beside always quoting the usual rate."""
    own, usual = (
        brier_score_loss(outcome, p, sample_weight=weight) for p in (probability, np.full(len(outcome), usual_rate))
    )
    return ranking_figures(outcome, probability, weight) | {
        "rows": len(outcome),
        "positives": int(outcome.sum()),
        "rate": float(np.average(outcome, weights=weight)),
        "mean_probability": float(np.average(probability, weights=weight)),
        "bands": bands(outcome, probability, weight=weight),
        "brier_skill": float(1 - own / usual),
    }
