from intake.kinds import Column, Type
from queueing.engine.schema import Schema
from queueing.orders.models import Order, OrderEvent

SCHEMA = Schema(
    item_model=Order,
    event_model=OrderEvent,
    opened="placed_at",
    milestones=("accepted_at",),
    endings=("completed_at", "cancelled_at"),
    changing=(Column("due_at", Type.DEADLINE, required=True), Column("assignee", Type.TEXT)),
)
