"""What a log's rows make of their items: openings, endings and reopenings."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from core import bulk
from core.bulk import Row
from core.columns import Columns
from core.garbage import collector_paused
from intake.parsing.batch import Batch
from intake.parsing.columns import UNDATED
from intake.parsing.findings import Findings
from intake.storing import drafts
from intake.storing.delivery import Delivery
from intake.storing.differences import ChangedValue
from intake.storing.drafts import Write
from intake.storing.journal import Writer
from queueing.engine.loading import fingerprints
from queueing.engine.loading.chronology import Chronology
from queueing.engine.loading.events import EventKind
from queueing.engine.models import Event
from queueing.engine.ranking.facts import CLOSED, REOPENED


class State(NamedTuple):
    """An item was seen to be open, or to have an ending, at a moment."""

    at: float
    ending: str = ""

    @property
    def event_kind(self) -> str:
        return CLOSED if self.ending else REOPENED


@dataclass
class ItemChanges:
    new: dict[str, Row] = field(default_factory=dict)
    """By id."""
    changed: dict[int, Row] = field(default_factory=dict)
    """By key."""
    turns: dict[str, list[State]] = field(default_factory=dict)
    """By id, the closings and reopenings that have yet to be stored."""
    values: list[ChangedValue] = field(default_factory=list)


class LogMerger:
    """Works out what a log's rows make of their items."""

    def __init__(self, kind: EventKind, batch: Batch, delivery: Delivery) -> None:
        self._kind = kind
        self._schema = kind.schema
        self._batch = batch
        self._source = delivery.source
        # Several rows speak for an item, so there is no one line to make a note of.
        self._chronology = Chronology(kind.schema, delivery, Findings())
        self._rules = list(chain.from_iterable(batch.ending_rules.values()))
        self._ending_by = lru_cache(self._ending_by_statuses)
        self._names = [*kind.schema.times, *kind.schema.plain_names]
        self._later_times = [name for name in kind.schema.times[1:] if name in kind.item_names]
        self._endings = [name for name in kind.schema.endings if name in kind.item_names]

    def write_of(self, rows: Columns) -> Write:
        ids = list(set(rows[self._kind.id_name].tolist()))
        prepare = partial(self._prepare, rows)
        with collector_paused():
            return drafts.guarded(self._kind.job, self._schema.item_model, ids, prepare)

    def of_known_items(self, rows: Columns) -> Columns:
        ids = rows[self._kind.id_name].tolist()
        found = bulk.look_up(self._schema.item_model, "reference", set(ids), ["reference"])
        known = set(found["reference"].tolist())
        return rows.take(np.array([reference in known for reference in ids], dtype=bool))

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
        earlier = self._stored_states(with_a_state)

        changes = ItemChanges()
        for reference, log in logs.items():
            key = keys.get(reference, 0)
            before = stored.get(reference) or dict.fromkeys(self._names)
            item = self._merge(before, log, opening_may_move=key in may_move)
            all_states = _each_once(earlier.get(key, []), states[reference])
            turns = self._follow_endings(item, before, all_states)
            self._chronology.put_in_order(item, line=0)
            if not key:
                changes.new[reference] = item | {"reference": reference}
            elif item != before:
                changes.changed[key] = item
                for name in self._names:
                    if item[name] != before[name]:
                        value = ChangedValue(key, reference, name, before[name], item[name])
                        changes.values.append(value)
            if turns:
                changes.turns[reference] = turns
        changes.turns = self._unstored(changes.turns, keys)
        return changes

    def _merge(self, stored: Row, log: list[Row], *, opening_may_move: bool) -> Row:
        """An older log can come after a newer one, so the earliest of two times stands."""
        item = dict(stored)
        for row in log:
            for name in self._later_times:
                if row[name] is None:
                    continue
                time = _time_in(row, name)
                if item[name] is None or time < item[name]:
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
        states = []
        for row in log:
            if row["is_open"]:
                states.append(State(row["at"]))
                continue
            for ending in self._endings:
                if row[ending] is not None:
                    states.append(State(_time_in(row, ending), ending))
        return states

    def _follow_endings(self, item: Row, stored: Row, states: list[State]) -> list[State]:
        """Sets the endings to those that still stand, and returns the turns before them."""
        # Only an event of the kind `reopened` takes back a lead's ending that no log gave.
        lasting = {}
        for ending in self._endings:
            if stored[ending] is None:
                continue
            closing = State(stored[ending], ending)
            if ending == self._kind.reopens or closing in states:
                states.append(closing)
            else:
                lasting[ending] = item[ending]

        turns: list[State] = []
        standing: dict[str, State] = {}
        for state in sorted(states, key=attrgetter("at")):
            if state.ending:
                standing.setdefault(state.ending, state)
            elif standing:
                turns += [*standing.values(), state]
                standing = {}
        for ending in self._endings:
            item[ending] = standing[ending].at if ending in standing else None
        item |= lasting
        return turns

    def _stored_states(self, keys: list[int]) -> dict[int, list[State]]:
        """What the stored events show of their items, oldest first."""
        states: dict[int, list[State]] = defaultdict(list)
        if not keys:
            return states
        columns = [rule.column for rule in self._rules]
        names = ["item", "at", "kind", "attributes"]
        for event in bulk.look_up(self._schema.event_model, "item", keys, names).rows():
            if event.kind == REOPENED:
                states[event.item].append(State(event.at))
            elif event.kind != CLOSED:
                cells = event.attributes | {"kind": event.kind}
                ending = self._ending_by(*map(cells.get, columns))
                if ending is not None:
                    states[event.item].append(State(event.at, ending))
        return states

    def _ending_by_statuses(self, *statuses: object) -> str | None:
        """From an event's cell for each rule. It is "" for open, and None if they don't say."""
        is_open = False
        for rule, status in zip(self._rules, statuses, strict=True):
            if not isinstance(status, str):
                continue
            if rule.matches(status):
                return None if rule.dated_by else rule.sets
            is_open |= rule.sets == self._kind.reopens
        return "" if is_open else None

    def _unstored(
        self,
        turns: dict[str, list[State]],
        keys: dict[str, int],
    ) -> dict[str, list[State]]:
        """A person or another file may have recorded the same turn."""
        known = {keys[reference] for reference in turns if reference in keys}
        seen: set[tuple[int | str, float, str]] = set()
        if known:
            events = bulk.look_up(self._schema.event_model, "item", known, ["item", "at", "kind"])
            seen.update((event.item, event.at, event.kind) for event in events.rows())
        unstored = defaultdict(list)
        for reference, states in turns.items():
            for state in states:
                turn = (keys.get(reference, reference), state.at, state.event_kind)
                if turn not in seen:
                    seen.add(turn)
                    unstored[reference].append(state)
        return unstored

    def _prepare(self, rows: Columns) -> Write:
        model = self._schema.item_model
        changes = self.changes(rows)
        fixed = {"attributes": "{}", "given": "{}", "source": self._source.pk}
        items = [item | fixed for item in changes.new.values()]
        new = bulk.as_columns(model, range(len(items)), items, ["reference", *self._names, *fixed])
        items = list(changes.changed.values())
        changed = bulk.as_columns(model, list(changes.changed), items, self._names)

        def write(writer: Writer) -> None:
            writer.add(model, new)
            writer.update(model, changed)
            if changes.turns:
                self._write_turns(changes.turns, writer)

        return write

    def _write_turns(self, turns: dict[str, list[State]], writer: Writer) -> None:
        schema = self._schema
        items = bulk.look_up(schema.item_model, "reference", turns, ["reference"])
        events = []
        for item in items.rows():
            for state in turns[item.reference]:
                event = {
                    "item": item.key,
                    "at": state.at,
                    "kind": state.event_kind,
                    "ending": state.ending,
                    "attributes": "{}",
                    "origin": Event.Origin.RELOAD.value,
                    "fingerprint": _fingerprint(item.key, state),
                }
                events.append(event)
        columns = bulk.as_columns(schema.event_model, range(len(events)), events, list(events[0]))
        writer.add_history(schema.event_model, columns)
        bulk.update_alike(schema.item_model, items.keys.tolist(), {"revision": writer.revision})


def _each_once(stored: list[State], in_file: list[State]) -> list[State]:
    """Rows of one moment that came twice would read as open, closed, open, closed: a reopening."""
    given_again = set(in_file)
    return [*(state for state in stored if state not in given_again), *in_file]


def _time_in(row: Row, name: str) -> float:
    """A status is true from its row's own time."""
    return row["at"] if row[name] == UNDATED else row[name]


def _fingerprint(key: int, state: State) -> str:
    return fingerprints.of_turn(key, state.at, state.event_kind)
