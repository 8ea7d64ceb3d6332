"""How one system's exports are to be read."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from core.refusal import Refusal
from core.spelling import STATUS_WORDS, canonical, plain_name, words_in
from core.words import quoted
from intake.parsing.findings import Findings
from intake.parsing.quantities import PLAIN, DecimalMark
from intake.parsing.times import DateOrder

Lists = Literal["everything", "open"]


@dataclass(frozen=True)
class Status:
    """A value in a column which says that something has happened, but not when."""

    column: str
    value: str
    sets: str

    def matches(self, cell: str) -> bool:
        """The value `*` stands for any, and `>0` for any greater number."""
        if self.value.startswith(">") and PLAIN.fullmatch(least := self.value[1:].strip()):
            return bool(PLAIN.fullmatch(cell)) and float(cell) > float(least)
        return self.value == "*" or canonical(cell) == canonical(self.value)


@dataclass(frozen=True)
class Layout:
    """Which of one file's columns holds what."""

    fields: dict[str, str]
    attributes: dict[str, str]
    statuses: list[Status]

    def state_name(self, column: str) -> str:
        """The stored name of a column that holds a state. A kind of event, such as a comment, is none."""
        if self.fields.get("kind") == column:
            return "" if STATUS_WORDS.isdisjoint(words_in(column)) else "kind"
        return next((name for name, own in self.attributes.items() if own == column), "")


@dataclass(frozen=True)
class Mapping:
    fields: dict[str, str] = field(default_factory=dict)
    """The file's column for each of the kind's, or "" for none. One that isn't here goes by its own name."""
    ignored: list[str] = field(default_factory=list)
    statuses: list[Status] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    habits: dict[str, Any] = field(default_factory=dict)
    """The `dates`, `decimal` and `midnights` that earlier files have settled, for a file that doesn't."""
    sheet: str = ""
    lists: Lists | None = None
    """Whether a file holds only what is still open, so that whatever is absent from it has left."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), statuses=[Status(**status) for status in stored.get("statuses", [])])

    def wanted(self, own: Iterable[str]) -> set[str]:
        """The plain names that a header should have."""
        return {plain_name(self.fields.get(name, name)) for name in own} - {""}

    def layout(
        self, header: list[str], own: list[str], known_attributes: Collection[str], findings: Findings
    ) -> Layout:
        in_file = {plain_name(name): name for name in header}
        wanted = {name: plain_name(self.fields.get(name, name)) for name in own}
        fields = {name: in_file[column] for name, column in wanted.items() if column in in_file}
        ignored = {plain_name(name) for name in self.ignored}
        fields = {name: column for name, column in fields.items() if name in self.fields or name not in ignored}
        for name, column in fields.items():
            if name not in self.fields and plain_name(f"{column} (2)") in in_file:
                raise Refusal(f"More than one column is named {column}. Say which of them holds {name}.")

        # An attribute keeps the spelling that it first came with, because rules and models refer to it by name.
        known = {plain_name(name): name for name in known_attributes}
        attributes = {}
        for plain, column in in_file.items():
            if column not in fields.values() and plain not in ignored:
                name = f"{column} (in the file)" if plain in own else column
                attributes[known.get(plain_name(name), name)] = column

        named = [*self.fields.values(), *self.ignored, *(status.column for status in self.statuses)]
        for column in dict.fromkeys(name for name in named if name and plain_name(name) not in in_file):
            # With a column that was never seen before, this is a typing error or a renamed column.
            if unknown := [name for name in attributes if name not in known_attributes]:
                others = ", ".join(unknown[:30]) + (", …" if unknown[30:] else "")
                raise Refusal(f"The file has no column {quoted(column)}. Is it one of these? {others}")
            findings.note(f"The file has no column {column}")
        statuses = [
            Status(in_file[plain_name(status.column)], status.value, status.sets)
            for status in self.statuses
            if plain_name(status.column) in in_file
        ]
        return Layout(fields, attributes, statuses)
