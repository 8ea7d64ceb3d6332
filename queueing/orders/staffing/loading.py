from intake.kinds import Batch, Column, Plan, Type
from intake.storing.export_time import Delivery
from intake.storing.records import RecordKind
from queueing.orders.models import Assignee


class AssigneeKind(RecordKind):
    name, title, job, model = "assignees", "Assignees", "orders", Assignee
    screen = "orders:board"
    columns = (
        Column(
            "id", Type.TEXT, "What orders call them", required=True, hints=("assignee", "staff", "employee", "user")
        ),
        Column("name", Type.TEXT, "Their name", hints=("name",)),
        Column("skills", Type.TEXT, "Values of orders' attributes that they can handle", hints=("skill", "expert")),
        Column("available_from", Type.CLOCK, "A time of day, or a date", hints=("from", "start")),
        Column("available_until", Type.CLOCK, "A time of day, or a date", hints=("until", "end")),
        Column("capacity", Type.NUMBER, "How many open orders they can have", hints=("capacity", "max", "limit")),
    )

    @property
    def catalogue(self) -> str:
        return self.name

    def plan(self, batch: Batch, delivery: Delivery) -> Plan:
        batch.findings.reject_where(batch.typed["capacity"] < 0, "capacity", "is negative.")
        return super().plan(batch, delivery)
