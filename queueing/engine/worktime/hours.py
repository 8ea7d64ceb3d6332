"""Reading a week's opening hours, such as "Mon-Fri 08:00-12:00, 13:00-17:00; Sat 09:00-12:00"."""

import re
from typing import NamedTuple

from core.refusal import Refusal
from core.spelling import STRAIGHTENED
from core.units import DAY, HOUR, MINUTE
from core.words import quoted

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
SHORTEST_NAME = 3
NOON = 12 * HOUR
EXAMPLE = "Mon-Fri 08:00-18:00; Sat 09:00-12:00"

BETWEEN_GROUPS = re.compile(r"[;\n]|(?<=\d),(?=\s*[A-Za-z])")
DAYS_THEN_TIMES = re.compile(r"(\D*)(.*)", re.DOTALL)
TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)|(24):(00)", re.ASCII)


class Shift(NamedTuple):
    """Its times are seconds by the clock since its day began. A night shift ends after 24:00."""

    weekday: int
    start: float
    end: float


def shifts_in(hours: str) -> list[Shift]:
    """Blank hours are round the clock, and so is a day with no times."""
    shifts = []
    for part in BETWEEN_GROUPS.split(hours.translate(STRAIGHTENED).strip() or "Mon-Sun"):
        if part.strip():
            shifts += _shifts_of_some_days(part.strip())
    if not shifts:
        raise _unreadable(hours, "names no day")
    return shifts


def _shifts_of_some_days(part: str) -> list[Shift]:
    found = DAYS_THEN_TIMES.fullmatch(part)
    assert found is not None
    days, times = found.groups()
    if not days:
        raise _unreadable(part, "names no day")
    weekdays = [weekday for listed in days.split(",") for weekday in _weekdays(listed.strip())]
    spans = [_span(listed.strip()) for listed in (times or "00:00-24:00").split(",")]
    return [Shift(weekday, start, end) for weekday in weekdays for start, end in spans]


def _weekdays(days: str) -> list[int]:
    """A range may run over the weekend, as Sun-Thu does."""
    first_name, dash, last_name = days.partition("-")
    first = _weekday(first_name.strip())
    last = _weekday(last_name.strip()) if dash else first
    count = (last - first) % len(WEEKDAYS) + 1
    return [(first + later) % len(WEEKDAYS) for later in range(count)]


def _weekday(name: str) -> int:
    for number, weekday in enumerate(WEEKDAYS):
        if len(name) >= SHORTEST_NAME and weekday.lower().startswith(name.lower()):
            return number
    raise _unreadable(name, "is not a day of the week")


def _span(times: str) -> tuple[float, float]:
    written = [time.strip() for time in times.split("-")]
    try:
        start, end = map(_time_of_day, written)
    except ValueError:
        raise _unreadable(times, "is not a span of time") from None
    if start == DAY or start == end != 0:
        raise Refusal(f"{quoted(times)} has no length. For a whole day, write 00:00-24:00.")
    if end > start:
        return start, end
    if start <= NOON and len(written[1]) == len("5:00"):
        raise Refusal(
            f"{quoted(times)} would run until the next morning. "
            "Use the 24-hour clock, with two digits for the hour."
        )
    return start, end + DAY


def _time_of_day(time: str) -> float:
    found = TIME.fullmatch(time)
    if found is None:
        raise ValueError(time)
    hour, minute = (int(digits) for digits in found.groups() if digits)
    return hour * HOUR + minute * MINUTE


def _unreadable(text: str, fault: str) -> Refusal:
    return Refusal(f"{quoted(text)} {fault}. Write hours like this: {EXAMPLE}.")
