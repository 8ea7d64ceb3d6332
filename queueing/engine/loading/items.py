"""Loading a queue's items: insert new ids, and update known ones without rewriting their past."""

from typing import Any

import numpy as np
import pandas as pd
from django.db import models

from intake.kinds import UNDATED, Batch, Plan, Tally
from intake.storing.export_time import Delivery
from intake.storing.records import Amendment, RecordKind
from queueing.engine.api import listing
from queueing.engine.live import scores
from queueing.engine.loading import absences, changes, chronology
from queueing.engine.queue import Queue
from scoring.registry.selectors import published

ROWS_FOR_LEAK_TESTS = 10_000


class ItemKind(RecordKind):
    has_open_items = True
    computed_serializer = "queueing.engine.api.serializers.PlaceSerializer"

    def __init__(self, queue: Queue) -> None:
        self.queue, self.schema = queue, queue.schema
        self.name = self.job = queue.name
        self.reopens = queue.schema.reopens
        self.title, self.outcome, self.screen = queue.title, queue.outcome, f"{queue.name}:board"
        self.model, self.columns, self.usual_status = (
            queue.schema.item_model,
            queue.schema.columns,
            (queue.schema.withdrawals or queue.schema.outcomes)[0],
        )

    @property
    def stored_names(self) -> list[str]:
        return [*super().stored_names, "absent"]

    def plan(self, batch: Batch, delivery: Delivery) -> Plan:
        return absences.added_to(super().plan(batch, delivery), self.queue, batch, delivery)

    def arrivals(self, rows: pd.DataFrame, batch: Batch, delivery: Delivery) -> pd.DataFrame:
        chronology.reject_early_deadlines(self.schema, rows, rows[self.schema.opened], batch.findings)
        rows = chronology.date_statuses(self.schema, rows, delivery, seen_before=False)
        return chronology.put_in_order(self.schema, rows, batch.findings)

    def amend(
        self, rows: Amendment, batch: Batch, delivery: Delivery
    ) -> tuple[pd.DataFrame, dict[type[models.Model], pd.DataFrame]]:
        updates, events = changes.differences(self.schema, rows, batch, delivery)
        if self.queue.evolves:
            updates = updates.assign(scored_by=np.nan)
        return updates, {self.schema.event_model: events}

    def after_rows(self) -> None:
        scores.score_what_is_new(self.queue)

    def after_loading(self, tally: Tally) -> None:
        # New history changes what was known when other items arrived, so all open ones are scored afresh.
        self.queue.rescore(only_stale=not tally.changes_anything)

    def shows_an_earlier_day(self, batch: Batch, delivery: Delivery) -> bool:
        return absences.shows_an_earlier_day(self.schema, batch, delivery)

    def outcomes(self, typed: pd.DataFrame, at: float) -> pd.Series:
        if typed[list(self.schema.outcomes)].gt(0).any(axis=None):
            return self.queue.outcomes(self._as_items(typed), at)
        return pd.Series(dtype=float)

    def leaks(self, batch: Batch, at: float) -> dict[str, str]:
        """By the file's own evidence, or else by what training has found in the whole history."""
        version = published(self.queue)
        found = version.figures["leaks"] if version else {}
        sample = batch.sample(ROWS_FOR_LEAK_TESTS)
        own = self.queue.leaks(self._as_items(sample.typed), sample.attributes, at)
        return {name: own.get(name) or found[name] for name in batch.attribute_names if name in own or name in found}

    def representations(self, records: models.QuerySet[Any]) -> list[dict[str, Any]]:
        return listing.as_they_are_now(self.schema, super().representations(records))

    def answers(self, ids: list[str]) -> list[dict[str, Any]]:
        places = listing.places(self.queue, ids, just_written=True)
        return [row | places[row["id"]] for row in super().answers(ids)]

    def look_up(self, reference: str) -> dict[str, Any]:
        return super().answers([reference])[0] | listing.places(self.queue, [reference], just_written=False)[reference]

    def _as_items(self, typed: pd.DataFrame) -> pd.DataFrame:
        """A file's rows as they stand, with any undated outcome taken as unknown."""
        undated = (typed[list(self.schema.outcomes)] == UNDATED).any(axis="columns")
        items = typed.rename(columns={"id": "reference"}).replace(dict.fromkeys(self.schema.outcomes, UNDATED), np.nan)
        return items.assign(source=np.nan, unknown_at=items["unknown_at"].mask(undated, UNDATED))
