from intake.kinds import Column, Type
from intake.parsing.known.statuses import Meaning
from queueing.engine.schema import UNKNOWN, Schema
from queueing.journeys.columns import ASSIGNEE
from queueing.leads.models import Lead, LeadEvent

SCHEMA = Schema(
    item_model=Lead,
    event_model=LeadEvent,
    columns=(
        Column("id", Type.TEXT, "The lead's number", required=True),
        Column("created_at", Type.TIME, "When it came in", required=True),
        Column(
            "converted_at", Type.TIME, "When it converted", set_by=(Meaning.CONVERTED,), ends=True
        ),
        Column(
            "lost_at",
            Type.TIME,
            "When it was lost",
            set_by=(Meaning.LOST, Meaning.CANCELLED),
            ends=True,
        ),
        ASSIGNEE,
        UNKNOWN,
    ),
    opened="created_at",
    milestones=(),
    outcomes=("converted_at", "lost_at"),
    withdrawals=(),
    changing_names=("assignee",),
    learned_names=("assignee",),
    event_columns=(Column("answered", Type.FLAG, "For a call, whether it was answered"),),
    board_event_names=("origin", "callback_at"),
    figure_names=("expected_value",),
    score_names=("earlier_probability", "first_probability"),
)
