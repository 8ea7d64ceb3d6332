"""When calls get answered. It needs no trained model, only calls that were logged with `answered`."""

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.clock import local_times
from core.odds import expit, logit
from core.units import DAY

RECENT = 90 * DAY
LEAST_CALLS = 50
LEAST_IN_AN_HOUR = 10
# An hour's rate is pulled towards the overall one as if by this many calls, and a lead's own towards its hour's.
HOUR_WEIGHT, LEAD_WEIGHT = 20, 4
BEST_HOURS = 3
SATURDAY = 5


class Answering:
    """By hour of the day, with weekends apart."""

    def __init__(self, events: pd.DataFrame, at: float, zone: str) -> None:
        self._zone = zone
        calls = events[events["answered"].notna() & (events["at"] <= at) & (events["at"] > at - RECENT)]
        slots, answered = self._slots(calls["at"].to_numpy()), calls["answered"].to_numpy(float)
        self.overall = (answered.sum() + 1) / (len(answered) + 2) if len(calls) >= LEAST_CALLS else np.nan
        self._counts = np.bincount(slots, minlength=48)
        self._rates = (np.bincount(slots, answered, 48) + HOUR_WEIGHT * self.overall) / (self._counts + HOUR_WEIGHT)

    def chance(self, calls: pd.DataFrame, leads: pd.Index, at: float) -> Floats:
        """That each lead answers now, given its own calls so far. NaN at an hour in which hardly anybody calls."""
        [slot] = self._slots(np.array([at]))
        if self._counts[slot] < LEAST_IN_AN_HOUR:
            return np.full(len(leads), np.nan)
        own = calls.groupby("item")["answered"].agg(["sum", "count"]).reindex(leads, fill_value=0)
        habit = (own["sum"] + LEAD_WEIGHT * self.overall) / (own["count"] + LEAD_WEIGHT)
        return expit(logit(self._rates[slot]) + logit(habit.to_numpy(float)) - logit(self.overall))

    def best_hours(self, at: float) -> list[tuple[int, float]]:
        """For the kind of day that it is now."""
        first = self._slots(np.array([at]))[0] // 24 * 24
        tried = [
            hour for hour in range(24) if self._counts[first + hour] >= LEAST_IN_AN_HOUR and np.isfinite(self.overall)
        ]
        best = sorted(tried, key=lambda hour: -self._rates[first + hour])[:BEST_HOURS]
        return [(hour, float(self._rates[first + hour])) for hour in sorted(best)]

    def _slots(self, times: Floats) -> Integers:
        clock = local_times(times, self._zone)
        return np.asarray(clock.hour + 24 * (clock.day_of_week >= SATURDAY), dtype=np.int64)
