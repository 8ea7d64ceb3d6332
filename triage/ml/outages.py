"""Telling a sensor that has stopped from a reading that is blank now and then."""

import numpy as np
import scipy

from core.arrays import Flags

RUNS = (5, 20, 100)
"""In items. A dead sensor shows in the shortest, and a failing one in the longest."""
BY_CHANCE = 1e-4


def in_an_outage(is_blank: Flags, usual_share: float) -> Flags:
    """The blanks that are part of a run with far more than usual. Items are in order of arrival."""
    far_more = min(2 * usual_share, (1 + usual_share) / 2)
    found = np.zeros(len(is_blank), dtype=bool)
    for length in RUNS:
        if length > len(is_blank):
            break
        run = np.ones(length, dtype=int)
        blanks = np.convolve(is_blank, run, "valid")
        luck = scipy.special.bdtrc(blanks - 1, length, usual_share)
        is_too_many = (blanks >= far_more * length) & (luck < BY_CHANCE)
        found |= np.convolve(is_too_many, run) > 0
    return found & is_blank
