"""Loading the people who work on orders."""

from django.utils.text import capfirst

from accounts.jobs import nouns_of
from core.words import plural_of
from intake.kinds import Column, Type
from intake.parsing.batch import Batch
from intake.storing.records import RecordKind
from intake.undoing.rules import UndoRules
from queueing.engine.deadlines.loading import reject_invalid
from queueing.orders.models import Assignee


class AssigneeKind(RecordKind):
    name = "assignees"
    job = "orders"
    model = Assignee
    screen = "orders:board"
    undo_rules = UndoRules(Assignee, reaches_models=False)
    columns = (
        Column("id", Type.TEXT, "What orders call them", required=True),
        Column("name", Type.TEXT, "Their name"),
        Column("skills", Type.TEXT, "Values of orders' attributes that they can handle"),
        Column("available_from", Type.CLOCK, "A time of day, or a date"),
        Column("available_until", Type.CLOCK, "A time of day, or a date"),
        Column("capacity", Type.NUMBER, "How many open orders they can have"),
        Column("calendar", Type.TEXT, "The id of a calendar with their days and hours"),
    )

    @property
    def catalogue(self) -> str:
        return self.name

    def cleaned(self, batch: Batch) -> Batch:
        batch.reject_where(batch.typed["capacity"] < 0, "capacity", "is negative.")
        reject_invalid(batch, Assignee, "calendar")
        return batch

    @property
    def title(self) -> str:
        return capfirst(plural_of(nouns_of(self.job).assignee_noun))
