"""Seeded ways to fit a predictor. Their log odds are true only with a slope and an intercept."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xgboost
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from core.arrays import Flags, Floats, Integers
from core.caching import cached
from scoring.ml.attributes.strength import rarer_count
from scoring.ml.predictors import Linear, Mean, Network, Predictor, Staged, Trees

LOGISTIC = "Logistic regression"
BOOSTED = "Boosted trees"
BOTH = "The mean of both"

PENALTY = 100.0
TREES = {
    "max_depth": 4,
    "eta": 0.05,
    "min_child_weight": 5,
    "lambda": 20,
    "colsample_bytree": 0.5,
}
# Several threads that wait on each other crawl as soon as the machine has other work.
EVERY_BOOSTER = {"objective": "binary:logistic", "seed": 0, "nthread": 1}
ROUNDS = 150
FOLDS = 3
HIDDEN_LAYERS = (12, 6)
ROWS_FOR_THE_NETWORK = 20_000
"""It has under 200 weights, so more rows would only take longer."""
LEAST_FOR_A_STAGE = 10
SLOPES = (0.25, 1.25)


def fit_linear(
    matrix: Floats,
    outcome: Flags,
    penalty: float,
    weight: Floats | None = None,
) -> Linear:
    regression = LogisticRegression(C=1 / penalty, solver="newton-cholesky")
    regression.fit(matrix, outcome, sample_weight=weight)
    return Linear(regression.coef_[0].tolist(), float(regression.intercept_[0]))


def boost(
    matrix: Floats,
    outcome: Flags,
    shape: Mapping[str, float],
    rounds: int,
    weight: Floats | None = None,
) -> xgboost.Booster:
    bins = int(shape["max_bin"]) if "max_bin" in shape else None
    rows = xgboost.QuantileDMatrix(matrix, outcome, weight=weight, nthread=1, max_bin=bins)
    return xgboost.train({**shape, **EVERY_BOOSTER}, rows, rounds)


def as_trees(booster: xgboost.Booster) -> Trees:
    return Trees(booster.save_raw("json").decode())


@dataclass(frozen=True)
class Examples:
    """Rows to fit on. What has been fitted on them is remembered, so combinations cost no more."""

    matrix: Floats
    outcome: Flags
    age: Floats
    item: Integers
    """One item's rows stay together in a fold."""

    def among(self, rows: Flags) -> "Examples":
        return Examples(self.matrix[rows], self.outcome[rows], self.age[rows], self.item[rows])

    @cached
    def logistic(self) -> Predictor:
        return fit_linear(self.matrix, self.outcome, PENALTY)

    @cached
    def boosted(self) -> Predictor:
        return as_trees(boost(self.matrix, self.outcome, TREES, ROUNDS))

    def staged(self, begins: Sequence[float]) -> Staged:
        """A stage with too few of either outcome borrows the model of all ages."""
        stage_of_row = np.searchsorted(begins, self.age, side="right")
        members = []
        for stage in range(len(begins) + 1):
            examples = self.among(stage_of_row == stage)
            is_enough = rarer_count(examples.outcome) >= LEAST_FOR_A_STAGE
            members.append(examples.boosted if is_enough else self.boosted)
        return Staged(members, list(begins))

    def network(self, staged: Staged) -> Predictor:
        inputs, outcome = self._unseen_opinions(staged.begins)
        network = MLPClassifier(
            HIDDEN_LAYERS,
            "logistic",
            solver="lbfgs",
            alpha=1.0,
            max_iter=150,
            random_state=0,
        )
        with warnings.catch_warnings():
            # It is judged on later days like any other, however far it has got.
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(inputs, outcome)
        fitted = zip(network.coefs_, network.intercepts_, strict=True)
        layers = [(weights.tolist(), bias.tolist()) for weights, bias in fitted]
        return Network(staged.members, staged.begins, layers)

    def _unseen_opinions(self, begins: Sequence[float]) -> tuple[Floats, Flags]:
        """From members that had not seen the items, or the network would trust them too much."""
        inputs = []
        outcomes = []
        room = ROWS_FOR_THE_NETWORK
        for fold in range(FOLDS):
            is_held = self.item % FOLDS == fold
            members = self.among(~is_held).staged(begins)
            rows = np.flatnonzero(is_held)
            if len(rows) > room:
                rows = np.random.default_rng(0).choice(rows, room, replace=False)
            opinions = members.opinions(self.matrix[rows], self.age[rows])
            inputs.append(Network.inputs(opinions, self.age[rows]))
            outcomes.append(self.outcome[rows])
            room -= len(rows)
            if not room:
                break
        return np.concatenate(inputs), np.concatenate(outcomes)


Contenders = dict[str, Callable[[], Predictor]]


def logistic_or_boosted(examples: Examples) -> Contenders:
    return {
        LOGISTIC: lambda: examples.logistic,
        BOOSTED: lambda: examples.boosted,
        BOTH: lambda: Mean([examples.logistic, examples.boosted]),
    }


def slope_of(log_odds: Floats, outcome: Flags, weight: Floats) -> float:
    """Below 1 if the model is too sure of itself. The rows must be ones that it has not seen."""
    regression = LogisticRegression()
    regression.fit(log_odds[:, None], outcome, sample_weight=weight / weight.mean())
    return float(np.clip(regression.coef_[0, 0], *SLOPES))
