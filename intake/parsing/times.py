"""Reading times, without ever guessing between day and month."""

import calendar
import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from core.words import quoted
from intake.files.table import Table
from intake.parsing.findings import Findings, Question

DateOrder = Literal["dmy", "mdy"]

FIRST_YEAR, LAST_YEAR = 1970, 2199
NOT_A_TIME = f"is not a date from {FIRST_YEAR} to {LAST_YEAR}, such as 2025-03-31 14:30."
END_OF_DAY = pd.Timedelta(hours=23, minutes=59, seconds=59)
MONTH_NAMES = [name.lower() for name in calendar.month_name[1:]]
MONTHS = {name[:length]: number for number, name in enumerate(MONTH_NAMES, 1) for length in (3, 4, len(name))}
MONTHS |= {f"{number:0{digits}}": number for number in MONTHS.values() for digits in (1, 2)}
NOON = 12
TIME_SHARE = 0.5
MIDNIGHT_SHARE = 0.8
MIDNIGHTS_FOR_A_HABIT = 10

# pandas would accept far more than these shapes, and silently fill in whatever is missing.
PLAIN = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?", re.ASCII)
YEAR, DAY, WEEKDAY = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?:[a-z]+\.?,? )?"
CLOCK = (
    r"(?:(?:T|,?\s+(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"(?:\s*(?P<half>[ap])\.?m\.?)?(?:\s*(?P<utc>Z|UTC|GMT)?(?P<offset>[+-][01]\d(?::?[0-5]\d)?)?))?"
)
EITHER_FIRST = r"(?P<first>\d\d?)[-/.] ?(?P<next>\d\d?)[-/.]"
SHAPES = [
    re.compile(date + CLOCK, re.IGNORECASE | re.ASCII)
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"{WEEKDAY}{EITHER_FIRST} ?{YEAR}",
        rf"{WEEKDAY}{DAY}[-/. ]*(?P<month>[a-z]{{3,9}})[-/., ]*{YEAR}",
        rf"{WEEKDAY}(?P<month>[a-z]{{3,9}})\.? {DAY},? {YEAR}",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    )
]
EITHER_FIRST_DATE = re.compile(WEEKDAY + EITHER_FIRST, re.IGNORECASE | re.ASCII)
SHORT_DATE = re.compile(r"\d\d?[-.]\d\d?[-.]\d\d(?!\d)")
"""Grades and version numbers look just the same."""
SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?", re.ASCII)
"""A spreadsheet's count of days."""
SERIAL_DAY_ZERO = pd.Timestamp("1899-12-30")
UNIX = re.compile(r"(\d{10})(?:\d{3}|\.\d+)?", re.ASCII)


def holds_times(sample: Sequence[str], *, short_dates: bool = True) -> bool:
    """Whether a column that nobody has described is mostly dates. Bare numbers don't count."""
    cells = (cell for cell in sample if not cell.isdigit() and (short_dates or not SHORT_DATE.fullmatch(cell)))
    dates = sum(any(shape.fullmatch(cell) for shape in SHAPES) for cell in cells)
    return dates > TIME_SHARE * len(sample)


def evident_order(table: Table, name: str) -> DateOrder | None:
    """Whichever more of a column's cells prove, by a number too large to be a month."""
    if not any(map(EITHER_FIRST_DATE.match, table.sample(name))):
        return None
    day_first = month_first = 0
    for cells in table.column(name):
        for date in filter(None, map(EITHER_FIRST_DATE.match, cells.to_numpy())):
            first, second = int(date["first"]), int(date["next"])
            day_first += first > len(MONTH_NAMES) >= second
            month_first += second > len(MONTH_NAMES) >= first
    return None if day_first == month_first else "dmy" if day_first > month_first else "mdy"


def read(table: Table, name: str, order: DateOrder | None, findings: Findings) -> pd.DataFrame:
    """A column's readable cells, as `_parse` gives them."""
    parts = []
    for cells in table.column(name):
        parts.append(part := _parse(cells, order, bare_numbers=True))
        if len(part) == len(cells):
            continue
        unread = cells.drop(part.index)
        is_either = unread.map(EITHER_FIRST_DATE.match).notna() & bool(order)
        first = "day" if order == "dmy" else "month"
        findings.reject_cells(
            unread[is_either], name, f"is not a date with the {first} first, which is how the file is read."
        )
        findings.reject_cells(unread[~is_either], name, NOT_A_TIME)
    return pd.concat(parts or [_parse(pd.Series(dtype=object), order, bare_numbers=True)])


def as_deadlines(
    times: pd.DataFrame, name: str, zone: str, findings: Findings, *, usual: bool
) -> tuple[pd.DataFrame, bool]:
    """Moves bare dates to the end of their day, and midnights too if they stand for dates. It says whether they do."""
    written, clock = times.time + times.offset, _by_the_clock(times, zone)
    day = clock.where(clock == clock.dt.normalize(), written.where(written == written.dt.normalize()))
    midnights = day.notna() & ~times.is_date
    are_dates = usual or (midnights.any() and day.notna().mean() >= MIDNIGHT_SHARE)
    if are_dates and midnights.any() and day.notna().all():
        findings.note(f"Every {name} is at midnight, so each is read as the end of its day")
    else:
        findings.note_where(
            midnights, f"{name} is at midnight, and is read as the {'end' if are_dates else 'start'} of its day"
        )
    if times.is_date.any():
        findings.note(f"A {name} with no time of day is read as the end of its day")
    whole_days = times.is_date | (midnights & are_dates)
    moved = times.assign(time=times.time.mask(whole_days, day + END_OF_DAY), is_utc=times.is_utc & ~whole_days)
    return moved, bool(usual or (are_dates and midnights.sum() >= MIDNIGHTS_FOR_A_HABIT))


