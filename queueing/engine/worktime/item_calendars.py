"""Converting a column of times in which each row may have another calendar."""

from collections.abc import Callable

import numpy as np

from core.arrays import Floats, Integers
from core.caching import cached
from queueing.engine.worktime.calendars import Calendar


class ItemCalendars:
    """As a `Calendar`, for arrays that have an element for each item."""

    def __init__(self, calendars: list[Calendar], numbers: Integers) -> None:
        """`numbers` gives each item's place in `calendars`."""
        self._calendars = calendars
        self._numbers = numbers

    def take(self, rows: Integers) -> "ItemCalendars":
        return ItemCalendars(self._calendars, self._numbers[rows])

    def worked_by(self, moments: Floats | float) -> Floats:
        if isinstance(moments, np.ndarray):
            return self._convert(moments, lambda calendar, some: calendar.worked_by(some))
        one = np.array([moments], dtype=float)
        return self.each(lambda calendar: calendar.worked_by(one)[0])

    def first_moment_with(self, worked: Floats) -> Floats:
        return self._convert(worked, lambda calendar, some: calendar.first_moment_with(some))

    def holidays_up_to(self, moments: Floats, days: int) -> Floats:
        return self._convert(moments, lambda calendar, some: calendar.holidays_up_to(some, days))

    def each(self, measure: Callable[[Calendar], float]) -> np.ndarray:
        """Something of each item's calendar."""
        if len(self._calendars) == 1:
            return np.full(len(self._numbers), measure(self._calendars[0]))
        return np.array(list(map(measure, self._calendars)))[self._numbers]

    def _convert(self, values: Floats, convert: Callable[[Calendar, Floats], Floats]) -> Floats:
        if len(self._calendars) == 1:
            return convert(self._calendars[0], values)
        converted = np.empty(len(values))
        for calendar, rows in zip(self._calendars, self._rows_by_calendar, strict=True):
            if rows.size:
                converted[rows] = convert(calendar, values[rows])
        return converted

    @cached
    def _rows_by_calendar(self) -> list[Integers]:
        return [np.flatnonzero(self._numbers == number) for number in range(len(self._calendars))]
