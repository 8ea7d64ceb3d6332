"""What validation found: cells that stop a file, and adjustments worth a mention."""

from dataclasses import dataclass, field

import pandas as pd

from accounts.refusal import Refusal

QUOTED_LENGTH = 40
EXAMPLE_LINES = 3


@dataclass(frozen=True)
class Problem:
    line: int
    column: str
    cause: str

    def __str__(self) -> str:
        return f"Line {self.line}, {self.column}: {self.cause}"


@dataclass
class Findings:
    problems: dict[tuple[int, str], Problem] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def reject(self, line: int, column: str, cause: str) -> None:
        """A cell's first problem stands, because later ones tend to follow from it."""
        self.problems.setdefault((line, column), Problem(line, column, cause))

    def reject_where(self, rows: pd.Series, column: str, cause: str) -> None:
        for line in rows.index[rows]:
            self.reject(line, column, cause)

    def reject_cells(self, cells: pd.Series, column: str, cause: str) -> None:
        for line, cell in cells.items():
            self.reject(line, column, f"{quoted(cell)} {cause}")

    def note_where(self, rows: pd.Series, what: str) -> None:
        if count := int(rows.sum()):
            examples = ", ".join(map(str, rows.index[rows][:EXAMPLE_LINES])) + (", …" if count > EXAMPLE_LINES else "")
            where = f"1 row: line {examples}" if count == 1 else f"{count:,} rows: lines {examples}"
            self.notes.append(f"{what} ({where}).")

    def refuse_if_any_problem(self) -> None:
        if self.problems:
            problems = sorted(self.problems.values(), key=lambda problem: problem.line)
            count = len({problem.line for problem in problems})
            rows = "1 row has" if count == 1 else f"{count:,} rows have"
            raise Refusal("\n".join([f"Nothing was loaded, because {rows} a problem.", *map(str, problems)]))


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= QUOTED_LENGTH else f"{cell[:QUOTED_LENGTH]}…")
