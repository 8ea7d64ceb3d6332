"""Choosing and fitting a model of the readings. Every figure comes from fits without its items."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.odds import expit
from scoring.ml.attributes.strength import GUESSING, auc
from scoring.ml.encoding import Encoder
from scoring.ml.fitting.learners import BOOSTED, BOTH, LOGISTIC, as_trees, boost, fit_linear
from scoring.ml.judging.effects import Effect, Topic, strongest
from scoring.ml.judging.held_out import HeldOutAuc, lead_over_guessing, walk_forward
from scoring.ml.judging.metrics import loss
from scoring.ml.predictors import Mean, Predictor
from triage.ml.calibration import Curve
from triage.ml.model import Readings, ReadingsModel, as_chance, cells_of
from triage.ml.sampling import folds_of

PENALTY = 3.0
TREES = {
    "max_depth": 6,
    "eta": 0.06,
    "min_child_weight": 2,
    "lambda": 5,
    "subsample": 0.6,
    "colsample_bynode": 0.4,
    "max_bin": 64,
}
ROUNDS = (30, 60, 100, 160, 240)
ROWS_EXPLAINED = 3000
BEYOND_DOUBT = 7
"""In standard errors, which pooled folds understate by more than a third."""


class ReadingsFigures(TypedDict):
    used: list[str]
    optional: list[str]
    chosen: str
    trials: list[dict[str, str | float]]
    effects: list[Effect]
    best_reading: str


@dataclass(frozen=True)
class FittedReadings:
    model: ReadingsModel
    chance: pd.Series
    """Held out."""
    one_reading: pd.Series
    """The best single reading, for comparison. Higher means worse."""
    figures: ReadingsFigures
    lead_over_guessing: float


def fit_readings(
    verdicts: pd.DataFrame,
    readings: Readings,
    progress: Callable[[str], None],
) -> FittedReadings:
    features = readings.features(cells_of(verdicts, readings.names))
    encoder = Encoder.learn(features)
    matrix = encoder.encode(features)
    good = ~verdicts["is_bad"].to_numpy()
    weight = verdicts["weight"].to_numpy()
    tempered = _tempered(weight)
    folds = folds_of(verdicts)

    progress(f"Trying models on {len(verdicts):,} verdicts")
    linear, by_rounds = _unseen_log_odds(matrix, good, tempered, folds)
    rounds = min(ROUNDS, key=lambda count: _loss_once_scaled(by_rounds[count], good, weight))
    boosted = by_rounds[rounds]
    contenders = {LOGISTIC: linear, BOOSTED: boosted, BOTH: (linear + boosted) / 2}
    losses = {name: _loss_once_scaled(contenders[name], good, weight) for name in contenders}
    chosen = min(losses, key=lambda name: losses[name])
    log_odds = contenders[chosen]

    progress("Fitting on all of them")
    members: list[Predictor] = []
    if chosen != BOOSTED:
        members.append(fit_linear(matrix, good, PENALTY, tempered))
    if chosen != LOGISTIC:
        members.append(as_trees(boost(matrix, good, TREES, rounds, tempered)))
    curve = Curve.choose(log_odds, good, weight, folds)
    chance = pd.Series(as_chance(curve(log_odds)), index=verdicts.index)
    held_out = dict(zip(verdicts["reference"], chance.tolist(), strict=True))
    model = ReadingsModel(readings, encoder, Mean(members), curve, held_out)

    best_reading, one_reading = _best_single(features, ~good)
    figures = ReadingsFigures(
        used=readings.names,
        optional=readings.optional,
        chosen=chosen,
        trials=[{"name": name, "loss": losses[name]} for name in losses],
        effects=_effects(model, features.tail(ROWS_EXPLAINED)),
        best_reading=best_reading,
    )
    lead = lead_over_guessing(HeldOutAuc.of(good, log_odds, weight))
    if lead < BEYOND_DOUBT:
        lead = lead_fold_by_fold(matrix, good, weight, folds)
    return FittedReadings(model, chance, one_reading, figures, lead)


def lead_fold_by_fold(matrix: Floats, good: Flags, weight: Floats, folds: Integers) -> float:
    """Folds that have learned from each other share their luck, so each sees only earlier ones."""
    tempered = _tempered(weight)

    def fit_and_score(seen: Flags, judged: Flags) -> Floats:
        linear = fit_linear(matrix[seen], good[seen], PENALTY, tempered[seen])
        booster = boost(matrix[seen], good[seen], TREES, ROUNDS[0], tempered[seen])
        by_trees = booster.inplace_predict(matrix[judged], predict_type="margin")
        return _log_odds(linear, matrix[judged]) + by_trees

    periods = walk_forward(
        good,
        folds,
        np.unique(folds),
        fit_and_score,
        least_to_fit=1,
        weight=weight,
    )
    return lead_over_guessing(*periods)


def _log_odds(predictor: Predictor, matrix: Floats) -> Floats:
    return predictor.log_odds(matrix, age=np.zeros(len(matrix)))


def _tempered(weight: Floats) -> Floats:
    """At full weight a few audits would shape the fit. Choosing and calibrating use it in full."""
    return np.asarray(np.sqrt(weight) / np.sqrt(weight).mean())


def _loss_once_scaled(log_odds: Floats, good: Flags, weight: Floats) -> float:
    """The winner will be calibrated, so none is marked down for its slope or its level."""
    column = log_odds[:, None]
    scaled = _log_odds(fit_linear(column, good, 1.0, weight), column)
    return loss(good, expit(scaled), weight)


def _unseen_log_odds(
    matrix: Floats,
    good: Flags,
    weight: Floats,
    folds: Integers,
) -> tuple[Floats, dict[int, Floats]]:
    """Those of the logistic model, and those of the trees after each number of rounds."""
    linear = np.empty(len(good))
    by_rounds = {count: np.empty(len(good)) for count in ROUNDS}
    for fold in np.unique(folds):
        seen = folds != fold
        unseen = matrix[~seen]
        regression = fit_linear(matrix[seen], good[seen], PENALTY, weight[seen])
        linear[~seen] = _log_odds(regression, unseen)
        booster = boost(matrix[seen], good[seen], TREES, ROUNDS[-1], weight[seen])
        for count, log_odds in by_rounds.items():
            log_odds[~seen] = booster.inplace_predict(
                unseen,
                iteration_range=(0, count),
                predict_type="margin",
            )
    return linear, by_rounds


def _effects(model: ReadingsModel, features: pd.DataFrame) -> list[Effect]:
    """On the odds of being bad."""
    parts = model.parts(features)
    return strongest(Topic(name, -part.to_numpy(), features[name]) for name, part in parts.items())


def _best_single(features: pd.DataFrame, is_bad: Flags) -> tuple[str, pd.Series]:
    """The obvious rule is a limit on one reading."""
    risks = {name: _as_risk(column, is_bad) for name, column in features.items()}
    best = max(risks, key=lambda name: auc(is_bad, risks[name].to_numpy()))
    return best, risks[best]


def _as_risk(column: pd.Series, is_bad: Flags) -> pd.Series:
    if not pd.api.types.is_float_dtype(column):
        return pd.Series(is_bad, column.index).groupby(column, dropna=False).transform("mean")
    filled = column.fillna(column.median())
    return filled if auc(is_bad, filled.to_numpy()) > GUESSING else -filled
