"""What the clock on the wall showed at a moment."""

import numpy as np
import pandas as pd

from core.arrays import Floats


def local_times(seconds: Floats, zone: str) -> pd.DatetimeIndex:
    """What the clock on the wall showed at each moment."""
    return pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone).tz_localize(None)


def by_the_clock(seconds: Floats, zone: str) -> Floats:
    """In the units of `times_in`."""
    return np.asarray(local_times(seconds, zone).as_unit("s").asi8, dtype=float)
