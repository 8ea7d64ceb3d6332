"""Each item's clock and deadline. Signals, models and reports ask here, and know no calendars.

A deadline is either a promise, which came with the item or with an event, or follows from a
target. A hold moves only the second kind.
"""

from dataclasses import replace

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.caching import cached
from core.units import MINUTE
from intake.parsing.times import END_OF_LAST_YEAR
from queueing.engine.ranking.facts import Facts
from queueing.engine.worktime.holds import Holds
from queueing.engine.worktime.item_calendars import ItemCalendars
from queueing.engine.worktime.policies import NO_TARGET
from queueing.engine.worktime.promises import DUE, Promises

NEVER = float(END_OF_LAST_YEAR)


class WorkClocks:
    """Arrays have an element for each of the facts' items. NaN stands for no deadline."""

    def __init__(self, facts: Facts, at: float = NEVER) -> None:
        """The facts have no events after `at`. A hold that goes on is counted up to then."""
        self.timekeeping = facts.timekeeping
        self.opened: Floats = facts.items[self.timekeeping.opened]
        self.at = at
        self._given_facts = facts
        self._promises = Promises(facts)
        self._count = len(facts)

    @classmethod
    def by_first_values(cls, facts: Facts) -> "WorkClocks":
        """With the deadlines and targets that the items arrived with. Only their holds count."""
        if not len(facts.events):
            return cls(facts)
        events = facts.events.without([DUE, *facts.timekeeping.text_names])
        return cls(replace(facts, events=events, changes=facts.changes.only([])))

    # Time

    @cached
    def calendars(self) -> ItemCalendars:
        """A target's, or else the queue's."""
        calendars = self.timekeeping.calendars
        numbers = [calendars.index(target.calendar) for target in self.timekeeping.targets]
        return ItemCalendars(calendars, np.array([*numbers, 0])[self.target_numbers])

    def reading(self, moments: Floats | float) -> Floats:
        """What each item's clock showed. It stands still out of hours and on hold."""
        worked = self.calendars.worked_by(moments)
        if self._holds is None:
            return worked
        starts, ends = self._holds_in_working_time
        so_far = np.minimum(np.maximum(worked[self._holds.rows], starts), ends) - starts
        return worked - np.bincount(self._holds.rows, so_far, self._count)

    @cached
    def reading_at_opening(self) -> Floats:
        return self.calendars.worked_by(self.opened)

    @cached
    def reading_now(self) -> Floats:
        return self.reading(self.at)

    def age_at(self, moments: Floats) -> Floats:
        return self.reading(moments) - self.reading_at_opening

    def later_by(self, moments: Floats, seconds: Floats | float) -> Floats:
        """When so much more will have been worked, if nothing is put on hold."""
        return self.calendars.first_moment_with(self.calendars.worked_by(moments) + seconds)

    # Deadlines

    @cached
    def allowed(self) -> Floats:
        """The working time that its first deadline gives it."""
        if self._has_target.all():
            return self._target_seconds
        promised = self.calendars.worked_by(self._promises.first) - self.reading_at_opening
        return np.where(self._has_target, self._target_seconds, promised)

    @cached
    def first_deadline(self) -> Floats:
        """The one by which it is judged, so without extensions."""
        return self._target_deadline(self.time_held_in_target)

    @cached
    def deadline_with_no_holds(self) -> Floats:
        return self._target_deadline(0)

    @cached
    def deadline(self) -> Floats:
        """The one in force."""
        return np.where(self._promises.has_any, self._promises.latest, self.first_deadline)

    @cached
    def target_numbers(self) -> Integers:
        """Each one's place among the timekeeping's targets. One with its own deadline has none."""
        facts = self._given_facts
        if not self.timekeeping.targets:
            return np.full(self._count, NO_TARGET)
        return self.timekeeping.targets_for(
            facts.keys,
            self._ended,
            self._facts.latest,
            wanted=np.isnan(self._promises.own),
            has_deadline=self._promises.has_any,
        )

    @cached
    def time_held_in_target(self) -> Floats | float:
        """A hold that begins after the deadline has passed doesn't move it."""
        holds = self._holds
        if holds is None:
            return 0
        starts, ends = self._holds_in_working_time
        lengths = ends - starts
        # In whole seconds, or the sum over all items would blur each one's.
        earlier = holds.earlier_total(np.floor(lengths))
        used = starts - earlier - self.reading_at_opening[holds.rows]
        is_in_time = used < self._target_seconds[holds.rows]
        return np.bincount(holds.rows, lengths * is_in_time, self._count).astype(float)

    # How open items stand

    @cached
    def held_since(self) -> Floats:
        since = np.full(self._count, np.nan)
        holds = self._every_hold
        if holds is not None:
            goes_on = np.isnan(holds.ends)
            since[holds.rows[goes_on]] = holds.starts[goes_on]
        return since

    def ages(self) -> dict[str, np.ndarray]:
        """With what it takes to put a length of working time into words."""
        return {
            "age": self.reading_now - self.reading_at_opening,
            "day": self.calendars.each(lambda calendar: calendar.working_day),
            "has_calendar": self.calendars.each(lambda calendar: not calendar.is_always_open),
        }

    def since(self, moments: Floats) -> Floats:
        return self.reading_now - self.reading(moments)

    def standing(self) -> dict[str, np.ndarray]:
        """The ages too. On hold, a target's deadline is what it would be if work resumed now."""
        ages = self.ages()
        age = ages["age"]
        left = self._target_seconds - age
        if self._promises.has_any.any():
            by_the_promise = self.calendars.worked_by(self._promises.latest)
            left = np.where(
                self._promises.has_any, by_the_promise - self.calendars.worked_by(self.at), left
            )
        return ages | {
            DUE: self.deadline,
            "left": left,
            "used": np.minimum(age / np.maximum(age + left, MINUTE), 1),
            "is_overdue": self.deadline < self.at,
            "is_promised": self._promises.has_any,
            "has_target": self._has_target & ~np.isnan(self.first_deadline),
            "held_since": self.held_since,
            "held_for": self.at - self.held_since,
        }

    # Working it out

    @cached
    def _ended(self) -> Floats:
        items = self._given_facts.items
        return np.fmin.reduce([items[name] for name in self.timekeeping.endings])

    @cached
    def _facts(self) -> Facts:
        """Nothing that happens after an item has ended changes its deadline."""
        facts = self._given_facts
        if not len(facts.events) or np.isnan(self._ended).all():
            return facts
        is_too_late = facts.events["at"] > self._ended[facts.event_rows]
        return facts.with_events(~is_too_late) if is_too_late.any() else facts

    @cached
    def _has_target(self) -> Flags:
        return self.target_numbers != NO_TARGET

    @cached
    def _target_seconds(self) -> Floats:
        seconds = [target.seconds for target in self.timekeeping.targets]
        return np.array([*seconds, np.nan])[self.target_numbers]

    def _target_deadline(self, time_held: Floats | float) -> Floats:
        if not self._has_target.any():
            return self._promises.first
        due = self.calendars.first_moment_with(
            self.reading_at_opening + self._target_seconds + time_held
        )
        return np.where(self._has_target, due, self._promises.first)

    @cached
    def _every_hold(self) -> Holds | None:
        if not len(self._given_facts.events) or not self.timekeeping.takes_holds:
            return None
        return Holds.among(self._facts, stops_while_closed=self._has_target)

    @cached
    def _holds(self) -> Holds | None:
        """Those that stop a clock. That of an item with its own deadline runs on."""
        holds = self._every_hold
        if holds is None:
            return None
        stops = np.isnan(self._promises.own[holds.rows])
        if not stops.any():
            return None
        return Holds(holds.rows[stops], holds.starts[stops], holds.ends[stops])

    @cached
    def _holds_in_working_time(self) -> tuple[Floats, Floats]:
        holds = self._holds
        assert holds is not None
        starts = np.maximum(holds.starts, self.opened[holds.rows])
        ends = np.fmin(np.fmin(holds.ends, self._ended[holds.rows]), self.at)
        ends = np.maximum(ends, starts)
        calendars = self.calendars.take(holds.rows)
        return calendars.worked_by(starts), calendars.worked_by(ends)
