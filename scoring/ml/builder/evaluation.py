"""How good a model is: its threshold, its figures, and what boosted trees make of the same."""

import numpy as np
import pandas as pd
import xgboost
from sklearn.metrics import roc_curve

from core.arrays import Flags, Floats, Integers
from scoring.ml.attributes.strength import auc
from scoring.ml.builder import rows
from scoring.ml.builder.figures import BoostedFigures, PartFigures
from scoring.ml.builder.selection import Z_95
from scoring.ml.builder.variables.candidates import Variable, design_of
from scoring.ml.fitting.learners import EVERY_BOOSTER
from scoring.ml.judging.lift import lift_curve, top_point

ROC_POINTS = np.linspace(0, 1, 101)
BINS = 64
TREES = {"max_depth": 5, "eta": 0.12, "lambda": 5, "colsample_bytree": 0.7, "max_bin": BINS}
MOST_ROUNDS = 300
PATIENCE = 15
WATCHED = 6
"""One training row in so many tells the trees when to stop."""
CELLS_BOOSTED = 6_000_000
"""Rows times variables. Past this, a sample of the rows serves."""
ROWS_BOOSTED = 150_000


def best_threshold(is_yes: Flags, probability: Floats) -> float:
    """The point of the ROC curve that is furthest above chance (Youden's J)."""
    false_rate, true_rate, scores = roc_curve(is_yes, probability, drop_intermediate=False)
    best = int(np.argmax(true_rate - false_rate))
    if best == 0:
        return 1.0
    # Half-way to the next score, so that rounding in a database cannot tip a common score over it.
    return float(scores[best : best + 2].mean())


def figures_of(is_yes: Flags, probability: Floats, threshold: float) -> PartFigures:
    """All from one sort, since there may be millions of rows."""
    says_yes = probability >= threshold
    true_no, false_yes, false_no, true_yes = np.bincount(
        2 * is_yes + says_yes,
        minlength=4,
    ).tolist()
    yes = true_yes + false_no
    no = true_no + false_yes
    rate = float(is_yes.mean())

    false_rate, true_rate, _ = roc_curve(is_yes, probability)
    area = float(np.trapezoid(true_rate, false_rate))
    margin = Z_95 * _error_of(area, yes, no)
    cuts = lift_curve(rate * true_rate + (1 - rate) * false_rate, true_rate, rate)
    roc = np.column_stack([ROC_POINTS, np.interp(ROC_POINTS, false_rate, true_rate)])
    return {
        "rows": len(is_yes),
        "positives": yes,
        "rate": rate,
        "mean_probability": float(probability.mean()),
        "auc": area,
        "auc_low": max(area - margin, 0),
        "auc_high": min(area + margin, 1),
        "confusion": {"tp": true_yes, "fp": false_yes, "fn": false_no, "tn": true_no},
        "accuracy": (true_yes + true_no) / len(is_yes),
        "recall": true_yes / yes,
        "specificity": true_no / no,
        "precision": true_yes / max(true_yes + false_yes, 1),
        "top_precision": top_point(cuts)["precision"],
        "cuts": cuts,
        "roc": [[0, 0], *roc.round(4).tolist()],
    }


def boosted_figures(
    offered: list[Variable],
    table: pd.DataFrame,
    parts: rows.TrainTestSplit,
    is_yes: Flags,
    blanks: list[str],
) -> BoostedFigures | None:
    """On every variable that the logistic model was offered."""
    if not offered:
        return None

    def matrix_of(places: Integers) -> Floats:
        return design_of(offered, table, places, blanks, np.float32)[1:].T

    most = min(CELLS_BOOSTED // len(offered), ROWS_BOOSTED)
    train = rows.favouring_the_rarer(most, parts.train, is_yes)
    test = rows.favouring_the_rarer(most, parts.test, is_yes)
    booster = _boost(matrix_of(train), is_yes[train])
    scores = booster.inplace_predict(
        np.ascontiguousarray(matrix_of(test)),
        iteration_range=(0, booster.best_iteration + 1),
    )
    area = auc(is_yes[test], scores)
    yes = int(is_yes[test].sum())
    return {"auc": area, "auc_low": area - Z_95 * _error_of(area, yes, len(test) - yes)}


def _boost(matrix: Floats, is_yes: Flags) -> xgboost.Booster:
    is_watched = np.zeros(len(is_yes), dtype=bool)
    is_watched[np.flatnonzero(is_yes)[::WATCHED]] = True
    is_watched[np.flatnonzero(~is_yes)[::WATCHED]] = True
    fitted = xgboost.QuantileDMatrix(
        matrix[~is_watched],
        is_yes[~is_watched],
        max_bin=BINS,
        nthread=1,
    )
    watched = xgboost.DMatrix(matrix[is_watched], is_yes[is_watched], nthread=1)
    return xgboost.train(
        TREES | EVERY_BOOSTER,
        fitted,
        MOST_ROUNDS,
        evals=[(watched, "watched")],
        early_stopping_rounds=PATIENCE,
        verbose_eval=False,
    )


def _error_of(area: float, yes: int, no: int) -> float:
    """The standard error of an AUC, after Hanley and McNeil."""
    among_yes = (yes - 1) * (area / (2 - area) - area**2)
    among_no = (no - 1) * (2 * area**2 / (1 + area) - area**2)
    variance = max(area * (1 - area) + among_yes + among_no, 0) / (yes * no)
    return float(np.sqrt(variance))
