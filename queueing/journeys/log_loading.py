"""Loading a log with one row for each update. It creates its items, and its statuses end them."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from django.conf import settings
from django.db import transaction

from background.catalogue import Progress
from intake import frames, revisions
from intake.deliveries import Delivery
from intake.kinds import UNDATED, Batch, Plan
from intake.records import differs
from queueing.engine import sequence
from queueing.engine.event_loading import EventKind, EventPlan
from queueing.engine.models import Event
from queueing.engine.queue import Queue
from queueing.engine.schema import UNKNOWN
from queueing.journeys import screening
from scoring.ml.leaks import find_leaks

CLOSED, REOPENED = "closed", "reopened"
ROWS_FOR_LEAK_TESTS = 10_000


class LogKind(EventKind):
    creates_items = True
    reopens = ""
    """The ending, if any, that a later row can take back."""

    def __init__(self, queue: Queue) -> None:
        super().__init__(queue)
        self.title, self.usual_status = f"{queue.noun.capitalize()} log, or events", queue.schema.outcomes[0]
        # Guessing these would mistake final values, such as a closing date on every row, for the log's own.
        own = (column for column in queue.schema.columns[1:] if column is not UNKNOWN)
        self.columns += tuple(
            replace(c, required=False, hints=() if c.status_hints is not None else c.hints) for c in own
        )

    def plan(self, batch: Batch, delivery: Delivery) -> Plan:  # type: ignore[override]
        events = super().plan(batch, delivery)
        rows = batch.typed.loc[events.new_lines].rename(columns={self.names[0]: "reference"})
        rows = rows.sort_values("at", kind="stable").assign(**{UNKNOWN.name: np.nan})
        rows["is_open"] = rows["kind"].map(str.casefold, na_action="ignore") == REOPENED
        rows["is_open"] |= rows.index.isin(batch.other_status.get(self.reopens, []))
        for name in self.schema.times[1:]:
            rows[name] = rows[name].mask(rows[name] == UNDATED, rows["at"])
        plan = LogPlan(self, events, rows, delivery)
        plan.tally = events.tally
        if count := sum(len(plan.changes(own)[0]) for own in plan.by_items()):
            batch.findings.note(f"It brings {count:,} new {self.job if count > 1 else self.queue.noun}")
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
    """Those that are not stored yet, oldest first. Rows that were loaded before change nothing again."""
    delivery: Delivery

    def by_items(self) -> list[pd.DataFrame]:
        return [own for _, own in self.rows.groupby(pd.factorize(self.rows["reference"])[0] // frames.CHUNK)]

    def write(self, progress: Progress) -> None:
        schema, progress_words = self.kind.schema, f"Writing the {self.kind.job}"
        for rows in self.by_items():
            progress(progress_words)
            expected = revisions.current(self.kind.job) + 1
            changes = self.changes(rows)
            with transaction.atomic():
                revision = revisions.advance(self.kind.job)
                new, updates, gaps = changes if revision == expected else self.changes(rows)
                fixed = {"attributes": "{}", "given": "{}", "source": self.delivery.source.pk, "revision": revision}
                frames.insert(schema.item_model, new.reset_index().assign(**fixed))
                frames.update(schema.item_model, updates.assign(revision=revision))
                self._write_gaps(gaps)
        self.events.write(progress)

    def changes(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """New items by id, changed ones by key, and the closings and reopenings between which an item was not open."""
        schema, by_item = self.kind.schema, rows.groupby("reference", sort=False)
        names = [*schema.times, *schema.plain_names]
        stored = frames.read_among(
            schema.items, "reference", rows["reference"].unique().tolist(), ["reference", *names]
        )
        stored = stored.reset_index(names="key").set_index("reference")
        told = by_item[schema.times].min().join(by_item[list(schema.plain_names)].first())
        told[schema.opened] = told[schema.opened].fillna(by_item["at"].min())
        items = stored[names].reindex(told.index)
        items = items.where(items.notna(), told[names])
        gaps = pd.DataFrame(columns=["reference", "at", "kind"])
        if ending := self.kind.reopens:
            items[ending], gaps = self._reopenings(rows, stored, ending)
        items = sequence.put_in_order(schema, items, self.events.batch.findings.for_a_second_look())
        known = items.loc[stored.index]
        changed = differs(known, stored)
        return items.drop(stored.index), known[changed].set_axis(stored["key"][changed].to_numpy()), gaps

    def _reopenings(self, rows: pd.DataFrame, stored: pd.DataFrame, ending: str) -> tuple[pd.Series, pd.DataFrame]:
        reopened = self.kind.schema.events.filter(kind__iexact=REOPENED)
        earlier = frames.read_among(reopened, "item", stored["key"].tolist(), ["item", "at"])
        reference_of = pd.Series(stored.index, index=stored["key"])
        said = rows[rows["is_open"] | rows[ending].notna()]
        states = pd.concat(
            [
                pd.DataFrame({"reference": stored.index, "at": stored[ending].to_numpy(), "is_open": False}),
                pd.DataFrame(
                    {
                        "reference": reference_of[earlier["item"]].to_numpy(),
                        "at": earlier["at"].to_numpy(),
                        "is_open": True,
                    }
                ),
                said.assign(at=said["at"].where(said["is_open"], said[ending]))[["reference", "at", "is_open"]],
            ],
            ignore_index=True,
        ).dropna()
        states = states.sort_values("at", kind="stable")
        turns = states[states["is_open"] != states.groupby("reference")["is_open"].shift(fill_value=True)]
        is_final = ~turns["reference"].duplicated(keep="last") & ~turns["is_open"]
        gaps = turns[~is_final].assign(kind=lambda own: np.where(own["is_open"], REOPENED, CLOSED))
        return turns[is_final].set_index("reference")["at"], gaps[["reference", "at", "kind"]]

    def _write_gaps(self, gaps: pd.DataFrame) -> None:
        schema = self.kind.schema
        keys = frames.read_among(schema.items, "reference", gaps["reference"].unique().tolist(), ["reference"])
        events = gaps.merge(keys.reset_index(names="item")).drop(columns="reference")
        marks = [
            hashlib.blake2b(f"{own.item} {own.at} {own.kind}".encode(), digest_size=16).hexdigest()
            for own in events.itertuples()
        ]
        events = events.assign(fingerprint=marks, attributes="{}", origin=Event.Origin.RELOAD.value).drop_duplicates(
            "fingerprint"
        )
        frames.insert(schema.event_model, self.events.unstored(events))
