"""How good a model is: its threshold, its figures on each part, and what boosted trees would make of the same."""

from typing import Any

import numpy as np
import xgboost
from sklearn.metrics import roc_curve

from core.arrays import Flags, Floats
from scoring.ml.attributes.values import auc
from scoring.ml.builder.selection import Z_95
from scoring.ml.judging.metrics import CUTS, TOP_SHARE

ROC_POINTS = np.linspace(0, 1, 101)
TREES = {
    "objective": "binary:logistic",
    "max_depth": 5,
    "eta": 0.12,
    "lambda": 5,
    "colsample_bytree": 0.7,
    "max_bin": 64,
    "seed": 0,
    # Several threads that wait on each other crawl as soon as the machine has other work.
    "nthread": 1,
}
MOST_ROUNDS = 300
PATIENCE = 15
WATCHED = 6
"""One training row in so many tells the trees when to stop."""


def best_threshold(is_yes: Flags, probability: Floats) -> float:
    """The point of the ROC curve that is furthest above chance (Youden's J)."""
    false_rate, true_rate, scores = roc_curve(is_yes, probability, drop_intermediate=False)
    if not (best := int(np.argmax(true_rate - false_rate))):
        return 1.0
    # Half-way to the next score, so that rounding in a database cannot tip a common score over it.
    return float(scores[best : best + 2].mean())


def figures_of(is_yes: Flags, probability: Floats, threshold: float) -> dict[str, Any]:
    """All from one sort, since there may be millions of rows."""
    true_no, false_yes, false_no, true_yes = np.bincount(2 * is_yes + (probability >= threshold), minlength=4).tolist()
    false_rate, true_rate, _ = roc_curve(is_yes, probability)
    area, rate = float(np.trapezoid(true_rate, false_rate)), float(is_yes.mean())
    margin = Z_95 * _error_of(area, true_yes + false_no, true_no + false_yes)
    found = np.interp(CUTS, rate * true_rate + (1 - rate) * false_rate, true_rate).tolist()
    cuts = [
        {"share": share, "precision": own * rate / share, "recall": own, "lift": own / share}
        for share, own in zip(CUTS, found, strict=True)
    ]
    return {
        "rows": len(is_yes),
        "positives": true_yes + false_no,
        "rate": rate,
        "mean_probability": float(probability.mean()),
        "auc": area,
        "auc_low": max(area - margin, 0),
        "auc_high": min(area + margin, 1),
        "confusion": {"tp": true_yes, "fp": false_yes, "fn": false_no, "tn": true_no},
        "accuracy": (true_yes + true_no) / len(is_yes),
        "recall": true_yes / (true_yes + false_no),
        "specificity": true_no / (true_no + false_yes),
        "precision": true_yes / max(true_yes + false_yes, 1),
        "top_precision": cuts[CUTS.index(TOP_SHARE)]["precision"],
        "cuts": cuts,
        "roc": [[0, 0], *np.column_stack([ROC_POINTS, np.interp(ROC_POINTS, false_rate, true_rate)]).round(4).tolist()],
    }


def boosted_scores(train: Floats, is_yes: Flags, test: Floats) -> Floats:
    """Both designs have a row for each variable."""
    is_watched = np.zeros(len(is_yes), dtype=bool)
    for own in (is_yes, ~is_yes):
        is_watched[np.flatnonzero(own)[::WATCHED]] = True
    fitted = xgboost.QuantileDMatrix(train.T[~is_watched], is_yes[~is_watched], max_bin=64, nthread=1)
    watched = xgboost.DMatrix(train.T[is_watched], is_yes[is_watched], nthread=1)
    booster = xgboost.train(
        TREES, fitted, MOST_ROUNDS, evals=[(watched, "watched")], early_stopping_rounds=PATIENCE, verbose_eval=False
    )
    return booster.inplace_predict(np.ascontiguousarray(test.T), iteration_range=(0, booster.best_iteration + 1))


def boosted_figures(is_yes: Flags, scores: Floats) -> dict[str, float]:
    area = auc(is_yes, scores)
    return {"auc": area, "auc_low": area - Z_95 * _error_of(area, int(is_yes.sum()), int((~is_yes).sum()))}


def _error_of(area: float, yes: int, no: int) -> float:
    """The standard error of an AUC, after Hanley and McNeil."""
    spread = (yes - 1) * (area / (2 - area) - area**2) + (no - 1) * (2 * area**2 / (1 + area) - area**2)
    return float(np.sqrt(max(area * (1 - area) + spread, 0) / (yes * no)))
