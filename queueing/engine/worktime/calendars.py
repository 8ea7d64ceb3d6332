"""A calendar as one rising function of the clock: how much has been worked by each moment.

The working time between two moments is then a subtraction, and a deadline is the inverse.
"""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from zoneinfo import available_timezones

import numpy as np

from core.arrays import Floats, Integers
from core.caching import cached
from core.clock import by_the_clock, weekday_of
from core.refusal import Refusal
from core.units import DAY
from core.words import quoted
from intake.parsing.times import END_OF_LAST_YEAR
from queueing.engine.worktime.days_off import days_off_in
from queueing.engine.worktime.hours import WEEKDAYS, Shift, shifts_in

FIRST_DAY = date(1970, 1, 1)
WEEK = 7 * DAY


@dataclass(frozen=True)
class Spans:
    """Stretches of time, in order. None overlaps another."""

    starts: Floats
    ends: Floats

    @classmethod
    def merging(cls, starts: Floats, ends: Floats) -> "Spans":
        order = np.argsort(starts, kind="stable")
        starts = starts[order]
        ends = np.maximum.accumulate(ends[order])
        has_a_gap_after = starts[1:] > ends[:-1]
        return cls(starts[np.append(True, has_a_gap_after)], ends[np.append(has_a_gap_after, True)])

    def within(self, start: float, end: float) -> "Spans":
        inside = slice(self.ends.searchsorted(start, "right"), self.starts.searchsorted(end))
        return Spans(np.maximum(self.starts[inside], start), np.minimum(self.ends[inside], end))


class Calendar:
    """Open round the clock, which is what applies when nobody has said otherwise."""

    zone = "UTC"
    is_always_open = True
    working_day = DAY
    """The seconds in an average one."""

    def worked_by(self, moments: Floats) -> Floats:
        """Only the difference between two of these has a meaning. NaN stays NaN."""
        return moments

    def first_moment_with(self, worked: Floats) -> Floats:
        """When `worked_by` first reaches each amount, or NaN if it never does."""
        return np.where(worked < END_OF_LAST_YEAR, worked, np.nan)

    def between(self, starts: Floats, ends: Floats) -> Floats:
        return self.worked_by(ends) - self.worked_by(starts)

    def is_open_at(self, moment: float) -> bool:
        second = np.floor([moment])
        return bool(self.between(second, second + 1)[0])

    def holidays_up_to(self, moments: Floats, days: int) -> Floats:
        """How many working days were lost among some days that end with each moment's."""
        return np.zeros(len(moments))

    def closure_on(self, day: date) -> str:
        """The holiday's name, or the weekday's if it is never worked. Blank for a working day."""
        return ""


ROUND_THE_CLOCK = Calendar()


class WorkingCalendar(Calendar):
    """A shift belongs to the day on which it starts, so a holiday takes the whole of its night."""

    is_always_open = False

    def __init__(self, zone: str, shifts: list[Shift], days_off: dict[date, str]) -> None:
        self.zone = zone
        self._shifts = shifts
        self._weekdays = {shift.weekday for shift in shifts}
        self._holidays = {}
        for day, name in days_off.items():
            if day.weekday() in self._weekdays:
                self._holidays[day] = name
        self._holiday_numbers = np.sort([(day - FIRST_DAY).days for day in self._holidays])
        one_week = self._by_the_clock(np.arange(len(WEEKDAYS)))
        self.working_day = float((one_week.ends - one_week.starts).sum()) / len(self._weekdays)

    def worked_by(self, moments: Floats) -> Floats:
        edges, totals = self._totals
        return np.interp(moments, edges, totals)

    def first_moment_with(self, worked: Floats) -> Floats:
        closings, totals = self._totals_at_closing
        span = totals[:-1].searchsorted(worked)
        return closings[span] - (totals[span] - worked)

    def holidays_up_to(self, moments: Floats, days: int) -> Floats:
        last = by_the_clock(moments, self.zone) // DAY
        so_far = self._holiday_numbers.searchsorted([last - days, last], side="right")
        return (so_far[1] - so_far[0]).astype(float)

    def closure_on(self, day: date) -> str:
        if day.weekday() not in self._weekdays:
            return WEEKDAYS[day.weekday()]
        return self._holidays.get(day, "")

    @cached
    def _totals(self) -> tuple[Floats, Floats]:
        """Every opening and closing, and the time that has been worked by then."""
        spans = self._open_spans()
        lengths = spans.ends - spans.starts
        at_closing = np.cumsum(lengths)
        edges = np.column_stack([spans.starts, spans.ends])
        totals = np.column_stack([at_closing - lengths, at_closing])
        return edges.ravel(), totals.ravel()

    @cached
    def _totals_at_closing(self) -> tuple[Floats, Floats]:
        """The NaN at the end is for an amount that is never reached."""
        edges, totals = self._totals
        return np.append(edges[1::2], np.nan), np.append(totals[1::2], np.nan)

    def _open_spans(self) -> Spans:
        """A minute is open if the clock then shows a time within a shift.

        So a night shift is an hour shorter or longer when the clocks change.
        """
        days = np.arange(-1, END_OF_LAST_YEAR // int(DAY))
        by_the_wall = self._by_the_clock(np.setdiff1d(days, self._holiday_numbers))
        changes, offsets = _clock_changes(self.zone)
        starts = []
        ends = []
        for since, until, offset in zip(changes[:-1], changes[1:], offsets, strict=True):
            spans = by_the_wall.within(since + offset, until + offset)
            starts.append(spans.starts - offset)
            ends.append(spans.ends - offset)
        return Spans.merging(np.concatenate(starts), np.concatenate(ends))

    def _by_the_clock(self, days: Integers) -> Spans:
        midnights: Floats = days.astype(float) * DAY
        weekdays = weekday_of(midnights)
        starts = [midnights[weekdays == shift.weekday] + shift.start for shift in self._shifts]
        ends = [midnights[weekdays == shift.weekday] + shift.end for shift in self._shifts]
        return Spans.merging(np.concatenate(starts), np.concatenate(ends))


@lru_cache(maxsize=100)
def calendar_of(zone: str, hours: str, holidays: str) -> Calendar:
    """It refuses what it cannot read."""
    if not hours.strip() and not holidays.strip():
        return ROUND_THE_CLOCK
    return WorkingCalendar(zone_named(zone), shifts_in(hours), days_off_in(holidays))


@lru_cache(maxsize=100)
def zone_named(name: str) -> str:
    """In its proper spelling."""
    for zone in available_timezones():
        if zone.lower() == name.lower():
            return zone
    raise Refusal(f"{quoted(name)} is not a time zone. Use a name such as Europe/London.")


@lru_cache(maxsize=20)
def _clock_changes(zone: str) -> tuple[Floats, Floats]:
    """When each period begins, with the last one's end, and each one's offset from UTC."""

    def offset_at(moments: Floats) -> Floats:
        return by_the_clock(moments, zone) - moments

    # zoneinfo doesn't list the changes, so they are found by halving the weeks that hold one.
    weeks = np.arange(-WEEK, END_OF_LAST_YEAR + WEEK, WEEK)
    has_a_change = np.diff(offset_at(weeks)) != 0
    before = weeks[:-1][has_a_change]
    after = weeks[1:][has_a_change]
    old_offsets = offset_at(before)
    while (after - before > 1).any():
        middle = (before + after) // 2
        is_before = offset_at(middle) == old_offsets
        before = np.where(is_before, middle, before)
        after = np.where(is_before, after, middle)
    starts = np.append(weeks[0], after)
    return np.append(starts, weeks[-1]), offset_at(starts)
