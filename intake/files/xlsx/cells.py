"""A workbook's values, as the text that a CSV file would hold."""

import re
from datetime import date, datetime, timedelta
from decimal import Decimal

from python_calamine import CellError

TOO_MANY_DIGITS = 1e15
"""A spreadsheet keeps 15."""
COULD_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
PADDED = re.compile(r"0{2,}")
# Days are stored as fractions, so 09:30:00 can come back as 09:29:59.999.
ROUNDING = timedelta(milliseconds=5)


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return _number(value)
    if isinstance(value, datetime):
        if value.microsecond:
            value = (value + ROUNDING).replace(microsecond=0)
        return value.isoformat(" ")
    if isinstance(value, date):
        # Calamine's way to give a time that falls on midnight.
        return f"{value} 00:00:00"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return _number(value)
    if isinstance(value, CellError):
        return value.value
    return "" if value is None else str(value)


def digits_shown(number_format: str) -> int:
    """Five for the format 00000, which gives a ZIP code its zeros back. Otherwise none."""
    return len(number_format) if PADDED.fullmatch(number_format) else 0


def as_padded_text(value: object, digits: int) -> str:
    text = as_text(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return text
    return text.zfill(digits)


def _number(value: float) -> str:
    if abs(value) >= TOO_MANY_DIGITS:
        # Spelt as a spreadsheet shows it, so that an id that has lost digits is recognised.
        return f"{value:.14E}"
    if value == int(value):
        return str(int(value))
    text = f"{value:.15g}"
    if "e" in text:
        return f"{Decimal(text):f}"
    if COULD_BE_THOUSANDS.fullmatch(text):
        # Unlike the same digits in a text cell, this leaves no doubt.
        return f"{text}0"
    return text
