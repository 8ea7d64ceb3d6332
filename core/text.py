"""A column of text in which values repeat, so that any work on a value is done once."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers, Selection
from core.caching import cached
from core.spelling import STORED_TIME, canonical

BLANK = -1
# Anything larger is a placeholder, and would overflow a variance.
LARGEST_NUMBER = 1e30


class Vocabulary:
    """The different values of a column.

    Its slices share one, and with it whatever has been worked out.
    """

    def __init__(self, values: list[str]) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    @cached
    def code_of(self) -> dict[str, int]:
        return {value: code for code, value in enumerate(self.values)}

    @cached
    def canonical(self) -> list[str]:
        return [canonical(value) for value in self.values]

    @cached
    def numbers(self) -> Floats:
        """NaN for a value that is not one."""
        numbers = pd.to_numeric(np.array(self.values, dtype=object), errors="coerce").astype(float)
        return np.where(np.abs(numbers) < LARGEST_NUMBER, numbers, np.nan)

    @cached
    def times(self) -> Floats:
        """Seconds by the site's clock, and NaN for a value that is not a time."""
        written = [value if STORED_TIME.match(value) else "" for value in self.values]
        cells = np.array(written, dtype=object)
        times = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        return np.where(times.isna(), np.nan, times.as_unit("s").asi8)

    @cached
    def cells(self) -> np.ndarray:
        """The values by code. A blank's code picks the NaN at the end."""
        return np.array([*self.values, np.nan], dtype=object)

    @cached
    def in_one_spelling(self) -> tuple["Vocabulary", Integers]:
        """The canonical values, and each of these values' code among them.

        The last is a blank's.
        """
        merged = Vocabulary(sorted(set(self.canonical)))
        codes = [merged.code_of[value] for value in self.canonical]
        return merged, np.array([*codes, BLANK], dtype=np.int32)

    def including(self, other: "Vocabulary") -> "Vocabulary":
        """Known values keep their codes."""
        if other is self:
            return self
        unseen = [value for value in other.values if value not in self.code_of]
        if not unseen:
            return self
        return Vocabulary(self.values + unseen)


@dataclass(frozen=True, eq=False)
class Text:
    """Like a pandas category, but a hundred times cheaper to make and to slice when it is short."""

    codes: Integers
    vocabulary: Vocabulary

    @classmethod
    def of(cls, cells: Sequence[object] | np.ndarray) -> "Text":
        """Whatever is not a string with something in it is a blank."""
        values = [cell for cell in dict.fromkeys(cells) if isinstance(cell, str) and cell]
        vocabulary = Vocabulary(values)
        codes = map(vocabulary.code_of.get, cells, repeat(BLANK))  # type: ignore[arg-type]
        return cls(np.fromiter(codes, np.int32, len(cells)), vocabulary)

    @classmethod
    def blank(cls, length: int) -> "Text":
        return cls(np.full(length, BLANK, np.int32), Vocabulary([]))

    @classmethod
    def of_numbers(cls, numbers: Integers, limit: int) -> "Text":
        """Whole numbers below a limit, such as weekdays, as labels."""
        return cls(numbers.astype(np.int32), _numerals(limit))

    @classmethod
    def from_series(cls, column: pd.Series) -> "Text":
        if isinstance(column.dtype, pd.CategoricalDtype):
            vocabulary = Vocabulary(column.array.categories.tolist())
            return cls(column.array.codes.astype(np.int32), vocabulary)
        return cls.of(column.tolist())

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Selection) -> "Text":
        return Text(self.codes[rows], self.vocabulary)

    @property
    def is_blank(self) -> Flags:
        return self.codes == BLANK

    @property
    def cells(self) -> np.ndarray:
        """Strings, and NaN for blanks."""
        return self.vocabulary.cells[self.codes]

    @property
    def numbers(self) -> Floats:
        return self.pick(self.vocabulary.numbers, np.nan, float)

    @property
    def times(self) -> Floats:
        return self.pick(self.vocabulary.times, np.nan, float)

    @property
    def categorical(self) -> pd.Categorical:
        categories = pd.Index(self.vocabulary.values, dtype=object)
        return pd.Categorical.from_codes(self.codes, categories, validate=False)

    def tolist(self) -> list[str | None]:
        values = self.vocabulary.values
        return [None if code == BLANK else values[code] for code in self.codes.tolist()]

    def pick(
        self, by_value: Sequence[object] | np.ndarray, blank: object, dtype: type
    ) -> np.ndarray:
        """Spreads a result for each of the vocabulary's values over the rows."""
        results: np.ndarray = np.empty(len(by_value) + 1, dtype)
        results[:-1] = by_value
        results[-1] = blank
        return results[self.codes]

    def where(self, test: Callable[[str], bool]) -> Flags:
        """Which rows pass a test of their canonical spelling. Blanks fail."""
        return self.pick(list(map(test, self.vocabulary.canonical)), False, bool)

    def is_one_of(self, values: Collection[str]) -> Flags:
        """Which rows have one of some values, spelt just so."""
        return self.pick([value in values for value in self.vocabulary.values], False, bool)

    @cached
    def values_in_use(self) -> list[str]:
        counts = np.bincount(self.codes + 1, minlength=1)[1:]
        return [self.vocabulary.values[code] for code in np.flatnonzero(counts).tolist()]

    def blanked(self, rows: Flags) -> "Text":
        return Text(np.where(rows, BLANK, self.codes), self.vocabulary)

    def in_one_spelling(self) -> "Text":
        """With values that differ only in spelling made one, in alphabetical order."""
        vocabulary, codes = self.vocabulary.in_one_spelling
        return Text(codes[self.codes], vocabulary)

    def compact(self) -> "Text":
        """With only the values that it uses, so that a few rows of a long column are cheap."""
        if len(self) >= len(self.vocabulary):
            return self
        return Text.of(self.tolist())

    def coded_by(self, vocabulary: Vocabulary) -> Integers:
        """Its codes in another vocabulary, where a value that is missing becomes a blank."""
        if vocabulary is self.vocabulary:
            return self.codes
        used = self.compact()
        codes = [vocabulary.code_of.get(value, BLANK) for value in used.vocabulary.values]
        return used.pick(codes, BLANK, np.int32)

    def followed_by(self, other: "Text") -> "Text":
        vocabulary = self.vocabulary.including(other.compact().vocabulary)
        return Text(np.concatenate([self.codes, other.coded_by(vocabulary)]), vocabulary)

    def with_values(self, rows: Integers, values: "Text") -> "Text":
        """A copy with other values in some rows. Where a row is named twice, the last counts."""
        vocabulary = self.vocabulary.including(values.compact().vocabulary)
        codes = self.codes.copy()
        codes[rows] = values.coded_by(vocabulary)
        return Text(codes, vocabulary)


@cache
def _numerals(limit: int) -> Vocabulary:
    return Vocabulary([str(number) for number in range(limit)])
