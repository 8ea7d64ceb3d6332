"""From a table of text to a typed batch, a column at a time."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from core.arrays import Flags
from core.columns import Columns
from core.refusal import Refusal
from core.words import quoted
from intake import limits
from intake.files.table import Table
from intake.parsing import totals
from intake.parsing.batch import DENIES_ENDING, ON_HOLD, Batch
from intake.parsing.cells import Reader
from intake.parsing.columns import HELD, UNDATED, RowFormat
from intake.parsing.findings import Findings, Question
from intake.parsing.mapping import Layout, Mapping, StatusRule


def validate(
    table: Table,
    kind: RowFormat,
    mapping: Mapping,
    known_attributes: Collection[str],
    zone: str,
    findings: Findings,
) -> tuple[Batch, Mapping]:
    """Also returns the mapping with what the file has settled, for days when a file does not."""
    table = table.with_missing(mapping.missing)
    layout = mapping.layout(table.names, kind.names, known_attributes, findings)
    findings.names = layout.fields
    if kind.id_name not in layout.fields:
        raise missing_column(kind, kind.id_name)

    reader = Reader(table, kind, layout, mapping, zone, findings)
    typed = Columns(table.lines, {column.name: reader.field(column) for column in kind.columns})
    if table.is_from_a_file:
        typed = totals.without_totals(typed, table, kind, layout, findings)
    typed = _with_statuses(typed, table, kind, layout, findings)

    new_attributes = [name for name in layout.attributes if name not in known_attributes]
    if len(known_attributes) + len(new_attributes) > limits.COLUMNS:
        too_many = f"more than {limits.COLUMNS} attributes"
        raise Refusal(f"With this file, {kind.job} would have {too_many}. Ignore some.")
    batch = Batch(
        typed=typed,
        present=set(layout.fields),
        attribute_names=list(layout.attributes),
        new_attributes=new_attributes,
        read_attributes=reader.attributes,
        part_size=table.block_size,
        findings=findings,
        ending_rules=_rules_that_set(kind.reopens, layout),
        hold_rules=_rules_that_set(HELD, layout),
    )
    return batch, replace(mapping, fields=mapping.fields | layout.fields, habits=reader.habits)


def require(batch: Batch, kind: RowFormat, name: str) -> None:
    """Insists on a value in every row."""
    if len(batch) and name not in batch.present:
        raise missing_column(kind, name)
    batch.reject_where(batch.is_blank(name), name, "needs a value.")


def missing_column(kind: RowFormat, name: str, remark: str = "") -> Question:
    required = ", ".join(kind.required_names)
    cause = f"No column is known to hold {name}. New {kind.name} need {required}.{remark}"
    return Question(cause, "map", [name])


def _with_statuses(
    typed: Columns,
    table: Table,
    kind: RowFormat,
    layout: Layout,
    findings: Findings,
) -> Columns:
    """Marks as `UNDATED` what a status says has happened, and flags where one denies the ending."""
    times: dict[str, np.ndarray] = {}
    has_a_state = np.zeros(len(typed), dtype=bool)
    for rule in layout.statuses:
        if rule.sets not in kind.status_names:
            settable = ", ".join(kind.status_names) or "nothing here"
            raise Refusal(f"A status cannot set {rule.sets}. It can set {settable}.")
        is_filled, is_matched = _status_flags(table, rule)
        if not is_matched.any():
            findings.note(f"No row has {quoted(rule.value)} in {rule.column}")
        rows = table.lines.searchsorted(typed.keys)
        blank = np.full(len(typed), np.nan)
        if rule.sets == HELD:
            is_held = np.where(is_filled[rows], is_matched[rows], np.nan)
            times[ON_HOLD] = np.fmax(times.get(ON_HOLD, blank), is_held)
            continue
        if rule.sets not in times:
            # A log's own column of that name holds the final value on every row.
            times[rule.sets] = blank if kind.rows_are_dated else typed[rule.sets].copy()
        times[rule.sets][is_matched[rows] & np.isnan(times[rule.sets])] = UNDATED
        if rule.sets == kind.reopens and layout.state_name(rule.column):
            has_a_state |= is_filled[rows]
    if kind.reopens in times:
        has_a_state &= np.isnan(times[kind.reopens])
    return typed.adding(times | {DENIES_ENDING: has_a_state})


def _status_flags(table: Table, rule: StatusRule) -> tuple[Flags, Flags]:
    """For each of the table's lines: whether it has any status, and whether it has the rule's."""
    is_filled = np.zeros(len(table.lines), dtype=bool)
    is_matched = np.zeros(len(table.lines), dtype=bool)
    for cells in table.column(rule.column):
        matching = set(filter(rule.matches, set(cells.values)))
        rows = table.lines.searchsorted(cells.lines)
        is_filled[rows] = True
        is_matched[rows] = [cell in matching for cell in cells.values]
    return is_filled, is_matched


def _rules_that_set(name: str, layout: Layout) -> list[StatusRule]:
    rules = []
    for rule in layout.statuses:
        stored_name = layout.state_name(rule.column)
        if stored_name and rule.sets == name:
            rules.append(replace(rule, column=stored_name))
    return rules
