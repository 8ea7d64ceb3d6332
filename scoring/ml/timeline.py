"""Counts and sums over windows of time, for many groups and moments at once."""

import numpy as np

from core.arrays import Floats, Integers

# Each group gets its own stretch of the number line, about a thousand years long,
# so that one sorted array and a binary search answer every window.
STRETCH = 2**35
TOO_FEW_TO_SORT_FOR = 20


class Timeline:
    """Dated observations, each in a group. Those whose time is NaN never happened."""

    def __init__(self, groups: Integers, times: Floats, values: Floats | None = None) -> None:
        happened = ~np.isnan(times)
        keys = _keys(groups[happened], times[happened])
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order]
        ordered = np.ones(len(keys)) if values is None else values[happened][order]
        self._running_total = np.append(0.0, np.cumsum(ordered))

    def window(self, groups: Integers, ends: Floats, length: float) -> tuple[Floats, Floats]:
        """The count and the sum of each group's observations in (end - length, end]."""
        first = np.searchsorted(self._keys, _keys(groups, ends - length), side="right")
        last = np.searchsorted(self._keys, _keys(groups, ends), side="right")
        return (last - first).astype(float), self._running_total[last] - self._running_total[first]

    def mean(self, groups: Integers, ends: Floats, length: float, prior: Floats | float, weight: float) -> Floats:
        """Each window's mean, pulled towards `prior` as if by `weight` more observations."""
        count, total = self.window(groups, ends, length)
        return (total + weight * prior) / (count + weight)


def count_until(times: Floats, moments: Floats) -> Floats:
    """How many of `times` fall at or before each moment."""
    if len(moments) <= TOO_FEW_TO_SORT_FOR:
        return np.array([np.count_nonzero(times <= moment) for moment in moments], dtype=float)
    return np.searchsorted(np.sort(times), moments, side="right").astype(float)


def _keys(groups: Integers, times: Floats) -> Integers:
    return groups * STRETCH + np.floor(times).astype(np.int64)
