"""Running a file's rows, or a request's, through a model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np
import pandas as pd

from background.catalogue import Progress
from core import exports
from core.refusal import Refusal
from core.spelling import plain_name
from core.words import counted
from intake.files.table import JOINT, Table
from intake.parsing.findings import Findings
from scoring.builder.columns import Reading, TableReader
from scoring.ml.builder import Model
from scoring.ml.builder.variables import cells
from scoring.ml.builder.variables.terms import NumberTerm

ADDED = ["probability", "predicted", "notes"]
BROKEN = "Not scored: its cells don't line up with the header"


class ScoredRecord(TypedDict):
    probability: float
    predicted: str
    intercept: float
    contributions: dict[str, float]
    notes: list[str]


@dataclass(frozen=True)
class ScoredTable:
    model: Model
    reader: TableReader
    inputs: pd.DataFrame
    probability: pd.Series
    """By line, with NaN for a broken row."""
    remarks: dict[str, pd.Index]
    """The lines of which each is true."""

    @property
    def says_yes(self) -> pd.Series:
        return self.probability >= self.model.threshold

    @property
    def predicted(self) -> pd.Series:
        labels = np.where(self.says_yes, self.model.positive, self.model.negative)
        return pd.Series(labels, index=self.probability.index).where(self.probability.notna(), "")

    @property
    def notes(self) -> list[str]:
        notes = list(self.reader.findings.notes)
        for remark, lines in self.remarks.items():
            notes.append(f"{remark} ({counted(len(lines), 'row')}).")
        return notes

    def notes_by_line(self) -> dict[int, list[str]]:
        notes: dict[int, list[str]] = {}
        for remark, lines in self.remarks.items():
            for line in lines:
                notes.setdefault(line, []).append(f"{remark}.")
        return notes

    def csv_lines(self, progress: Progress) -> Iterator[str]:
        """The file's own cells and three more, with its separator and its decimal mark."""
        return exports.csv_lines(self._rows(progress), self.reader.table.separator or ",")

    def _rows(self, progress: Progress) -> Iterator[Sequence[object]]:
        table = self.reader.table
        taken = set(map(plain_name, table.names))
        yield table.names + [_unused(name, taken) for name in ADDED]

        predicted = self.predicted
        notes = self.notes_by_line()
        mark = "," if self.reader.mark == "comma" else "."
        for done, block in enumerate(table.blocks):
            progress("Writing the scored file", done / len(table.blocks))
            columns = [packed.split(JOINT) for packed in block.columns]
            probabilities = map(exports.as_cell, self.probability[block.lines].tolist())
            columns.append([cell.replace(".", mark) for cell in probabilities])
            columns.append(predicted[block.lines].tolist())
            columns.append([" ".join(notes.get(line, ())) for line in block.lines.tolist()])
            yield from zip(*columns, strict=True)


def score_file(model: Model, path: Path, reading: Reading, progress: Progress) -> ScoredTable:
    reader = TableReader.of_file(path, reading, model.columns, model.blanks, progress)
    present = set(map(plain_name, reader.table.names))
    absent = [name for name in model.columns if plain_name(name) not in present]
    if absent:
        needed = cells.listed(absent, cells.NAMES_LISTED)
        raise Refusal(f"The model needs {needed}, which the file does not have.")
    if not reader.table.blocks:
        raise Refusal("The file has a header and no rows.")
    progress("Scoring")
    return _scored(model, reader)


def score_records(model: Model, records: Sequence[Mapping[str, str]]) -> list[ScoredRecord]:
    """Numbers have a decimal point. A column that a record lacks is blank, and its notes say so."""
    given = {line: _cells_for(model, record, line) for line, record in enumerate(records, start=1)}
    rows = []
    for line, record in given.items():
        rows.append((line, [record.get(name, "") for name in model.columns]))
    reader = TableReader(
        Table.of(model.columns, rows),
        Findings(),
        {"decimal": "point"},
        model.blanks,
    )
    scored = _scored(model, reader)

    notes = scored.notes_by_line()
    predicted = scored.predicted
    contributions = model.contributions(scored.inputs).to_dict("index")
    results = []
    for line, record in given.items():
        absent = [name for name in model.columns if name not in record]
        on_absences = [f"{name} was not given, and counts as blank." for name in absent]
        results.append(
            ScoredRecord(
                probability=float(scored.probability[line]),
                predicted=predicted[line],
                intercept=model.intercept,
                contributions=contributions[line],
                notes=on_absences + notes.get(line, []),
            ),
        )
    return results


def _cells_for(model: Model, record: Mapping[str, str], line: int) -> dict[str, str]:
    """Those that the model reads, by its own spelling of their names."""
    by_plain_name = {plain_name(name): cell for name, cell in record.items()}
    given = {}
    for name in model.columns:
        cell = by_plain_name.get(plain_name(name))
        if cell is not None:
            given[name] = cell
    if not given:
        wanted = cells.listed(model.columns, cells.NAMES_LISTED)
        raise Refusal(f"Row {line} has none of the model's columns, which are {wanted}.")
    return given


def _scored(model: Model, reader: TableReader) -> ScoredTable:
    columns = {}
    remarks = {BROKEN: pd.Index(reader.findings.bad_lines)}
    for term in model.terms:
        name = cells.column_named(term.column, reader.table.names)
        if isinstance(term, NumberTerm):
            columns[name] = reader.numbers(name)
            remarks[f"{name} is not a number, and counts as blank"] = reader.unread[name].index
        else:
            columns[name] = reader.words(name, known=set(term.slots))
            is_rare = term.read(columns[name], model.blanks) == len(term.levels)
            remark = f"{name} has a value that was rare or unseen in training"
            remarks[remark] = columns[name].index[is_rare]
    inputs = pd.DataFrame(columns, index=reader.table.lines, copy=False)
    probability = model.probability(inputs).mask(inputs.index.isin(remarks[BROKEN]))
    remarks = {remark: lines for remark, lines in remarks.items() if len(lines)}
    return ScoredTable(model, reader, inputs, probability, remarks)


def _unused(name: str, taken: set[str]) -> str:
    """A file that was scored before keeps its earlier probability."""
    heading = name
    number = 1
    while plain_name(heading) in taken:
        number += 1
        heading = f"{name} ({number})"
    return heading
