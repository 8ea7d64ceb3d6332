"""Reading a list of days off, such as "GB-ENG, 2025-12-24, 2025-12-29 to 2025-12-31"."""

import re
import warnings
from datetime import date, timedelta
from functools import lru_cache

from core.refusal import Refusal
from core.words import quoted
from intake.parsing.times import FIRST_YEAR, LAST_YEAR

LONGEST_CLOSURE = timedelta(days=366)
# A workbook gives a cell that holds one date as its midnight.
DATES = re.compile(r"(\d{4}-\d\d-\d\d)(?: 00:00:00| to (\d{4}-\d\d-\d\d))?", re.ASCII)


def days_off_in(listed: str) -> dict[date, str]:
    """Each with what to call it."""
    days: dict[date, str] = {}
    for entry in map(str.strip, re.split(r"[,;\n]", listed)):
        if entry:
            more = _own_days(entry) if entry[0].isdigit() else _public_holidays(entry.upper())
            days = more | days
    return days


def _own_days(entry: str) -> dict[date, str]:
    found = DATES.fullmatch(entry)
    if found is None:
        advice = "Write 2025-12-24, or 2025-12-24 to 2025-12-31."
        raise Refusal(f"{quoted(entry)} is not a date. {advice}")
    try:
        first = date.fromisoformat(found[1])
        last = date.fromisoformat(found[2] or found[1])
    except ValueError:
        raise Refusal(f"{quoted(entry)} names a day that does not exist.") from None
    if not timedelta() <= last - first <= LONGEST_CLOSURE:
        raise Refusal(f"{quoted(entry)} must end after it begins, and within a year.")
    days = [first + timedelta(days=later) for later in range((last - first).days + 1)]
    return {day: f"{day.day} {day:%B}" for day in days}


@lru_cache(maxsize=100)
def _public_holidays(code: str) -> dict[date, str]:
    # Most processes never meet a holiday, and start sooner without the library.
    import holidays  # noqa: PLC0415

    country, dash, region = code.partition("-")
    if country not in holidays.registry.EntityLoader.get_country_codes():
        advice = "Use a code such as DE, or GB-ENG for a region."
        raise Refusal(f"No holidays are known for {quoted(code)}. {advice}")
    regions = {name.upper(): name for name in holidays.country_holidays(country).subdivisions}
    if dash and region not in regions:
        known = ", ".join(f"{country}-{name}" for name in regions) or f"only {country}"
        raise Refusal(f"No holidays are known for {quoted(code)}. There are: {known}.")

    years = range(FIRST_YEAR, LAST_YEAR + 1)
    # Some countries' holidays are only known some years ahead, which the library warns of.
    with warnings.catch_warnings(action="ignore"):
        found = holidays.country_holidays(country, regions.get(region), years, language="en_US")
    return dict(found)
