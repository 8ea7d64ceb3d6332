"""Numbers and values in the words that operators use."""

import calendar
import re
from functools import lru_cache
from math import isnan

from core.columns import NamedRow
from core.spelling import without_zero_tail
from core.units import DAY, HOUR, MINUTE

MINUTES_UNTIL = 90 * MINUTE
HOURS_UNTIL = 2 * DAY
ABOUT_USUAL = (0.8, 1.25)
HIGH = 2
"""This many times the usual rate is marked on the board."""
DECIMALS_UNTIL = 3
SMALL_AMOUNT = 10
PLAIN_NUMBER = re.compile(r"\d{1,15}(\.\d+)?", re.ASCII)
SPEAKS_FOR_ITSELF = 3
YES_OR_NO = {"yes", "true", "false"}
PARTS_OF_THE_DAY = [f"{hour:02}:00 to {hour + 4:02}:00" for hour in range(0, 24, 4)]
WEEKDAYS = list(calendar.day_name)
MONTHS = list(calendar.month_name)
WHOLE_FROM = 1000
LONGEST_VALUE = 28
ENOUGH_OF_A_CODE = 8
USUALLY = ", usually "
NOT_SCORED = "Not scored"
HELD_OUT = "Held out"
RANKED_BY_DEADLINE = "Ranked by deadline, for the trial"


def duration(seconds: float) -> str:
    if seconds < MINUTE:
        return "under a minute"
    if seconds < MINUTES_UNTIL:
        return f"{seconds // MINUTE:.0f} min"
    if seconds < HOURS_UNTIL:
        return f"{seconds / HOUR:.0f} h"
    return f"{seconds / DAY:,.0f} days"


def worked(seconds: float, item: NamedRow) -> str:
    """A length of time on an item's own clock."""
    if not item.has_calendar:
        return duration(seconds)
    if seconds < MINUTE:
        return "under a working minute"
    if seconds < MINUTES_UNTIL:
        return f"{seconds // MINUTE:.0f} working min"
    if seconds < HOURS_UNTIL:
        return f"{seconds / HOUR:.0f} working h"
    return f"{seconds / item.day:,.0f} working days"


def working_hours(seconds: float) -> str:
    return f"{seconds / HOUR:,.0f} working h"


def due_in(item: NamedRow) -> str:
    if item.is_overdue:
        return f"Overdue by {worked(-item.left, item)}" if item.left else "Just overdue"
    return f"Due in {worked(item.left, item)}" if item.left else "No working time left"


def hours_and_minutes(seconds: float) -> str:
    hours, minutes = divmod(max(round(seconds / MINUTE), 1), round(HOUR / MINUTE))
    if not hours:
        return f"{minutes} min"
    return f"{hours:,} h {minutes} min" if minutes else f"{hours:,} h"


def chance(probability: float, decimals: int = 0) -> str:
    """Never 0% or 100%, because no model is that sure."""
    if isnan(probability):
        return NOT_SCORED
    percent = probability * 100
    step = 10**-decimals
    if percent < step:
        return f"<{step}%"
    if percent > 100 - step:
        return f">{100 - step}%"
    return f"{percent:.{decimals}f}%"


def against_usual(times: float, noun: str) -> str:
    if isnan(times):
        return NOT_SCORED
    if times < ABOUT_USUAL[0]:
        return f"Below the usual {noun}"
    if times < ABOUT_USUAL[1]:
        return f"About the usual {noun}"
    return f"{round(times, 1 if times < DECIMALS_UNTIL else 0):g}× the usual {noun}"


def amount(value: float) -> str:
    """Such as "12,400". It has no currency, because a file's is not kept."""
    if isnan(value):
        return ""
    return f"{value:.2f}" if value < SMALL_AMOUNT else f"{value:,.0f}"


def amount_as_given(text: str) -> str:
    """With its cents, if it has any. Text that is no plain number stays as it is."""
    if not PLAIN_NUMBER.fullmatch(text):
        return text
    return f"{float(text):,.2f}".removesuffix(".00")


def how_often(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def beside_usual(fact: str, usual: str) -> str:
    return f"{fact}{USUALLY}{usual}"


def is_unusual(value: float, usual: float) -> bool:
    low, high = sorted(times * usual for times in ABOUT_USUAL)
    return not low <= value <= high


def is_clearly_more(value: float, usual: float) -> bool:
    return value > ABOUT_USUAL[1] * usual


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= WHOLE_FROM else f"{value:.6g}"


@lru_cache(maxsize=1000)
def roughly(value: float) -> str:
    return number(float(f"{value:.2g}"))


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


@lru_cache(maxsize=5000)
def named(name: str, value: str | None) -> str:
    """Such as "seller state MA". A value such as "Group 70" names its attribute itself."""
    title = name.replace("_", " ")
    if value is None:
        return f"no {title}"
    value = " ".join(without_zero_tail(value).split())
    if len(value) > LONGEST_VALUE:
        is_a_code = value.replace("-", "").isalnum() and not value.isalpha()
        value = f"{value[: ENOUGH_OF_A_CODE if is_a_code else LONGEST_VALUE - 1]}…"
    last_word = title.rpartition(" ")[2]
    if value.casefold().startswith((f"{title.casefold()} ", f"{last_word.casefold()} ")):
        return value
    return f"{title} “{value}”" if " " in value else f"{title} {value}"


def stands_alone(value: str) -> bool:
    """A word such as "Thesis" does, but "SP", "no" and "1200" need their attribute's name."""
    is_a_word = value[0].isalpha() and len(value) >= SPEAKS_FOR_ITSELF
    return is_a_word and value.casefold() not in YES_OR_NO


def attribute(name: str, value: str) -> str:
    return value if stands_alone(value) else f"{name.replace('_', ' ')} {without_zero_tail(value)}"


def trend(probability: float, earlier: float) -> str:
    if chance(earlier) == chance(probability):
        return ""
    if probability > earlier * ABOUT_USUAL[1]:
        return f"↑ from {chance(earlier)}"
    if probability < earlier * ABOUT_USUAL[0]:
        return f"↓ from {chance(earlier)}"
    return ""
