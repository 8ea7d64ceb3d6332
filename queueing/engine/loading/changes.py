"""What changes when a row has news about an item that is already stored.

Times are simply set. A different attribute, deadline or assignee becomes a dated event, because
writing it over the original would let a model learn from what nobody knew at the time.
"""

from collections import defaultdict
from operator import itemgetter

from core import bulk
from core.bulk import Row
from core.units import MINUTE
from intake.parsing.batch import Batch
from intake.parsing.columns import UNDATED
from intake.storing.delivery import Delivery
from intake.storing.merge import Amendment, differing, merge, only
from queueing.engine.loading import deadlines, reopening
from queueing.engine.loading.by_hand import PeoplesWork
from queueing.engine.loading.chronology import Chronology
from queueing.engine.ranking.facts import TAKEN_BACK
from queueing.engine.schema import UNKNOWN, Schema
from queueing.engine.worktime.promises import DUE

DATED_NOTE = "New values are recorded as dated changes, and the old ones stay in the history"


def merged(schema: Schema, rows: list[Amendment], batch: Batch, delivery: Delivery) -> list[Row]:
    """Each row's item as it should now be stored. New events go in the row's `related`."""
    needing_events = [row.key for row in rows if _needs_events(schema, row)]
    events = _events_by_item(schema, needing_events)
    people = PeoplesWork(schema.job, (row.key for row in rows if row.withdrawn))
    from_targets = deadlines.of_undated_amendments(schema, rows, delivery.taken_at)
    chronology = Chronology(schema, delivery, batch.findings, from_targets)
    merger = ItemMerger(schema, batch, delivery, chronology, events, people)
    items = [merger.merge(row) for row in rows]

    # Rows that give both times have been checked already.
    fault = f"is before {batch.findings.name(schema.opened)}."
    for name in schema.deadlines:
        early = []
        for row, item in zip(rows, items, strict=True):
            gives_one = (name in row.given) != (schema.opened in row.given)
            has_news = name in row.news or schema.opened in row.news
            deadline = row.news.get(name, row.stored[name])
            if gives_one and has_news and deadline is not None and deadline < item[schema.opened]:
                early.append(row.line)
        batch.findings.reject(early, name, fault)
    return items


