"""Between moments and the clock on the wall, both as whole seconds since 1970."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np

from core.arrays import Integers

HOUR = 3600
DAY = 24 * HOUR
EPOCH = datetime.fromisoformat("1970-01-01")
SECOND = timedelta(seconds=1)


def to_clock(moments: Integers, zone: str) -> Integers:
    return moments + _offsets(moments, partial(_offset_at_moment, ZoneInfo(zone)))


def from_clock(clock: Integers, zone: str) -> Integers:
    """An hour that the clocks repeat is its first pass, and one that they skip the moment after."""
    return clock - _offsets(clock, partial(_offset_by_clock, ZoneInfo(zone)))


def _offsets(times: Integers, offset_at: Callable[[int], int]) -> Integers:
    """The zone is asked once for each day, and for each time only on a day when the clocks change."""
    days, day_of = np.unique(times // DAY, return_inverse=True)
    starts = (days * DAY).tolist()
    at_start = np.array([offset_at(start) for start in starts], dtype=np.int64)
    at_end = np.array([offset_at(start + DAY) for start in starts], dtype=np.int64)
    offsets = at_start[day_of]
    for row in np.flatnonzero(offsets != at_end[day_of]):
        offsets[row] = offset_at(int(times[row]))
    return offsets


def _offset_at_moment(zone: ZoneInfo, moment: int) -> int:
    return _offset(datetime.fromtimestamp(moment, zone))


def _offset_by_clock(zone: ZoneInfo, clock: int) -> int:
    shown = (EPOCH + clock * SECOND).replace(tzinfo=zone)
    before = _offset(shown)
    after = _offset(shown.replace(fold=1))
    if after > before:
        until_the_next_hour = HOUR - clock % HOUR
        return after - until_the_next_hour
    return before


def _offset(time: datetime) -> int:
    return (time.utcoffset() or timedelta()) // SECOND
