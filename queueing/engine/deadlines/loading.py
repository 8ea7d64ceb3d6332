"""Loading calendars and targets, from files and requests."""

from abc import abstractmethod
from functools import partial
from typing import Any, cast

import numpy as np
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models

from accounts.access import may_change
from core import bulk
from core.bulk import Row
from core.columns import Columns
from intake.kinds import Column, Type
from intake.models import Record
from intake.parsing.batch import Batch
from intake.storing.changeset import Tally
from intake.storing.delivery import Delivery
from intake.storing.journal import Writer
from intake.storing.records import RecordChangeset, RecordKind, Update
from queueing.engine.deadlines import services, undoing
from queueing.engine.deadlines.models import LONGEST_LIST, Calendar, Target
from queueing.engine.deadlines.setup import DeadlineSetup, timed_queues
from queueing.engine.worktime.hours import EXAMPLE


def reject_invalid(batch: Batch, model: type[Record], name: str) -> None:
    """By the field's own validators, so that a file and a form refuse alike."""
    field = cast(models.Field, model._meta.get_field(name))
    for cell in set(batch.filled(name)):
        try:
            field.run_validators(cell)
        except ValidationError as error:
            batch.reject_where(batch.typed[name] == cell, name, f"is refused. {error.messages[0]}")


class SetupChangeset(RecordChangeset):
    """It keeps the records as they would be stored, from which to tell what would move."""

    def __init__(self, kind: RecordKind, batch: Batch, delivery: Delivery) -> None:
        self.records: dict[int, Row] = {}
        """By line, for the rows that add or change one."""
        super().__init__(kind, batch, delivery)

    def compared(self, new: Columns | None, updates: dict[int, Update]) -> None:
        if new:
            self.records.update(zip(new.keys.tolist(), bulk.as_rows(new), strict=True))
        for line, update in updates.items():
            if update.is_a_change:
                self.records[line] = update.record


class SetupKind(RecordKind):
    is_shared = True

    def __init__(self, job: str) -> None:
        """Keys for that job may send these, and it is a target's queue unless it says otherwise."""
        self.job = job
        self.screen = f"{job}:board"
        self.undo_rules = undoing.SetupUndoRules(self.model)

    @property
    def catalogue(self) -> str:
        return self.name

    @abstractmethod
    def try_out(self, setup: DeadlineSetup, record: Any, delivery: Delivery) -> None:
        """Puts a record into the setup, or raises a ValidationError."""

    @abstractmethod
    def defaults(self) -> dict[str, str]:
        """For a new record's blank cells."""

    def new_records(self, batch: Batch, delivery: Delivery) -> Columns:
        filled = {}
        for name, default in self.defaults().items():
            filled[name] = np.where(batch.is_blank(name), default, batch.typed[name])
        return super().new_records(batch, delivery).adding(filled)

    def order_in(self, batch: Batch) -> list[str]:
        """The targets that the rows list."""
        return []

    def cleaned(self, batch: Batch) -> Batch:
        for name in self.names[1:]:
            reject_invalid(batch, self.model, name)
        return batch

    def compare(self, batch: Batch, delivery: Delivery) -> RecordChangeset:
        changeset = SetupChangeset(self, batch, delivery)
        setup = self._proposed(changeset)
        order = self.order_in(batch.where(batch.is_good))
        setup.put_in_order(order)
        impact = setup.impact()
        batch.findings.note(impact.removesuffix("."))
        for warning in setup.warnings():
            batch.findings.note(warning)
        corrected = set()
        if delivery.choices.correct:
            corrected = {target.queue for target in setup.targets if target.reference in order}
        for queue in sorted(corrected):
            batch.findings.note(f"Finished {queue} are judged again too, by these targets")
        changeset.after.append(partial(_put_into_force, order, impact, corrected))
        return changeset

    def after_loading(self, tally: Tally) -> None:
        for queue in timed_queues().values():
            queue.rescore()

    def _proposed(self, changeset: SetupChangeset) -> DeadlineSetup:
        setup = DeadlineSetup.stored()
        batch = changeset.batch
        ids = dict(zip(batch.lines.tolist(), batch.typed["id"].tolist(), strict=True))
        for line, row in sorted(changeset.records.items()):
            values = {name: row[name] or "" for name in self.names[1:]}
            try:
                self.try_out(setup, self.model(reference=ids[line], **values), changeset.delivery)
            except ValidationError as error:
                for name, [message, *_] in error.message_dict.items():
                    batch.findings.reject([line], name, f"is refused. {message}")
        return setup


