"""Each item's clock and deadline. Signals, models and reports ask here, and know no calendars.

A deadline is either a promise, which came with the item or with an event, or follows from a
target. A hold moves only the second kind.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from core.arrays import Flags, Floats, Integers, Selection
from core.caching import cached
from core.spelling import plain_name
from core.text import Text
from core.units import MINUTE
from intake.parsing.times import END_OF_LAST_YEAR
from queueing.engine.ranking.facts import Facts
from queueing.engine.worktime.calendars import Calendar
from queueing.engine.worktime.holds import Holds
from queueing.engine.worktime.policies import NO_TARGET

DUE = "due_at"
NEVER = float(END_OF_LAST_YEAR)

_plain_name = lru_cache(maxsize=2000)(plain_name)


class WorkClocks:
    """Arrays have an element for each of the facts' items. NaN stands for no deadline."""

    def __init__(self, facts: Facts, at: float = NEVER) -> None:
        """The facts have no events after `at`. A hold that goes on is counted up to then."""
        self.timekeeping = facts.timekeeping
        self.opened: Floats = facts.items[self.timekeeping.opened]
        self._given_facts = facts
        self.at = at
        self._count = len(facts)

    @classmethod
    def by_first_values(cls, facts: Facts) -> "WorkClocks":
        """With the deadlines and targets that the items arrived with. Only their holds count."""
        if not len(facts.events):
            return cls(facts)
        events = facts.events.without([DUE, *facts.timekeeping.text_names])
        return cls(replace(facts, events=events, changes=facts.changes.only([])))

    # Time

    def reading(self, moments: Floats | float) -> Floats:
        """What each item's clock showed. It stands still out of hours and on hold."""
        worked = self._worked_by(moments)
        if self._holds is None:
            return worked
        starts, ends = self._holds_in_working_time
        so_far = np.minimum(np.maximum(worked[self._holds.rows], starts), ends) - starts
        return worked - np.bincount(self._holds.rows, so_far, self._count)

    @cached
    def reading_at_opening(self) -> Floats:
        return self._worked_by(self.opened)

    @cached
    def reading_now(self) -> Floats:
        return self.reading(self.at)

    def age_at(self, moments: Floats) -> Floats:
        return self.reading(moments) - self.reading_at_opening

    def later_by(self, moments: Floats, seconds: Floats | float) -> Floats:
        """When so much more will have been worked, if nothing is put on hold."""
        return self._first_moment_with(self._worked_by(moments) + seconds)

    def holidays_up_to(self, moments: Floats, days: int) -> Floats:
        return self._by_calendar(
            lambda calendar, some: calendar.holidays_up_to(some, days), moments
        )

    # Deadlines

    @cached
    def allowed(self) -> Floats:
        """The working time that its first deadline gives it."""
        if self._has_target.all():
            return self._target_seconds
        promised = self._worked_by(self._first_promise) - self.reading_at_opening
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
        return np.where(self.is_promised, self._latest_promise, self.first_deadline)

    @cached
    def is_promised(self) -> Flags:
        return ~np.isnan(self._latest_promise)

    @cached
    def target_numbers(self) -> Integers:
        """Each one's place among the timekeeping's targets. One with its own deadline has none."""
        facts = self._given_facts
        if not self.timekeeping.targets:
            return np.full(self._count, NO_TARGET)
        return self.timekeeping.targets_for(
            facts.keys,
            self._ended,
            self._values,
            wanted=np.isnan(self._own_deadline),
            has_deadline=self.is_promised,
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
        calendars = self.timekeeping.calendars
        return {
            "age": self.reading_now - self.reading_at_opening,
            "day": self._spread([calendar.working_day for calendar in calendars]),
            "has_calendar": self._spread([not calendar.is_always_open for calendar in calendars]),
        }

    def since(self, moments: Floats) -> Floats:
        return self.reading_now - self.reading(moments)

    def standing(self) -> dict[str, np.ndarray]:
        """The ages too. On hold, a target's deadline is what it would be if work resumed now."""
        ages = self.ages()
        age = ages["age"]
        left = self._target_seconds - age
        if self.is_promised.any():
            promised = self._worked_by(self._latest_promise) - self._worked_by(self.at)
            left = np.where(self.is_promised, promised, left)
        return ages | {
            DUE: self.deadline,
            "left": left,
            "used": np.minimum(age / np.maximum(age + left, MINUTE), 1),
            "is_overdue": self.deadline < self.at,
            "is_promised": self.is_promised,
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

    def _values(self, attribute: str) -> Text:
        """The latest. A target may spell the attribute's name another way."""
        facts = self._facts
        wanted = _plain_name(attribute)
        if wanted in self.timekeeping.text_names:
            return facts.overlaid(facts.items[wanted], facts.events.text(wanted))
        names = [*facts.attributes, *facts.changes]
        name = next((name for name in names if _plain_name(name) == wanted), attribute)
        arrived = facts.attributes.text(name)
        return facts.overlaid(arrived, facts.changes[name]) if name in facts.changes else arrived

    @cached
    def _arrived_with(self) -> Floats:
        items = self._given_facts.items
        return items[DUE] if DUE in items else np.full(self._count, np.nan)

    @cached
    def _own_deadline(self) -> Floats:
        """It may have come later than the item. An extension is none: that adds to a target."""
        if not self._some_were_promised_later:
            return self._arrived_with
        extends = self._given_facts.events["kind"].where(lambda kind: kind.startswith("exten"))
        return self._or_first_among(self._arrived_with, ~extends)

    @cached
    def _first_promise(self) -> Floats:
        if not self._some_were_promised_later:
            return self._arrived_with
        return self._or_first_among(self._own_deadline, True)

    @cached
    def _latest_promise(self) -> Floats:
        facts = self._given_facts
        if DUE not in facts.events or not len(facts.events):
            return self._arrived_with
        return facts.overlaid(self._arrived_with, facts.events[DUE])

    @cached
    def _some_were_promised_later(self) -> bool:
        return bool((np.isnan(self._arrived_with) & self.is_promised).any())

    def _or_first_among(self, deadlines: Floats, events: Flags | bool) -> Floats:
        """Fills the blanks with the first deadline that some events give."""
        facts = self._given_facts
        latest_first = np.flatnonzero(events & ~np.isnan(facts.events[DUE]))[::-1]
        first_given = np.full(self._count, np.nan)
        first_given[facts.event_rows[latest_first]] = facts.events[DUE][latest_first]
        return np.where(np.isnan(deadlines), first_given, deadlines)

    @cached
    def _has_target(self) -> Flags:
        return self.target_numbers != NO_TARGET

    @cached
    def _target_seconds(self) -> Floats:
        seconds = [target.seconds for target in self.timekeeping.targets]
        return np.array([*seconds, np.nan])[self.target_numbers]

    def _target_deadline(self, time_held: Floats | float) -> Floats:
        if not self._has_target.any():
            return self._first_promise
        due = self._first_moment_with(self.reading_at_opening + self._target_seconds + time_held)
        return np.where(self._has_target, due, self._first_promise)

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
        stops = np.isnan(self._own_deadline[holds.rows])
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
        return self._worked_by(starts, holds.rows), self._worked_by(ends, holds.rows)

    def _worked_by(self, moments: Floats | float, rows: Integers | None = None) -> Floats:
        """By the calendar alone, so with holds counted. `rows` says whose the moments are."""
        if isinstance(moments, np.ndarray):
            return self._by_calendar(lambda calendar, some: calendar.worked_by(some), moments, rows)
        one = np.array([moments], dtype=float)
        return self._spread([calendar.worked_by(one)[0] for calendar in self.timekeeping.calendars])

    def _first_moment_with(self, worked: Floats) -> Floats:
        return self._by_calendar(lambda calendar, some: calendar.first_moment_with(some), worked)

    def _by_calendar(
        self,
        convert: Callable[[Calendar, Floats], Floats],
        values: Floats,
        rows: Integers | None = None,
    ) -> Floats:
        calendars = self.timekeeping.calendars
        if len(calendars) == 1:
            return convert(calendars[0], values)
        converted = np.empty(len(values))
        groups = self._rows_by_calendar if rows is None else self._grouped(rows)
        for calendar, its_rows in zip(calendars, groups, strict=True):
            if its_rows.size:
                converted[its_rows] = convert(calendar, values[its_rows])
        return converted

    @cached
    def _rows_by_calendar(self) -> list[Integers]:
        return self._grouped(slice(None))

    def _grouped(self, rows: Selection) -> list[Integers]:
        numbers = self._calendar_numbers[rows]
        count = len(self.timekeeping.calendars)
        return [np.flatnonzero(numbers == number) for number in range(count)]

    def _spread(self, by_calendar: list[float] | list[bool]) -> np.ndarray:
        if len(by_calendar) == 1:
            return np.full(self._count, by_calendar[0])
        return np.array(by_calendar)[self._calendar_numbers]

    @cached
    def _calendar_numbers(self) -> Integers:
        calendars = self.timekeeping.calendars
        numbers = [calendars.index(target.calendar) for target in self.timekeeping.targets]
        return np.array([*numbers, 0])[self.target_numbers]
