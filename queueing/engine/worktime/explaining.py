"""Why a deadline is when it is."""

from collections import Counter
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from core.units import DAY, HOUR
from queueing.engine import wording
from queueing.engine.worktime.calendars import Calendar
from queueing.engine.worktime.clocks import WorkClocks
from queueing.engine.worktime.hours import WEEKDAYS
from queueing.engine.worktime.policies import Target

WEEKEND = WEEKDAYS[-2:]
MOST_CLOSURES_NAMED = 6
WEEKDAY_IS_ENOUGH_FOR = 6 * DAY


def target_deadline(clocks: WorkClocks, at: float, zone: str) -> str:
    """For the one item that the clocks hold, to which a target gives a deadline."""
    [number] = clocks.target_numbers
    [deadline] = clocks.first_deadline
    target = clocks.timekeeping.targets[number]
    [opened] = clocks.opened
    left_out = _closures(target.calendar, opened, deadline)
    time_held = float(np.sum(clocks.time_held_in_target))
    if time_held:
        left_out.append(f"{wording.hours_and_minutes(time_held)} on hold")

    start = datetime.fromtimestamp(opened, ZoneInfo(zone))
    day = f"{start:%a}"
    if at - opened > WEEKDAY_IS_ENOUGH_FOR:
        day += f" {start.day} {start:%b}"
    words = f"It gets {_length_of(target)}"
    if target.attribute:
        words += f" because its {target.attribute.replace('_', ' ')} is {target.value}"
    words += f". The time runs from {day} {start:%H:%M}"
    if left_out:
        words += f", not counting {_listed(left_out)}"
    return f"{words}."


def _length_of(target: Target) -> str:
    hours = round(target.seconds / HOUR, 2)
    unit = "hour" if hours == 1 else "hours"
    if not target.calendar.is_always_open:
        unit = f"working {unit}"
    return f"{hours:,g} {unit}"


def _closures(calendar: Calendar, start: float, end: float) -> list[str]:
    """The whole days on which nobody worked, in the order in which they first came."""
    first = _day_of(start, calendar)
    count = (_day_of(end, calendar) - first).days
    days = [first + timedelta(days=later) for later in range(count)]
    closed = Counter(filter(None, map(calendar.closure_on, days)))
    weekends = 0
    if all(closed[day] for day in WEEKEND):
        weekends = max(closed[day] for day in WEEKEND)

    names = []
    for name, count in closed.items():
        if weekends and name in WEEKEND:
            names.append("the weekend" if weekends == 1 else f"{weekends} weekends")
        elif count > 1 and name in WEEKDAYS:
            names.append(f"{count} {name}s")
        else:
            names.append(name)
    names = list(dict.fromkeys(names))
    if len(names) > MOST_CLOSURES_NAMED:
        return [f"{closed.total()} days off"]
    return names


def _day_of(moment: float, calendar: Calendar) -> date:
    return datetime.fromtimestamp(moment, ZoneInfo(calendar.zone)).date()


def _listed(names: list[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