class CalendarKind(SetupKind):
    name = "calendars"
    has_totals = False
    title = "Calendars"
    model = Calendar
    columns = (
        Column("id", Type.TEXT, "What to call it", required=True),
        Column("zone", Type.TEXT, "Its time zone, if not the site's"),
        Column("hours", Type.TEXT, f"Such as {EXAMPLE}", longest=LONGEST_LIST),
        Column(
            "holidays",
            Type.TEXT,
            "Countries or regions, and dates, such as GB-ENG, 2025-12-24",
            longest=LONGEST_LIST,
        ),
    )

    def defaults(self) -> dict[str, str]:
        return {"zone": settings.TIME_ZONE}

    def try_out(self, setup: DeadlineSetup, record: Calendar, delivery: Delivery) -> None:
        setup.calendars[record.reference] = record
        for target in setup.targets:
            if target.calendar == record.reference:
                _require_right_to(target.queue, delivery, "id")
        for queue, calendar in setup.calendar_of_queue.items():
            if calendar == record.reference:
                _require_right_to(queue, delivery, "id")


class TargetKind(SetupKind):
    name = "targets"
    has_totals = False
    title = "Targets"
    model = Target
    columns = (
        Column("id", Type.TEXT, "What to call it", required=True),
        Column("hours", Type.NUMBER, "The working hours allowed", required=True),
        Column("queue", Type.TEXT, "orders, unless it is tickets"),
        Column("attribute", Type.TEXT, "What it tests. With none, it fits everything"),
        Column("value", Type.TEXT, "The attribute's value, or several separated by commas"),
        Column("calendar", Type.TEXT, "A calendar's id, if not the queue's"),
    )

    def cleaned(self, batch: Batch) -> Batch:
        names = [cell.lower() if isinstance(cell, str) else cell for cell in batch.typed["queue"]]
        batch = batch.adding({"queue": np.array(names, dtype=object)})
        is_unknown = ~batch.is_blank("queue") & ~batch.is_among("queue", set(timed_queues()))
        batch.reject_where(is_unknown, "queue", f"must be {' or '.join(timed_queues())}.")
        return super().cleaned(batch)

    def defaults(self) -> dict[str, str]:
        return {"queue": self.job}

    def order_in(self, batch: Batch) -> list[str]:
        return batch.filled("id")

    def try_out(self, setup: DeadlineSetup, record: Target, delivery: Delivery) -> None:
        record.clean()
        _require_right_to(record.queue, delivery, "queue")
        for place, target in enumerate(setup.targets):
            if target.reference == record.reference:
                _require_right_to(target.queue, delivery, "id")
                setup.targets[place] = record
                return
        setup.targets.append(record)


def _require_right_to(queue: str, delivery: Delivery, column: str) -> None:
    key = delivery.source.api_key
    if key and not may_change(key, queue):
        raise ValidationError({column: f"This key may not change the deadlines of {queue}."})


def _put_into_force(order: list[str], impact: str, corrected: set[str], writer: Writer) -> None:
    services.lock()
    before = undoing.as_they_stand()
    setup = DeadlineSetup.stored()
    setup.put_in_order(order)
    services.publish(None, impact, setup)
    services.judge_finished_again(None, sorted(corrected))
    writer.remember(undoing.SETUP, undoing.receipt_since(before))
