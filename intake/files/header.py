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
NUMBERED_LENGTH = limits.NAME_LENGTH - len(f" ({limits.COLUMNS})")
WORDY = re.compile(r"[^\W\d_]")


def likeness(cells: Sequence[str], wanted: Collection[str]) -> tuple[int, int]:
    """How like a header a row is: the wanted names in it, and then its different words."""
    names = {plain_name(tidy(cell)) for cell in cells[: limits.COLUMNS + 1]}
    return len(names.intersection(wanted)), sum(1 for name in names if WORDY.search(name))


def place_among(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> int:
    """Which row is the header. A word that comes again in its column is a value, and not a name."""
    uses: Counter[tuple[int, str]] = Counter()
    for row in set(map(tuple, rows)):
        uses.update(enumerate(row[: limits.COLUMNS + 1]))

    def fit(place: int) -> tuple[int, int]:
        names, words = likeness(rows[place], wanted)
        if names:
            return names, words
        once = [cell for position, cell in enumerate(rows[place]) if uses[position, cell] == 1]
        return likeness(once, wanted)

    return max(range(len(rows)), key=fit)


def column_names(cells: Sequence[str]) -> list[str]:
    """A second column named Date becomes `Date (2)`, and one with no name goes by its position."""
    if len(cells) > limits.COLUMNS:
        limit = f"the most allowed is {limits.COLUMNS}"
        raise Refusal(f"The file has {len(cells):,} columns, and {limit}.")
    names: dict[str, str] = {}
    for position, cell in enumerate(cells, start=1):
        title = " ".join(tidy(cell).split()) or UNNAMED.format(position)
        if len(title) > limits.NAME_LENGTH:
            limit = f"longer than {limits.NAME_LENGTH} characters"
            raise Refusal(f"The column name {quoted(title)} is {limit}.")
        name = title
        number = 1
        while plain_name(name) in names:
            number += 1
            name = f"{title[:NUMBERED_LENGTH]} ({number})"
        names[plain_name(name)] = name
    return list(names.values())
