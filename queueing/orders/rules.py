"""How open orders stand at a moment, and the live signals that rules can weigh."""

from typing import Any

import numpy as np
import pandas as pd

from queueing.engine import wording
from queueing.engine.facts import Facts, latest
from queueing.engine.ranking import Signal, Term
from queueing.orders.features import lead_time
from queueing.orders.pace import Pace
from scoring.ml.arrays import DAY, HOUR, MINUTE

NOTICE_SHARE_OF_LEAD = 0.25
DECLINES_FOR_HALF = 2


def state(facts: Facts, at: float, items: pd.Index, notice_hours: float | None) -> pd.DataFrame:
    orders, pace = facts.items.loc[items], Pace(facts, at)
    events = facts.events_until(at, items).set_index("item")
    due = latest(events["due_at"], orders["due_at"])
    age, left = at - orders["placed_at"], due - at
    accepted = orders["accepted_at"] <= at
    declines = events.index[events["kind"].map(str.casefold, na_action="ignore") == "declined"].value_counts()
    if notice_hours is None:
        recent_leads = pd.Series(lead_time(facts)[pace.recent])
        notice_hours = NOTICE_SHARE_OF_LEAD * recent_leads.median() / HOUR
    return pd.DataFrame(
        {
            "due_at": due,
            # A file gives the assignee no date, but nobody had the order before it was accepted.
            "assignee": latest(events["assignee"], orders["assignee"].mask(orders["accepted_at"] > at)),
            "age": age,
            "left": left,
            "used": (age / (age + left).clip(lower=MINUTE)).clip(upper=1),
            "notice": notice_hours * HOUR,
            "accepted": accepted,
            "waiting": ~accepted & pace.records_acceptance,
            "declines": declines.reindex(items, fill_value=0),
            "overrun": pace.overrun(facts.items.index.get_indexer(items), left.clip(lower=0).to_numpy()),
            "tie_break": left.abs(),
        },
        index=items,
    )


def _risk(orders: pd.DataFrame) -> pd.Series:
    """Even odds at the usual late rate, fading as the order's own progress says more than its placement did."""
    risk, usual = orders.probability, orders.usual_rate
    return risk * (1 - usual) / (risk * (1 - usual) + (1 - risk) * usual) * (1 - orders.used)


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
}
DEFAULT_WEIGHTS = {"risk": 30, "used": 30, "waiting": 10, "urgency": 20, "overrun": 10, "declined": 10}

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
