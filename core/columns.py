"""Named arrays of one length.

Code that must be quick for one row as well as for a million works on these.

Each step in pandas costs a tenth of a millisecond however few the rows, and a request has only a
few milliseconds. Training and reports, which always have many rows, use the `frame`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Integers, Selection
from core.caching import cached
from core.text import BLANK, Text, Vocabulary

BLANKS: dict[Any, int] = {None: BLANK, "": BLANK}
ROWS_IN_A_BLOCK = 500

Array = np.ndarray | Text
NamedRow = SimpleNamespace
"""One row's values by name, with its `key`."""


class Columns:
    """A column is reached as `orders["due_at"]` or as `orders.due_at`.

    Nothing changes one in place.
    """

    def __init__(self, keys: Integers, arrays: Mapping[str, Array]) -> None:
        self.keys = keys
        self.arrays = arrays

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Columns":
        arrays: dict[str, Array] = {}
        for name, column in frame.items():
            is_text = isinstance(column.dtype, pd.CategoricalDtype)
            arrays[name] = Text.from_series(column) if is_text else column.to_numpy()
        return cls(frame.index.to_numpy(), arrays)

    @classmethod
    def of_text(cls, keys: Integers, rows: list[dict[str, str]], names: Iterable[str]) -> "Columns":
        """A column for each name. It is blank in the rows that lack it."""
        # Each new value takes the next code.
        code_of = {name: defaultdict(count().__next__, BLANKS) for name in names}
        codes: dict[str, np.ndarray] = {name: np.empty(len(rows), np.int32) for name in code_of}
        # A block of rows stays in the processor's cache while each of its columns is read.
        for first in range(0, len(rows), ROWS_IN_A_BLOCK):
            block = rows[first : first + ROWS_IN_A_BLOCK]
            for name, known in code_of.items():
                codes[name][first : first + len(block)] = [known[row.get(name)] for row in block]
        arrays = {}
        for name, known in code_of.items():
            arrays[name] = Text(codes[name], Vocabulary(list(known)[len(BLANKS) :]))
        return cls(keys, arrays)

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __contains__(self, name: str) -> bool:
        return name in self.arrays

    def __getitem__(self, name: str) -> Any:
        return self.arrays[name]

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["arrays"][name]
        except KeyError:
            raise AttributeError(name) from None

    def text(self, name: str) -> Text:
        """All blanks if there is no such column."""
        return self[name] if name in self.arrays else Text.blank(len(self))

    def take(self, rows: Selection) -> "Columns":
        return Columns(self.keys[rows], {name: array[rows] for name, array in self.arrays.items()})

    def only(self, names: Iterable[str]) -> "Columns":
        return Columns(self.keys, {name: self.arrays[name] for name in names})

    def without(self, names: Collection[str]) -> "Columns":
        return self.only(name for name in self.arrays if name not in names)

    def adding(self, arrays: Mapping[str, Array]) -> "Columns":
        """With more columns, or with others in place of those of the same name."""
        return Columns(self.keys, {**self.arrays, **arrays})

    def followed_by(self, other: "Columns") -> "Columns":
        """Both sets of rows.

        A column that only one of them has must be text, and is blank in the other.
        """
        arrays: dict[str, Array] = {}
        for name, array in {**self.arrays, **other.arrays}.items():
            if isinstance(array, Text):
                arrays[name] = self.text(name).followed_by(other.text(name))
            else:
                arrays[name] = np.concatenate([self[name], other[name]])
        return Columns(np.concatenate([self.keys, other.keys]), arrays)

    def rows(self) -> list[NamedRow]:
        names = ["key", *self.arrays]
        return [NamedRow(**dict(zip(names, cells, strict=True))) for cells in self._cells()]

    def filled(self) -> list[dict[str, str]]:
        """Each row of text without its blanks."""
        return [
            {name: cell for name, cell in zip(self.arrays, cells, strict=True) if cell is not None}
            for _, *cells in self._cells()
        ]

    @cached
    def frame(self) -> pd.DataFrame:
        """Indexed by key, with `Text` as categories."""
        index = pd.Index(self.keys)
        columns = {}
        for name, array in self.arrays.items():
            values = array.categorical if isinstance(array, Text) else array
            columns[name] = pd.Series(values, index, dtype=values.dtype, copy=False)
        return pd.DataFrame(columns, index, copy=False)

    def _cells(self) -> Iterator[tuple[Any, ...]]:
        columns = [array.tolist() for array in self.arrays.values()]
        return zip(self.keys.tolist(), *columns, strict=True)
