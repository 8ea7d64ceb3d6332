"""The kinds of file that can be loaded. Each job registers its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from django.utils.module_loading import import_string

from background.catalogue import Progress
from intake.parsing.findings import Findings
from intake.storing import revisions

if TYPE_CHECKING:
    from intake.parsing.mapping import Status
    from intake.storing.export_time import Delivery

UNDATED = -1.0
"""Stands for a time when a status says that something has happened, but not when."""


class Type(Enum):
    TEXT = auto()
    NUMBER = auto()
    FLAG = auto()
    """Yes or no, as 1 or 0."""
    TIME = auto()
    """When something happened."""
    DEADLINE = auto()
    """A planned time, for which a bare date means the end of that day."""
    CLOCK = auto()
    """A time of every day, a date or a moment, kept as text by the site's clock."""

    @property
    def is_time(self) -> bool:
        return self in (Type.TIME, Type.DEADLINE)

    @property
    def is_text(self) -> bool:
        return self in (Type.TEXT, Type.CLOCK)


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    meaning: str
    required: bool = False
    hints: tuple[str, ...] = ()
    """How the words in other systems' names for it begin, the most telling first."""
    status_hints: tuple[str, ...] | None = None
    """How the statuses that should set it begin. None if no status can set it."""


@dataclass(frozen=True)
class Batch:
    """Rows that have been read, indexed by the line on which each starts."""

    typed: pd.DataFrame
    """Every one of the kind's columns: text, numbers, or times as whole seconds since 1970. Blanks are NaN."""
    present: set[str]
    """The kind's columns that the file has."""
    attribute_names: list[str]
    new_attributes: list[str]
    """Those that no earlier file had."""
    read_attributes: Callable[[pd.Index], pd.DataFrame]
    part_size: int
    findings: Findings
    other_status: dict[str, pd.Index] = field(default_factory=dict)
    """For each column that a status sets, the lines on which one of its `states` has some other value."""
    states: dict[str, list["Status"]] = field(default_factory=dict)
    """The statuses in columns that hold a state and not a passing event, under those columns' stored names."""
    added: list[pd.Index] = field(default_factory=list)
    """The lines that writing has added so far. All of a batch's parts share it."""

    @cached_property
    def attributes(self) -> pd.DataFrame:
        """Every other column, as text. Ask a part for these: a whole file's may not fit in memory."""
        return self.read_attributes(self.typed.index)

    def only(self, lines: pd.Index) -> Self:
        return replace(self, typed=self.typed.loc[lines])

    def parts(self) -> Iterator[Self]:
        for start in range(0, len(self.typed), self.part_size):
            yield replace(self, typed=self.typed.iloc[start : start + self.part_size])

    def sample(self, size: int) -> Self:
        return replace(self, typed=self.typed.sample(min(size, len(self.typed)), random_state=0).sort_index())


@dataclass
class Tally:
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    refused: int = field(default=0, kw_only=True)
    absent: int = field(default=0, kw_only=True)
    """Open items that leave the board because the file no longer lists them."""
    returned: int = field(default=0, kw_only=True)

    def __str__(self) -> str:
        extra = {"skipped": self.refused, "no longer listed": self.absent, "listed again": self.returned}
        counts = {"added": self.added, "changed": self.changed, "unchanged": self.unchanged}
        counts |= {words: count for words, count in extra.items() if count}
        return ", ".join(f"{count:,} {words}" for words, count in counts.items()) + "."

    @property
    def changes_anything(self) -> bool:
        return bool(self.added or self.changed or self.absent or self.returned)


Writing = Callable[[], AbstractContextManager[int]]
"""Opens a transaction, and gives the revision to stamp."""


class Plan(ABC):
    """What a batch's good rows would do to the database."""

    tally: Tally
    absent_share: float | None = None
    """Of the open items, for a file that lists open ones only."""

    @property
    def is_empty(self) -> bool:
        return not self.tally.changes_anything

    @abstractmethod
    def write(self, progress: Progress, writing: Writing) -> None:
        """Writes in short transactions. If it is interrupted, loading the same file again finishes the work."""


class Kind(ABC):
    name: str
    title: str
    job: str
    columns: tuple[Column, ...]
    """The first identifies the item."""
    screen: str
    """The name of the URL at which its rows show."""
    outcome = ""
    """What `outcomes` finds an item to be, such as "late"."""
    has_open_items = False
    rows_are_dated = False
    """If so, a status is true from its row's own time, and is no leak."""
    usual_status = ""
    """The column that a status most often sets."""
    reopens = ""
    """The ending, if any, that a later status can take back."""
    computed_serializer = "rest_framework.serializers.Serializer"
    """Describes what `answers` adds to a row. It is named, so that commands need not import it."""
    for_readers_only: tuple[str, ...] = ("reasons",)
    """Those of them that give away what is stored."""

    @cached_property
    def computed(self) -> list[str]:
        """The names of what `answers` adds to a row."""
        return list(import_string(self.computed_serializer)().fields)

    @property
    def catalogue(self) -> str:
        """The name under which its attributes are listed. Those under a job's own name reach its models and rules."""
        return self.job

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @abstractmethod
    def plan(self, batch: Batch, delivery: "Delivery") -> Plan:
        """Compares the batch with what is stored, adding to its findings. It writes nothing."""

    def store_request(self, ids: list[str], write: Callable[[int], None]) -> list[dict[str, Any]]:
        """Carries out an API request that changes something, and answers it.

        `write` does all of the request's writes, and stamps the revision on every item that it touches.
        """
        with revisions.writing(self.job) as revision:
            write(revision)
        self.after_rows()
        return self.answers(ids)

    def after_rows(self) -> None:  # noqa: B027
        """Scores what a program's rows have brought: a request's, or the demo's."""

    def after_loading(self, tally: Tally) -> None:  # noqa: B027
        """Brings all scores up to date after a file."""

    def shows_an_earlier_day(self, batch: Batch, delivery: "Delivery") -> bool:
        """Whether a file with no recent times in it is an old export, and not a few rows picked out to amend."""
        return True

    def outcomes(self, typed: pd.DataFrame, at: float) -> pd.Series:
        """1 or 0 for the rows whose outcome the file shows."""
        return pd.Series(dtype=float)

    def leaks(self, batch: Batch, at: float) -> dict[str, str]:
        """The attributes that seem to be filled in after the fact, with the evidence."""
        return {}

    def answers(self, ids: list[str]) -> list[dict[str, Any]]:
        """What the API says of the items that it has just been told about."""
        return [{self.names[0]: reference} for reference in ids]


kinds: dict[str, Kind] = {}
