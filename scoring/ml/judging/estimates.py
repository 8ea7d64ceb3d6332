"""Rates and totals that come from a sample, with how far out they may be."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.arrays import Flags, Floats

SURE = 1.96
"""Standard errors in half of a 95% interval."""
ONCE_IN_A_HUNDRED = 2.33
"""Standard errors that luck alone exceeds so seldom."""


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of_rate(cls, rate: float, size: float) -> Self:
        """Wilson's interval, which stays wide when a small sample has found nothing."""
        reach = SURE * np.sqrt(size * max(rate * (1 - rate), 0) + SURE**2 / 4)
        low, high = ((size * rate + SURE**2 / 2 + side * reach) / (size + SURE**2) for side in (-1, 1))
        return cls(float(rate), float(np.clip(low, 0, rate)), float(max(high, rate)))

    @classmethod
    def of_share(cls, flags: Flags, weight: Floats, otherwise: float = 0.0) -> Self:
        if not weight.size:
            return cls.of_rate(otherwise, 0)
        return cls.of_rate(float(np.average(flags, weights=weight)), weight.sum() ** 2 / (weight**2).sum())

    @classmethod
    def total(cls, parts: Iterable["Estimate"], certain: float = 0.0) -> Self:
        """Of independent parts."""
        values, lows, highs = np.array([(part.value, part.low, part.high) for part in parts]).reshape(-1, 3).T
        value = float(values.sum() + certain)
        below, above = (float(np.linalg.norm(ends - values)) for ends in (lows, highs))
        return cls(value, max(value - below, 0), value + above)

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor)
