"""One column, typed once, so that the many tests of it need not read its text again."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers, Selection
from core.text import BLANK, Text
from intake.parsing import column_types


@dataclass(frozen=True)
class TypedColumn:
    name: str
    groups: Integers
    """A code for each value, however it is spelt. That of a blank is 0."""
    numbers: Floats | None = None
    """Only if it is a quantity."""
    times: Floats | None = None
    """Only if it holds times."""

    @classmethod
    def of_text(cls, column: pd.Series) -> Self:
        name = str(column.name)
        text = column_types.as_text(column)
        if column_types.holds_numbers(text):
            return cls(name, _groups_of_numbers(text), numbers=text.numbers)
        groups = _groups_of_words(text)
        if column_types.holds_times(text):
            return cls(name, groups, times=text.times)
        return cls(name, groups)

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, rows: Selection) -> "TypedColumn":
        numbers = None if self.numbers is None else self.numbers[rows]
        times = None if self.times is None else self.times[rows]
        return TypedColumn(self.name, self.groups[rows], numbers, times)

    @property
    def is_filled(self) -> Flags:
        return self.groups > 0

    @property
    def distinct_values(self) -> int:
        """A blank is none."""
        return int(np.count_nonzero(np.bincount(self.groups)[1:]))

    @property
    def is_usual(self) -> Flags:
        """Which rows have the commonest value, which may be a blank."""
        return self.groups == np.bincount(self.groups, minlength=1).argmax()


def _groups_of_words(text: Text) -> Integers:
    return text.in_one_spelling().codes.astype(np.int64) - BLANK


def _groups_of_numbers(text: Text) -> Integers:
    """Its few words, such as "unknown", are one group."""
    codes, _ = pd.factorize(text.vocabulary.numbers, use_na_sentinel=False)
    return text.pick(codes + 1, 0, np.int64)
