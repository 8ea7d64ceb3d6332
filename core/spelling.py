"""Telling when two cells say the same thing."""

import re
import unicodedata

STATUS_WORDS = {"status", "state", "stage", "phase"}
YES = ["yes", "y", "true", "t", "1"]
NO = ["no", "n", "false", "f", "0"]
FLAGS = dict.fromkeys(YES, 1) | dict.fromkeys(NO, 0)

STRAIGHTENED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
WITHOUT_WIDTH = "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
INVISIBLE = str.maketrans("\N{NO-BREAK SPACE}", " ", WITHOUT_WIDTH)

BETWEEN_WORDS = re.compile(r"[\s_-]+")
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|#")
ZERO_TAIL = re.compile(r"-?\d+\.\d*0")
STORED_TIME = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?", re.ASCII)
"""How an attribute's time is kept: by the site's clock, and as a bare date at midnight."""
STORED_CLOCK = re.compile(rf"(?:[01]\d|2[0-3]):[0-5]\d|24:00|{STORED_TIME.pattern}", re.ASCII)


def plain_name(header: str) -> str:
    """`Placed At`, `placed-at` and `placed_at` are one name."""
    return BETWEEN_WORDS.sub("_", header.strip()).casefold()


def words_in(header: str) -> list[str]:
    """Also those of `OrderID` and `resolvedBy`."""
    return [word.lower() for word in WORD.findall(header)]


def without_zero_tail(text: str) -> str:
    if text.endswith("0") and ZERO_TAIL.fullmatch(text):
        return text.rstrip("0").rstrip(".")
    return text


def canonical(text: str) -> str:
    """One spelling for a value that one export writes as 3 or true, and the next as 3.0 or TRUE.

    A time loses its seconds, as it does when a spreadsheet saves it again.
    """
    if ":" in text and STORED_TIME.fullmatch(text):
        return text[:-3].removesuffix(" 00:00")
    if not text.isascii():
        text = text.translate(STRAIGHTENED)
    return without_zero_tail(text).casefold()


def tidy(text: str) -> str:
    """Evens out what looks the same on a screen."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).translate(INVISIBLE)
