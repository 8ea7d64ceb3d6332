"""Counts and sums over windows of time, for many groups and moments at once."""

import numpy as np

from core.arrays import Floats, Integers

# Each group gets its own stretch of the number line, about a thousand years long,
# so that one sorted array and a binary search answer every window.
STRETCH = 2**35
EVER = STRETCH / 2
"""A window that reaches back past every observation."""
TOO_FEW_TO_SORT_FOR = 20
SEARCHES_WORTH_SORTING = 10_000


class Timeline:
    """Dated observations, each in a group. Those whose time is NaN never happened."""

    def __init__(self, groups: Integers, times: Floats, values: Floats | None = None) -> None:
        """`groups` may have a column for each of several groups that an observation is in."""
        happened = ~np.isnan(times)
        by_column = groups[happened].T
        keys = sort_keys(by_column, times[happened]).ravel()
        self._running_total = None
        if values is None:
            self._keys = np.sort(keys)
            return
        order = np.argsort(keys)
        self._keys = keys[order]
        self._running_total = np.zeros(len(keys) + 1)
        repeated = np.broadcast_to(values[happened], by_column.shape).ravel()
        np.cumsum(repeated[order], out=self._running_total[1:])

    def window(
        self, groups: Integers, ends: Floats, length: float | Floats
    ) -> tuple[Floats, Floats]:
        """The count and the sum of each group's observations in (end - length, end].

        The arguments broadcast.
        """
        first = self._observations_until(sort_keys(groups, ends - length))
        last = self._observations_until(sort_keys(groups, ends))
        count = (last - first).astype(float)
        if self._running_total is None:
            return count, count
        return count, self._running_total[last] - self._running_total[first]

    def _observations_until(self, keys: Integers) -> Integers:
        if keys.size < SEARCHES_WORTH_SORTING:
            return self._keys.searchsorted(keys, side="right")
        # Searches in rising order stay within the processor's cache, and are several times quicker.
        order = np.argsort(keys, axis=None)
        found = np.empty(keys.size, dtype=np.int64)
        found[order] = self._keys.searchsorted(keys.ravel()[order], side="right")
        return found.reshape(keys.shape)


def count_until(times: Floats, moments: Floats) -> Floats:
    """How many of `times` fall at or before each moment."""
    if len(moments) <= TOO_FEW_TO_SORT_FOR:
        return np.array([np.count_nonzero(times <= moment) for moment in moments], dtype=float)
    return np.searchsorted(np.sort(times), moments, side="right").astype(float)


def sort_keys(groups: Integers, times: Floats) -> Integers:
    """Numbers that sort by group, and then by time."""
    return np.multiply(groups, STRETCH, dtype=np.int64) + np.floor(times).astype(np.int64)
