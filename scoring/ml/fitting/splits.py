"""Splitting history by whole days, oldest first."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.clock import by_the_clock
from core.units import DAY
from scoring.ml.attributes.strength import rarer_count

HELD_OUT_SHARE = 0.15
LEAST_HELD_OUT = 10
LEAST_TO_FIT = 20
LEAST_OF_EACH_OUTCOME = LEAST_TO_FIT + 2 * LEAST_HELD_OUT


class TooFewDaysError(ValueError):
    """The rarer outcome is bunched into too few days to fill three parts."""


@dataclass(frozen=True)
class Split:
    days: Integers
    """Each row's, counted from 1970."""
    fit: Flags
    validation: Flags
    test: Flags

    @property
    def periods(self) -> dict[str, list[str]]:
        """The first and last date of each part."""
        dates = self.days.astype("datetime64[D]")
        parts = {"fit": self.fit, "validation": self.validation, "test": self.test}
        return {
            name: [str(dates[rows].min()), str(dates[rows].max())] for name, rows in parts.items()
        }


def days_of(times: Floats, zone: str) -> Integers:
    return (by_the_clock(times, zone) // DAY).astype(np.int64)


def split_by_day(days: Integers, outcome: Flags) -> Split:
    """The latest days are for testing, those before them for choosing, and the rest for fitting."""
    size = HELD_OUT_SHARE * len(days)
    test = _latest_days(days, outcome, np.ones(len(days), dtype=bool), size)
    validation = _latest_days(days, outcome, ~test, size)
    fit = ~test & ~validation
    if rarer_count(outcome[fit]) < LEAST_TO_FIT:
        raise TooFewDaysError
    return Split(days, fit, validation, test)


def _latest_days(days: Integers, outcome: Flags, among: Flags, size: float) -> Flags:
    """Reaches back a day at a time until it has `size` rows, and enough of both outcomes."""
    latest_first, day_of_row = np.unique(-days[among], return_inverse=True)
    rows = np.bincount(day_of_row).cumsum()
    positives = np.bincount(day_of_row, weights=outcome[among]).cumsum()
    rarer = np.minimum(positives, rows - positives)
    is_enough = (rows >= size) & (rarer >= LEAST_HELD_OUT)
    if not is_enough.any():
        raise TooFewDaysError
    first_day = -latest_first[is_enough.argmax()]
    return among & (days >= first_day)
