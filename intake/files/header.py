"""Finding the header among a file's first rows, and giving every column a name of its own."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from core.refusal import Refusal
from core.spelling import plain_name, tidy
from core.words import quoted
from intake import limits

ROWS_SEARCHED = 30
UNNAMED = "Column {}"
WORDY = re.compile(r"[^\W\d_]")


def likeness(cells: Sequence[str], wanted: Collection[str]) -> tuple[int, int]:
    """How like a header a row is: the wanted names in it, and then its different words."""
    names = {plain_name(tidy(cell)) for cell in cells[: limits.COLUMNS + 1]}
    return len(names.intersection(wanted)), sum(1 for name in names if WORDY.search(name))


def place_among(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> int:
    """Which row is the header. A word that comes again in its column is a value, and so doesn't count as a name."""
    times = Counter(cell for row in set(map(tuple, rows)) for cell in enumerate(row[: limits.COLUMNS + 1]))

    def fit(place: int) -> tuple[int, int]:
        once = [cell for position, cell in enumerate(rows[place]) if times[position, cell] == 1]
        names, words = likeness(rows[place], wanted)
        return names, words if names else likeness(once, wanted)[1]

    return max(range(len(rows)), key=fit)


def column_names(cells: Sequence[str]) -> list[str]:
    """The second of two columns named Date becomes `Date (2)`, and one with no name goes by its position."""
    if len(cells) > limits.COLUMNS:
        raise Refusal(f"The file has {len(cells):,} columns, and the most allowed is {limits.COLUMNS}.")
    names: dict[str, str] = {}
    for position, cell in enumerate(cells, start=1):
        name = first = " ".join(tidy(cell).split()) or UNNAMED.format(position)
        if len(name) > limits.NAME_LENGTH:
            raise Refusal(f"The column name {quoted(name)} is longer than {limits.NAME_LENGTH} characters.")
        number = 1
        while plain_name(name) in names:
            number += 1
            name = f"{first[: limits.NAME_LENGTH - len(' (500)')]} ({number})"
        names[plain_name(name)] = name
    return list(names.values())
