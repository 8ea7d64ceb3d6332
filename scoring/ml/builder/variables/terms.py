"""How one column becomes variables, and what it adds to the log odds once they have weights."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from string import ascii_lowercase, ascii_uppercase
from typing import Any, Self

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.spelling import FLAGS, canonical
from core.words import counted
from scoring.ml.attributes.values import LARGEST
from scoring.ml.builder.variables import cells

EXTREME = 2.5
"""Times the span of the middle 90%, beyond that span. For a bell curve it is ten standard deviations."""
TRIM = 0.01
MOST_LEVELS = 40
LEAST_ROWS = (5, 30)
"""For a variable of their own: a hundredth of the rows, within these bounds."""
LABEL_LENGTH = 80
ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)

Weights = dict[int, float]
"""By slot. A variable that was removed has none."""


@dataclass(frozen=True)
class Number:
    column: str
    low: float
    high: float
    fill: float
    coefficient: float = 0.0
    if_blank: float = 0.0
    type: str = "number"

    VALUE, BLANK = 0, 1

    def read(self, column: pd.Series, blanks: Collection[str]) -> Floats:
        return np.clip(cells.numbers_of(column, blanks), self.low, self.high)

    def variable(self, read: Floats, slot: int) -> Floats:
        return np.where(np.isnan(read), self.fill, read) if slot == self.VALUE else np.isnan(read).astype(float)

    def weighted(self, weights: Weights) -> Self:
        return replace(self, coefficient=weights.get(self.VALUE, 0.0), if_blank=weights.get(self.BLANK, 0.0))

    def adds(self, column: pd.Series, blanks: Collection[str]) -> Floats:
        read = self.read(column, blanks)
        return np.where(np.isnan(read), self.coefficient * self.fill + self.if_blank, self.coefficient * read)


@dataclass(frozen=True)
class Level:
    values: list[str]
    """Spellings of one value."""
    adds: float = 0.0


@dataclass(frozen=True)
class Category:
    """A slot for each level, the commonest first, and a last one for all other values."""

    column: str
    levels: list[Level]
    otherwise: float = 0.0
    type: str = "category"

    def read(self, column: pd.Series, blanks: Collection[str]) -> Integers:
        slots = {canonical(value): slot for slot, level in enumerate(self.levels) for value in level.values}
        words = cells.words_of(column, blanks)
        return np.array([slots.get(canonical(word), len(self.levels)) for word in [*words.categories, ""]])[words.codes]

    def variable(self, read: Integers, slot: int) -> Floats:
        return (read == slot).astype(float)

    def weighted(self, weights: Weights) -> Self:
        levels = [replace(level, adds=weights.get(slot, 0.0)) for slot, level in enumerate(self.levels)]
        return replace(self, levels=levels, otherwise=weights.get(len(levels), 0.0))

    def adds(self, column: pd.Series, blanks: Collection[str]) -> Floats:
        return np.array([*(level.adds for level in self.levels), self.otherwise])[self.read(column, blanks)]


Term = Number | Category


@dataclass(frozen=True)
class Recipe:
    """A term that has no weights yet."""

    term: Term
    variables: dict[int, str]
    """The names of the slots that are worth a weight."""
    words: str
    """What was done to the column, if anything."""


def term_from_json(stored: dict[str, Any]) -> Term:
    if stored["type"] == "number":
        return Number(**stored)
    return Category(stored["column"], [Level(**level) for level in stored["levels"]], stored["otherwise"])


def for_numbers(column: pd.Series) -> Recipe:
    name, known = str(column.name), column.dropna().to_numpy()
    fill, blanks = float(np.median(known)), len(column) - len(known)
    low, high = _limits(known, fill)
    variables = {Number.VALUE: name} if np.clip(known, low, high).std() > 1 / LARGEST else {}
    if min(blanks, len(known)) >= _least_rows(column):
        variables[Number.BLANK] = f"{name} is blank"
    words = [f"The median, {fill:,.6g}, fills {counted(blanks, 'blank')}."] if blanks else []
    for beyond, side, limit in ((known < low, "below", low), (known > high, "above", high)):
        if beyond.any():
            words.append(f"It has extreme values, so any {side} {limit:,.6g} count as that ({beyond.sum():,}).")
    return Recipe(Number(name, low, high, fill), variables, " ".join(words))


def for_categories(column: pd.Series, blanks: Collection[str]) -> Recipe:
    name, words = str(column.name), cells.words_of(column, blanks).remove_unused_categories()
    spelt = pd.DataFrame(
        {
            "word": ["", *words.categories],
            "meaning": ["", *cells.meanings_of(words.categories)],
            "rows": np.bincount(words.codes.astype(int) + 1),
        }
    ).sort_values(["rows", "word"], ascending=[False, True])
    counts = spelt.groupby("meaning").rows.sum().sort_values(ascending=False, kind="stable")
    common = counts[counts >= _least_rows(column)].head(MOST_LEVELS)
    rare, are_flags = len(column) - int(common.sum()), set(counts.index) <= {"", "0", "1"}

    codes = counts.index[counts.index.str.isdecimal()]
    bare = pd.Series([code.lstrip("0") or "0" for code in codes], codes).drop_duplicates(keep=False)

    levels, variables = [], {}
    for slot, meaning in enumerate(common.index):
        own = spelt.word[spelt.meaning == meaning].tolist()
        synonyms = [word for word, flag in FLAGS.items() if are_flags and str(flag) == meaning]
        # A spreadsheet, or an integer column in a database, drops a code's leading zeros.
        synonyms += [bare[meaning]] if meaning in bare else []
        levels.append(Level(spellings_of([*own, *synonyms] if meaning else blanks)))
        label = " ".join(own[0].split())
        label = label if len(label) <= LABEL_LENGTH else f"{label[:LABEL_LENGTH]}…"
        variables[slot] = name if are_flags and label == "1" else f"{name} = {label}" if label else f"{name} is blank"
    if not variables:
        return Recipe(Category(name, []), {}, "")

    baseline = variables.pop(common.index.get_loc("0") if are_flags and "0" in common else 0)
    said = [] if are_flags and len(variables) == 1 else [f"Its values are measured against “{baseline}”."]
    if rare >= _least_rows(column):
        variables[len(levels)] = f"{name} is something rare"
        said.append(f"Its rare values are pooled ({counted(rare, 'row')}).")
    elif rare:
        said.append(f"So few rows have any other value ({rare}) that they get no variable.")
    return Recipe(Category(name, levels), variables, " ".join(said))


def spellings_of(words: Iterable[str]) -> list[str]:
    """What a value can look like after SQL's `lower`, which in SQLite leaves accented letters as they are."""
    spellings = set()
    for word in words:
        for form in (word, canonical(word), canonical(word).replace("'", "’")):
            cases = (form, form.lower(), form.upper(), form.title(), form.capitalize())
            spellings |= {case.translate(ASCII_LOWER) for case in cases}
        if canonical(word).removeprefix("-").isdecimal():
            spellings.add(f"{canonical(word)}.0")
    return sorted(spellings)


def _limits(known: Floats, median: float) -> tuple[float, float]:
    """A side that has extreme values is cut at its last percentile. Any other is left wide, so no row changes."""
    shares = [TRIM, 0.05, 0.95, 1 - TRIM]
    points = np.quantile(known, shares, method="nearest")
    if points[1] == points[2] and (departing := known[known != median]).size:
        points = np.quantile(departing, shares, method="nearest")
    (lowest, low), (high, highest) = np.minimum(points[:2], median), np.maximum(points[2:], median)
    low, high = low - EXTREME * (high - low), high + EXTREME * (high - low)
    return (
        float(max(low, lowest) if known.min() < low else low),
        float(min(high, highest) if known.max() > high else high),
    )


def _least_rows(column: pd.Series) -> int:
    return int(np.clip(len(column) // 100, *LEAST_ROWS))
