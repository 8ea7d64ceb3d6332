"""Turning any score into true log odds, by a rising curve that bends only as far as the verdicts demand."""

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
        cls, scores: Floats, good: Flags, weight: Floats, stiffness: float = USUAL_STIFFNESS, *, any_scale: bool = False
    ) -> Self:
        """It is drawn towards a straight line: in the scores if they are log odds already, and else in their ranks."""
        knots = np.unique(np.quantile(scores, LEVELS, method="nearest"))
        if any_scale and len(knots) > 1:
            ordered = np.sort(scores)
            middle_rank = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")) / 2
            places = scipy.special.ndtri(middle_rank / len(scores))
        else:
            places = knots = np.array([knots[0] - FAR, *knots, knots[-1] + FAR])
        position = np.interp(scores, knots, np.arange(len(knots)))
        return cls(knots.tolist(), _heights(places, position, good, weight, stiffness).tolist())

    @classmethod
    def choose(cls, scores: Floats, good: Flags, weight: Floats, folds: Integers, *, any_scale: bool = False) -> Self:
        """As stiff as unseen verdicts allow."""
        losses, counted = [], as_observations(weight, np.zeros(len(weight), dtype=np.int64))
        for stiffness in STIFFNESSES:
            log_odds = np.empty(len(scores))
            for fold in np.unique(folds):
                seen = folds != fold
                curve = cls.fit(scores[seen], good[seen], weight[seen], stiffness, any_scale=any_scale)
                log_odds[~seen] = curve(scores[~seen])
            losses.append(counted @ np.logaddexp(0, np.where(good, -log_odds, log_odds)))
        chosen = int(np.argmax(np.array(losses) <= min(losses) + WORTH_BENDING))
        return cls.fit(scores, good, weight, STIFFNESSES[chosen], any_scale=any_scale)


def as_observations(weight: Floats, groups: Integers) -> Floats:
    """Rescales each group to its effective size: an audit speaks for fifty items, but it is still one observation."""
    return weight * np.bincount(groups, weight)[groups] / np.bincount(groups, weight**2)[groups]


def _heights(places: Floats, position: Floats, good: Flags, weight: Floats, stiffness: float) -> Floats:
    """Newton's method on each stretch's slope and the height of the middle knot, with the slopes kept positive."""
    size = len(places)
    left = np.minimum(position.astype(np.int64), size - 2)
    rightness, weight = position - left, as_observations(weight, left)
    climbs = np.tri(size, size - 1, -1) * np.diff(places)
    to_heights = np.column_stack([climbs - climbs[size // 2], np.ones(size)])
    bends = np.diff(np.eye(size - 1, size), axis=0)
    penalty = stiffness * bends.T @ bends + RIDGE * np.eye(size)
    least = np.append(np.full(size - 1, LEAST_SLOPE), -np.inf)

    def at_knots(on_left: Floats, on_right: Floats) -> Floats:
        return np.add(np.bincount(left, on_left, size), np.bincount(left + 1, on_right, size), dtype=float)

    terms = np.zeros(size)
    for _ in range(MOST_STEPS):
        chance = expit(np.interp(position, np.arange(size), to_heights @ terms))
        error, spread = weight * (good - chance), weight * chance * (1 - chance)
        beside = np.diag(np.bincount(left, spread * rightness * (1 - rightness), size - 1), 1)
        curvature = np.diag(at_knots(spread * (1 - rightness) ** 2, spread * rightness**2)) + beside + beside.T
        curvature = to_heights.T @ curvature @ to_heights
        target = curvature @ terms + to_heights.T @ at_knots(error * (1 - rightness), error * rightness)
        root = scipy.linalg.cholesky(curvature + penalty)
        before = terms
        terms = scipy.optimize.lsq_linear(
            root, scipy.linalg.solve_triangular(root, target, trans="T"), (least, np.inf), method="bvls"
        ).x
        if np.abs(terms - before).max() < SETTLED:
            break
    return to_heights @ terms
