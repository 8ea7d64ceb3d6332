"""Loading a log with one row for each update. It creates its items, and its statuses end them."""

import hashlib
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pandas as pd
from django.conf import settings

from background.catalogue import Progress
from core import bulk
from core.words import counted
from intake.kinds import UNDATED, Batch, Plan, Writing
from intake.storing import revisions
from intake.storing.export_time import Delivery
from intake.storing.records import differs
from queueing.engine.loading import chronology
from queueing.engine.loading.events import EventKind, EventPlan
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
        self.reopens = queue.schema.reopens
        self.title, self.usual_status = f"{queue.noun.capitalize()} log, or events", queue.schema.outcomes[0]
        # Guessing these would mistake final values, such as a closing date on every row, for the log's own.
        own = (column for column in queue.schema.columns[1:] if column is not UNKNOWN)
        self.columns += tuple(
            replace(c, required=False, hints=() if c.status_hints is not None else c.hints) for c in own
        )

    def plan(self, batch: Batch, delivery: Delivery) -> Plan:  # type: ignore[override]
        events = super().plan(batch, delivery)
        rows = batch.typed.drop(batch.findings.bad_lines, errors="ignore").rename(columns={self.names[0]: "reference"})
        rows = rows.sort_values("at", kind="stable").assign(**{UNKNOWN.name: np.nan})
        rows["is_open"] = rows["kind"].map(str.casefold, na_action="ignore") == REOPENS
        rows["is_open"] |= rows.index.isin(batch.other_status.get(self.reopens, []))
        for name in self.schema.times[1:]:
            rows[name] = rows[name].mask(rows[name] == UNDATED, rows["at"])
        plan = LogPlan(self, events, rows, delivery)
        plan.tally = events.tally
        changes = [plan.changes(own) for own in plan.by_items()]
        plan.pending = [any(part.size for part in own) for own in changes]
        if count := sum(len(new) for new, _, _ in changes):
            batch.findings.note(f"It brings {counted(count, f'new {self.queue.noun}')}")
        if not plan.tally.added:
            plan.tally.changed = sum(len(updates) for _, updates, _ in changes)
        decided = self.queue.decided
        if (
            delivery.is_a_file
            and rows[decided].isna().all()
            and not self.schema.items.exclude(**{decided: None}).exists()
        ):
            batch.findings.note(
                f"Nothing sets {decided}, so no model can learn from it yet. Name a status or a column for it"
            )
        return plan

    def leaks(self, batch: Batch, at: float) -> dict[str, str]:
        """A column that has one value on all of an item's rows carries no date of its own."""
        part = batch.only(batch.typed.index[:ROWS_FOR_LEAK_TESTS])
        changes = (part.attributes.groupby(part.typed[self.names[0]]).nunique() > 1).mean()
        nothing = np.full(len(part.typed), np.nan)
        cases = screening.cases(part.attributes, part.typed["at"].to_numpy(), nothing, nothing, settings.TIME_ZONE)
        return find_leaks(cases, said={}, dated=changes.index[changes >= screening.SHARE_THAT_CHANGES])


