"""What checking a file found: bad rows, questions for whoever loads it, and adjustments."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import merge
from itertools import groupby
from operator import attrgetter

import numpy as np

from core.arrays import Flags, Integers
from core.refusal import Refusal
from core.words import QUOTED_LENGTH, counted, quoted
from intake.files.table import Cells

WHOLE_ROW = "whole row"
QUOTED_CELLS = 100
EXAMPLE_LINES = 3

Lines = Integers | Sequence[int]


class Question(Refusal):
    """The file can be read in more than one way, and guessing could be silently wrong."""

    def __init__(self, cause: str, option: str, answers: Iterable[str] = ()) -> None:
        super().__init__(cause)
        self.option = option
        self.answers = list(answers)


@dataclass(frozen=True)
class Problem:
    line: int
    column: str
    cause: str

    def __str__(self) -> str:
        return f"Line {self.line}, {self.column}: {self.cause}"


@dataclass(frozen=True)
class Rejection:
    """One fault on many lines. A file can have millions, so only the first cells are kept."""

    column: str
    fault: str
    lines: Integers
    cells: dict[int, str]

    def __iter__(self) -> Iterator[Problem]:
        for line in map(int, self.lines):
            subject = quoted(self.cells[line]) if line in self.cells else "It"
            yield Problem(line, self.column, f"{subject} {self.fault}")


@dataclass
class Note:
    """Where an adjustment was made. One about the whole file has no rows."""

    rows: int = 0
    examples: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        if not self.rows:
            return ""
        lines = ", ".join(map(str, self.examples))
        if self.rows > len(self.examples):
            lines += ", …"
        noun = "line" if self.rows == 1 else "lines"
        return f" ({counted(self.rows, 'row')}: {noun} {lines})"


@dataclass
class Findings:
    names: dict[str, str] = field(default_factory=dict)
    """What the file calls each of the kind's columns, so that messages use the reader's words."""
    question: Question | None = None
    """One that still leaves the file readable enough for a preview."""
    _rejections: list[Rejection] = field(default_factory=list)
    _notes: dict[str, Note] = field(default_factory=dict)

    def name(self, column: str) -> str:
        return self.names.get(column, column)

    def reject(self, lines: Lines, column: str, fault: str) -> None:
        """`fault` continues a sentence about the cell, such as "needs a value."."""
        if len(lines):
            self._rejections.append(Rejection(self.name(column), fault, np.sort(lines), {}))

    def reject_cells(self, cells: Cells, fault: str) -> None:
        if not cells.values:
            return
        shown = {}
        for line, cell in zip(cells.lines[:QUOTED_CELLS].tolist(), cells.values, strict=False):
            shown[line] = cell[: QUOTED_LENGTH + 1]
        self._rejections.append(Rejection(self.name(cells.column), fault, cells.lines, shown))

    def excuse(self, lines: Lines) -> None:
        """Withdraws the complaints about rows that turn out not to be data."""
        remaining = []
        for rejection in self._rejections:
            kept = rejection.lines[~np.isin(rejection.lines, lines)]
            if len(kept):
                remaining.append(replace(rejection, lines=kept))
        self._rejections = remaining

    @property
    def bad_lines(self) -> Integers:
        if not self._rejections:
            return np.empty(0, np.int64)
        return np.unique(np.concatenate([rejection.lines for rejection in self._rejections]))

    def is_bad(self, lines: Integers) -> Flags:
        """The lines must be in order."""
        is_bad = np.zeros(len(lines), dtype=bool)
        if not len(lines):
            return is_bad
        for rejection in self._rejections:
            start, stop = lines.searchsorted([rejection.lines[0], rejection.lines[-1] + 1])
            if start < stop:
                is_bad[start:stop] |= np.isin(lines[start:stop], rejection.lines)
        return is_bad

    def problems(self) -> Iterator[Problem]:
        """In file order. A cell's first problem stands, since later ones tend to follow from it."""
        by_line = attrgetter("line")
        for _, on_a_line in groupby(merge(*self._rejections, key=by_line), key=by_line):
            first: dict[str, Problem] = {}
            for problem in on_a_line:
                first.setdefault(problem.column, problem)
            yield from first.values()

    def note(self, what: str) -> None:
        self._notes.setdefault(what, Note())

    def note_rows(self, lines: Lines, what: str) -> None:
        if not len(lines):
            return
        note = self._notes.setdefault(what, Note())
        note.rows += len(lines)
        note.examples.extend(lines[: EXAMPLE_LINES - len(note.examples)])

    @property
    def notes(self) -> list[str]:
        return [f"{what}{note}." for what, note in self._notes.items()]
