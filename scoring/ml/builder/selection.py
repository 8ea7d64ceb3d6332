"""Backward elimination: fit, remove the least significant variable, and fit again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
import scipy

from core.arrays import Flags, Floats
from core.odds import expit
from core.refusal import Refusal
from scoring.ml.builder import collinearity, newton, removal, rows
from scoring.ml.builder.removal import Removal, Step
from scoring.ml.builder.variables import cells

MAX_P = 0.05
Z_95 = NormalDist().inv_cdf(0.975)
WORK_FOR_A_REMOVAL = 1e9
"""Rows times variables squared. Above it, a refit serves for several removals."""


@dataclass(frozen=True)
class Fit:
    intercept: float
    variables: pd.DataFrame
    """By name: coefficient, standard_error, p, the 95% interval as low and high, vif, and whether it is separated."""
    removals: list[Removal]
    places: list[int]
    """Where each of the variables stood among those offered."""

    @property
    def removed(self) -> pd.DataFrame:
        return removal.as_frame(self.removals)

    def probability(self, table: pd.DataFrame) -> pd.Series:
        matrix = cells.matrix_of(cells.with_text_names(table)[self.variables.index])
        log_odds = self.intercept + self.variables.coefficient.to_numpy() @ matrix
        return pd.Series(expit(log_odds), index=table.index, name="probability")


def fit_logistic(table: pd.DataFrame, target: str, *, positive: object = None, max_p: float = MAX_P) -> Fit:
    """Fits on every row, and removes variables one at a time until no p-value is above `max_p`.

    Every column but the target must hold numbers, with no blanks. With `max_p=1` all of them stay.
    """
    check_limit(max_p)
    table = cells.with_text_names(table)
    target = cells.column_named(target, list(table.columns))
    outcome = rows.outcome_of(table[target], positive, cells.blank_words())
    if not outcome.is_known.all():
        raise Refusal(f"{target} is blank in {(~outcome.is_known).sum():,} of the rows. Leave those out first.")
    inputs = table.drop(columns=target)
    names, design = list(inputs.columns), np.vstack([np.ones(len(table)), cells.matrix_of(inputs)])
    if constant := [name for name, row in zip(names, design[1:], strict=True) if not np.ptp(row)]:
        raise Refusal(f"{constant[0]} always has the same value. Use remove_collinear first.")
    fit = select(design, outcome.is_yes, names, np.inf, max_p)
    if copy := next((own for own in fit.removals if own.step == Step.COLLINEAR), None):
        raise Refusal(f"{copy.name} cannot be fitted. {copy.reason} Use remove_collinear first.")
    return fit


def check_limit(max_p: float) -> None:
    if not 0 < max_p <= 1:
        raise Refusal(f"The limit on p must be above 0 and at most 1, and {max_p:g} is not.")


def select(
    design: Floats,
    is_yes: Flags,
    names: Sequence[str],
    max_vif: float,
    max_p: float,
    tell: Callable[[int], None] = lambda variables: None,
) -> Fit:
    """Removes the collinear, and then the insignificant. It uses up `design`, whose first row is of ones."""
    means, scales = collinearity.standardise(design[1:])
    correlations = collinearity.correlations_of(design[1:])
    places, removals = collinearity.eliminate(correlations, names, max_vif)
    for row, place in enumerate(places, start=1):
        design[row] = design[place + 1]
    design = design[: len(places) + 1]

    estimate, is_fresh = newton.fit(design, is_yes), True
    while True:
        tell(len(places))
        before = len(places)
        for _ in range(int(np.ceil(design.size * len(design) / WORK_FOR_A_REMOVAL))):
            z = np.abs(estimate.z[1:])
            if not places or (p := float(2 * scipy.special.ndtr(-z.min()))) <= max_p:
                break
            weakest = int(z.argmin())
            reason = f"It adds nothing that chance could not: its p was {p:.3g}, above {max_p:g}."
            removals.append(Removal(names[places[weakest]], Step.INSIGNIFICANT, reason, p))
            # The last variable takes its place, so that the rest of the design needn't move.
            order = np.arange(len(design))
            order[weakest + 1], design[weakest + 1], places[weakest] = order[-1], design[-1], places[-1]
            estimate, design, places = estimate.without(weakest + 1, order[:-1]), design[:-1], places[:-1]
        if len(places) < before:
            estimate, is_fresh = newton.fit(design, is_yes, near=estimate), False
        elif estimate.penalty.any() and not is_fresh:
            # With fewer variables, the separation that called for a penalty may have gone.
            estimate, is_fresh = newton.fit(design, is_yes), True
        else:
            break

    coefficients = estimate.weights[1:] / scales[places]
    errors = np.sqrt(estimate.covariance.diagonal()[1:]) / scales[places]
    variables = pd.DataFrame(
        {
            "coefficient": coefficients,
            "standard_error": errors,
            "p": 2 * scipy.special.ndtr(-np.abs(estimate.z[1:])),
            "low": coefficients - Z_95 * errors,
            "high": coefficients + Z_95 * errors,
            "vif": collinearity.vifs_of(correlations[np.ix_(places, places)]),
            "separated": estimate.penalty[1:] > 0,
        },
        index=pd.Index([names[place] for place in places], name="name", dtype=str),
    )
    intercept = float(estimate.weights[0] - coefficients @ means[places])
    return Fit(intercept, variables.iloc[np.argsort(places)], removals, sorted(places))
