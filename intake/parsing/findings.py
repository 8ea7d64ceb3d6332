"""What checking a file found: bad rows, questions for whoever loads it, and adjustments worth a mention."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from heapq import merge
from itertools import groupby

import numpy as np
import pandas as pd

from core.refusal import Refusal
from core.words import QUOTED_LENGTH, counted, quoted

WHOLE_ROW = "whole row"
QUOTED_CELLS = 100
EXAMPLE_LINES = 3


class Question(Refusal):
    """The file can be read in more than one way, and guessing could be silently wrong."""

    def __init__(self, cause: str, option: str, answers: Iterable[str] = ()) -> None:
        super().__init__(cause)
        self.option, self.answers = option, list(answers)


@dataclass(frozen=True)
class Problem:
    line: int
    column: str
    cause: str

    def __str__(self) -> str:
        return f"Line {self.line}, {self.column}: {self.cause}"


@dataclass(frozen=True)
class Rejection:
    """One fault on many lines. A file can have millions, so only the first cells are kept for quoting."""

    column: str
    fault: str
    lines: pd.Index
    cells: dict[int, str]

    def __iter__(self) -> Iterator[Problem]:
        for line in self.lines:
            subject = quoted(self.cells[line]) if line in self.cells else "It"
            yield Problem(int(line), self.column, f"{subject} {self.fault}")


@dataclass
class Findings:
    names: dict[str, str] = field(default_factory=dict)
    """What the file calls each of the kind's columns, so that messages use the reader's own words."""
    question: Question | None = None
    """One that still leaves the file readable enough for a preview."""
    _rejections: list[Rejection] = field(default_factory=list)
    _notes: dict[str, tuple[int, list[int]]] = field(default_factory=dict)

    def for_a_second_look(self) -> "Findings":
        """Knows the same bad rows, and keeps what it finds again to itself."""
        return Findings(self.names, _rejections=list(self._rejections))

    def name(self, column: str) -> str:
        return self.names.get(column, column)

    def reject(self, lines: Iterable[int], column: str, fault: str) -> None:
        """`fault` continues a sentence about the cell, such as "needs a value."."""
        if (lines := pd.Index(lines, dtype="int64")).size:
            self._rejections.append(Rejection(self.name(column), fault, lines.sort_values(), {}))

    def reject_where(self, rows: pd.Series, column: str, fault: str) -> None:
        self.reject(rows.index.to_numpy()[rows.to_numpy(bool)], column, fault)

    def reject_cells(self, cells: pd.Series, column: str, fault: str) -> None:
        if cells.size:
            shown = cells.head(QUOTED_CELLS).str[: QUOTED_LENGTH + 1].to_dict()
            self._rejections.append(Rejection(self.name(column), fault, cells.index.sort_values(), shown))

    def excuse(self, lines: pd.Index) -> None:
        """Withdraws the complaints about rows that turn out not to be data."""
        self._rejections = [Rejection(r.column, r.fault, r.lines.difference(lines), r.cells) for r in self._rejections]

    @property
    def bad_lines(self) -> pd.Index:
        return pd.Index(np.unique(np.concatenate([[], *(r.lines for r in self._rejections)])), dtype="int64")

    def is_bad(self, lines: pd.Index) -> np.ndarray:
        if not self._rejections:
            return np.zeros(len(lines), dtype=bool)
        first, last = lines.min(), lines.max()
        nearby = (r.lines for r in self._rejections if r.lines.size and r.lines[0] <= last and r.lines[-1] >= first)
        return lines.isin(np.concatenate([[], *nearby]))

    def problems(self) -> Iterator[Problem]:
        """In file order. A cell's first problem stands, because later ones tend to follow from it."""
        for _, on_a_line in groupby(merge(*self._rejections, key=_line), key=_line):
            first: dict[str, Problem] = {}
            for problem in on_a_line:
                first.setdefault(problem.column, problem)
            yield from first.values()

    def note(self, what: str) -> None:
        self._notes.setdefault(what, (0, []))

    def note_where(self, rows: pd.Series, what: str) -> None:
        if (lines := rows.index[rows]).size:
            count, examples = self._notes.get(what, (0, []))
            self._notes[what] = count + len(lines), [*examples, *lines[:EXAMPLE_LINES]][:EXAMPLE_LINES]

    @property
    def notes(self) -> list[str]:
        return [f"{what}{_where(*rows)}." for what, rows in self._notes.items()]


def _line(problem: Problem) -> int:
    return problem.line


def _where(count: int, examples: list[int]) -> str:
    lines = ", ".join(map(str, examples)) + (", …" if count > len(examples) else "")
    return f" ({counted(count, 'row')}: line{'s' * (count > 1)} {lines})" if count else ""
