"""What the clock on the wall showed at a moment."""

from datetime import datetime
from math import isnan
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.units import DAY, HOUR

# Asking for each time in turn is quicker than setting pandas up, until there are this many.
FEW = 30
# 1970 began on a Thursday.
FIRST_WEEKDAY = 3


def local_times(seconds: Floats, zone: str) -> pd.DatetimeIndex:
    return pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone).tz_localize(None)


def by_the_clock(seconds: Floats, zone: str) -> Floats:
    """Whole seconds since the clock showed 1970. NaN stays NaN."""
    if len(seconds) <= FEW:
        return np.floor(seconds) + [_offset(moment, zone) for moment in seconds.tolist()]
    clock = local_times(seconds, zone).as_unit("s")
    return np.where(clock.isna(), np.nan, clock.asi8)


def hour_of(clock: Floats) -> Integers:
    return (clock // HOUR % 24).astype(np.int64)


def weekday_of(clock: Floats) -> Integers:
    """From 0 for Monday."""
    return ((clock // DAY + FIRST_WEEKDAY) % 7).astype(np.int64)


def month_of(clock: Floats) -> Integers:
    """From 1 for January."""
    return clock.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12 + 1


def _offset(moment: float, zone: str) -> float:
    if isnan(moment):
        return 0
    offset = datetime.fromtimestamp(moment, ZoneInfo(zone)).utcoffset()
    return offset.total_seconds() if offset else 0
