"""From a table of text to a typed batch, a column at a time."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from core.refusal import Refusal
from core.words import quoted
from intake import limits
from intake.files.table import Table
from intake.kinds import UNDATED, Batch, Kind
from intake.parsing.cells import Reader
from intake.parsing.findings import Findings, Question
from intake.parsing.mapping import Layout, Mapping
from intake.parsing.totals import without_totals


def validate(
    table: Table, kind: Kind, mapping: Mapping, known_attributes: Collection[str], zone: str, findings: Findings
) -> tuple[Batch, Mapping]:
    """Also returns the mapping with what the file itself has settled, for days when a file does not."""
    table = table.with_missing(mapping.missing)
    layout = mapping.layout(table.names, kind.names, known_attributes, findings)
    findings.names = layout.fields
    if kind.names[0] not in layout.fields:
        raise _lacks(kind, kind.names[0])
    reader = Reader(table, kind, layout, mapping, zone, findings)
    lines = table.lines
    typed = pd.DataFrame({own.name: reader.field(own.name, own.type).reindex(lines) for own in kind.columns}, lines)
    if table.is_from_a_file:
        typed = without_totals(typed, table, kind, layout, findings)
    other_status = _apply_statuses(typed, table, kind, layout, findings)

    new_attributes = [name for name in layout.attributes if name not in known_attributes]
    if len(known_attributes) + len(new_attributes) > limits.COLUMNS:
        raise Refusal(f"With this file, {kind.job} would have more than {limits.COLUMNS} attributes. Ignore some.")
    batch = Batch(
        typed=typed,
        present=set(layout.fields),
        attribute_names=list(layout.attributes),
        new_attributes=new_attributes,
        read_attributes=reader.attributes,
        part_size=table.block_size,
        findings=findings,
        other_status=other_status,
        states={
            sets: [
                replace(s, column=name)
                for s in layout.statuses
                if s.sets == sets and (name := layout.state_name(s.column))
            ]
            for sets in other_status
        },
    )
    return batch, replace(mapping, fields=mapping.fields | layout.fields, habits=reader.habits)


def require(batch: Batch, kind: Kind, name: str, rows: np.ndarray | bool = True) -> None:
    """Insists on a value in a column, for all rows or for some."""
    lacking = batch.typed[name].isna() & rows
    for_new = "" if name in batch.present or rows is True else ", because this id is new"
    if name not in batch.present and lacking.all() and len(lacking):
        raise _lacks(kind, name, " None of its ids is stored yet." * bool(for_new))
    batch.findings.reject_where(lacking, name, f"needs a value{for_new}.")


def _apply_statuses(
    typed: pd.DataFrame, table: Table, kind: Kind, layout: Layout, findings: Findings
) -> dict[str, pd.Index]:
    settable, filled = [c.name for c in kind.columns if c.status_hints is not None], dict[str, pd.Index]()
    for status in layout.statuses:
        if status.sets not in settable:
            raise Refusal(f"A status cannot set {status.sets}. It can set {', '.join(settable) or 'nothing here'}.")
        if kind.rows_are_dated and status.sets not in filled:
            # A log's own column of that name holds the final value on every row.
            typed[status.sets] = np.nan
        marked = pd.Index([], dtype="int64")
        filled.setdefault(status.sets, marked)
        for cells in table.column(status.column):
            marked = marked.append(cells.index[cells.isin(list(filter(status.matches, cells.unique())))])
            if layout.state_name(status.column):
                filled[status.sets] = filled[status.sets].append(cells.index)
        if marked.empty:
            findings.note(f"No row has {quoted(status.value)} in {status.column}")
        typed[status.sets] = typed[status.sets].mask(typed.index.isin(marked) & typed[status.sets].isna(), UNDATED)
    return {name: typed.index[typed.index.isin(lines) & typed[name].isna()] for name, lines in filled.items()}


def _lacks(kind: Kind, name: str, remark: str = "") -> Question:
    required = ", ".join(column.name for column in kind.columns if column.required)
    return Question(f"No column is known to hold {name}. New {kind.name} need {required}.{remark}", "map", [name])
