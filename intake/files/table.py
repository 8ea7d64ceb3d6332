"""A file's cells, as text, packed so that millions of rows take no more memory than the file itself."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, islice
from typing import Self

import numpy as np
import pandas as pd

from core.refusal import Refusal
from core.spelling import tidy
from intake import limits

Row = tuple[int, Sequence[str]]
"""The line on which a row starts, and its cells."""

JOINT = "\0"
ROWS_IN_A_BLOCK = 20_000
CELLS_IN_A_BLOCK = 500_000
SAMPLE = 500
BLOCKS_SAMPLED = 25
# Exports, ours among them, keep a spreadsheet from reinterpreting a cell by writing ="007" or '=x.
KEPT_AS_TEXT = re.compile(r'(?<![^\0])(?:="([^"\0]*)"(?![^\0])|\'(?=[=+@\d-]))')


@dataclass(frozen=True)
class Block:
    lines: pd.Index
    columns: list[str]
    """Each is all of its cells, joined. A Python string for every cell would take five times the room."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    blocks: list[Block]
    separator: str = ""
    """Blank unless it was read from delimited text."""
    is_from_a_file: bool = False
    missing: frozenset[str] = field(default_factory=frozenset)
    """Words that count as a blank cell, in lower case."""

    @classmethod
    def of(cls, names: list[str], rows: Iterable[Row]) -> Self:
        """Every row must have a cell for each name."""
        blocks, rows, count = [], iter(rows), 0
        while block := _block(islice(rows, _block_size(names)), len(names)):
            blocks.append(block)
            if (count := count + len(block.lines)) > limits.ROWS:
                raise Refusal(f"The file has more than {limits.ROWS:,} rows. Split it, and load the parts in turn.")
        return cls(names, blocks)

    @cached_property
    def lines(self) -> pd.Index:
        return pd.Index([], dtype="int64").append([block.lines for block in self.blocks])

    @property
    def block_size(self) -> int:
        return _block_size(self.names)

    def with_missing(self, words: Iterable[str]) -> Self:
        return replace(self, missing=frozenset(word.strip().casefold() for word in words))

    def without(self, lines: Collection[int]) -> Self:
        blocks = []
        for block in self.blocks:
            if (kept := ~block.lines.isin(lines)).all():
                blocks.append(block)
            elif kept.any():
                columns = [JOINT.join(compress(cells.split(JOINT), kept)) for cells in block.columns]
                blocks.append(Block(block.lines[kept], columns))
        return replace(self, blocks=blocks)

    def packed(self, name: str) -> Iterator[tuple[pd.Index, str]]:
        """Each block's lines and joined cells, for work that is quicker on one string than on every cell."""
        place = self.names.index(name)
        return ((block.lines, block.columns[place]) for block in self.blocks)

    def column(self, name: str) -> Iterator[pd.Series]:
        """A block at a time, indexed by line, without its blanks."""
        return (self._unpack(block, name).dropna() for block in self.blocks)

    def sample(self, name: str) -> list[str]:
        """Some filled cells from all over a column."""
        filled = [cells for lines, cells in self.packed(name) if len(cells) >= len(lines)]
        filled, found = filled[:: len(filled) // BLOCKS_SAMPLED + 1], []
        for packed in filled:
            cells = list(filter(None, packed.split(JOINT)))
            found += cells[:: max(len(cells) // (SAMPLE // len(filled) + 1), 1)]
        return [cell for cell in found if cell.casefold() not in self.missing]

    def rows(self, lines: pd.Index, names: Sequence[str]) -> pd.DataFrame:
        """The cells on some lines, with NaN for blanks."""
        parts = []
        for block in self.blocks:
            if (wanted := lines[(lines >= block.lines[0]) & (lines <= block.lines[-1])]).size:
                positions = np.searchsorted(block.lines, wanted)
                cells = {name: self._unpack(block, name).to_numpy()[positions] for name in names}
                parts.append(pd.DataFrame(cells, index=wanted, dtype=object))
        return pd.concat(parts).loc[lines] if parts else pd.DataFrame(index=lines, columns=list(names), dtype=object)

    def _unpack(self, block: Block, name: str) -> pd.Series:
        cells = np.array(block.columns[self.names.index(name)].split(JOINT), dtype=object)
        blank = cells == ""
        if self.missing:
            blank |= np.array([cell.casefold() in self.missing for cell in cells])
        cells[blank] = np.nan
        return pd.Series(cells, index=block.lines, name=name, dtype=object, copy=False)


def _block_size(names: list[str]) -> int:
    return min(ROWS_IN_A_BLOCK, CELLS_IN_A_BLOCK // max(len(names), 1))


def _block(rows: Iterable[Row], width: int) -> Block | None:
    # One flat list, because keeping a list for each row would keep the garbage collector busy.
    lines, cells = [], list[str]()
    for line, own in rows:
        lines.append(line)
        cells += own
    return Block(pd.Index(np.array(lines)), [_pack(cells[place::width]) for place in range(width)]) if lines else None


def _pack(cells: Iterable[str]) -> str:
    packed = tidy(JOINT.join(map(str.strip, cells)))
    return KEPT_AS_TEXT.sub(r"\1", packed) if '="' in packed or "'" in packed else packed
