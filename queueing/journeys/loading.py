"""Loading a log with one row for each update. It creates its items, and its statuses end them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
from django.conf import settings

from core import bulk
from core.arrays import Flags
from core.bulk import Row
from core.columns import Columns
from core.words import counted
from intake.parsing.batch import DENIES_ENDING, Batch
from intake.parsing.columns import UNDATED
from intake.parsing.findings import Findings
from intake.parsing.mapping import StatusRule
from intake.storing import drafts
from intake.storing.delivery import Delivery
from intake.storing.drafts import Write
from intake.storing.records import stamped
from queueing.engine.loading import fingerprints
from queueing.engine.loading.chronology import Chronology
from queueing.engine.loading.events import EventChangeset, EventKind, stored_fingerprints
from queueing.engine.models import Event
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import CLOSED, REOPENED
from queueing.engine.schema import UNKNOWN
from queueing.journeys.ml import screening
from scoring.ml.attributes.leaks import find_leaks

REOPENS = "reopened"
"""The kind of event that says so outright."""
ROWS_FOR_LEAK_TESTS = 10_000


class LogKind(EventKind):
    creates_items = True

    def __init__(self, queue: Queue) -> None:
        super().__init__(queue)
        self.title = f"{queue.noun.capitalize()} log, or events"
        self.reopens = queue.schema.reopens
        self.usual_status = queue.schema.outcomes[0]
        self.item_names = []
        """The columns that are about a row's item."""
        for column in queue.schema.columns[1:]:
            if column is not UNKNOWN:
                # A guess would mistake a final closing date, repeated on every row, for the log's.
                hints = column.hints if column.status_hints is None else ()
                self.columns += (replace(column, required=False, hints=hints),)
                self.item_names.append(column.name)

    def changeset(self, batch: Batch, delivery: Delivery) -> EventChangeset:
        changeset = super().changeset(batch, delivery)
        merger = LogMerger(self, batch, delivery)
        pending = []
        added = 0
        changed = 0
        for rows in _in_groups(self._rows_about_items(changeset), self.id_name):
            changes = merger.changes(rows)
            added += len(changes.new)
            changed += len(changes.changed)
            if changes.new or changes.changed or changes.turns:
                pending.append(rows)
        if pending:
            changeset.before.append(map(merger.write_of, pending))

        if added:
            batch.findings.note(f"It brings {counted(added, f'new {self.queue.noun}')}")
        if not changeset.tally.added:
            changeset.tally.changed = changed
        if delivery.is_a_file:
            self._note_if_nothing_decides(batch)
        return changeset

    def openings_may_move(self, items: Columns, batch: Batch) -> Flags:
        """Only one that was itself taken from a log's first row."""
        if self.schema.opened in batch.present:
            return np.zeros(len(items), dtype=bool)
        return ~items["given"].astype(bool)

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
        reopening = {kind for kind in set(batch.filled("kind")) if kind.casefold() == REOPENS}
        is_open = batch.typed[DENIES_ENDING] | batch.is_among("kind", reopening)
        says_something = is_open | ~batch.are_blank(self.item_names)
        says_something[batch.lines.searchsorted(np.concatenate(events.opening_lines))] = True
        rows = batch.typed.only([self.id_name, "at", *self.item_names]).adding({"is_open": is_open})
        return rows.take(says_something & batch.is_good)

    def _note_if_nothing_decides(self, batch: Batch) -> None:
        decided = self.queue.decided
        in_file = batch.is_good & ~batch.is_blank(decided)
        if not in_file.any() and not self.schema.items.exclude(**{decided: None}).exists():
            advice = "Name a status or a column for it"
            words = f"Nothing sets {decided}, so no model can learn from it yet. {advice}"
            batch.findings.note(words)


class State(NamedTuple):
    """An item was seen to be open or closed at a moment."""

    at: float
    is_open: bool

    @property
    def event_kind(self) -> str:
        return REOPENED if self.is_open else CLOSED


