"""Finding the moment at which the clock on the wall showed a time."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from core.arrays import Integers

HOUR = 3600
DAY = 24 * HOUR
EPOCH = datetime.fromisoformat("1970-01-01")
SECOND = timedelta(seconds=1)


def from_clock(clock: Integers, zone_name: str) -> Integers:
    """An hour that the clocks repeat is its first pass, and one that they skip the moment after."""
    zone = ZoneInfo(zone_name)
    # The zone is asked once for each day, and for each time only on a day when the clocks change.
    days, day_of = np.unique(clock // DAY, return_inverse=True)
    starts = (days * DAY).tolist()
    at_start = np.array([_offset_by_clock(zone, start) for start in starts], dtype=np.int64)
    at_end = np.array([_offset_by_clock(zone, start + DAY) for start in starts], dtype=np.int64)
    offsets = at_start[day_of]
    for row in np.flatnonzero(offsets != at_end[day_of]):
        offsets[row] = _offset_by_clock(zone, int(clock[row]))
    return clock - offsets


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
