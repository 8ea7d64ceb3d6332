"""The values that make an item a team's: text in any letter case, with commas between.

A rule's condition is more forgiving, and takes 1.10 for 1.1. Here that would show somebody more
than was meant.
"""

import csv
from functools import lru_cache

from core.arrays import Flags
from core.spelling import tidy
from core.text import Text


def listed_in(written: str) -> list[str]:
    """A value with a comma in it is written in quotation marks."""
    line = " ".join(tidy(written).split("\n"))
    cells = next(csv.reader([line], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def as_written(value: str) -> str:
    if "," not in value and not value.startswith('"'):
        return value
    doubled = value.replace('"', '""')
    return f'"{doubled}"'


def in_words(written: str) -> str:
    """As they are understood, such as "Academic paper or Thesis"."""
    values = []
    for value in listed_in(written):
        looks_like_several = "," in value or " or " in value
        values.append(f"“{value}”" if looks_like_several else value)
    return " or ".join(values)


def are_listed(column: Text, written: str) -> Flags:
    wanted = _folded(written)
    column = column.compact()
    matches = [value.casefold() in wanted for value in column.vocabulary.values]
    return column.pick(matches, False, bool)


def is_split(value: str, written: str) -> bool:
    """Whether it has been written without its quotation marks, so that it counts as several."""
    parts = _folded(value)
    return len(parts) > 1 and parts <= _folded(written) and value.casefold() in written.casefold()


@lru_cache(maxsize=1000)
def _folded(written: str) -> frozenset[str]:
    return frozenset(value.casefold() for value in listed_in(written))