@dataclass
class LogPlan(Plan):
    kind: LogKind
    events: EventPlan
    rows: pd.DataFrame
    """Oldest first. Those that are stored count too, so that a status added to the mapping reaches them."""
    delivery: Delivery
    pending: list[bool] = field(default_factory=list)
    """Whether each of the parts in `by_items` has anything to write."""

    def by_items(self) -> list[pd.DataFrame]:
        return [own for _, own in self.rows.groupby(pd.factorize(self.rows["reference"])[0] // bulk.CHUNK)]

    @property
    def is_empty(self) -> bool:
        return self.events.is_empty and not any(self.pending)

    def write(self, progress: Progress, writing: Writing) -> None:
        schema, progress_words = self.kind.schema, f"Writing the {self.kind.job}"
        for rows in compress(self.by_items(), self.pending):
            progress(progress_words)
            expected = revisions.current(self.kind.job) + 1
            changes = self.changes(rows)
            with writing() as revision:
                new, updates, gaps = changes if revision == expected else self.changes(rows)
                fixed = {"attributes": "{}", "given": "{}", "source": self.delivery.source.pk, "revision": revision}
                bulk.insert(schema.item_model, new.reset_index().assign(**fixed))
                bulk.update(schema.item_model, updates.assign(revision=revision))
                self._write_gaps(gaps)
                schema.items.filter(reference__among=gaps["reference"].tolist()).update(revision=revision)
        self.events.write(progress, writing)

    def changes(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """New items by id, changed ones by key, and the closings and reopenings between which an item was not open."""
        schema, by_item = self.kind.schema, rows.groupby("reference", sort=False)
        names = [*schema.times, *schema.plain_names]
        stored = bulk.read_among(
            schema.items, "reference", rows["reference"].unique().tolist(), ["reference", "given", *names]
        )
        stored = stored.reset_index(names="key").set_index("reference")
        told = by_item[schema.times].min().join(by_item[list(schema.plain_names)].first())
        told[schema.opened] = told[schema.opened].fillna(by_item["at"].min())
        items = stored[names].reindex(told.index)
        items = items.where(items.notna(), told[names])
        # An older log can come after a newer one. It may move the opening only where that was taken from a first row.
        items[schema.times[1:]] = np.fmin(items[schema.times[1:]], told[schema.times[1:]])
        if schema.opened not in self.events.batch.present:
            from_logs = stored.index[~stored["given"].astype(bool)]
            items.loc[from_logs, schema.opened] = np.fmin(items[schema.opened], told[schema.opened])[from_logs]
        gaps = pd.DataFrame(columns=["reference", "at", "kind"])
        if ending := self.kind.reopens:
            items[ending], gaps = self._reopenings(rows, stored, ending)
        items = chronology.put_in_order(schema, items, self.events.batch.findings.for_a_second_look())
        known = items.loc[stored.index]
        changed = differs(known, stored)
        return items.drop(stored.index), known[changed].set_axis(stored["key"][changed].to_numpy()), gaps

    def _reopenings(self, rows: pd.DataFrame, stored: pd.DataFrame, ending: str) -> tuple[pd.Series, pd.DataFrame]:
        said = rows[rows["is_open"] | rows[ending].notna()]
        states = pd.concat(
            [
                self._stored_openings(stored[stored.index.isin(said["reference"])], ending),
                said.assign(at=said["at"].where(said["is_open"], said[ending]))[["reference", "at", "is_open"]],
                pd.DataFrame({"reference": stored.index, "at": stored[ending].to_numpy(), "is_open": False}),
            ],
            ignore_index=True,
        ).dropna()
        states = states.sort_values("at", kind="stable")
        turns = states[states["is_open"] != states.groupby("reference")["is_open"].shift(fill_value=True)]
        is_final = ~turns["reference"].duplicated(keep="last") & ~turns["is_open"]
        gaps = turns[~is_final].assign(kind=lambda own: np.where(own["is_open"], REOPENED, CLOSED))
        return turns[is_final].set_index("reference")["at"], gaps[["reference", "at", "kind"]]

    def _stored_openings(self, stored: pd.DataFrame, ending: str) -> pd.DataFrame:
        """The stored events that show their item to have been open."""
        events = bulk.read_among(
            self.kind.schema.events, "item", stored["key"].tolist(), ["item", "at", "kind", "attributes"]
        )
        statuses = self.events.batch.states.get(ending, [])

        def shows_it_open(kind: object, attributes: dict[str, str]) -> bool:
            values = [
                (status, kind if status.column == "kind" else attributes.get(status.column)) for status in statuses
            ]
            closing = [status.matches(value) for status, value in values if isinstance(value, str)]
            return kind == REOPENED or (kind != CLOSED and bool(closing) and not any(closing))

        events = events[np.array(list(map(shows_it_open, events["kind"], events["attributes"])), dtype=bool)]
        references = pd.Series(stored.index, index=stored["key"])[events["item"]]
        return pd.DataFrame({"reference": references.to_numpy(), "at": events["at"].to_numpy(), "is_open": True})

    def _write_gaps(self, gaps: pd.DataFrame) -> None:
        schema = self.kind.schema
        keys = bulk.read_among(schema.items, "reference", gaps["reference"].unique().tolist(), ["reference"])
        events = gaps.merge(keys.reset_index(names="item")).drop(columns="reference")
        marks = [
            hashlib.blake2b(f"{own.item} {own.at} {own.kind}".encode(), digest_size=16).hexdigest()
            for own in events.itertuples()
        ]
        events = events.assign(fingerprint=marks, attributes="{}", origin=Event.Origin.RELOAD.value).drop_duplicates(
            "fingerprint"
        )
        bulk.insert(schema.event_model, self.events.unstored(events))
