"""The kinds of file that can be loaded. Each job registers its own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto

import pandas as pd

from background.catalogue import Progress
from intake.findings import Findings


class Type(Enum):
    TEXT = auto()
    TIME = auto()
    DEADLINE = auto()
    """A time for which a bare date means the end of that day."""


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    required: bool = False


@dataclass
class Batch:
    """A file's rows, indexed by the line on which each starts."""

    typed: pd.DataFrame
    """Every one of the kind's columns: text, or times as whole seconds since 1970. Blanks are NaN."""
    attributes: pd.DataFrame
    """Every other column, as text."""
    present: set[str]
    """The kind's columns that the file has."""
    new_attributes: list[str]
    """Those that no earlier file had."""
    corrects: bool
    findings: Findings


@dataclass(frozen=True)
class Tally:
    added: int
    changed: int
    unchanged: int


class Plan(ABC):
    """What a batch would do to the database."""

    tally: Tally

    @abstractmethod
    def write(self, progress: Progress) -> None:
        """Writes in short transactions. If it is interrupted, loading the same file again finishes the work."""


class Kind(ABC):
    name: str
    job: str
    columns: tuple[Column, ...]
    """The first identifies the item, and marks the header row."""

    @abstractmethod
    def plan(self, batch: Batch) -> Plan:
        """Compares the batch with what is stored, adding to its findings. It writes nothing."""


kinds: dict[str, Kind] = {}
