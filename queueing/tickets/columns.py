from intake.kinds import Column, Type
from intake.parsing.known.statuses import Meaning
from queueing.engine.schema import UNKNOWN, Schema
from queueing.journeys.columns import ASSIGNEE
from queueing.tickets.models import Ticket, TicketEvent

SCHEMA = Schema(
    item_model=Ticket,
    event_model=TicketEvent,
    columns=(
        Column("id", Type.TEXT, "The ticket's number", required=True),
        Column("opened_at", Type.TIME, "When it was opened", required=True),
        Column(
            "closed_at",
            Type.TIME,
            "When it was closed",
            set_by=(Meaning.DONE, Meaning.CANCELLED),
            ends=True,
        ),
        Column(
            "escalated_at", Type.TIME, "When it was first escalated", set_by=(Meaning.ESCALATED,)
        ),
        Column("escalation_kind", Type.TEXT, "What kind of escalation it was"),
        Column("customer", Type.TEXT, "Whose ticket it is"),
        ASSIGNEE,
        UNKNOWN,
    ),
    opened="opened_at",
    milestones=(),
    marks=("escalated_at",),
    outcomes=("closed_at",),
    withdrawals=(),
    reopens="closed_at",
    changing_names=("assignee",),
    learned_names=("assignee",),
    plain_names=("customer", "escalation_kind"),
    shown_names=("customer",),
    score_names=("earlier_probability",),
    has_deadlines=True,
)
