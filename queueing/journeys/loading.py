"""Loading a log with one row for each update. It creates its items, and its statuses end them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from django.conf import settings
from django.utils.text import capfirst

from core import bulk
from core.arrays import Flags
from core.columns import Columns
from core.garbage import collector_paused
from core.words import percentage
from intake.parsing.batch import Batch
from intake.parsing.statuses import DENIES_ENDING, MEANS_OPEN
from queueing.engine.loading.events import EventChangeset, EventKind
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import REOPENS
from queueing.engine.schema import UNKNOWN
from queueing.journeys.merging import ItemChanges, LogMerger
from queueing.journeys.ml import screening
from scoring.ml.attributes.leaks import find_leaks

ROWS_FOR_LEAK_TESTS = 10_000


class LogKind(EventKind):
    creates_items = True

    def __init__(self, queue: Queue) -> None:
        super().__init__(queue)
        self.reopens = queue.schema.reopens
        self.usual_status = queue.schema.outcomes[0]
        for column in queue.schema.columns[1:]:
            if column is not UNKNOWN and column.name not in self.names:
                self.columns += (replace(column, required=False),)

    @property
    def title(self) -> str:
        return f"{capfirst(self.queue.noun)} log, or events"

    def follow_items(self, changeset: EventChangeset) -> None:
        batch = changeset.batch
        delivery = changeset.delivery
        merger = LogMerger(self, batch, delivery)
        pending = []
        added = 0
        changed = 0
        for rows in _in_groups(self._rows_about_items(changeset), self.id_name):
            # New items need no merge to be counted.
            known = merger.of_known_items(rows)
            new_items = len(set(rows[self.id_name])) - len(set(known[self.id_name]))
            with collector_paused():
                changes = merger.changes(known) if len(known) else ItemChanges()
            added += new_items
            changed += len(changes.changed)
            for value in changes.values:
                changeset.changed_values[value.key, value.name] = value
            if new_items or changes.changed or changes.turns:
                pending.append(rows)
        if pending:
            changeset.before.append(map(merger.write_of, pending))

        if added:
            batch.findings.note(f"It brings {self.queue.counted(added, 'new')}")
        if not changeset.tally.added:
            changeset.tally.changed = changed
        if delivery.is_a_file:
            self._note_if_nothing_decides(batch)

    def openings_may_move(self, items: Columns, batch: Batch) -> Flags:
        """Only one that was itself taken from a log's first row."""
        if self.schema.opened in batch.present:
            return np.zeros(len(items), dtype=bool)
        return ~items["given"].astype(bool)

    def standing(self, batch: Batch, at: float) -> list[str]:
        by_time = np.argsort(batch.typed["at"], kind="stable")
        items, ids = pd.factorize(batch.typed[self.id_name][by_time])

        def last_row(rows: Flags) -> np.ndarray:
            """For each item, or -1."""
            last = np.full(len(ids), -1)
            positions = np.flatnonzero(rows[by_time])
            np.maximum.at(last, items[positions], positions)
            return last

        endings = [name for name in self.schema.endings if name in self.names]
        is_open = last_row(~batch.are_blank(endings)) <= last_row(_says_it_is_open(batch))
        parts = [self.queue.counted(len(ids))]
        # A log with no endings cannot tell: they come in the file of items.
        if not is_open.all():
            parts.append(f"{is_open.sum():,} open")
        is_decided = last_row(~batch.is_blank(self.queue.decided)) >= 0
        if is_decided.any():
            parts.append(f"{percentage(is_decided.mean())} {self.queue.outcome}")
        return parts

    def leaks(self, batch: Batch, at: float) -> dict[str, str]:
        """A column that has one value on all of an item's rows carries no date of its own."""
        part = batch.take(slice(ROWS_FOR_LEAK_TESTS))
        attributes = part.attribute_frame()
        changes = (attributes.groupby(part.typed[self.id_name]).nunique() > 1).mean()
        nothing = np.full(len(part), np.nan)
        cases = screening.cases(attributes, part.typed["at"], nothing, nothing, settings.TIME_ZONE)
        dated = changes.index[changes >= screening.SHARE_THAT_CHANGES]
        return find_leaks(cases, said={}, dated=dated)

    def _rows_about_items(self, events: EventChangeset) -> Columns:
        """Stored rows count too, so that a status that is added to the mapping reaches them."""
        batch = events.batch
        is_open = _says_it_is_open(batch)
        says_something = is_open | ~batch.are_blank(self.item_names)
        says_something[batch.lines.searchsorted(np.concatenate(events.opening_lines))] = True
        rows = batch.typed.only([self.id_name, "at", *self.item_names]).adding({"is_open": is_open})
        return rows.take(says_something & batch.is_good)

    def _note_if_nothing_decides(self, batch: Batch) -> None:
        decided = self.queue.decided
        in_file = batch.is_good & ~batch.is_blank(decided)
        if not in_file.any() and not self.schema.items.exclude(**{decided: None}).exists():
            lack = f"Nothing says which were {self.queue.outcome}, so no model can be trained yet"
            words = f"{lack}. Choose a status or a column for {decided}"
            batch.findings.note(words)


def _says_it_is_open(batch: Batch) -> Flags:
    reopening = {kind for kind in set(batch.filled("kind")) if kind.casefold() == REOPENS}
    return batch.typed[DENIES_ENDING] | batch.typed[MEANS_OPEN] | batch.is_among("kind", reopening)


def _in_groups(rows: Columns, id_name: str) -> Iterator[Columns]:
    """Each has all the rows of as many items as one transaction takes, oldest first."""
    if not len(rows):
        return
    by_time = np.argsort(rows["at"], kind="stable")
    item_numbers, _ = pd.factorize(rows[id_name][by_time])
    groups = item_numbers // bulk.CHUNK
    for group in range(groups.max() + 1):
        yield rows.take(by_time[groups == group])
