"""How good the highest-scoring shares of the rows are."""

from typing import TypedDict

import numpy as np

from core.arrays import Floats

TOP_SHARE = 0.1
SHARES = (0.01, 0.02, 0.05, TOP_SHARE, 0.2, 0.3, 0.5, 0.7, 1.0)


class LiftPoint(TypedDict):
    share: float
    precision: float
    recall: float
    lift: float


def lift_curve(shares: Floats, recalls: Floats, rate: float) -> list[LiftPoint]:
    """From the share of positives found by each share of the rows. Ties share what room is left."""
    points = []
    for share in SHARES:
        recall = float(np.interp(share, shares, recalls))
        lift = recall / share
        points.append(LiftPoint(share=share, precision=lift * rate, recall=recall, lift=lift))
    return points


def top_point(curve: list[LiftPoint]) -> LiftPoint:
    return curve[SHARES.index(TOP_SHARE)]
