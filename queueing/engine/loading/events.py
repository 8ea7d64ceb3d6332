"""Loading a queue's events. An event is never changed, and never added twice."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils.text import capfirst

from core import bulk
from core.arrays import Flags, Integers
from core.columns import Columns
from core.refusal import Refusal
from core.spelling import plain_name
from core.words import counted
from intake.files.table import Cells
from intake.kinds import Column, Kind, Type
from intake.parsing.batch import Batch
from intake.parsing.validation import require
from intake.storing.changeset import Changeset, Comparison, Tally
from intake.storing.delivery import Delivery
from intake.storing.differences import ChangedValue
from intake.storing.drafts import Write
from intake.storing.journal import Writer
from intake.storing.records import find
from queueing.engine.api import listing
from queueing.engine.loading import by_hand, chronology, fingerprints, holds, standing
from queueing.engine.loading.reopening import Reopenings
from queueing.engine.loading.repeats import Repeats
from queueing.engine.models import Event
from queueing.engine.queue import Queue

NO_ITEM = 0
"""The key of an item that has yet to be created."""


class EventKind(Kind):
    for_readers_only = listing.FOR_READERS_ONLY
    rows_are_dated = True
    takes_roles = True
    creates_items = False

    def __init__(self, queue: Queue) -> None:
        noun = queue.item_name
        self.queue = queue
        self.schema = queue.schema
        self.name = f"{noun}_events"
        self.job = queue.name
        self.screen = f"{queue.name}:board"
        self.catalogued = queue.schema.learned_names
        self.takes_holds = queue.schema.has_deadlines
        self.computed_serializer = listing.serializer_of_places(queue.schema)
        self.columns = (
            Column(f"{noun}_id", Type.TEXT, f"The {noun}'s id", required=True),
            Column("at", Type.TIME, "When it happened", required=True),
            Column("kind", Type.TEXT, "What happened"),
            *(replace(column, required=False) for column in queue.schema.changing),
            *queue.schema.event_columns,
        )
        self.event_names = self.names[1:]
        """The columns that are stored on an event."""

    @property
    def title(self) -> str:
        return f"{capfirst(self.queue.noun)} events"

    def counted(self, rows: int) -> str:
        return counted(rows, f"{self.queue.noun} event")

    @property
    def item_names(self) -> list[str]:
        """A log's further columns, which are about a row's item."""
        return [name for name in self.names[1:] if name not in self.event_names]

    @property
    def stored(self) -> QuerySet[Event]:
        return self.schema.events.filter(origin=Event.Origin.LOG)

    @property
    def exported_names(self) -> list[str]:
        return [self.id_name, *self.event_names]

    def current_values(self, keys: list[int]) -> tuple[Columns, Columns]:
        names = ["item", *self.event_names, "attributes"]
        events = bulk.look_up(self.schema.event_model, "pk", keys, names)
        items = bulk.look_up(self.schema.item_model, "pk", events["item"].tolist(), ["reference"])
        ids = items["reference"][items.keys.searchsorted(events["item"])]
        attributes = Columns.of_text(events.keys, events["attributes"])
        return events.adding({self.id_name: ids}), attributes

    def changeset(self, batch: Batch, delivery: Delivery) -> "EventChangeset":
        for name in batch.attribute_names:
            if not self.creates_items and plain_name(name) in self.schema.times:
                advice = f"Load that column, with the id, as a file of {self.job}."
                raise Refusal(f"An event cannot set {name}. {advice}")
        if delivery.choices.correct:
            raise Refusal("Events cannot be corrected. Load a later event with the right values.")
        require(batch, self, self.id_name)
        require(batch, self, "at")
        packed = fingerprints.of_batch(batch, self, self.event_names)
        changeset = EventChangeset(self, batch.adding({"fingerprint": packed}), delivery)
        holds.add_to(changeset, self.schema, delivery, is_a_log=True)
        self.follow_items(changeset)
        changeset.reopen_items()
        if delivery.is_a_file:
            changeset.note_differences()
        return changeset

    def follow_items(self, changeset: "EventChangeset") -> None:
        """Adds whatever a log's rows make of their items."""

    def openings_may_move(self, items: Columns, batch: Batch) -> Flags:
        """For which items an earlier row moves the opening, instead of being moved up to it."""
        return np.zeros(len(items), dtype=bool)

    def standing(self, batch: Batch, at: float) -> list[str]:
        return [self.queue.counted(len(set(batch.filled(self.id_name))))]

    def after_rows(self) -> None:
        if self.queue.evolves:
            self.queue.rescore(only_stale=True)

    def after_loading(self, tally: Tally) -> None:
        # Holds change the record of the past, on which a score that is fixed at arrival rests.
        self.queue.rescore(only_stale=self.queue.evolves or not tally.changes_anything)

    def store_request(self, ids: list[str], write: Callable[[int], None]) -> list[dict[str, Any]]:
        stored = listing.store(self.queue, ids, write)
        return listing.only_places(self.queue.schema, stored, self.id_name)

    def answers(self, ids: list[str]) -> list[dict[str, Any]]:
        found = listing.look_up(self.queue, ids)
        return listing.only_places(self.queue.schema, found, self.id_name)