class ItemMerger:
    def __init__(
        self,
        schema: Schema,
        batch: Batch,
        delivery: Delivery,
        chronology: Chronology,
        events: dict[int, list[Row]],
        people: PeoplesWork,
    ) -> None:
        self._schema = schema
        self._batch = batch
        self._taken_at = delivery.taken_at
        self._corrects = delivery.choices.correct
        self._events = events
        self._people = people
        self._chronology = chronology
        self._times = schema.times
        self._endings = schema.endings
        self._deadlines = schema.deadlines

    def merge(self, row: Amendment) -> Row:
        schema = self._schema
        cells = row.given if self._corrects else row.news
        item = merge(row.stored, self._undated_cells(row, cells))
        taken_back = self._take_back_endings(item, row)
        if not cells.keys().isdisjoint(self._times):
            self._set_times(item, row, cells)
            self._chronology.date_statuses(item, row.line, seen_before=True)
            self._chronology.put_in_order(item, row.line)

        if item[schema.opened] != row.stored[schema.opened]:
            opened = row.findings.name(schema.opened)
            row.note(f"{opened} was corrected, and with it the first deadline")
            item |= only(row.news, self._deadlines)
        if self._corrects:
            item |= only(row.given, schema.changing_names)

        at = max(item[schema.opened], self._taken_at)
        if taken_back and not self._corrects:
            for event in reopening.turns(schema, row.key, taken_back, at):
                row.related.append((schema.event_model, event))
        changes = self._changes(item, row, at)
        if changes:
            row.note(DATED_NOTE)
            changed_at = self._when_changed(item, row, at)
            event = reopening.found_event(schema, row.key, "updated", changed_at)
            row.related.append((schema.event_model, event | changes))
        return item

    def _when_changed(self, item: Row, row: Amendment, at: float) -> float:
        """A priority that comes in the same row as the ending still decides the item's target."""
        is_judged_by_a_target = DUE in item and item[DUE] is None
        had_ended = any(row.stored[name] is not None for name in self._endings)
        if had_ended or not is_judged_by_a_target:
            return at
        ended_at = min([at, *(item[name] for name in self._endings if item[name] is not None)])
        earlier = [event["at"] for event in self._events.get(row.key, []) if event["at"] <= at]
        return max([ended_at, *earlier])

    def _undated_cells(self, row: Amendment, cells: Row) -> Row:
        """Those that are written on the item itself, and leave no event."""
        if self._corrects:
            attributes = row.given["attributes"]
        else:
            # A column that no file had before is no change, so it counts as known from the start.
            new = self._batch.new_attributes
            unseen = [name for name in new if name not in row.stored["attributes"]]
            attributes = only(row.given["attributes"], unseen)
        return only(cells, self._schema.plain_names) | {"attributes": attributes}

    def _take_back_endings(self, item: Row, row: Amendment) -> dict[str, float]:
        """Returns those that the item loses."""
        taken_back: dict[str, float] = {}
        if not row.withdrawn or UNKNOWN.name in row.given:
            return taken_back
        for name in self._endings:
            if name not in row.withdrawn:
                continue
            # An outcome that had no time was stored as unknown.
            was_unknown = item[name] is None and name in self._schema.outcomes
            ending = UNKNOWN.name if was_unknown else name
            ended_at = item[ending]
            was_moved_up = ended_at == item[self._schema.opened]
            is_the_sources = row.withdraws(name, ended_at) or was_moved_up
            is_an_absence = ending == UNKNOWN.name and item["absent"]
            is_a_persons = self._people.that_set(row.key, ending, ended_at)
            if is_the_sources and not is_an_absence and not is_a_persons:
                taken_back[ending] = ended_at
                item[ending] = None
                row.note_taking_back(name)
        return taken_back

    def _set_times(self, item: Row, row: Amendment, cells: Row) -> None:
        times = {}
        for name in self._times:
            if name not in cells or _says_less(cells[name], item[name]):
                continue
            is_an_ending = name in self._endings
            if is_an_ending and reopening.came_after(cells[name], self._events.get(row.key, [])):
                row.note(
                    f"{row.findings.name(name)} is from before it was reopened, so it stays open"
                )
            else:
                times[name] = cells[name]
        if not times.keys().isdisjoint(self._endings):
            item[UNKNOWN.name] = None
            item["absent"] = False
        item |= times

    def _changes(self, item: Row, row: Amendment, at: float) -> Row:
        """The news that differs from how the item stood when the file was taken."""
        if not _may_be_a_change(self._schema, row):
            return {}
        names = self._schema.changing_names
        stood = only(item, names)
        attributes = dict(item["attributes"])
        for event in self._events.get(row.key, []):
            if event["at"] <= at:
                stood |= {name: event[name] for name in names if event[name] is not None}
                attributes |= event["attributes"]

        changes: Row = {}
        for name in self._schema.owners:
            if stood[name] == TAKEN_BACK:
                stood[name] = None
            is_a_persons = self._people.that_set(row.key, name, stood[name])
            if row.withdraws(name, stood[name]) and not is_a_persons:
                changes[name] = TAKEN_BACK
                row.dated[name] = (stood[name], None)
                row.note_taking_back(name)
        for name, value in only(row.news, names).items():
            is_rounded = name in self._deadlines and _says_less(value, stood[name])
            if value != stood[name] and not is_rounded:
                changes[name] = value
                row.dated[name] = (stood[name], value)
        changed_attributes = differing(row.news["attributes"], attributes)
        if changed_attributes:
            changes["attributes"] = changed_attributes
        for name, value in changed_attributes.items():
            row.dated[name] = (attributes.get(name), value)
        return changes


def _says_less(given: float, known: float | None) -> bool:
    """A status has no time, and a spreadsheet drops the seconds when it saves a file again."""
    return known is not None and given in (UNDATED, known - known % MINUTE)


def _may_be_a_change(schema: Schema, row: Amendment) -> bool:
    if row.news["attributes"]:
        return True
    return not {*row.news, *row.withdrawn}.isdisjoint(schema.changing_names)


def _needs_events(schema: Schema, row: Amendment) -> bool:
    if _may_be_a_change(schema, row):
        return True
    return any(name in row.given and row.stored[name] is None for name in schema.endings)


def _events_by_item(schema: Schema, keys: list[int]) -> dict[int, list[Row]]:
    """Oldest first."""
    by_item = defaultdict(list)
    if keys:
        names = ["item", "at", "kind", "origin", *schema.changing_names, "attributes"]
        events = bulk.as_rows(bulk.look_up(schema.event_model, "item", keys, names))
        for event in sorted(events, key=itemgetter("at")):
            by_item[event["item"]].append(event)
    return by_item
