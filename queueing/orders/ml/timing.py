"""Orders with the deadlines and lengths of time that their clocks give them."""

import itertools

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.columns import Columns
from core.units import MINUTE
from queueing.engine.ranking.facts import Facts
from queueing.engine.worktime.clocks import WorkClocks

DAYS_AFTER_A_HOLIDAY = 5
"""A deadline's own day and the four before it, which reach from a Tuesday back to Friday."""


def as_judged(facts: Facts, until: float) -> Columns:
    """`due_at` is the deadline that decides whether it was late, as known at a moment."""
    if not np.isnan(facts.items.due_at).any():
        return facts.items
    return facts.items.adding({"due_at": WorkClocks(facts.until(until)).first_deadline})


def as_placed(facts: Facts, *, in_working_time: bool) -> Columns:
    """With `due_at`, `lead_time` and `holidays` as they were at placement.

    One that got its first deadline later is taken to have had that from the start.
    """
    orders = _as_placed_by(WorkClocks.by_first_values(facts), in_working_time)
    may_get_one = facts.timekeeping.targets or not np.isnan(facts.events.due_at).all()
    if may_get_one and len(facts.events) and np.isnan(orders["due_at"]).any():
        orders = _with_later_deadlines(orders, facts, in_working_time)
    return facts.items.adding(orders)


def as_recorded(facts: Facts, *, in_working_time: bool) -> Columns:
    """For the track record, with `due_at` and how long each `took`.

    It goes by the targets that they arrived with, or a later change would rewrite what was known.
    """
    orders = facts.items
    clocks = WorkClocks.by_first_values(facts)
    took = orders.completed_at - orders.placed_at
    if in_working_time:
        took = clocks.age_at(orders.completed_at)
    return orders.adding({"due_at": clocks.first_deadline, "took": took})


def _with_later_deadlines(
    orders: dict[str, Floats], facts: Facts, in_working_time: bool
) -> dict[str, Floats]:
    """Those that have none are given one more event at a time, so that no later one is seen."""
    orders = {name: values.copy() for name, values in orders.items()}
    lacking = facts
    for count in itertools.count(1):
        has_more = np.bincount(lacking.event_rows, minlength=len(lacking)) >= count
        lacking = lacking.only(has_more & np.isnan(orders["due_at"][facts.rows(lacking.keys)]))
        if not len(lacking):
            break
        earlier_events = pd.Series(lacking.event_rows).groupby(lacking.event_rows).cumcount()
        clocks = WorkClocks(lacking.with_events(earlier_events.to_numpy() < count))
        for name, values in _as_placed_by(clocks, in_working_time).items():
            orders[name][facts.rows(lacking.keys)] = values
    return orders


def _as_placed_by(clocks: WorkClocks, in_working_time: bool) -> dict[str, Floats]:
    due = clocks.deadline_with_no_holds
    if not in_working_time:
        return {"due_at": due, "lead_time": np.maximum(due - clocks.opened, MINUTE)}
    return {
        "due_at": due,
        "lead_time": np.maximum(clocks.allowed, MINUTE),
        "holidays": clocks.calendars.holidays_up_to(due, DAYS_AFTER_A_HOLIDAY),
    }
