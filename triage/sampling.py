"""Which items are audited, and what a weighted sample of verdicts says about all items."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np
import pandas as pd

from scoring.ml.arrays import DAY, Flags, Floats, Integers

FOLDS = 5
LEAST_DAYS_FOR_FOLDS = 20
SURE = 1.96
"""Standard errors in half of a 95% interval."""


def draws(references: Iterable[str]) -> Floats:
    """A lot from 0 to 1 for each id. An item is audited if its lot is below the audit share, whoever asks and when."""
    digests = b"".join(blake2b(reference.encode(), digest_size=4).digest() for reference in references)
    return np.frombuffer(digests, ">u4") / 2.0**32


def folds_of(verdicts: pd.DataFrame) -> Integers:
    """By whole days where there are enough, because one day's items are alike. Else each outcome is dealt in turn."""
    is_bad = verdicts["is_bad"].to_numpy(bool)
    days = np.unique(verdicts["received_at"].to_numpy() // DAY, return_inverse=True)[1]
    by_day = days % FOLDS
    is_even = all(np.bincount(by_day[rows], minlength=FOLDS).max() < rows.sum() / 2 for rows in (is_bad, ~is_bad))
    if is_even and days.max(initial=0) >= LEAST_DAYS_FOR_FOLDS:
        return by_day
    return np.asarray(verdicts.groupby("is_bad")["draw"].rank(method="first"), dtype=np.int64) % FOLDS


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of_rate(cls, rate: float, size: float) -> Self:
        """Wilson's interval, which stays wide when a few audits have found nothing."""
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