class EventChangeset(Changeset):
    def __init__(self, kind: EventKind, batch: Batch, delivery: Delivery) -> None:
        self.kind = kind
        self.schema = kind.schema
        self.delivery = delivery
        self.opening_lines: list[Integers] = []
        """Of a log's rows that create their item, or show that it opened earlier."""
        self.changed_values: dict[tuple[int, str], ChangedValue] = {}
        """Of the items that are stored, by key and column."""
        self._repeats = Repeats(self.schema, kind.exported_names, batch, delivery)
        self._reopenings = Reopenings(self.schema)
        self._with_values: list[Columns] = []
        super().__init__(kind, kind.schema.item_model, batch)

    def compare(self, batch: Batch) -> Comparison:
        events, sets_opening = self._as_events(batch)
        self.opening_lines.append(batch.lines[sets_opening])
        new = self._unstored(events.take(batch.is_good))
        if self.delivery.is_a_file and len(new):
            repeated = self._repeats.among(new, batch)
            self.listed[self.schema.event_model].append(repeated[repeated > 0])
            new = new.take(repeated == 0)
            if batch.present.intersection(self.schema.changing_names):
                self._with_values.append(new.only(["item", "at", *self.schema.changing_names]))
        self._reopenings.note(new)
        return self._adding(new, batch)

    def compare_again(self, batch: Batch) -> Comparison:
        events, _ = self._as_events(batch)
        return self._adding(self._unstored(events.take(batch.is_good)), batch)

    def reopen_items(self) -> None:
        """Before all else, so that a later row of the same log can end one again."""
        endings = self._reopenings.endings()
        if endings:
            self.before.insert(0, [self._reopenings.write])
            items = self.kind.queue.counted(len({ending.key for ending in endings}), "finished")
            self.batch.findings.note(f"It reopens {items}")
        for ending in endings:
            self.changed_values.setdefault((ending.key, ending.name), ending)

    def note_differences(self) -> None:
        values = list(self.changed_values.values())
        for name in self.schema.changing_names:
            values += standing.changed_by(self.schema, name, self._with_values)
        overridden = by_hand.overridden(self.kind.queue, values)
        self.differences.add(values, overridden, self.schema.columns, self.batch.findings)

    def _as_events(self, batch: Batch) -> tuple[Columns, Flags]:
        """Each row as it would be stored, without attributes, and whether it sets an opening."""
        schema = self.schema
        findings = batch.findings
        ids = batch.typed[self.id_name]
        names = [schema.opened, "given"] if self.kind.creates_items else [schema.opened]
        is_known, items = find(schema.item_model, ids, names)
        if not self.kind.creates_items and not is_known.all():
            is_unknown = ~is_known & ~batch.is_blank(self.id_name)
            unknown = Cells(self.id_name, batch.lines[is_unknown], ids[is_unknown].tolist())
            findings.reject_cells(unknown, f"is not among the {self.job} loaded so far.")

        keys = np.full(len(batch), NO_ITEM)
        keys[is_known] = items.keys
        opened = np.full(len(batch), np.nan)
        opened[is_known] = items[schema.opened]
        chronology.reject_early_deadlines(schema, batch.typed, opened, findings)
        is_early = batch.typed["at"] < opened
        sets_opening = ~is_known
        sets_opening[is_known] = self.kind.openings_may_move(items, batch) & is_early[is_known]
        is_early &= ~sets_opening
        words = f"{findings.name('at')} was before {schema.opened}, and was moved up to it"
        batch.note_where(is_early, words)
        completed = {
            "item": keys,
            "at": np.where(is_early, opened, batch.typed["at"]),
            "fingerprint": np.array(fingerprints.as_text(batch.typed["fingerprint"]), dtype=object),
        }
        return batch.typed.only(self.kind.event_names).adding(completed), sets_opening

    def _unstored(self, events: Columns) -> Columns:
        model = self.schema.event_model
        items = set(events["item"].tolist()) - {NO_ITEM}
        stored = stored_fingerprints(model, items)
        keys = np.array([stored.get(fingerprint, 0) for fingerprint in events["fingerprint"]], int)
        self.listed[self.model].append(np.array(list(items), int))
        self.listed[model].append(keys[keys > 0])
        return events.take(keys == 0)

    def _adding(self, events: Columns, batch: Batch) -> Comparison:
        prepare = partial(self._prepare_events, events, batch)
        return Comparison(events.keys, added=len(events), changed=0, prepare=prepare)

    def _prepare_events(self, events: Columns, batch: Batch) -> Write:
        attributes = bulk.as_json(batch.on_lines(events.keys).attributes)
        origin = np.full(len(events), Event.Origin.LOG.value, dtype=object)
        completed = events.adding({"attributes": attributes, "origin": origin})

        def write(writer: Writer) -> None:
            writer.add(self.schema.event_model, completed)
            values: dict[str, int | None] = {"revision": writer.revision}
            if self.kind.queue.evolves:
                values["scored_by"] = None
            bulk.update_alike(self.schema.item_model, set(events["item"].tolist()), values)

        return write


def stored_fingerprints(model: type[Event], items: set[int]) -> dict[str, int]:
    """Each with its event's key."""
    if not items:
        return {}
    found = bulk.look_up(model, "item", items, ["fingerprint"])
    return dict(zip(found["fingerprint"].tolist(), found.keys.tolist(), strict=True))
