"""Telling totals and remarks from the rows of a table."""

import re

import numpy as np
import pandas as pd

from intake.files.table import JOINT, Table
from intake.kinds import Kind
from intake.parsing import quantities
from intake.parsing.findings import Findings
from intake.parsing.mapping import Layout

TOTAL = re.compile(
    r"(?:grand |sub-? ?)?(?:totals?|totaal|totale|sum|summe|suma|gesamt\w*|average|count)(?:[\s:(].{0,40})?", re.I
)
REMARK = re.compile(r".*\S[ :].* .*|\(.*\)|[-=*#_` ]+.*|\d+ \w+", re.DOTALL)
LINES_IN_A_FOOTER = 10
MOST_TOTALS = 10_000
COLUMNS_WITH_LABELS = 3
ROWS_COMPARED = 200
SUM_TOLERANCE = 1e-4
IN_EVERY_TOTAL = ("tota", "sum", "gesamt", "average", "count")


def without_totals(typed: pd.DataFrame, table: Table, kind: Kind, layout: Layout, findings: Findings) -> pd.DataFrame:
    """Drops rows that are labelled as totals, and sums and remarks below the table. None of them has a time."""
    dated = [column.name for column in kind.columns if column.type.is_time and column.name in layout.fields]
    # A sum that strays into a column of times can read as a spreadsheet's count of days, so only required ones count.
    dated = [column.name for column in kind.columns if column.required and column.name in dated] or dated
    timeless = typed.index[typed[dated].isna().all(axis="columns")][-MOST_TOTALS:]
    not_data, below_the_table = [], typed.index[-LINES_IN_A_FOOTER:].tolist()
    for line, row in table.rows(timeless, table.names).iloc[::-1].iterrows():
        cells = row.dropna().tolist() or [""]
        is_last = below_the_table[-1:] == [line]
        is_remark = len(cells) == 1 and len(row) > 1 and REMARK.fullmatch(cells[0])
        reference = row.fillna("")[layout.fields[kind.names[0]]]
        is_sum = not reference and quantities.holds_numbers(cells)
        # Without a column of times to go by, "Total Wine" beside an id is a customer.
        is_total = TOTAL.fullmatch(cells[0]) and (dated or reference in ("", cells[0]))
        if is_total or (is_last and (is_remark or is_sum)):
            not_data.append(line)
            if is_last:
                below_the_table.pop()
    _excuse(not_data, findings)
    return typed.drop(not_data) if not_data else typed


def without_any_totals(table: Table, findings: Findings) -> Table:
    """The same for a table of no known kind, in which "Average" may well be a value like any other."""
    lines = table.lines
    labelled = _labelled_as_totals(table)
    footer = table.rows(lines[-LINES_IN_A_FOOTER:], table.names)
    not_data, suspects = [], labelled.index.union(footer.index)
    usual = table.rows(lines.difference(suspects)[:ROWS_COMPARED], table.names)
    always_filled = usual.columns[usual.notna().all()] if len(usual) else usual.columns[:0]
    has_numbers = {name: quantities.holds_numbers(usual[name].dropna().tolist()) for name in table.names}

    for line, row in table.rows(labelled.index, table.names).iterrows():
        label, *others = row.dropna().items()
        is_alone = line in footer.index and (labelled == labelled[line]).sum() == 1 and len(usual)
        stands_out = has_numbers[label[0]] or row[always_filled].isna().any() or is_alone
        if label[1] == labelled[line] and stands_out and all(quantities.holds_numbers([cell]) for _, cell in others):
            not_data.append(line)
    for line, row in footer.drop(not_data, errors="ignore").iloc[::-1].iterrows():
        cells = row.dropna().tolist() or [""]
        if len(cells) > 1 or not row[always_filled].isna().any() or not REMARK.fullmatch(cells[0]):
            break
        not_data.append(line)
    not_data += _bare_sums(table.without(not_data), has_numbers)
    _excuse(not_data, findings)
    if len(lines) and _holds_units(table.rows(lines[:1], table.names).iloc[0].dropna(), has_numbers):
        findings.note("A row of units below the header was passed over")
        not_data.append(lines[0])
    return table.without(not_data)


def _holds_units(row: pd.Series, has_numbers: dict[str, bool]) -> bool:
    is_over_numbers = all(has_numbers[name] for name in row.index)
    return is_over_numbers and row.nunique() > 1 and not row.str.match(r"\W*\d").any()


def _labelled_as_totals(table: Table) -> pd.Series:
    """The labels, by line."""
    labels: dict[int, str] = {}
    for name in table.names[:COLUMNS_WITH_LABELS]:
        for lines, packed in table.packed(name):
            if any(word in packed.lower() for word in IN_EVERY_TOTAL):
                cells = packed.split(JOINT)
                totals = set(filter(TOTAL.fullmatch, set(cells)))
                labels = {line: cell for line, cell in zip(lines, cells, strict=True) if cell in totals} | labels
    return pd.Series(labels, index=pd.Index(sorted(labels)[-MOST_TOTALS:], dtype="int64"), dtype=object)


def _bare_sums(table: Table, has_numbers: dict[str, bool]) -> list[int]:
    """A last row with no label, which is known by adding up the rows above it."""
    if len(table.lines) <= LINES_IN_A_FOOTER:
        return []
    last = table.rows(table.lines[-1:], table.names).iloc[0].dropna()
    if not all(has_numbers[name] for name in last.index):
        return []
    for name in last.index[-COLUMNS_WITH_LABELS:]:
        numbers = quantities.numbers_in(table, name, quantities.evidence_in(table, name).mark or "point")
        above = np.nan_to_num(numbers[:-1])
        if abs(numbers[-1]) > 2 * np.abs(above).max() and np.isclose(numbers[-1], above.sum(), rtol=SUM_TOLERANCE):
            return [last.name]
    return []


def _excuse(lines: list[int], findings: Findings) -> None:
    findings.excuse(pd.Index(lines, dtype="int64"))
    findings.note_where(pd.Series(True, index=sorted(lines)), "A total or a remark was passed over")
