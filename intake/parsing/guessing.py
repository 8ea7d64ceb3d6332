"""A first try at a mapping, from a file's column names and values. A person checks it before it is used."""

from dataclasses import dataclass

import pandas as pd

from core.spelling import STATUS_WORDS, plain_name, words_in
from intake.files.table import Table
from intake.kinds import Column, Kind, Type
from intake.parsing import quantities, times
from intake.parsing.mapping import Mapping, Status

ID_WORDS = {"id", "no", "nr", "number", "num", "ref", "reference", "key", "#"}
MOSTLY_DIFFERENT = 0.95
MOST_STATUSES = 30
USUALLY_MISSING = {"?", "-", "--", "null", "nan", "n/a", "#n/a", "\\n"}


@dataclass(frozen=True)
class _Candidate:
    name: str
    words: list[str]
    sample: list[str]

    def suits(self, column: Column) -> bool:
        if column.type is Type.CLOCK:
            return True
        if column.type.is_time:
            # Half of a column can be words such as "pending".
            dates = [cell for cell in self.sample if any(character.isdigit() for character in cell)]
            return not self.sample or times.holds_times(dates) or self._holds_day_counts()
        return (
            quantities.holds_numbers(self.sample) if column.type is Type.NUMBER else not times.holds_times(self.sample)
        )

    def resemblance(self, column: Column) -> float:
        hits = [place for place, hint in enumerate(column.hints) if any(word.startswith(hint) for word in self.words)]
        return sum(1 / (1 + place / 10) for place in hits)

    def _holds_day_counts(self) -> bool:
        return all(times.SERIAL.fullmatch(cell) or times.UNIX.fullmatch(cell) for cell in self.sample)


def guess(table: Table, kind: Kind) -> Mapping:
    free = [_Candidate(name, words_in(name), table.sample(name)) for name in table.names]
    missing = sorted({cell for candidate in free for cell in candidate.sample if cell.casefold() in USUALLY_MISSING})
    fields: dict[str, str] = {}

    def take(name: str, candidate: _Candidate) -> None:
        fields[name] = candidate.name
        free.remove(candidate)

    for candidate in list(free):
        if plain_name(candidate.name) in kind.names:
            take(plain_name(candidate.name), candidate)
    identity, *others = kind.columns
    if identity.name not in fields and (found := _likeliest_id(free, kind)):
        take(identity.name, found)
    pairs = [(candidate.resemblance(c), c, candidate) for c in others for candidate in free[::-1] if candidate.suits(c)]
    # Of two names that are as alike, such as "delivered to carrier" and "delivered to customer", the later is final.
    for resemblance, column, candidate in sorted(pairs, key=lambda pair: (not pair[1].required, -pair[0])):
        if resemblance and column.name not in fields and candidate in free:
            take(column.name, candidate)
    statuses = [status for candidate in free for status in _statuses(candidate, table, kind, fields)]
    return Mapping(fields, statuses=statuses, missing=missing)


def _likeliest_id(candidates: list[_Candidate], kind: Kind) -> _Candidate | None:
    column = kind.columns[0]

    def likelihood(candidate: _Candidate) -> float:
        differs = len(set(candidate.sample)) >= MOSTLY_DIFFERENT * len(candidate.sample)
        return (
            2 * (differs and not kind.rows_are_dated)
            + 2 * bool(ID_WORDS.intersection(candidate.words))
            + min(candidate.resemblance(column), 1)
        )

    suitable = [candidate for candidate in candidates if candidate.sample and candidate.suits(column)]
    return max(suitable, key=likelihood, default=None)


def _statuses(candidate: _Candidate, table: Table, kind: Kind, fields: dict[str, str]) -> list[Status]:
    if not STATUS_WORDS.intersection(candidate.words) or not 0 < len(set(candidate.sample)) <= MOST_STATUSES:
        return []
    values = pd.unique(pd.concat([cells.drop_duplicates() for cells in table.column(candidate.name)]))
    return [
        Status(candidate.name, value, column.name)
        for column in kind.columns
        for value in values[:MOST_STATUSES]
        if (kind.rows_are_dated or column.name not in fields) and value.casefold().startswith(column.status_hints or ())
    ]
