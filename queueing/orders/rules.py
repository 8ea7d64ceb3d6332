"""How open orders stand at a moment, and the live signals that rules can weigh."""

from typing import Any

import numpy as np
import pandas as pd

from core.units import DAY, HOUR, MINUTE
from queueing.engine import wording
from queueing.engine.ranking.facts import Facts, latest
from queueing.engine.ranking.priority import Signal, Term
from queueing.orders.pace import Pace
from scoring.ml.attributes.values import even_at

NOTICE_SHARE_OF_LEAD = 0.25
DECLINES_FOR_HALF = 2
LEAD_HOURS = "lead time in hours"


def state(facts: Facts, at: float, items: pd.Index, notice_hours: float | None, pace: Pace) -> pd.DataFrame:
    rows, events = facts.rows(items), facts.events_until(at, items).set_index("item")
    placed, first_due, accepted_at = (facts.column(name)[rows] for name in ("placed_at", "due_at", "accepted_at"))
    due = latest(events["due_at"], pd.Series(first_due, index=items)).to_numpy()
    age, left, accepted = at - placed, due - at, accepted_at <= at
    # A file gives the assignee no date, but nobody had the order before it was accepted.
    assignee = facts.items["assignee"].array[rows]
    assignee[accepted_at > at] = np.nan
    kinds = [kind for kind in events["kind"].dropna().unique() if kind.casefold() == "declined"]
    declined = np.searchsorted(items, events.index[events["kind"].isin(kinds)])
    columns = {
        "due_at": due,
        "assignee": latest(events["assignee"], pd.Series(assignee, index=items)),
        LEAD_HOURS: (first_due - placed) / HOUR,
        "age": age,
        "left": left,
        "used": np.minimum(age / np.maximum(age + left, MINUTE), 1),
        "notice": notice_hours * HOUR if notice_hours else NOTICE_SHARE_OF_LEAD * pace.usual_lead_time,
        "accepted": accepted,
        "waiting": ~accepted & pace.records_acceptance,
        "declines": np.bincount(declined, minlength=len(items)),
        "overrun": pace.overrun(facts, rows, at, np.maximum(left, 0)),
        "tie_break": np.abs(left),
    }
    return pd.DataFrame(columns, index=items, copy=False)


def _risk(orders: pd.DataFrame) -> pd.Series:
    """Even odds at the usual late rate, fading as the order's own progress says more than its placement did."""
    return even_at(orders.probability, orders.usual_rate) * (1 - orders.used)


def _overrun_words(order: Any) -> str:
    return f"{wording.chance(order.overrun)} of similar orders needed longer"


SIGNALS = {
    "risk": Signal(
        "Late risk",
        "The model's risk at placement, fading as time is used",
        _risk,
        lambda order: wording.against_usual(order.probability / order.usual_rate, "risk"),
    ),
    "used": Signal(
        "Time used",
        "The share of the lead time that has passed",
        lambda orders: orders.used,
        lambda order: f"{np.floor(order.used * 100):.0f}% of its time used",
    ),
    "waiting": Signal(
        "Not accepted",
        "The share of the lead time that has passed, while nobody has accepted it",
        lambda orders: orders.used * orders.waiting,
        lambda order: f"Not accepted after {wording.duration(order.age)}",
    ),
    "urgency": Signal(
        "Deadline near",
        "Notice hours divided by hours left, at most 1",
        lambda orders: orders.notice / np.maximum(orders.left, orders.notice),
        lambda order: f"Due in {wording.duration(order.left)}",
    ),
    "overrun": Signal(
        "Behind similar orders",
        "How often recent similar orders, this far in, needed longer than is left",
        lambda orders: orders.overrun,
        _overrun_words,
    ),
    "declined": Signal(
        "Declined",
        "Times declined, until it is accepted: a half at two, and nearing 1",
        lambda orders: orders.declines / (orders.declines + DECLINES_FOR_HALF) * ~orders.accepted,
        lambda order: f"Declined {wording.how_often(order.declines)}",
    ),
    "unstaffed": Signal(
        "Nobody suitable is free",
        "1 while it has no assignee, and nobody with its skills is available and has room",
        lambda orders: orders.unstaffed,
        lambda order: "Nobody suitable is free",
    ),
}
DEFAULT_WEIGHTS = {"risk": 30, "used": 30, "waiting": 10, "urgency": 20, "overrun": 10, "declined": 10, "unstaffed": 10}

# The most recently missed come first, so that abandoned orders sink.
OVERDUE = Term(
    "A point off for each day overdue",
    weight=1,
    signal=Signal(
        "Overdue",
        "Days until the deadline",
        lambda orders: orders.left / DAY,
        lambda order: f"Overdue by {wording.duration(-order.left)}",
    ),
)
