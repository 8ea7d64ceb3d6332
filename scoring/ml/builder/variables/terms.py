"""How one column becomes variables, and what it adds to the log odds once they have weights."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from string import ascii_lowercase, ascii_uppercase
from typing import Any, Self

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.spelling import canonical
from scoring.ml.builder.variables import cells

MOST_LEVELS = 40
ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)

Weights = dict[int, float]
"""By slot. A variable that was removed has none."""


@dataclass(frozen=True)
class NumberTerm:
    column: str
    low: float
    high: float
    fill: float
    coefficient: float = 0.0
    if_blank: float = 0.0
    type: str = "number"

    VALUE = 0
    BLANK = 1

    def read(self, column: pd.Series, blanks: Collection[str]) -> Floats:
        return np.clip(cells.numbers_of(column, blanks), self.low, self.high)

    def variable(self, read: Floats, slot: int) -> Floats:
        if slot == self.BLANK:
            return np.isnan(read).astype(float)
        return np.where(np.isnan(read), self.fill, read)

    def weighted(self, weights: Weights) -> Self:
        return replace(
            self,
            coefficient=weights.get(self.VALUE, 0.0),
            if_blank=weights.get(self.BLANK, 0.0),
        )

    def adds(self, column: pd.Series, blanks: Collection[str]) -> Floats:
        read = self.read(column, blanks)
        return np.where(np.isnan(read), self.blank_adds, self.coefficient * read)

    @property
    def blank_adds(self) -> float:
        return self.coefficient * self.fill + self.if_blank


@dataclass(frozen=True)
class Level:
    values: list[str]
    """Spellings of one value."""
    adds: float = 0.0


@dataclass(frozen=True)
class CategoryTerm:
    """A slot for each level, the commonest first, and a last one for all other values."""

    column: str
    levels: list[Level]
    otherwise: float = 0.0
    type: str = "category"

    @property
    def slots(self) -> dict[str, int]:
        """By each value that has a level."""
        slots = {}
        for slot, level in enumerate(self.levels):
            for value in level.values:
                slots[canonical(value)] = slot
        return slots

    def read(self, column: pd.Series, blanks: Collection[str]) -> Integers:
        slots = self.slots
        words = cells.words_of(column, blanks)
        # A blank has code -1, which picks the empty word at the end.
        by_word = [slots.get(canonical(word), len(self.levels)) for word in [*words.categories, ""]]
        return np.array(by_word)[words.codes]

    def variable(self, read: Integers, slot: int) -> Floats:
        return (read == slot).astype(float)

    def weighted(self, weights: Weights) -> Self:
        levels = []
        for slot, level in enumerate(self.levels):
            levels.append(replace(level, adds=weights.get(slot, 0.0)))
        return replace(self, levels=levels, otherwise=weights.get(len(levels), 0.0))

    def adds(self, column: pd.Series, blanks: Collection[str]) -> Floats:
        by_slot = [level.adds for level in self.levels]
        return np.array([*by_slot, self.otherwise])[self.read(column, blanks)]


Term = NumberTerm | CategoryTerm


def term_from_json(stored: dict[str, Any]) -> Term:
    if stored["type"] == "number":
        return NumberTerm(**stored)
    levels = [Level(**level) for level in stored["levels"]]
    return CategoryTerm(stored["column"], levels, stored["otherwise"])


def spellings_of(words: Iterable[str]) -> list[str]:
    """What a value can look like after SQL's `lower`, which in SQLite skips accented letters."""
    spellings = set()
    for word in words:
        plain = canonical(word)
        for form in (word, plain, plain.replace("'", "’")):
            cases = (form, form.lower(), form.upper(), form.title(), form.capitalize())
            spellings |= {case.translate(ASCII_LOWER) for case in cases}
        if plain.removeprefix("-").isdecimal():
            spellings.add(f"{plain}.0")
    return sorted(spellings)
