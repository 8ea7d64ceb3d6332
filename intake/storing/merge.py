"""Merging one row's cells with the record that is stored, for files and requests alike.

A cell that its source gave in the same words last time says nothing, and nor do most blanks.
What is left is the row's news, which is laid over the record, and what its source takes back.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from core import bulk
from core.arrays import Flags
from core.bulk import Model, Row
from core.columns import Columns
from core.spelling import canonical
from intake.parsing.findings import Findings
from intake.parsing.known.contacts import read_phone
from intake.storing import checksums
from intake.storing.differences import Value

Values = dict[str, str]
"""Attributes by name."""


@dataclass
class Amendment:
    """One row about a record that is stored already."""

    line: int
    key: int
    stored: Row
    given: Row
    """The cells that are filled, with `attributes`."""
    news: Row
    """Those of them that are to be applied."""
    withdrawn: dict[str, int]
    """The columns whose values its source takes back, with the checksum of what that had given."""
    findings: Findings
    related: list[tuple[Model, Row]] = field(default_factory=list)
    """What merging adds to other tables."""
    taken_back: list[str] = field(default_factory=list)
    """The columns that it does make blank."""
    dated: dict[str, tuple[Value, Value]] = field(default_factory=dict)
    """The values that it changes by an event and not on the record, before and after."""

    def note(self, what: str) -> None:
        self.findings.note_rows([self.line], what)

    def withdraws(self, name: str, value: Value) -> bool:
        """Whether its source takes back that very value, and not one that has been replaced."""
        if value is None or name not in self.withdrawn:
            return False
        return self.withdrawn[name] in (checksums.HAS_HAPPENED, checksums.of_cell(value))

    def note_taking_back(self, name: str) -> None:
        self.taken_back.append(name)
        self.note(f"{self.findings.name(name)} is taken back, because the file no longer has it")

    def changes(self, record: Row) -> bool:
        return record != self.stored or bool(self.related)

    def changed_values(self, record: Row, names: Sequence[str]) -> dict[str, tuple[Value, Value]]:
        """Of some fields and all attributes, before and after."""
        stored = self.stored
        changed = {}
        for name in names:
            if record[name] != stored[name]:
                changed[name] = (stored[name], record[name])
        if record["attributes"] != stored["attributes"]:
            for name, value in differing(record["attributes"], stored["attributes"]).items():
                changed[name] = (stored["attributes"].get(name), value)
        return changed | self.dated


def merge(stored: Row, news: Row) -> Row:
    """The record as it should now be stored. A kind with more rules chooses the news first."""
    record = stored | news
    before = stored["attributes"]
    record["attributes"] = before | differing(news.get("attributes", {}), before)
    return record


def differing(values: Values, before: Values) -> Values:
    """Another spelling of the same value is no difference."""
    changed = {}
    for name, value in values.items():
        known = before.get(name, "")
        is_respelt = value == known or canonical(value) == canonical(known)
        if not is_respelt and not _has_lost_its_start(value, known):
            changed[name] = value
    return changed


def _has_lost_its_start(value: str, known: str) -> bool:
    """A spreadsheet takes a phone number for an amount, and drops its plus sign or its zeros.

    This holds whatever the attribute's role, since it does the same to a long code.
    """
    return value.isdigit() and value == known.lstrip("+0") and read_phone(value) is not None


def only(row: Row, names: Sequence[str]) -> Row:
    return {name: row[name] for name in names if name in row}


def with_times_mended(
    rows: Columns,
    names: Sequence[str],
    needs_it: Flags,
    mend: Callable[[Row, int], None],
) -> Columns:
    """Puts the few new rows that need it through `mend`, which takes a row and its line."""
    if not needs_it.any():
        return rows
    some = rows.only(names).take(needs_it)
    mended = bulk.as_rows(some)
    for row, line in zip(mended, some.keys.tolist(), strict=True):
        mend(row, line)
    times = {}
    for name in names:
        times[name] = rows[name].copy()
        times[name][needs_it] = np.array([row[name] for row in mended], dtype=float)
    return rows.adding(times)
