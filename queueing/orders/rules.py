"""How open orders stand at a moment, and the live signals that rules can weigh."""

import numpy as np

from core.arrays import Floats
from core.columns import Array, Columns, NamedRow
from core.odds import even_at
from core.text import Text
from core.units import DAY, HOUR
from queueing.engine import wording
from queueing.engine.ranking.facts import Facts
from queueing.engine.ranking.priority import Signal, Term
from queueing.engine.ranking.reasons import on_the_row
from queueing.engine.worktime.clocks import WorkClocks
from queueing.orders import reasons
from queueing.orders.ml.pace import Pace

NOTICE_SHARE_OF_LEAD = 0.25
DECLINES_FOR_HALF = 2
LEAD_HOURS = "lead time in hours"
RISK_NOW = "risk now in percent"


def state(facts: Facts, at: float, notice_hours: float | None, pace: Pace) -> dict[str, Array]:
    orders = facts.items
    clocks = WorkClocks(facts, at)
    standing = clocks.standing()
    left = standing["left"]
    has_deadline = ~np.isnan(left)
    accepted = orders.accepted_at <= at
    notice = notice_hours * HOUR if notice_hours else NOTICE_SHARE_OF_LEAD * pace.usual_lead_time
    cannot_wait = standing["is_promised"] & ((left <= notice) | standing["is_overdue"])
    columns: dict[str, Array] = {
        "assignee": assignees(facts, at),
        LEAD_HOURS: clocks.allowed / HOUR,
        "placed_for": at - orders.placed_at,
        "notice": np.full(len(orders), notice),
        "has_deadline": has_deadline,
        "is_set_aside": ~np.isnan(clocks.held_since) & ~cannot_wait,
        "accepted": accepted,
        "waiting": ~accepted & pace.records_acceptance,
        "declines": facts.count(facts.events.kind.where("declined".__eq__)),
        "tie_break": np.where(has_deadline, np.abs(left), 0),
    }
    return standing | pace.progress(facts, clocks, np.maximum(left, 0)) | columns


def assignees(facts: Facts, at: float) -> Text:
    # A file gives the assignee no date, but nobody had the order before it was accepted.
    first = facts.items.assignee.blanked(facts.items.accepted_at > at)
    return facts.overlaid(first, facts.events.assignee)


def cause_words(cause: str, order: NamedRow) -> str:
    return "On hold" if cause == "held" else SIGNALS[cause].words(order)


def _against_the_usual_risk(order: NamedRow) -> str:
    return wording.against_usual(order.risk_now / order.usual_rate, "risk")


def _risk_at_placement_words(order: NamedRow) -> str:
    return wording.against_usual(order.probability / order.usual_rate, "risk when placed")


def _risk(orders: Columns) -> Floats:
    """Even odds at the usual late rate, fading as the order's own progress says more."""
    return even_at(orders.probability, orders.usual_rate) * (1 - orders.used)


def _overrun_words(order: NamedRow) -> str:
    return f"{wording.chance(order.overrun)} of those like it needed more time than it has left"


SIGNALS = {
    "risk_now": Signal(
        "Risk now",
        "Goes up with its chance of being late. The usual risk gets half the weight",
        lambda orders: even_at(orders.risk_now, orders.usual_rate),
        _against_the_usual_risk,
        reason=on_the_row,
        causes=reasons.of_the_risk_now,
    ),
    "risk": Signal(
        "Risk at placement",
        "Goes up with how risky it looked when it was placed, and fades as its time runs out",
        _risk,
        _risk_at_placement_words,
        causes=reasons.of_the_risk_at_placement,
    ),
    "used": Signal(
        "Time used",
        "Rises steadily from placement to the deadline, where it gets the full weight",
        lambda orders: orders.used,
        reasons.time_used,
        reason=reasons.slow_progress,
    ),
    "waiting": Signal(
        "Not accepted",
        "Rises steadily towards the deadline, for as long as nobody accepts it",
        lambda orders: orders.used * orders.waiting,
        reasons.not_accepted,
        reason=reasons.slow_progress,
    ),
    "urgency": Signal(
        "Deadline near",
        "Gets the full weight once only your notice hours are left, and half at twice as long",
        lambda orders: orders.notice / np.maximum(orders.left, orders.notice),
        wording.due_in,
        reason=on_the_row,
    ),
    "overrun": Signal(
        "Behind similar work",
        "Goes up when similar ones, at the same stage, often needed more time than it has left",
        lambda orders: orders.overrun,
        _overrun_words,
        reason=reasons.slow_progress,
    ),
    "declined": Signal(
        "Declined",
        "Goes up each time somebody declines it, until it is accepted",
        lambda orders: orders.declines / (orders.declines + DECLINES_FOR_HALF) * ~orders.accepted,
        reasons.declined,
    ),
    "unstaffed": Signal(
        "Nobody suitable is free",
        "Gets the full weight while it is unassigned, and nobody with the right skills has room",
        lambda orders: orders.unstaffed,
        lambda order: "Nobody suitable is free",
    ),
}
# What risk now takes in already weighs little, or it would count twice.
DEFAULT_WEIGHTS = {
    "risk_now": 40,
    "risk": 5,
    "used": 10,
    "waiting": 2,
    "urgency": 20,
    "overrun": 2,
    "declined": 10,
    "unstaffed": 10,
}

# The most recently missed come first, so that abandoned orders sink.
OVERDUE = Term(
    "A point off for each day overdue",
    weight=1,
    signal=Signal(
        "Overdue",
        "Days until the deadline",
        lambda orders: orders.left / orders.day,
        wording.due_in,
        reason=on_the_row,
    ),
)
OLDEST_FIRST = Term(
    "A point for each day since it was placed",
    weight=1,
    signal=Signal(
        "Age",
        "Days since",
        lambda orders: orders.placed_for / DAY,
        lambda order: f"Placed {wording.duration(order.placed_for)} ago",
    ),
)
