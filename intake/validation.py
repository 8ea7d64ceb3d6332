"""From a table of text to a typed batch, a column at a time."""

import re
from dataclasses import dataclass

import pandas as pd

from accounts.refusal import Refusal
from intake.findings import Findings, quoted
from intake.kinds import Batch, Column, Kind, Type
from intake.quantities import DecimalMark, with_plain_numbers
from intake.reading import plain_name
from intake.times import DateOrder, read_times

LONGEST_NAME = 200
ROUNDED_BY_A_SPREADSHEET = re.compile(r"\d[.,]\d+[eE]\+\d\d")


@dataclass(frozen=True)
class Options:
    """What a file cannot say for itself."""

    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    corrects: bool = False
    """Whether its values replace those that known items arrived with, instead of being later changes."""
    separator: str = ","


def validate(
    table: pd.DataFrame, kind: Kind, known_attributes: list[str], zone: str, options: Options, findings: Findings
) -> Batch:
    if too_long := [name for name in table if len(name) > LONGEST_NAME]:
        raise Refusal(f"The column name {quoted(too_long[0])} is longer than {LONGEST_NAME} characters.")
    own = [column.name for column in kind.columns]
    # A column keeps the spelling that it first came with, because rules and models refer to it by name.
    names = {plain_name(name): name for name in [*known_attributes, *own]}
    table = table.rename(columns=lambda name: names.get(plain_name(name), name))
    cells = table.reindex(columns=own).astype(object)
    typed = {column.name: _read(cells[column.name], column, zone, options, findings) for column in kind.columns}
    attributes = with_plain_numbers(table.drop(columns=own, errors="ignore"), options.decimal, options.separator)
    return Batch(
        typed=pd.DataFrame(typed, index=table.index),
        attributes=attributes,
        present=set(own) & set(table),
        new_attributes=[name for name in attributes if name not in known_attributes],
        corrects=options.corrects,
        findings=findings,
    )


def require(batch: Batch, kind: Kind, name: str, rows: pd.Series | bool = True) -> None:
    """Insists on a value in a column, for all rows or for some."""
    lacking = batch.typed[name].isna() & rows
    if name not in batch.present and lacking.all() and len(lacking):
        required = ", ".join(column.name for column in kind.columns if column.required)
        raise Refusal(f"The file has no {name} column. A file of {kind.name} needs {required}.")
    batch.findings.reject_where(lacking, name, "It needs a value.")


def _read(cells: pd.Series, column: Column, zone: str, options: Options, findings: Findings) -> pd.Series:
    if column.type is not Type.TEXT:
        return read_times(cells, zone, options.dates, findings, deadlines=column.type is Type.DEADLINE)
    too_long = cells.map(len, na_action="ignore") > LONGEST_NAME
    findings.reject_cells(cells[too_long], column.name, f"is longer than {LONGEST_NAME} characters.")
    rounded = cells.map(ROUNDED_BY_A_SPREADSHEET.fullmatch, na_action="ignore").notna()
    findings.reject_cells(cells[rounded], column.name, "has lost digits in a spreadsheet. Export it as text.")
    return cells.mask(too_long | rounded)
