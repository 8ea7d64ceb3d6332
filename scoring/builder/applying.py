"""Running a file's rows, or a request's, through a model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from background.catalogue import Progress
from core import exports
from core.refusal import Refusal
from core.spelling import canonical, plain_name
from core.words import counted
from intake.files.table import JOINT, Table
from intake.parsing.findings import Findings
from scoring.builder.columns import Columns
from scoring.ml.builder import Model
from scoring.ml.builder.variables import cells
from scoring.ml.builder.variables.terms import Category, Number

ADDED = ["probability", "predicted", "notes"]
BROKEN = "Not scored: its cells don't line up with the header"


@dataclass(frozen=True)
class Scored:
    model: Model
    columns: Columns
    inputs: pd.DataFrame
    probability: pd.Series
    """By line, with NaN for a broken row."""
    remarks: dict[str, pd.Index]
    """The lines of which each is true."""

    @property
    def predicted(self) -> pd.Series:
        labels = np.where(self.probability >= self.model.threshold, self.model.positive, self.model.negative)
        return pd.Series(labels, index=self.probability.index).where(self.probability.notna(), "")

    @property
    def notes(self) -> list[str]:
        counts = [f"{remark} ({counted(len(lines), 'row')})." for remark, lines in self.remarks.items()]
        return [*self.columns.findings.notes, *counts]

    def notes_by_line(self) -> dict[int, list[str]]:
        notes: dict[int, list[str]] = {}
        for remark, lines in self.remarks.items():
            for line in lines:
                notes.setdefault(line, []).append(f"{remark}.")
        return notes

    def csv_lines(self, progress: Progress) -> Iterator[str]:
        """The file's own cells and three more, with its separator and its decimal mark."""
        return exports.csv_lines(self._rows(progress), self.columns.table.separator or ",")

    def _rows(self, progress: Progress) -> Iterator[Sequence[object]]:
        table, predicted, notes = self.columns.table, self.predicted, self.notes_by_line()
        mark = "," if self.columns.mark == "comma" else "."
        taken = set(map(plain_name, table.names))
        yield [*table.names, *(_unused(name, taken) for name in ADDED)]
        for done, block in enumerate(table.blocks):
            progress("Writing the scored file", done / len(table.blocks))
            yield from zip(
                *(packed.split(JOINT) for packed in block.columns),
                (exports.as_cell(own).replace(".", mark) for own in self.probability[block.lines].tolist()),
                predicted[block.lines].tolist(),
                (" ".join(notes.get(line, ())) for line in block.lines.tolist()),
                strict=True,
            )


def score_file(model: Model, path: Path, reading: Mapping[str, Any], progress: Progress) -> Scored:
    columns = Columns.of_file(path, reading, model.columns, model.blanks, progress)
    present = set(map(plain_name, columns.table.names))
    if absent := [name for name in model.columns if plain_name(name) not in present]:
        raise Refusal(f"The model needs {cells.listed(absent, cells.NAMES_LISTED)}, which the file does not have.")
    if not columns.table.blocks:
        raise Refusal("The file has a header and no rows.")
    progress("Scoring")
    return _scored(model, columns)


def score_records(model: Model, records: Sequence[Mapping[str, str]]) -> list[dict[str, Any]]:
    """Their numbers have a decimal point. A column that a record lacks is blank, and its notes say so."""
    plain = [{plain_name(name): cell for name, cell in record.items()} for record in records]
    names = {plain_name(name): name for name in model.columns}
    for number, record in enumerate(plain, start=1):
        if names.keys().isdisjoint(record):
            wanted = cells.listed(model.columns, cells.NAMES_LISTED)
            raise Refusal(f"Row {number} has none of the model's columns, which are {wanted}.")
    table = Table.of(model.columns, enumerate(([record.get(name, "") for name in names] for record in plain), start=1))
    scored = _scored(model, Columns(table, Findings(), {"decimal": "point"}, model.blanks))
    notes, parts, predicted = scored.notes_by_line(), model.contributions(scored.inputs), scored.predicted
    return [
        {
            "probability": float(scored.probability[line]),
            "predicted": predicted[line],
            "intercept": model.intercept,
            "contributions": own,
            "notes": [
                *(f"{name} was not given, and counts as blank." for key, name in names.items() if key not in record),
                *notes.get(line, ()),
            ],
        }
        for line, record, own in zip(parts.index, plain, parts.to_dict("records"), strict=True)
    ]


def _scored(model: Model, columns: Columns) -> Scored:
    read, remarks = {}, {BROKEN: pd.Index(columns.findings.bad_lines)}
    for term in model.terms:
        name = cells.column_named(term.column, columns.table.names)
        if isinstance(term, Number):
            read[name] = columns.numbers(name)
            remarks[f"{name} is not a number, and counts as blank"] = columns.unread[name].index
        else:
            read[name] = columns.words(name, {canonical(value) for level in term.levels for value in level.values})
            remarks[f"{name} has a value that was rare or unseen in training"] = _rare(term, read[name], model)
    inputs = pd.DataFrame(read, index=columns.table.lines, copy=False)
    probability = model.probability(inputs).mask(inputs.index.isin(remarks[BROKEN]))
    return Scored(model, columns, inputs, probability, {key: lines for key, lines in remarks.items() if len(lines)})


def _rare(term: Category, column: pd.Series, model: Model) -> pd.Index:
    return column.index[term.read(column, model.blanks) == len(term.levels)]


def _unused(name: str, taken: set[str]) -> str:
    """A file that was scored before keeps its earlier probability."""
    return next(own for own in chain([name], (f"{name} ({n})" for n in count(2))) if plain_name(own) not in taken)
