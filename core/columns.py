"""Named arrays of one length.

Code that must be quick for one row as well as for a million works on these.

Each step in pandas costs a tenth of a millisecond however few the rows, and a request has only a
few milliseconds. Training and reports, which always have many rows, use the `frame`.
"""

from collections import namedtuple
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, islice, repeat
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd

from core.arrays import Integers, Selection
from core.caching import cached
from core.text import Text

ROWS_IN_A_BLOCK = 50

Array = np.ndarray | Text


class NamedRow(Protocol):
    """One row's values by name, with its `key`."""

    def __getattr__(self, name: str) -> Any: ...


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
    def of_text(
        cls, keys: Integers, rows: Iterable[dict[str, str]], names: Iterable[str] | None = None
    ) -> "Columns":
        """A column for each name, or for all that the rows have. A row that lacks one is blank."""
        packed: dict[str, list[str]] = {name: [] for name in names or ()}
        rows = iter(rows)
        # Packed text takes a tenth of the room of dicts, so each step stays in the processor's
        # cache. No stored text holds a NUL.
        for first in range(0, len(keys), ROWS_IN_A_BLOCK):
            block = list(islice(rows, ROWS_IN_A_BLOCK))
            if names is None:
                for name in dict.fromkeys(chain.from_iterable(block)):
                    if name not in packed:
                        packed[name] = [""] * first
            table = [map(row.get, packed, repeat("")) for row in block]
            for pieces, column in zip(packed.values(), zip(*table, strict=True), strict=True):
                pieces.append("\0".join(column))
        arrays = {}
        for name, pieces in packed.items():
            cells = "\0".join(pieces).split("\0") if pieces else []
            arrays[name] = Text.of(cells)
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
        return list(map(_row_maker(*self.arrays), self._cells()))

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


@cache
def _row_maker(*names: str) -> Callable[[Iterable[object]], Any]:
    """A name that is no identifier is left out of reach."""
    return cast(Any, namedtuple)("Row", ["key", *names], rename=True)._make
