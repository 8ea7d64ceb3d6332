"""Seeded ways to fit a predictor. Their log odds are true only with a slope and an intercept."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xgboost
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from core.arrays import Flags, Floats, Integers
from scoring.ml.predictors import Linear, Mean, Network, Predictor, Staged, Trees

PENALTY = 100.0
TREES = {
    "max_depth": 4,
    "eta": 0.05,
    "min_child_weight": 5,
    "lambda": 20,
    "colsample_bytree": 0.5,
}
ROUNDS = 150
FOLDS = 3
HIDDEN_LAYERS = (12, 6)
LEAST_FOR_A_STAGE = 10
SLOPES = (0.25, 1.25)


def fit_linear(matrix: Floats, outcome: Flags, penalty: float, weight: Floats | None = None) -> Linear:
    fitted = LogisticRegression(C=1 / penalty, solver="newton-cholesky").fit(matrix, outcome, sample_weight=weight)
    return Linear(fitted.coef_[0].tolist(), float(fitted.intercept_[0]))


def boost(
    matrix: Floats, outcome: Flags, shape: dict[str, Any], rounds: int, weight: Floats | None = None
) -> xgboost.Booster:
    # One thread: several that wait on each other crawl as soon as the machine has other work.
    rows = xgboost.QuantileDMatrix(matrix, outcome, weight=weight, nthread=1, max_bin=shape.get("max_bin"))
    return xgboost.train(shape | {"objective": "binary:logistic", "seed": 0, "nthread": 1}, rows, rounds)


def as_trees(booster: xgboost.Booster) -> Trees:
    return Trees(booster.save_raw("json").decode())


@dataclass(frozen=True)
class Examples:
    """Rows to fit on. What has been fitted on them is remembered, so that combinations cost nothing more."""

    matrix: Floats
    outcome: Flags
    age: Floats
    item: Integers
    """One item's rows stay together in a fold."""

    def among(self, rows: Flags) -> "Examples":
        return Examples(self.matrix[rows], self.outcome[rows], self.age[rows], self.item[rows])

    @cached_property
    def logistic(self) -> Predictor:
        return fit_linear(self.matrix, self.outcome, PENALTY)

    @cached_property
    def boosted(self) -> Predictor:
        return as_trees(boost(self.matrix, self.outcome, TREES, ROUNDS))

    def staged(self, begins: Sequence[float]) -> Staged:
        """A stage with too few of either outcome borrows the model of all ages."""
        stages = np.searchsorted(begins, self.age, side="right")
        own = (self.among(stages == stage) for stage in range(len(begins) + 1))
        return Staged([(stage if stage.has_both_outcomes else self).boosted for stage in own], list(begins))

    def network(self, staged: Staged) -> Predictor:
        """It learns from opinions on items that the members had not seen, or it would trust them too much."""
        opinions = np.empty((len(self.age), len(staged.members)))
        for fold in range(FOLDS):
            held = self.item % FOLDS == fold
            opinions[held] = self.among(~held).staged(staged.begins).opinions(self.matrix[held], self.age[held])
        network = MLPClassifier(HIDDEN_LAYERS, "logistic", solver="lbfgs", alpha=1.0, max_iter=150, random_state=0)
        with warnings.catch_warnings():
            # It is judged on later days like any other, however far it has got.
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(Network.inputs(opinions, self.age), self.outcome)
        layers = [(own.tolist(), bias.tolist()) for own, bias in zip(network.coefs_, network.intercepts_, strict=True)]
        return Network(staged.members, staged.begins, layers)

    @property
    def has_both_outcomes(self) -> bool:
        return bool(min(self.outcome.sum(), (~self.outcome).sum()) >= LEAST_FOR_A_STAGE)


Contenders = dict[str, Callable[[], Predictor]]


def logistic_or_boosted(examples: Examples) -> Contenders:
    return {
        "Logistic regression": lambda: examples.logistic,
        "Boosted trees": lambda: examples.boosted,
        "The mean of both": lambda: Mean([examples.logistic, examples.boosted]),
    }


def slope_of(log_odds: Floats, outcome: Flags, weight: Floats) -> float:
    """Below 1 if the model is too sure of itself. The rows must be ones that it has not seen."""
    fitted = LogisticRegression().fit(log_odds[:, None], outcome, sample_weight=weight / weight.mean())
    return float(np.clip(fitted.coef_[0, 0], *SLOPES))
