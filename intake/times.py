"""Reading a column of times, without ever guessing between day and month."""

from typing import Literal

import numpy as np
import pandas as pd

from accounts.refusal import Refusal
from intake.findings import Findings, quoted

DateOrder = Literal["dmy", "mdy"]

MONTHS = 12
FIRST_YEAR, LAST_YEAR = 1970, 2199
END_OF_DAY = pd.Timedelta(hours=23, minutes=59, seconds=59)

# pandas would accept far more than these shapes, and silently fill in whatever is missing.
MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEAR = r"(?:\d{4}|\d\d)"
YEAR_FIRST = r"\d{4}[-/.](?:0?[1-9]|1[0-2])[-/.]\d\d?|\d{8}"
IN_WORDS = rf"(?:[a-z]+,? )?(?:\d\d?[-/. ]+{MONTH_NAME}[-/, ]+{YEAR}|{MONTH_NAME} \d\d?,? {YEAR})"
YEAR_LAST = rf"^(\d\d?)[-/.](\d\d?)[-/.]({YEAR})(?!\d)"
CLOCK = r"(?:T|,?\s+)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[ap]m)?"
OFFSET = r"\s*(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"
ANY_TIME = rf"(?:{YEAR_FIRST}|{IN_WORDS})(?:{CLOCK}(?:{OFFSET})?)?"


def read_times(
    cells: pd.Series, zone: str, order: DateOrder | None, findings: Findings, *, deadlines: bool = False
) -> pd.Series:
    """Whole seconds since 1970, and NaN for blank or rejected cells."""
    name, filled = str(cells.name), cells.dropna().astype(str)
    text = _with_year_first(filled, order)
    text = text[text.str.fullmatch(ANY_TIME, case=False)]
    has_offset = text.str.contains(rf":\d\d\S*?(?:\s*[ap]m)?{OFFSET}$", case=False)
    absolute, local = _parse(text[has_offset]), _parse(text[~has_offset]).dt.tz_localize(None)
    dates = ~text[local.index].str.contains(":")
    if not deadlines:
        findings.note_where(dates, f"{name} has no time of day, and is read as the start of its day")
    else:
        if absolute.empty and not dates.all() and (local == local.dt.normalize()).all():
            findings.notes.append(f"Every {name} is at midnight, so each is read as the end of its day.")
            dates[:] = True
        local = local.mask(dates, local + END_OF_DAY)
    # An hour that the clocks repeat is read as its first pass, and one that they skip as the moment after.
    local = local.dt.tz_localize(zone, ambiguous=np.ones(len(local), dtype=bool), nonexistent="shift_forward")
    times = pd.concat([absolute, local.dt.tz_convert("UTC")])
    findings.reject_cells(
        filled.drop(times.index), name, f"is not a date from {FIRST_YEAR} to {LAST_YEAR}, such as 2025-03-31 14:30."
    )
    return times.astype("int64").astype(float).reindex(cells.index)


def _parse(text: pd.Series) -> pd.Series:
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce").dt.as_unit("s")
    if (others := text[times.isna()]).size:
        times = times.fillna(pd.to_datetime(others, format="mixed", utc=True, errors="coerce").dt.as_unit("s"))
    return times[times.dt.year.between(FIRST_YEAR, LAST_YEAR)]


def _with_year_first(text: pd.Series, order: DateOrder | None) -> pd.Series:
    """Rewrites dates such as 31/03/2025, all in one order."""
    year_last = text[text.str.match(YEAR_LAST)]
    if year_last.empty:
        return text
    first, second, year = (part for _, part in year_last.str.extract(YEAR_LAST).items())
    order = order or _evident_order(year_last, first.astype(int), second.astype(int))
    day, month = (first, second) if order == "dmy" else (second, first)
    clock = year_last.str.replace(YEAR_LAST, "", regex=True)
    year = year.str.replace(r"^(\d\d)$", r"20\1", regex=True)
    return text.mask(text.index.isin(year_last.index), year + "-" + month + "-" + day + clock)


def _evident_order(cells: pd.Series, first: pd.Series, second: pd.Series) -> DateOrder:
    day_first, month_first = (
        ((first > MONTHS) & (second <= MONTHS)).sum(),
        ((second > MONTHS) & (first <= MONTHS)).sum(),
    )
    either = cells[(first != second) & (first <= MONTHS) & (second <= MONTHS)]
    if day_first == month_first and not either.empty:
        raise Refusal(
            f"Line {either.index[0]}, {cells.name}: {quoted(either.iloc[0])} could have the day or the month first, "
            "and the rest of the column doesn't settle it. Add --dates dmy or --dates mdy."
        )
    return "mdy" if month_first > day_first else "dmy"
