"""Turning any score into true log odds, by a rising curve that bends only as verdicts demand."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from core.arrays import Flags, Floats, Integers
from core.odds import expit

LEVELS = np.unique([*np.linspace(0, 1, 41), 0.002, 0.01, 0.99, 0.998])
STIFFNESSES = (3000.0, 100.0, 3.0, 0.03)
USUAL_STIFFNESS = STIFFNESSES[1]
WORTH_BENDING = 3.0
"""In log likelihood on unseen verdicts."""
LEAST_SLOPE = 0.02
"""A flat stretch would tie items that a cap on checking may need to tell apart."""
RIDGE = 0.002
FAR = 30.0
MOST_STEPS = 25
SETTLED = 1e-3


@dataclass(frozen=True)
class Curve:
    scores: list[float]
    log_odds: list[float]

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.log_odds)

    @classmethod
    def fit(
        cls,
        scores: Floats,
        good: Flags,
        weight: Floats,
        stiffness: float = USUAL_STIFFNESS,
        *,
        any_scale: bool = False,
    ) -> Self:
        """Drawn towards a line: in the scores if they are log odds, else in their ranks."""
        knots = np.unique(np.quantile(scores, LEVELS, method="nearest"))
        if any_scale and len(knots) > 1:
            places = _normal_scores(knots, scores)
        else:
            knots = np.array([knots[0] - FAR, *knots, knots[-1] + FAR])
            places = knots
        position = np.interp(scores, knots, np.arange(len(knots)))
        heights = _heights(places, position, good, weight, stiffness)
        return cls(knots.tolist(), heights.tolist())

    @classmethod
    def choose(
        cls,
        scores: Floats,
        good: Flags,
        weight: Floats,
        folds: Integers,
        *,
        any_scale: bool = False,
    ) -> Self:
        """As stiff as unseen verdicts allow."""
        observations = as_observations(weight, np.zeros(len(weight), dtype=np.int64))
        losses = {}
        for stiffness in STIFFNESSES:
            log_odds = np.empty(len(scores))
            for fold in np.unique(folds):
                seen = folds != fold
                curve = cls.fit(
                    scores[seen],
                    good[seen],
                    weight[seen],
                    stiffness,
                    any_scale=any_scale,
                )
                log_odds[~seen] = curve(scores[~seen])
            losses[stiffness] = observations @ np.logaddexp(0, np.where(good, -log_odds, log_odds))
        good_enough = min(losses.values()) + WORTH_BENDING
        stiffest = max(stiffness for stiffness, loss in losses.items() if loss <= good_enough)
        return cls.fit(scores, good, weight, stiffest, any_scale=any_scale)


def as_observations(weight: Floats, groups: Integers) -> Floats:
    """Scales each group to its effective size. An audit speaks for fifty, but is seen only once."""
    totals = np.bincount(groups, weight)
    squares = np.bincount(groups, weight**2)
    return weight * totals[groups] / squares[groups]


def _normal_scores(knots: Floats, scores: Floats) -> Floats:
    """Where each knot would lie if the scores kept their order and formed a bell curve."""
    ordered = np.sort(scores)
    below = np.searchsorted(ordered, knots, side="left")
    up_to = np.searchsorted(ordered, knots, side="right")
    return scipy.special.ndtri((below + up_to) / 2 / len(scores))


def _heights(
    places: Floats,
    position: Floats,
    good: Flags,
    weight: Floats,
    stiffness: float,
) -> Floats:
    """Newton's method on each stretch's slope, which stays positive, and on the middle's height."""
    size = len(places)
    # Each verdict lies between two knots, and bears on both.
    left = np.minimum(position.astype(np.int64), size - 2)
    on_right = position - left
    on_left = 1 - on_right
    weight = as_observations(weight, left)

    climbs = np.tri(size, size - 1, -1) * np.diff(places)
    to_heights = np.column_stack([climbs - climbs[size // 2], np.ones(size)])
    bends = np.diff(np.eye(size - 1, size), axis=0)
    penalty = stiffness * bends.T @ bends + RIDGE * np.eye(size)
    least = np.append(np.full(size - 1, LEAST_SLOPE), -np.inf)

    def by_knot(for_left: Floats, for_right: Floats) -> Floats:
        from_left = np.bincount(left, for_left, size)
        from_right = np.bincount(left + 1, for_right, size)
        return np.add(from_left, from_right, dtype=float)

    terms = np.zeros(size)
    for _ in range(MOST_STEPS):
        chance = expit(np.interp(position, np.arange(size), to_heights @ terms))
        error = weight * (good - chance)
        gradient = to_heights.T @ by_knot(error * on_left, error * on_right)

        spread = weight * chance * (1 - chance)
        diagonal = np.diag(by_knot(spread * on_left**2, spread * on_right**2))
        beside = np.diag(np.bincount(left, spread * on_right * on_left, size - 1), 1)
        curvature = to_heights.T @ (diagonal + beside + beside.T) @ to_heights

        before = terms
        terms = _solve_above(least, curvature + penalty, curvature @ terms + gradient)
        if np.abs(terms - before).max() < SETTLED:
            break
    return to_heights @ terms


def _solve_above(least: Floats, matrix: Floats, target: Floats) -> Floats:
    """Solves `matrix @ x = target` as nearly as the bounds allow."""
    root = scipy.linalg.cholesky(matrix)
    reduced = scipy.linalg.solve_triangular(root, target, trans="T")
    return scipy.optimize.lsq_linear(root, reduced, (least, np.inf), method="bvls").x
