"""Finding the columns of email addresses, phone numbers and web addresses, whatever their role."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd

from intake.parsing.column_types import is_most
from intake.parsing.known.columns import Fit, role
from intake.parsing.known.contacts import EMAIL, WEB_ADDRESS, read_phone
from intake.parsing.known.phrases import phrase_of, without
from scoring.ml.attributes.leaks import AT_THE_START

SAMPLE = 500
LONGEST_READ = 200
DIGITS_WITH_AN_AREA_CODE = 10
AREA_CODE_IN_BRACKETS = re.compile(r"\(\d{2,5}\) ?\d")
AROUND_AN_ADDRESS = re.compile(r"[\s,;<>()]+")
WHICH_PHONE = ["home", "work", "office", "business", "other"]


def contact_details(attributes: pd.DataFrame, said: Mapping[str, str]) -> dict[str, str]:
    """Each such column, with the reason to leave it out, unless a person has said to use it."""
    reasons = {}
    for name in attributes.columns:
        held = "" if said.get(name) == AT_THE_START else details_in(attributes[name])
        if held:
            reasons[name] = f"It holds {held}, and contact details are not used."
    return reasons


def details_in(column: pd.Series) -> str:
    """Such as "phone numbers", or a blank for any other column."""
    counts = _sample_of(column)
    if _mostly(counts, _has_an_email):
        return "email addresses"
    if _mostly(counts, _is_a_web_address):
        return "web addresses"
    if _mostly(counts, partial(_is_a_phone, naming=_fit_as_a_phone(str(column.name)))):
        return "phone numbers"
    return ""


def _sample_of(column: pd.Series) -> Counter[str]:
    filled = column.dropna()
    cells = filled.iloc[:: len(filled) // SAMPLE + 1].tolist()
    # The builder is given phone numbers that have been read as floats.
    return Counter(str(cell)[:LONGEST_READ].strip().removesuffix(".0") for cell in cells)


def _mostly(counts: Counter[str], fits: Callable[[str], bool]) -> bool:
    """Of the rows, or of the different values, since most rows may say "none"."""
    fitting = [rows for cell, rows in counts.items() if fits(cell)]
    return is_most(sum(fitting), counts.total()) or is_most(len(fitting), len(counts))


def _has_an_email(cell: str) -> bool:
    """Also "Ana <ana@example.com>", and a list of several."""
    return "@" in cell and any(map(EMAIL.fullmatch, AROUND_AN_ADDRESS.split(cell)))


def _is_a_web_address(cell: str) -> bool:
    return bool(WEB_ADDRESS.match(cell)) or cell.casefold().startswith("www.")


def _fit_as_a_phone(name: str) -> Fit:
    """The last word says what a column holds, so "Driver phone" fits and "Phone id" does not."""
    known = role("phone")
    whole = phrase_of(name)
    spellings = [whole, without(whole, [*known.fillers, *WHICH_PHONE])]
    if any(spelling in known.names for spelling in spellings):
        return Fit.NAMED
    endings = tuple(f" {word}" for word in known.names)
    return Fit.PARTLY if any(spelling.endswith(endings) for spelling in spellings) else Fit.NONE


def _is_a_phone(cell: str, naming: Fit) -> bool:
    """Amounts, postcodes and ids could be dialled too, so a name or a spelling must bear it out."""
    phone = read_phone(cell)
    if phone is None:
        return False
    is_long = len(phone.digits) >= DIGITS_WITH_AN_AREA_CODE
    if naming is Fit.NONE:
        return is_long and (phone.is_international or bool(AREA_CODE_IN_BRACKETS.match(cell)))
    # Such as the 2500000 of "Visits by mobile".
    may_be_an_amount = cell.isdigit() and not cell.startswith("0") and not is_long
    return naming is Fit.NAMED or not may_be_an_amount