def in_seconds(times: pd.DataFrame, zone: str) -> pd.Series:
    """An hour that the clocks repeat is read as its first pass, and one that they skip as the moment after."""
    written = pd.DatetimeIndex(times["time"]).as_unit("s")
    placed = written.tz_localize(zone, ambiguous=np.ones(len(times), dtype=bool), nonexistent="shift_forward")
    return pd.Series(np.where(times["is_utc"].to_numpy(), written.asi8, placed.asi8).astype(float), index=times.index)


def respelt(cells: pd.Series, zone: str, order: DateOrder | None) -> pd.Series:
    """An attribute's times in the one stored spelling. Anything else stays as it is."""
    clock = _by_the_clock(_parse(cells.dropna(), order, bare_numbers=False), zone)
    text = [time.replace("T", " ").removesuffix(" 00:00:00") for time in np.datetime_as_string(clock.to_numpy())]
    return pd.Series(text, index=clock.index, dtype=object).reindex(cells.index).fillna(cells)


def time_of_day(cell: str) -> str:
    """`5:30 PM` as 17:30. Anything else stays as it is."""
    plain = _as_plain(f"2000-01-01 {cell}", None)
    return plain[0][11:16] if plain and np.isnan(plain[1]) else cell


def _by_the_clock(times: pd.DataFrame, zone: str) -> pd.Series:
    if not times.is_utc.any():
        return times.time
    return times.time.mask(times.is_utc, times.time.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None))


def _parse(cells: pd.Series, order: DateOrder | None, *, bare_numbers: bool) -> pd.DataFrame:
    """For the readable cells: `time`, whether that `is_utc` or by the site's clock, and whether it `is_date` only."""
    text, offsets = cells.to_numpy(dtype=object, copy=True), np.full(len(cells), np.nan)
    for position in np.flatnonzero(~np.fromiter(map(PLAIN.fullmatch, text), bool)):
        cell = text[position]
        try:
            plain = _as_plain(cell, order) or (_from_number(cell) if bare_numbers else None)
        except AmbiguousDateError:
            raise Question(
                f"Line {cells.index[position]}, {cells.name}: {quoted(cell)} could have the day or the month first, "
                "and the rest of the file doesn't settle it.",
                "dates",
                ["dmy", "mdy"],
            ) from None
        text[position], offsets[position] = plain or ("", np.nan)
    offset = np.nan_to_num(offsets).astype("timedelta64[s]")
    time = pd.to_datetime(text, format="ISO8601", errors="coerce", cache=False).as_unit("s").to_numpy() - offset
    is_date = np.fromiter(map(len, text), int) == len("2025-03-31")
    readable = (time >= np.datetime64(str(FIRST_YEAR))) & (time < np.datetime64(str(LAST_YEAR + 1)))
    columns = {"time": time, "offset": offset, "is_utc": ~np.isnan(offsets), "is_date": is_date}
    return pd.DataFrame({name: own[readable] for name, own in columns.items()}, index=cells.index[readable], copy=False)


class AmbiguousDateError(ValueError):
    pass


Plain = tuple[str, float]
"""ISO 8601 with no offset, and its seconds ahead of UTC, or NaN if it is by the site's clock."""


def _as_plain(cell: str, order: DateOrder | None) -> Plain | None:
    cell = cell.replace("\N{NARROW NO-BREAK SPACE}", " ")
    if (match := next(filter(None, (shape.fullmatch(cell) for shape in SHAPES)), None)) is None:
        return None
    part = match.groupdict()
    if "first" in part:
        day, month = _day_and_month(int(part["first"]), int(part["next"]), order)
    else:
        day, month = int(part["day"]), MONTHS.get(part["month"].lower(), 0)
    date = f"{('20' + part['year'])[-4:]}-{month:02}-{day:02}"
    if part["hour"] is None:
        return date, np.nan
    hour = int(part["hour"])
    if part["half"] and hour <= NOON:
        hour = hour % NOON + NOON * (part["half"] in "pP")
    return f"{date} {hour:02}:{part['minute']}:{part['second'] or '00'}", _offset(part["offset"], part["utc"])


def _day_and_month(first: int, second: int, order: DateOrder | None) -> tuple[int, int]:
    if order is None and first != second and max(first, second) <= len(MONTH_NAMES):
        raise AmbiguousDateError
    return (second, first) if order == "mdy" or (order is None and second > first) else (first, second)


def _offset(offset: str | None, utc: str | None) -> float:
    if offset is None:
        return 0 if utc else np.nan
    digits = offset[1:].replace(":", "")
    return (-60 if offset[0] == "-" else 60) * (60 * int(digits[:2]) + int(digits[2:] or 0))


def _from_number(cell: str) -> Plain | None:
    if unix := UNIX.fullmatch(cell):
        return str(np.datetime64(int(unix[1]), "s")), 0
    if SERIAL.fullmatch(cell):
        days = float(cell.replace(",", "."))
        time = SERIAL_DAY_ZERO + pd.Timedelta(seconds=round(days * 86_400))
        return (f"{time:%Y-%m-%d %H:%M:%S}" if days % 1 else f"{time:%Y-%m-%d}"), np.nan
    return None
