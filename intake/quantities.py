"""Giving the numbers among the attributes one spelling: a decimal point, and no thousands marks."""

import re
from typing import Literal

import pandas as pd

from accounts.refusal import Refusal
from intake.findings import quoted

DecimalMark = Literal["point", "comma"]

NUMERIC_SHARE = 0.8
SPACERS = "'’ \N{NARROW NO-BREAK SPACE}"


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{SPACERS}]\d{{3}})+"
    return re.compile(rf"[+-]?(?:\d+|{grouped})(?:[{decimal}]\d+)?")


SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {"point": _spelling(".", ","), "comma": _spelling(",", ".")}
RESPELL: dict[DecimalMark, dict[int, int | None]] = {
    "point": str.maketrans("", "", "," + SPACERS),
    "comma": str.maketrans(",", ".", "." + SPACERS),
}


def with_plain_numbers(attributes: pd.DataFrame, mark: DecimalMark | None, separator: str) -> pd.DataFrame:
    """Only columns that are mostly numbers are touched, and only their separators."""
    fits = {name: _fits(column) for name, column in attributes.items()}
    numeric = {name: fit for name, fit in fits.items() if _is_mostly_numbers(attributes[name], fit)}
    in_file = _evident_mark(pd.concat(numeric.values())) if numeric else None
    if separator == "," and in_file == "comma":
        # Between commas, a cell such as "1,2" may be a list, so it speaks only for its own column.
        in_file = None
    plain = attributes.copy()
    for name, fit in numeric.items():
        column = attributes[name]
        own = mark or _evident_mark(fit) or in_file or _unforced_mark(column, fit, separator)
        if mark is None and (fit.point > fit.comma).any() and (fit.comma > fit.point).any():
            _refuse(column, fit.index[fit.comma > fit.point][0], "has a decimal comma, but others there have a point")
        plain[name] = column.map({cell: cell.translate(RESPELL[own]) for cell in fit.index[fit[own]]}).fillna(column)
    return plain


def _fits(column: pd.Series) -> pd.DataFrame:
    """For each distinct cell, whether it is a number in each spelling."""
    cells = column.dropna().unique()
    return pd.DataFrame(
        {mark: [bool(spelling.fullmatch(cell)) for cell in cells] for mark, spelling in SPELLINGS.items()},
        index=cells,
        dtype=bool,
    )


def _is_mostly_numbers(column: pd.Series, fit: pd.DataFrame) -> bool:
    return bool(column.dropna().isin(fit.index[fit.any(axis="columns")]).mean() >= NUMERIC_SHARE)


def _evident_mark(fit: pd.DataFrame) -> DecimalMark | None:
    point, comma = (fit.point > fit.comma).any(), (fit.comma > fit.point).any()
    if point == comma:
        return None
    return "point" if point else "comma"


def _unforced_mark(column: pd.Series, fit: pd.DataFrame, separator: str) -> DecimalMark:
    """1,234 could always be either. So could 1.234, but no country that writes it for thousands separates by commas."""
    for cell in fit.index[fit.point & fit.comma]:
        if "," in cell or ("." in cell and separator != ","):
            _refuse(column, cell, "could have a decimal mark or a thousands mark")
    return "point"


def _refuse(column: pd.Series, cell: str, cause: str) -> None:
    line = column.index[column == cell][0]
    raise Refusal(f"Line {line}, {column.name}: {quoted(cell)} {cause}. Add --decimal comma or --decimal point.")
