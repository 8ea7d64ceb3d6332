"""Logistic regression by Newton's method, which notices when no best fit exists.

A design has a row for each variable, standardised, below a first row of ones.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from core.arrays import Flags, Floats, Integers
from core.odds import expit
from core.refusal import Refusal

MOST_STEPS = 60
MOST_HALVINGS = 30
SETTLED, SMALL_STEP = 1e-5, 0.1
"""How far a step moves the log odds of any row."""
NO_GAIN = 1e-7
"""In log likelihood. A large step that gains nothing is the mark of separation."""
TAKES_PART = 0.02
PRIOR = 2.5
"""The standard deviation of a penalised weight: for a yes-or-no variable, or for one standard deviation of a number."""
VARIABLES_FOR_A_STEP = 40
"""With fewer, a full Newton step is hardly dearer than a cheap one."""
CELLS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Estimate:
    weights: Floats
    covariance: Floats
    penalty: Floats
    """Zero, except for the variables that separate the outcomes."""

    @property
    def z(self) -> Floats:
        return self.weights / np.sqrt(self.covariance.diagonal())

    def without(self, place: int, order: Integers) -> "Estimate":
        """Where the best fit would be with one weight held at zero, were the likelihood quadratic."""
        pull = self.covariance[place] / self.covariance[place, place]
        covariance = self.covariance - np.outer(pull, self.covariance[place])
        weights = self.weights - pull * self.weights[place]
        return Estimate(weights[order], covariance[np.ix_(order, order)], self.penalty[order])


def fit(design: Floats, is_yes: Flags, near: Estimate | None = None) -> Estimate:
    """The maximum-likelihood fit. Weights that would grow without end are held back by a penalty."""
    if near:
        start, penalty = _nearer(design, is_yes, near), near.penalty
    else:
        start = np.append(np.log(is_yes.sum() / (~is_yes).sum()), np.zeros(len(design) - 1))
        penalty = _penalty(design, np.array([_separates(row, is_yes) for row in design]))
    while not isinstance(found := _descend(design, is_yes, start, penalty), Estimate):
        is_free = np.append(False, penalty[1:] == 0)
        if not is_free.any():
            raise Refusal("The fit failed to converge, even with every coefficient held back, so there is no model.")
        drift = np.abs(found) * np.ptp(design, axis=1) * is_free
        penalty = penalty + _penalty(design, is_free & (drift >= TAKES_PART * drift.max()))
        start = np.zeros(len(design))
    return found


def _nearer(design: Floats, is_yes: Flags, near: Estimate) -> Floats:
    """Steps with the curvature of the last fit, which cost far less than working it out afresh."""
    best, weights, least_gain = near.weights, near.weights, np.inf
    for _ in range(len(design) // VARIABLES_FOR_A_STEP):
        gradient = design @ (is_yes - expit(weights @ design)) - near.penalty * weights
        step = near.covariance @ gradient
        if not NO_GAIN**2 < (gain := gradient @ step) < least_gain / 2:
            return weights if gain < least_gain else best
        best, weights, least_gain = weights, weights + step, gain
    return best


def _descend(design: Floats, is_yes: Flags, weights: Floats, penalty: Floats) -> Estimate | Floats:
    """The best fit or, if it doesn't settle, the direction in which the weights were running away."""

    def loss(weights: Floats, log_odds: Floats) -> float:
        return float(np.logaddexp(0, np.where(is_yes, -log_odds, log_odds)).sum() + penalty @ weights**2 / 2)

    step, log_odds = np.zeros(len(design)), weights @ design
    for _ in range(MOST_STEPS):
        probability = expit(log_odds)
        gradient = design @ (is_yes - probability) - penalty * weights
        try:
            factor = scipy.linalg.cho_factor(_information(design, probability) + np.diag(penalty))
        except scipy.linalg.LinAlgError:
            break
        step = scipy.linalg.cho_solve(factor, gradient)
        moves = step @ design
        furthest = np.abs(moves).max()
        if furthest < SETTLED:
            return Estimate(weights + step, scipy.linalg.cho_solve(factor, np.eye(len(design))), penalty)
        if furthest > SMALL_STEP and gradient @ step < NO_GAIN:
            break
        size = 1.0
        if furthest > SMALL_STEP:
            before = loss(weights, log_odds)
            sizes = 0.5 ** np.arange(MOST_HALVINGS)
            size = next((s for s in sizes if loss(weights + s * step, log_odds + s * moves) <= before), 0.0)
        weights, log_odds = weights + size * step, log_odds + size * moves
    return step


def _information(design: Floats, probability: Floats) -> Floats:
    """In slices that fit the processor's cache, which also spares a copy of the design."""
    spread, total = np.sqrt(probability * (1 - probability)), np.zeros((len(design), len(design)))
    width = max(CELLS_AT_ONCE // len(design), 4 * len(design))
    for start in range(0, design.shape[1], width):
        part = design[:, start : start + width] * spread[start : start + width]
        total += part @ part.T
    return total


def _separates(variable: Floats, is_yes: Flags) -> bool:
    """The commonest case, such as a value with which every row is no, needs no fitting to be seen."""
    yes, no = variable[is_yes], variable[~is_yes]
    return bool(np.ptp(variable) and (yes.min() >= no.max() or no.min() >= yes.max()))


def _penalty(design: Floats, penalised: Flags) -> Floats:
    penalty = np.zeros(len(design))
    for place in np.flatnonzero(penalised):
        low, high = design[place].min(), design[place].max()
        unit = high - low if np.isin(design[place], (low, high)).all() else 1
        penalty[place] = (unit / PRIOR) ** 2
    return penalty
