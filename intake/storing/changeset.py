"""What a batch would do to the database, and the steps in which that is written."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from background.catalogue import Progress
from core import bulk
from core.arrays import Integers
from intake.models import Record
from intake.parsing.batch import Batch
from intake.parsing.columns import RowFormat
from intake.parsing.findings import Findings
from intake.storing import drafts, revisions
from intake.storing.drafts import Draft, Write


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
        counts = [f"{self.added:,} added", f"{self.changed:,} changed", f"{self.unchanged:,} unchanged"]
        if self.refused:
            counts.append(f"{self.refused:,} skipped")
        if self.absent:
            counts.append(f"{self.absent:,} no longer listed")
        if self.returned:
            counts.append(f"{self.returned:,} listed again")
        return ", ".join(counts) + "."

    @property
    def changes_anything(self) -> bool:
        return bool(self.added or self.changed or self.absent or self.returned)


@dataclass(frozen=True)
class Comparison:
    """How some rows differ from what is stored."""

    lines: Integers
    """Of the good rows that leave anything to write, in order."""
    added: int
    changed: int
    prepare: Callable[[], Write]
    """Does whatever else can be done for them without the lock."""


class Changeset(ABC):
    """Making one compares the whole batch. It keeps only the lines that have anything to write."""

    def __init__(self, kind: RowFormat, model: type[Record], batch: Batch) -> None:
        self.job = kind.job
        self.id_name = kind.id_name
        self.model = model
        """Of the records that the rows' ids name."""
        self.batch = batch
        self.tally = Tally()
        self.absent_share: float | None = None
        """Of the open items, for a file that lists open ones only."""
        self.before: list[Iterable[Write]] = []
        """Writes that the rows rely on."""
        self.after: list[Write] = []
        self._inserted = 0

        seen = revisions.current(self.job)
        pending = []
        for part in batch.parts():
            comparison = self.compare(part)
            pending.append(comparison.lines)
            self.tally.added += comparison.added
            self.tally.changed += comparison.changed
            self.tally.unchanged += int(part.is_good.sum()) - comparison.added - comparison.changed
        self._pending = np.concatenate(pending)
        # A few rows, as in a request, need not be compared twice.
        self._kept = (comparison, seen) if len(batch) <= min(batch.part_size, bulk.CHUNK) else None

    @abstractmethod
    def compare(self, batch: Batch) -> Comparison:
        """Adds to the batch's findings, and writes nothing."""

    def compare_again(self, batch: Batch) -> Comparison:
        """Some of the rows that had anything to write, just before they are written."""
        return self.compare(batch)

    @property
    def is_empty(self) -> bool:
        return not (len(self._pending) or self.before or self.after)

    def forget_comparison(self) -> None:
        self._kept = None

    def writes(self, progress: Progress) -> Iterator[Write]:
        """Each is short, and is prepared only when the one before it is done.

        If they are interrupted, loading the same file again finishes the work.
        """
        for writes in self.before:
            progress(f"Writing the {self.job}")
            yield from writes
            self.forget_comparison()
        total = len(self._pending)
        size = min(self.batch.part_size, bulk.CHUNK)
        for start in range(0, total, size):
            yield self._write_of(self._pending[start : start + size])
            written = min(start + size, total)
            progress(f"Written {written:,} of {total:,}", written / total)
        yield from self.after
        # Somebody else may have added some of the same rows since these were checked.
        self.tally.unchanged += self.tally.added - self._inserted
        self.tally.added = self._inserted

    def _write_of(self, lines: Integers) -> Write:
        rows = self.batch.on_lines(lines)
        ready = None
        if self._kept:
            comparison, seen = self._kept
            ready = Draft(self._counted(comparison), seen)
        ids = rows.typed[self.id_name].tolist()
        return drafts.guarded(self.job, self.model, ids, partial(self._prepare, rows), ready)

    def _prepare(self, rows: Batch) -> Write:
        # What there is to say of these rows has been said.
        return self._counted(self.compare_again(replace(rows, findings=Findings())))

    def _counted(self, comparison: Comparison) -> Write:
        prepared = comparison.prepare()

        def write(revision: int) -> None:
            prepared(revision)
            self._inserted += comparison.added

        return write
