"""Loading a queue's events. An event is never changed, and never added twice."""

import hashlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from background.catalogue import Progress
from core import bulk
from core.refusal import Refusal
from core.spelling import canonical, plain_name
from intake.kinds import Batch, Column, Kind, Plan, Tally, Type, Writing
from intake.parsing.validation import require
from intake.storing import revisions
from intake.storing.export_time import Delivery
from intake.storing.records import differing, filled_cells
from queueing.engine.api import listing
from queueing.engine.live import scores
from queueing.engine.loading import chronology
from queueing.engine.loading.items import ItemKind
from queueing.engine.models import Event
from queueing.engine.queue import Queue

DIGEST_SIZE = 12


class EventKind(Kind):
    computed_serializer = ItemKind.computed_serializer
    rows_are_dated = True
    creates_items = False

    def __init__(self, queue: Queue) -> None:
        self.queue, self.schema, noun = queue, queue.schema, queue.noun
        self.name, self.title, self.job = f"{noun}_events", f"{noun.capitalize()} events", queue.name
        self.screen = f"{queue.name}:board"
        self.columns = (
            Column(f"{noun}_id", Type.TEXT, f"The {noun}'s id", required=True, hints=queue.schema.columns[0].hints),
            Column("at", Type.TIME, "When it happened", required=True, hints=("updated", "timestamp", "time", "date")),
            Column("kind", Type.TEXT, "What happened", hints=("event", "activity", "action", "concept")),
            *(replace(column, required=False) for column in queue.schema.changing),
            *queue.schema.event_columns,
        )
        self.event_names = self.names

    def plan(self, batch: Batch, delivery: Delivery) -> "EventPlan":
        if misplaced := [
            name for name in batch.attribute_names if plain_name(name) in self.schema.times and not self.creates_items
        ]:
            raise Refusal(
                f"An event cannot set {misplaced[0]}. Load that column, with the id, as a file of {self.job}."
            )
        if delivery.choices.correct:
            raise Refusal("Events cannot be corrected. Load a later event with the right values.")
        require(batch, self, self.names[0])
        require(batch, self, "at")
        # Two declines in one second are two events, so identical rows are numbered.
        digests = np.concatenate(
            [np.empty((0, DIGEST_SIZE), np.uint8), *(_digests(part, self.event_names) for part in batch.parts())]
        )
        numbers = pd.DataFrame(digests.view(np.uint32)).groupby(list(range(DIGEST_SIZE // 4))).cumcount().to_numpy()
        identities = np.hstack([digests, numbers.astype(">u4").view(np.uint8).reshape(-1, 4)])
        plan = EventPlan(self, batch, identities, Tally(), delivery.is_a_file)
        for part in batch.parts():
            good = plan.rows_of(part)
            known = good[good["item"] > 0]
            new = good.index.difference(known.index.difference(plan.new_among(known, part).index))
            plan.tally.added += len(new)
            plan.tally.unchanged += len(good) - len(new)
        return plan

    def after_rows(self) -> None:
        if self.queue.evolves:
            scores.score_what_is_new(self.queue)

    def after_loading(self, tally: Tally) -> None:
        self.queue.rescore(only_stale=True)

    def answers(self, ids: list[str]) -> list[dict[str, Any]]:
        places = listing.places(self.queue, ids, just_written=True)
        return [{self.names[0]: reference} | places[reference] for reference in ids]


@dataclass
class EventPlan(Plan):
    kind: EventKind
    batch: Batch
    identities: np.ndarray
    """Sixteen bytes for each row: its content, and its number among identical rows of the file."""
    tally: Tally
    is_a_file: bool

    def rows_of(self, part: Batch) -> pd.DataFrame:
        """The good ones, as they would be stored. Those of an item that has yet to be created have 0 as `item`."""
        schema, findings, id_column = self.kind.schema, part.findings, self.kind.names[0]
        ids = part.typed[id_column].dropna()
        items = bulk.read_among(schema.items, "reference", ids.unique().tolist(), ["reference", schema.opened])
        position = pd.Index(items["reference"], dtype=object).get_indexer(ids)
        if not self.kind.creates_items:
            findings.reject_cells(ids[position < 0], id_column, f"is not among the {self.kind.job} loaded so far.")

        rows = part.typed.loc[ids.index, self.kind.event_names[1:]]
        rows["item"] = np.append(items.index, 0)[position]
        opened = pd.Series(np.append(items[schema.opened], np.nan)[position], index=rows.index)
        chronology.reject_early_deadlines(schema, rows, opened, findings)
        early = rows["at"] < opened
        findings.note_where(early, f"{findings.name('at')} was before {schema.opened}, and was moved up to it")
        rows["at"] = rows["at"].mask(early, opened)
        own = self.identities[np.searchsorted(self.batch.typed.index, rows.index)]
        rows["fingerprint"] = pd.Series([identity.tobytes().hex() for identity in own], index=rows.index, dtype=object)
        return rows[~findings.is_bad(rows.index)]

    def write(self, progress: Progress, writing: Writing) -> None:
        schema, job, written = self.kind.schema, self.kind.job, 0
        stale = {"scored_by": None} if self.kind.queue.evolves else {}
        for part in self.batch.parts() if self.tally.added else []:
            expected = revisions.current(job)
            new = self.new_among(self.rows_of(replace(part, findings=part.findings.for_a_second_look())), part)
            new = new.assign(attributes=bulk.as_json(part.only(new.index).attributes), origin=Event.Origin.LOG.value)
            for rows in bulk.chunks(new):
                with writing() as revision:
                    expected += 1
                    unstored = rows if revision == expected else self.unstored(rows)
                    bulk.insert(schema.event_model, unstored)
                    self.batch.added.append(unstored.index)
                    schema.items.filter(pk__among=rows["item"].unique().tolist()).update(revision=revision, **stale)
                written += len(rows)
                progress(f"Written {written:,} of {self.tally.added:,}", written / self.tally.added)

    def new_among(self, rows: pd.DataFrame, part: Batch) -> pd.DataFrame:
        """A later export may fill in more columns on a row that is stored already. That makes it no new event."""
        rows = self.unstored(rows)
        if rows.empty or not self.is_a_file:
            return rows
        own_names = self.kind.event_names[2:]
        earlier = self._unlisted_at_the_same_time(rows, own_names)
        if earlier.empty:
            return rows
        lines = pd.Index(earlier["line"].unique())
        given = filled_cells(part.only(lines).attributes)
        filled_in, taken = set(), set()
        for event in earlier.to_dict("records"):
            line = event["line"]
            if line in filled_in or event["key"] in taken:
                continue
            has_its_columns = all(pd.isna(event[name]) or event[name] == rows.at[line, name] for name in own_names)
            if has_its_columns and not differing(event["attributes"], given[line]):
                filled_in.add(line)
                taken.add(event["key"])
        return rows.drop(list(filled_in))

    def _unlisted_at_the_same_time(self, rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        """The stored events that share an item and a time with a row, by its `line`, and that the file lacks."""
        logged = self.kind.schema.events.filter(
            origin=Event.Origin.LOG, at__gte=datetime.fromtimestamp(rows["at"].min(), UTC)
        )
        wanted = ["item", "at", "fingerprint", "attributes", *names]
        stored = bulk.read_among(logged, "item", rows["item"].unique().tolist(), wanted)
        if stored.empty:
            return stored
        pairs = stored.reset_index(names="key").merge(rows[["item", "at"]].reset_index(names="line"))
        fingerprints = np.array([bytes.fromhex(own) for own in pairs["fingerprint"]], dtype="S16")
        return pairs[~np.isin(fingerprints, self.identities.view("S16").ravel())]

    def unstored(self, rows: pd.DataFrame) -> pd.DataFrame:
        stored = bulk.read_among(self.kind.schema.events, "item", rows["item"].unique().tolist(), ["fingerprint"])
        return rows[~rows["fingerprint"].isin(stored["fingerprint"])]


def _digests(part: Batch, names: list[str]) -> np.ndarray:
    """Of each row's filled cells, whatever the order of the columns and however the values are spelt."""
    # Text goes by the file's own name for its column, so that mapping a column later doesn't make its rows new.
    text = {
        plain_name(part.findings.name(name)): part.typed[name] for name in part.typed.select_dtypes(object).columns[1:]
    }
    text |= {plain_name(name): cells for name, cells in part.attributes.items()}
    own = {
        f" {name}": part.typed[name].map(str, na_action="ignore")
        for name in names[1:]
        if part.typed[name].dtype != object
    }
    own |= {" id": part.typed.iloc[:, 0]} | {
        name: cells.map(canonical, na_action="ignore") for name, cells in text.items()
    }
    cells = pd.DataFrame(dict(sorted(own.items())), dtype=object)
    digests = (hashlib.blake2b(row.encode(), digest_size=DIGEST_SIZE).digest() for row in bulk.as_json(cells))
    return np.frombuffer(b"".join(digests), np.uint8).reshape(-1, DIGEST_SIZE)