@dataclass
class ItemChanges:
    new: dict[str, Row] = field(default_factory=dict)
    """By id."""
    changed: dict[int, Row] = field(default_factory=dict)
    """By key."""
    turns: dict[str, list[State]] = field(default_factory=dict)
    """By id, the closings and reopenings that have yet to be stored."""


class LogMerger:
    """Works out what a log's rows make of their items."""

    def __init__(self, kind: LogKind, batch: Batch, delivery: Delivery) -> None:
        self._kind = kind
        self._schema = kind.schema
        self._batch = batch
        self._source = delivery.source
        # Several rows speak for an item, so there is no one line to make a note of.
        self._chronology = Chronology(kind.schema, delivery, Findings())
        self._matches = lru_cache(StatusRule.matches)
        self._names = [*kind.schema.times, *kind.schema.plain_names]
        self._later_times = [name for name in kind.schema.times[1:] if name in kind.item_names]

    def write_of(self, rows: Columns) -> Write:
        ids = list(set(rows[self._kind.id_name].tolist()))
        prepare = partial(self._prepare, rows)
        return drafts.guarded(self._kind.job, self._schema.item_model, ids, prepare)

    def changes(self, rows: Columns) -> ItemChanges:
        """They must include all of the log's rows about their items."""
        logs = defaultdict(list)
        for row in bulk.as_rows(rows):
            logs[row[self._kind.id_name]].append(row)
        names = ["reference", "given", *self._names]
        found = bulk.look_up(self._schema.item_model, "reference", logs, names)
        keys = dict(zip(found["reference"].tolist(), found.keys.tolist(), strict=True))
        stored = dict(zip(keys, bulk.as_rows(found), strict=True))
        may_move = set(found.keys[self._kind.openings_may_move(found, self._batch)].tolist())
        states = {reference: self._states(log) for reference, log in logs.items()}
        with_a_state = [key for reference, key in keys.items() if states[reference]]
        openings = self._stored_openings(with_a_state)

        changes = ItemChanges()
        for reference, log in logs.items():
            key = keys.get(reference, 0)
            before = stored.get(reference) or dict.fromkeys(self._names)
            item = self._merge(before, log, opening_may_move=key in may_move)
            turns = self._follow_ending(item, before, [*openings.get(key, []), *states[reference]])
            self._chronology.put_in_order(item, line=0)
            if not key:
                changes.new[reference] = item | {"reference": reference}
            elif item != before:
                changes.changed[key] = item
            if turns:
                changes.turns[reference] = turns
        changes.turns = self._unstored(changes.turns, keys)
        return changes

    def _merge(self, stored: Row, log: list[Row], *, opening_may_move: bool) -> Row:
        """An older log can come after a newer one, so the earliest of two times stands."""
        item = dict(stored)
        for row in log:
            for name in self._later_times:
                time = _time_in(row, name)
                if time is not None and (item[name] is None or time < item[name]):
                    item[name] = time
            for name in self._schema.plain_names:
                item[name] = item[name] or row[name]

        opened = self._schema.opened
        stated = [row[opened] for row in log if row[opened] is not None]
        first = min(stated) if stated else log[0]["at"]
        if item[opened] is None or (opening_may_move and first < item[opened]):
            item[opened] = first
        return item

    def _states(self, log: list[Row]) -> list[State]:
        ending = self._kind.reopens
        if not ending:
            return []
        states = []
        for row in log:
            ended_at = _time_in(row, ending)
            if row["is_open"]:
                states.append(State(row["at"], is_open=True))
            elif ended_at is not None:
                states.append(State(ended_at, is_open=False))
        return states

    def _follow_ending(self, item: Row, stored: Row, states: list[State]) -> list[State]:
        """Sets the ending to the closing that still stands, and returns the turns before that."""
        ending = self._kind.reopens
        if not ending:
            return []
        if stored[ending] is not None:
            states.append(State(stored[ending], is_open=False))
        turns = []
        is_open = True
        for state in sorted(states, key=attrgetter("at")):
            if state.is_open != is_open:
                turns.append(state)
                is_open = state.is_open
        item[ending] = None if is_open else turns.pop().at
        return turns

    def _stored_openings(self, keys: list[int]) -> dict[int, list[State]]:
        """The stored events that show their item to have been open."""
        openings = defaultdict(list)
        if keys:
            names = ["item", "at", "kind", "attributes"]
            for event in bulk.as_rows(bulk.look_up(self._schema.event_model, "item", keys, names)):
                if self._shows_it_open(event):
                    openings[event["item"]].append(State(event["at"], is_open=True))
        return openings

    def _shows_it_open(self, event: Row) -> bool:
        if event["kind"] in (REOPENED, CLOSED):
            return event["kind"] == REOPENED
        cells = event["attributes"] | {"kind": event["kind"]}
        says_closed = []
        for rule in self._batch.ending_rules:
            status = cells.get(rule.column)
            if status is not None:
                says_closed.append(self._matches(rule, status))
        return bool(says_closed) and not any(says_closed)

    def _unstored(
        self,
        turns: dict[str, list[State]],
        keys: dict[str, int],
    ) -> dict[str, list[State]]:
        known = {keys[reference] for reference in turns if reference in keys}
        stored = stored_fingerprints(self._schema.event_model, known)
        unstored = {}
        for reference, states in turns.items():
            key = keys.get(reference, 0)
            distinct = dict.fromkeys(states)
            new = [state for state in distinct if _fingerprint(key, state) not in stored]
            if new:
                unstored[reference] = new
        return unstored

    def _prepare(self, rows: Columns) -> Write:
        model = self._schema.item_model
        changes = self.changes(rows)
        fixed = {"attributes": "{}", "given": "{}", "source": self._source.pk}
        items = [item | fixed for item in changes.new.values()]
        new = bulk.as_columns(model, range(len(items)), items, ["reference", *self._names, *fixed])
        items = list(changes.changed.values())
        changed = bulk.as_columns(model, list(changes.changed), items, self._names)

        def write(revision: int) -> None:
            bulk.insert(model, stamped(new, revision))
            bulk.update(model, stamped(changed, revision))
            if changes.turns:
                self._write_turns(changes.turns, revision)

        return write

    def _write_turns(self, turns: dict[str, list[State]], revision: int) -> None:
        schema = self._schema
        items = bulk.look_up(schema.item_model, "reference", turns, ["reference"])
        events = []
        for item in items.rows():
            for state in turns[item.reference]:
                event = {
                    "item": item.key,
                    "at": state.at,
                    "kind": state.event_kind,
                    "attributes": "{}",
                    "origin": Event.Origin.RELOAD.value,
                    "fingerprint": _fingerprint(item.key, state),
                }
                events.append(event)
        columns = bulk.as_columns(schema.event_model, range(len(events)), events, list(events[0]))
        bulk.insert(schema.event_model, columns)
        bulk.update_alike(schema.item_model, items.keys.tolist(), {"revision": revision})


def _in_groups(rows: Columns, id_name: str) -> Iterator[Columns]:
    """Each has all the rows of as many items as one transaction takes, oldest first."""
    if not len(rows):
        return
    by_time = np.argsort(rows["at"], kind="stable")
    item_numbers, _ = pd.factorize(rows[id_name][by_time])
    groups = item_numbers // bulk.CHUNK
    for group in range(groups.max() + 1):
        yield rows.take(by_time[groups == group])


def _time_in(row: Row, name: str) -> float | None:
    """A status is true from its row's own time."""
    return row["at"] if row[name] == UNDATED else row[name]


def _fingerprint(key: int, state: State) -> str:
    return fingerprints.of_turn(key, state.at, state.event_kind)
