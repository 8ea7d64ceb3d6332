"""What phone numbers, email addresses and web addresses look like."""

import re
from dataclasses import dataclass

PHONE = re.compile(r"(\+?[\d\s()./-]+?)(?:[\s,]*(?:x|ext\.?)\s*(\d+))?", re.ASCII | re.IGNORECASE)
LONGEST_PHONE = 50
DIGITS_IN_A_PHONE = range(7, 16)
DECIMAL_OR_DATE = re.compile(r"[-+]?\d+\.\d+|\d{4}-\d\d-\d\d")
ROUNDED_PHONE = re.compile(r"\d(?:[.,]\d{1,5})?E\+\d\d")
"""What a spreadsheet leaves of a long number."""
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^\W\d_]{2,}")
WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)


@dataclass(frozen=True)
class Phone:
    digits: str
    is_international: bool
    extension: str


def read_phone(text: str) -> Phone | None:
    """Whatever could be dialled. So could many a code, so this alone does not make it one."""
    written = PHONE.fullmatch(text) if len(text) <= LONGEST_PHONE else None
    if written is None or DECIMAL_OR_DATE.fullmatch(text):
        return None
    number, extension = written.groups("")
    is_international = number.startswith("+")
    # The 0 of "+44 (0)20…" is dialled only from inside the country.
    digits = re.sub(r"\D", "", number.replace("(0)", "") if is_international else number)
    if len(digits) not in DIGITS_IN_A_PHONE:
        return None
    return Phone(digits, is_international, extension)
