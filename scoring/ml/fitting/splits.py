"""Splitting history by whole days, oldest first."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Integers

HELD_OUT_SHARE = 0.15
LEAST_HELD_OUT = 10
LEAST_TO_FIT = 20
LEAST_OF_EACH_OUTCOME = LEAST_TO_FIT + 2 * LEAST_HELD_OUT


class TooFewDaysError(ValueError):
    """The rarer outcome is bunched into too few days to fill three parts."""


@dataclass(frozen=True)
class Split:
    fit: Flags
    validation: Flags
    test: Flags


def split_by_day(days: Integers, outcome: Flags) -> Split:
    """The latest days are for testing, those before them for choosing, and the rest for fitting."""
    size = HELD_OUT_SHARE * len(days)
    test = _latest_days(days, outcome, np.ones(len(days), dtype=bool), size)
    validation = _latest_days(days, outcome, ~test, size)
    fit = ~test & ~validation
    if min(outcome[fit].sum(), (~outcome[fit]).sum()) < LEAST_TO_FIT:
        raise TooFewDaysError
    return Split(fit, validation, test)


def _latest_days(days: Integers, outcome: Flags, among: Flags, size: float) -> Flags:
    """Reaches back a day at a time until it has `size` rows, and enough of both outcomes to judge by."""
    latest_first, day_of_row = np.unique(-days[among], return_inverse=True)
    rows = np.bincount(day_of_row).cumsum()
    positives = np.bincount(day_of_row, weights=outcome[among]).cumsum()
    enough = (rows >= size) & (np.minimum(positives, rows - positives) >= LEAST_HELD_OUT)
    if not enough.any():
        raise TooFewDaysError
    return among & (days >= -latest_first[enough.argmax()])
