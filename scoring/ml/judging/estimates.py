"""Rates and totals that come from a sample, with how far out they may be."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.arrays import Flags, Floats

SURE = 1.96
"""Standard errors in half of a 95% interval."""
ONCE_IN_A_HUNDRED = 2.33
"""Standard errors that luck alone exceeds so seldom."""


def effective_size(weight: np.ndarray) -> float:
    """How many rows of equal weight would tell as much."""
    return float(weight.sum() ** 2 / (weight**2).sum())


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of_rate(cls, rate: float, size: float) -> Self:
        """Wilson's interval, which stays wide when a small sample has found nothing."""
        middle = size * rate + SURE**2 / 2
        reach = SURE * np.sqrt(size * max(rate * (1 - rate), 0) + SURE**2 / 4)
        low = (middle - reach) / (size + SURE**2)
        high = (middle + reach) / (size + SURE**2)
        return cls(float(rate), float(np.clip(low, 0, rate)), float(max(high, rate)))

    @classmethod
    def of_share(cls, flags: Flags, weight: Floats, otherwise: float = 0.0) -> Self:
        if not weight.size:
            return cls.of_rate(otherwise, 0)
        return cls.of_rate(float(np.average(flags, weights=weight)), effective_size(weight))

    @classmethod
    def total(cls, parts: Iterable["Estimate"], certain: float = 0.0) -> Self:
        """Of independent parts."""
        parts = list(parts)
        value = float(sum(part.value for part in parts) + certain)
        below = math.hypot(*(part.value - part.low for part in parts))
        above = math.hypot(*(part.high - part.value for part in parts))
        return cls(value, max(value - below, 0), value + above)

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor)
