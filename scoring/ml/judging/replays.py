"""What every job's replay shares: where history is cut, and whether a lead is more than chance."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Any, Self

import numpy as np

from core.arrays import Floats, Integers

LEARNED_SHARE = 0.7
"""Unless a cut is asked for, the model learns from so much of the history."""
REPLAYED_SHARE = 0.3
USUAL_DAYS = 180
MOST_DAYS = 100 * 365
RESAMPLES = 2000


@dataclass(frozen=True)
class ReplayPeriod:
    cut: datetime | None
    """The model learns from what came before. Without one, the job chooses."""
    days: int

    @classmethod
    def from_json(cls, asked: Mapping[str, Any]) -> Self:
        cut = datetime.fromisoformat(asked["at"]) if asked.get("at") else None
        return cls(cut, min(asked.get("days") or USUAL_DAYS, MOST_DAYS))


class Difference(Enum):
    """What the 95% interval of a lead shows."""

    BETTER = auto()
    WORSE = auto()
    TOO_CLOSE = auto()

    @classmethod
    def of(cls, low: float, high: float) -> "Difference":
        if low > 0:
            return cls.BETTER
        if high < 0:
            return cls.WORSE
        return cls.TOO_CLOSE


def interval_of_total(values: Floats, blocks: Integers) -> tuple[float, float]:
    """Rows that are alike share a block, and blocks are resampled whole."""
    return _middle_95(_resampled_totals(values, blocks))


def interval_of_mean(values: Floats, blocks: Integers) -> tuple[float, float]:
    rows = _resampled_totals(np.ones(len(values)), blocks)
    return _middle_95(_resampled_totals(values, blocks) / rows)


def _resampled_totals(values: Floats, blocks: Integers) -> Floats:
    """The same blocks are drawn every time."""
    _, block_of_row = np.unique(blocks, return_inverse=True)
    totals = np.bincount(block_of_row, values)
    drawn = np.random.default_rng(0).integers(len(totals), size=(RESAMPLES, len(totals)))
    return totals[drawn].sum(axis=1)


def _middle_95(samples: Floats) -> tuple[float, float]:
    low, high = np.quantile(samples, [0.025, 0.975])
    return float(low), float(high)
