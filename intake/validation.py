"""From a table of text to a typed batch, a column at a time."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from accounts.refusal import Refusal
from intake import limits, quantities, times
from intake.findings import Findings, Question, quoted
from intake.kinds import UNDATED, Batch, Kind, Type
from intake.mapping import Layout, Mapping
from intake.spelling import STORED_CLOCK, canonical
from intake.table import Table

ROUNDED_BY_A_SPREADSHEET = re.compile(r"\d(?:[.,]\d+)?E\+[12]\d")
TOTAL = re.compile(
    r"(?:grand |sub-? ?)?(?:totals?|totaal|totale|sum|summe|suma|gesamt\w*|average|count)(?:[\s:(].{0,40})?", re.I
)
REMARK = re.compile(r".*\S[ :].* .*|\(.*\)|[-=*#_ ]+.*|\d+ \w+", re.DOTALL)
LINES_IN_A_FOOTER = 10
MOST_TOTALS = 10_000
FLAGS = dict.fromkeys(["yes", "y", "true", "t", "1"], 1) | dict.fromkeys(["no", "n", "false", "f", "0"], 0)

Respelling = Callable[[pd.Series], pd.Series]


def validate(
    table: Table, kind: Kind, mapping: Mapping, known_attributes: Collection[str], zone: str, findings: Findings
) -> tuple[Batch, Mapping]:
    """Also returns the mapping with what the file itself has settled, for days when a file does not."""
    table = table.with_missing(mapping.missing)
    layout = mapping.layout(table.names, kind.names, known_attributes, findings)
    findings.names = layout.fields
    if kind.names[0] not in layout.fields:
        raise _lacks(kind, kind.names[0])
    reader = _Reader(table, kind, layout, mapping, zone, findings)
    typed = pd.DataFrame(index=table.lines)
    for column in kind.columns:
        typed[column.name] = reader.field(column.name, column.type).reindex(typed.index)
    if table.is_from_a_file:
        typed = _without_totals(typed, table, kind, layout, findings)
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
            if status.column in layout.attributes.values():
                filled[status.sets] = filled[status.sets].append(cells.index)
        if marked.empty:
            findings.note(f"No row has {quoted(status.value)} in {status.column}")
        typed[status.sets] = typed[status.sets].mask(typed.index.isin(marked) & typed[status.sets].isna(), UNDATED)
    return {name: typed.index[typed.index.isin(lines) & typed[name].isna()] for name, lines in filled.items()}


def _lacks(kind: Kind, name: str, remark: str = "") -> Question:
    required = ", ".join(column.name for column in kind.columns if column.required)
    return Question(f"No column is known to hold {name}. New {kind.name} need {required}.{remark}", "map", [name])


class _Reader:
    """Settles how the whole file spells its dates and numbers, and then reads columns that way."""

    def __init__(
        self, table: Table, kind: Kind, layout: Layout, mapping: Mapping, zone: str, findings: Findings
    ) -> None:
        self._table, self._layout, self._zone, self._findings = table, layout, zone, findings
        types = {layout.fields[c.name]: c.type for c in kind.columns if c.name in layout.fields}
        samples = {column: table.sample(column) for column in layout.attributes.values()}
        own_times = [column for column, type_ in types.items() if type_.is_time or type_ is Type.CLOCK]
        short = any(times.SHORT_DATE.match(cell) for column in own_times for cell in table.sample(column))
        other_times = [column for column, sample in samples.items() if times.holds_times(sample, short_dates=short)]
        numbers = [column for column, type_ in types.items() if type_ is Type.NUMBER]
        numbers += [column for column, sample in samples.items() if quantities.holds_numbers(sample)]

        evident = {c: mapping.dates or times.evident_order(table, c) for c in [*own_times, *other_times]}
        agreed = set(evident.values()) - {None}
        self.habits: dict[str, Any] = mapping.habits | ({"dates": agreed.pop()} if len(agreed) == 1 else {})
        self._orders = {column: order or self.habits.get("dates") for column, order in evident.items()}
        self._respellings: dict[str, Respelling] = {
            column: partial(times.respelt, zone=zone, order=self._orders[column]) for column in other_times
        }
        for column in other_times:
            if self._orders[column] is None:
                # Any question must come now, and not when half of the rows have been written.
                for cells in table.column(column):
                    self._respellings[column](cells)

        evidence = {column: quantities.evidence_in(table.column(column), table.separator) for column in numbers}
        in_file = quantities.mark_of_file(evidence.values(), table.separator)
        if in_file:
            self.habits["decimal"] = [in_file, table.separator]
        elif self.habits.get("decimal", [None, None])[1] == table.separator:
            in_file = self.habits["decimal"][0]
        for column, own in evidence.items():
            if len(own.currencies) > 1:
                findings.note(f"{column} mixes currencies ({', '.join(sorted(own.currencies))}), so it is kept as text")
            else:
                mark = quantities.mark_of_column(own, in_file, table.column(column), told=mapping.decimal)
                self._respellings[column] = partial(quantities.respelt, mark=mark)

    def attributes(self, lines: pd.Index) -> pd.DataFrame:
        names = self._layout.attributes
        rows = self._table.rows(lines, list(names.values()))
        columns = {name: self._respelt(rows[column]) for name, column in names.items()}
        return pd.DataFrame(columns, index=lines, dtype=object)

    def field(self, name: str, type_: Type) -> pd.Series:
        """Its readable cells."""
        nothing = pd.Series(dtype=object if type_.is_text else float)
        if (column := self._layout.fields.get(name)) is None:
            return nothing
        if type_.is_time:
            read_times = times.read(self._table, column, self._orders[column], self._findings)
            if type_ is Type.DEADLINE:
                read_times = self._as_deadlines(read_times, column)
            else:
                self._findings.note_where(
                    read_times.is_date, f"{column} has no time of day, and is read as the start of its day"
                )
            return times.in_seconds(read_times, self._zone)
        read = {Type.TEXT: self._text, Type.NUMBER: self._numbers, Type.FLAG: self._flags, Type.CLOCK: self._clock}[
            type_
        ]
        return pd.concat([read(cells) for cells in self._table.column(column)] or [nothing])

    def _as_deadlines(self, read: pd.DataFrame, column: str) -> pd.DataFrame:
        if not self._table.is_from_a_file:
            # A request has too few rows to show a habit. A midnight is exact if it has an offset, and else a date.
            dates, _ = times.as_deadlines(read[~read.is_utc], column, self._zone, self._findings, usual=True)
            return pd.concat([dates, read[read.is_utc]])
        usual = self.habits.get("midnights", False)
        read, self.habits["midnights"] = times.as_deadlines(read, column, self._zone, self._findings, usual=usual)
        return read

    def _respelt(self, cells: pd.Series) -> pd.Series:
        return self._respellings[cells.name](cells) if cells.name in self._respellings else cells

    def _clock(self, cells: pd.Series) -> pd.Series:
        read = times.respelt(cells, self._zone, self._orders[cells.name]).map(times.time_of_day)
        readable = read.map(STORED_CLOCK.fullmatch).notna()
        self._findings.reject_cells(
            cells[~readable], cells.name, "is neither a time of day, such as 09:00, nor a date."
        )
        return read[readable].astype(object)

    def _flags(self, cells: pd.Series) -> pd.Series:
        flags = cells.map(canonical).map(FLAGS).astype(float)
        self._findings.reject_cells(cells[flags.isna()], cells.name, "is neither yes nor no.")
        return flags.dropna()

    def _numbers(self, cells: pd.Series) -> pd.Series:
        numbers = pd.to_numeric(self._respelt(cells), errors="coerce").astype(float)
        self._findings.reject_cells(cells[~np.isfinite(numbers)], cells.name, "is not a number.")
        return numbers[np.isfinite(numbers)]

    def _text(self, cells: pd.Series) -> pd.Series:
        codes, values = pd.factorize(cells.to_numpy())
        too_long = np.array([len(value) > limits.NAME_LENGTH for value in values], dtype=bool)[codes]
        rounded = np.array(["+" in v and bool(ROUNDED_BY_A_SPREADSHEET.fullmatch(v.upper())) for v in values], bool)[
            codes
        ]
        self._findings.reject_cells(cells[too_long], cells.name, f"is longer than {limits.NAME_LENGTH} characters.")
        self._findings.reject_cells(cells[rounded], cells.name, "has lost digits in a spreadsheet. Export it as text.")
        # Repeated values share one string.
        return pd.Series(values[codes], index=cells.index, dtype=object)[~too_long & ~rounded]


def _without_totals(typed: pd.DataFrame, table: Table, kind: Kind, layout: Layout, findings: Findings) -> pd.DataFrame:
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
    findings.excuse(pd.Index(not_data, dtype="int64"))
    findings.note_where(pd.Series(True, index=sorted(not_data)), "A total or a remark was passed over")
    return typed.drop(not_data) if not_data else typed
