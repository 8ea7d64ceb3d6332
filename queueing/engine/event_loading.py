"""Loading a queue's events. An event is never changed, and never added twice."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import pandas as pd
from django.db import transaction

from accounts.refusal import Refusal
from background.catalogue import Progress
from intake import frames
from intake.findings import Findings
from intake.kinds import Batch, Column, Kind, Plan, Tally, Type
from intake.reading import plain_name
from intake.validation import require
from queueing.engine import revisions
from queueing.engine.models import Event
from queueing.engine.schema import Schema
from scoring.ml.arrays import canonical


class EventKind(Kind):
    def __init__(self, noun: str, job: str, schema: Schema) -> None:
        self.name, self.job, self.schema = f"{noun}_events", job, schema
        self.columns = (
            Column(f"{noun}_id", Type.TEXT, required=True),
            Column("at", Type.TIME, required=True),
            Column("kind", Type.TEXT),
            *(replace(column, required=False) for column in schema.changing),
        )

    def plan(self, batch: Batch) -> Plan:
        schema, findings, id_column = self.schema, batch.findings, self.columns[0].name
        if misplaced := [name for name in batch.attributes if plain_name(name) in schema.times]:
            raise Refusal(
                f"An event cannot set {misplaced[0]}. Load that column, with the id, as a file of {self.job}."
            )
        if batch.corrects:
            raise Refusal("Events cannot be corrected. Load a later event with the right values.")
        require(batch, self, id_column)
        require(batch, self, "at")
        ids = batch.typed[id_column].dropna()
        items = frames.read_among(schema.items, "reference", ids.unique().tolist(), ["reference", schema.opened])
        position = pd.Index(items["reference"]).get_indexer(ids)
        findings.reject_cells(ids[position < 0], id_column, f"is not among the {self.job} loaded so far.")

        rows = batch.typed.loc[ids.index[position >= 0]].drop(columns=id_column)
        rows["item"] = items.index[position[position >= 0]]
        rows["attributes"] = filled_cells(batch.attributes.loc[rows.index])
        rows["fingerprint"] = fingerprints(rows)
        opened = items.loc[rows["item"], schema.opened].set_axis(rows.index)
        reject_early_deadlines(schema, rows, opened, findings)
        early = rows["at"] < opened
        findings.note_where(early, f"at was before {schema.opened}, and was moved up to it")
        rows["at"] = rows["at"].mask(early, opened)

        stored = frames.read_among(schema.events, "item", items.index.tolist(), ["fingerprint"])
        new = rows[~rows["fingerprint"].isin(stored["fingerprint"])].assign(origin=Event.Origin.LOG.value)
        return EventPlan(self, new, Tally(len(new), 0, len(rows) - len(new)))


@dataclass
class EventPlan(Plan):
    kind: EventKind
    new: pd.DataFrame
    tally: Tally

    def write(self, progress: Progress) -> None:
        schema, written = self.kind.schema, 0
        for rows in frames.chunks(self.new):
            with transaction.atomic():
                revision = revisions.advance(self.kind.job)
                frames.insert(schema.event_model, rows)
                schema.items.filter(pk__in=rows["item"].unique().tolist()).update(revision=revision)
            written += len(rows)
            progress(f"Written {written:,} of {len(self.new):,}")


def filled_cells(attributes: pd.DataFrame) -> pd.Series:
    """A dict for each row, without its blanks."""
    names = attributes.columns.tolist()
    rows = attributes.to_numpy(dtype=object).tolist()
    dicts = [{name: cell for name, cell in zip(names, row, strict=True) if isinstance(cell, str)} for row in rows]
    return pd.Series(dicts, index=attributes.index, dtype=object)


def fingerprints(events: pd.DataFrame) -> pd.Series:
    """An event's content plus its number among identical rows: two declines in one second are two events."""
    typed = events.drop(columns="attributes").to_dict("records")
    contents = [
        json.dumps(
            [{k: v for k, v in row.items() if pd.notna(v)}, {k: canonical(v) for k, v in attributes.items()}],
            sort_keys=True,
        )
        for row, attributes in zip(typed, events["attributes"], strict=True)
    ]
    numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
    digests = [
        hashlib.blake2b(f"{content}{next(numbers[content])}".encode(), digest_size=16).hexdigest()
        for content in contents
    ]
    return pd.Series(digests, index=events.index, dtype=object)


def reject_early_deadlines(schema: Schema, rows: pd.DataFrame, opened: pd.Series, findings: Findings) -> None:
    for name in schema.deadlines:
        findings.reject_where(rows[name] < opened, name, f"It is before {schema.opened}.")
