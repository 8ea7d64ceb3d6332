"""When calls get answered.

It needs no trained model, only calls that were logged with `answered`.
"""

import numpy as np

from core.arrays import Floats, Integers
from core.clock import by_the_clock, hour_of, weekday_of
from core.columns import Columns
from core.odds import expit, logit
from core.units import DAY
from queueing.engine.ranking.facts import Facts

RECENT = 90 * DAY
LEAST_CALLS = 50
LEAST_IN_AN_HOUR = 10
# An hour's rate is pulled towards the overall one as if by this many calls,
# and a lead's own towards its hour's.
HOUR_WEIGHT = 20
LEAD_WEIGHT = 4
BEST_HOURS = 3
SATURDAY = 5
HOURS = 24


class Answering:
    """By slot: the hours of a weekday, and then those of the weekend."""

    def __init__(self, events: Columns, at: float, zone: str) -> None:
        self._zone = zone
        is_recent_call = ~np.isnan(events.answered) & (events.at <= at) & (events.at > at - RECENT)
        answered = events.answered[is_recent_call]
        slots = self._slots(events.at[is_recent_call])
        self.overall = np.nan
        if len(answered) >= LEAST_CALLS:
            self.overall = (answered.sum() + 1) / (len(answered) + 2)
        self._calls = np.bincount(slots, minlength=2 * HOURS)
        answers = np.bincount(slots, answered, minlength=2 * HOURS)
        self._rates = (answers + HOUR_WEIGHT * self.overall) / (self._calls + HOUR_WEIGHT)

    def chance(self, facts: Facts, at: float) -> Floats:
        """That each lead answers now, given its own calls so far.

        NaN at an hour in which hardly anybody calls.
        """
        slot = self._slot(at)
        if self._calls[slot] < LEAST_IN_AN_HOUR:
            return np.full(len(facts), np.nan)
        calls = facts.count(~np.isnan(facts.events.answered))
        answers = facts.count(facts.events.answered == 1)
        habit = (answers + LEAD_WEIGHT * self.overall) / (calls + LEAD_WEIGHT)
        return expit(logit(self._rates[slot]) + logit(habit) - logit(self.overall))

    def best_hours(self, at: float) -> list[tuple[int, float]]:
        """For the kind of day that it is now."""
        if np.isnan(self.overall):
            return []
        midnight = self._slot(at) // HOURS * HOURS
        calls = self._calls[midnight : midnight + HOURS]
        rates = self._rates[midnight : midnight + HOURS].tolist()
        tried = np.flatnonzero(calls >= LEAST_IN_AN_HOUR).tolist()
        best = sorted(tried, key=lambda hour: -rates[hour])[:BEST_HOURS]
        return [(hour, rates[hour]) for hour in sorted(best)]

    def _slot(self, at: float) -> int:
        return int(self._slots(np.array([at]))[0])

    def _slots(self, times: Floats) -> Integers:
        clock = by_the_clock(times, self._zone)
        return hour_of(clock) + HOURS * (weekday_of(clock) >= SATURDAY)
