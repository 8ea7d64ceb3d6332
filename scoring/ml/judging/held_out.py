"""Testing a model on rows that it has not seen, in the same way for every job."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self, TypedDict

import numpy as np
from sklearn.metrics import roc_auc_score

from core.arrays import Flags, Floats, Integers
from scoring.ml.attributes.strength import GUESSING, rarer_count, variance_of_guessing
from scoring.ml.judging import metrics
from scoring.ml.judging.estimates import effective_size


class HeldOutFigures(TypedDict):
    """What the registry reads of any classifier, to gate it and to sum it up."""

    held_out: metrics.ProbabilityFigures
    lead_over_guessing: float
    obvious_rule: metrics.RankingFigures


def held_out_figures(
    outcome: Flags,
    probability: Floats,
    *,
    obvious_rule: Floats,
    usual_rate: float,
    lead: float,
    weight: Floats | None = None,
) -> HeldOutFigures:
    return {
        "held_out": metrics.probability_figures(outcome, probability, usual_rate, weight),
        "lead_over_guessing": lead,
        "obvious_rule": metrics.ranking_figures(outcome, obvious_rule, weight),
    }


@dataclass(frozen=True)
class HeldOutAuc:
    """How a fit ranked the rows of one period that it had not seen."""

    auc: float
    variance: float
    """That the AUC would have if the scores said nothing."""

    @classmethod
    def of(
        cls,
        outcome: Flags,
        score: Floats,
        weight: Floats | None = None,
        item: Integers | None = None,
    ) -> Self:
        """Rows about one item count as one."""
        if weight is None:
            weight = np.ones(len(outcome))
        if item is None:
            item = np.arange(len(outcome))
        positives = effective_size(np.bincount(item[outcome], weight[outcome]))
        negatives = effective_size(np.bincount(item[~outcome], weight[~outcome]))
        auc = float(roc_auc_score(outcome, score, sample_weight=weight))
        return cls(auc, variance_of_guessing(positives, negatives))


def lead_over_guessing(*periods: HeldOutAuc) -> float:
    """In standard errors. Each period counts by how much it can tell."""
    if not periods:
        return 0.0
    lead = sum((period.auc - GUESSING) / period.variance for period in periods)
    precision = sum(1 / period.variance for period in periods)
    return float(lead / np.sqrt(precision))


def walk_forward(
    outcome: Flags,
    period_of_row: Integers,
    periods: Iterable[int],
    fit_and_score: Callable[[Flags, Flags], Floats],
    *,
    least_to_fit: int,
    weight: Floats | None = None,
) -> list[HeldOutAuc]:
    """Judges each period by a fit on the earlier ones alone, so that no two share their luck."""
    results = []
    for period in periods:
        earlier = period_of_row < period
        judged = period_of_row == period
        if rarer_count(outcome[earlier]) < least_to_fit or not rarer_count(outcome[judged]):
            continue
        score = fit_and_score(earlier, judged)
        judged_weight = None if weight is None else weight[judged]
        results.append(HeldOutAuc.of(outcome[judged], score, judged_weight))
    return results
