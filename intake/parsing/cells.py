"""Reading a table's cells as times, numbers and text."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from core.spelling import FLAGS, STORED_CLOCK, canonical
from intake import limits
from intake.files.table import Table
from intake.kinds import Kind, Type
from intake.parsing import quantities, times
from intake.parsing.findings import Findings
from intake.parsing.mapping import Layout, Mapping

ROUNDED_BY_A_SPREADSHEET = re.compile(r"\d(?:[.,]\d+)?E\+[12]\d")
Respelling = Callable[[pd.Series], pd.Series]


class Reader:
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

        evidence = {column: quantities.evidence_in(table, column) for column in numbers}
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
