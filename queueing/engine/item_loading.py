"""Loading a queue's items: insert new ids, and update known ones without rewriting their past."""

from dataclasses import dataclass

import pandas as pd
from django.db import transaction

from background.catalogue import Progress
from intake import frames
from intake.findings import Findings
from intake.kinds import Batch, Column, Kind, Plan, Tally, Type
from intake.validation import require
from queueing.engine import revisions
from queueing.engine.event_loading import filled_cells, reject_early_deadlines
from queueing.engine.reloading import differences, is_same_time
from queueing.engine.schema import Schema


class ItemKind(Kind):
    def __init__(self, name: str, schema: Schema) -> None:
        self.name = self.job = name
        self.schema = schema
        self.columns = (
            Column("id", Type.TEXT, required=True),
            Column(schema.opened, Type.TIME, required=True),
            *schema.changing,
            *(Column(name, Type.TIME) for name in (*schema.milestones, *schema.endings)),
        )

    def plan(self, batch: Batch) -> Plan:
        schema, findings, ids = self.schema, batch.findings, batch.typed["id"]
        repeated = ids.duplicated(keep="last") & ids.notna()
        findings.note_where(repeated, "An id appears again further down, and the last row wins")
        stored = _stored(schema, ids[~repeated].dropna())
        # Rows about known items may leave out any column but the id.
        for column in self.columns:
            if column.required:
                require(batch, self, column.name, rows=~ids.isin(stored["reference"]))

        rows = batch.typed[~repeated].rename(columns={"id": "reference"})
        rows["attributes"] = filled_cells(batch.attributes[~repeated])
        _keep_stored_times(schema, rows, stored, batch)
        deadlines = rows[schema.deadlines].fillna(stored[schema.deadlines])
        reject_early_deadlines(schema, deadlines, rows[schema.opened], findings)
        _put_in_sequence(schema, rows, findings)

        new, known = rows.drop(stored.index), rows.loc[stored.index]
        updates, changes = differences(schema, known, stored, batch)
        return ItemPlan(self, new, updates, changes, Tally(len(new), len(updates), len(known) - len(updates)))


@dataclass
class ItemPlan(Plan):
    kind: ItemKind
    new: pd.DataFrame
    updates: pd.DataFrame
    changes: pd.DataFrame
    tally: Tally

    def write(self, progress: Progress) -> None:
        queue, schema = self.kind.job, self.kind.schema
        written, total = 0, len(self.new) + len(self.updates)
        for rows in frames.chunks(self.new):
            with transaction.atomic():
                frames.insert(schema.item_model, rows.assign(revision=revisions.advance(queue)))
            written += len(rows)
            progress(f"Written {written:,} of {total:,}")
        for rows in frames.chunks(self.updates):
            with transaction.atomic():
                frames.update(schema.item_model, rows.assign(revision=revisions.advance(queue)))
                frames.insert(schema.event_model, self.changes[self.changes["item"].isin(rows.index)])
            written += len(rows)
            progress(f"Written {written:,} of {total:,}")


def _stored(schema: Schema, ids: pd.Series) -> pd.DataFrame:
    """The rows that these ids already have, indexed by line, with the primary key as `key`."""
    names = ["reference", *schema.times, *schema.changing_names, "attributes"]
    stored = frames.read_among(schema.items, "reference", ids.tolist(), names)
    lines = ids.index[pd.Index(ids).get_indexer(stored["reference"])]
    return stored.assign(key=stored.index).set_axis(lines)


def _keep_stored_times(schema: Schema, rows: pd.DataFrame, stored: pd.DataFrame, batch: Batch) -> None:
    for name in schema.times:
        given, known = rows[name], stored[name].reindex(rows.index)
        if name in batch.present:
            batch.findings.note_where(given.isna() & known.notna(), f"{name} is blank, and the stored time was kept")
        rows[name] = given.mask(given.isna() | is_same_time(given, known), known)


def _put_in_sequence(schema: Schema, rows: pd.DataFrame, findings: Findings) -> None:
    """Real exports have hand-overs before the purchase. Such a time is clamped, and the row is kept."""
    for name in (*schema.milestones, *schema.endings):
        early = rows[name] < rows[schema.opened]
        findings.note_where(early, f"{name} was before {schema.opened}, and was moved up to it")
        rows[name] = rows[name].mask(early, rows[schema.opened])
    for name in schema.milestones:
        for ending in schema.endings:
            after = rows[name] > rows[ending]
            findings.note_where(after, f"{name} was after {ending}, and was moved back to it")
            rows[name] = rows[name].mask(after, rows[ending])
