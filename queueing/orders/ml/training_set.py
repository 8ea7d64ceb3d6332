"""The orders to learn from, and which of their attributes a model will read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.clock import by_the_clock
from core.columns import Columns
from core.refusal import Refusal
from queueing.engine.ranking.facts import Facts
from queueing.orders.ml import outcomes
from queueing.orders.ml.features import Inputs, features
from scoring.ml.attributes.contact_details import contact_details
from scoring.ml.attributes.leaks import find_leaks
from scoring.ml.attributes.screening import AttributeFigures, Screening, screen, shortlist
from scoring.ml.attributes.strength import rarer_count
from scoring.ml.fitting.splits import (
    LEAST_OF_EACH_OUTCOME,
    Split,
    TooFewDaysError,
    days_of,
    split_by_day,
)

MOST_ORDERS = 200_000
CATEGORIES_WITH_A_RECORD = 8
CATEGORIES_IN_PAIRS = 5
LEAST_COMPANY = 100


@dataclass(frozen=True)
class OrderTrainingSet:
    facts: Facts
    until: float
    rows: Integers
    due_at: Floats
    """The deadlines by which they were judged."""
    late: Flags
    split: Split
    inputs: Inputs
    table: pd.DataFrame
    on_attributes: AttributeFigures
    excluded: int
    """How many more orders the admin's rules have kept out."""


def prepare(
    facts: Facts,
    as_judged: Columns,
    until: float,
    judged: Flags,
    zone: str,
    said: Mapping[str, str],
    kept_out: Mapping[str, str],
    excluded: Flags,
    progress: Callable[[str], None],
) -> OrderTrainingSet:
    """`said` holds what admins have said about when attributes are known."""
    kept_out = {**contact_details(facts.attributes.frame, said), **kept_out}
    readable = facts.attributes.without(kept_out)
    rows = _latest(as_judged, judged & ~excluded)
    orders = as_judged.take(rows)
    attributes = readable.take(rows)
    late = outcomes.is_late(orders)
    if np.isnan(as_judged.due_at).all() and len(facts):
        raise Refusal(
            "No order has a deadline, so none can be late. Set a target to give them one."
        )
    split = _split(orders.due_at, late, zone)

    progress(f"Building features for {len(rows):,} rows")
    cases = outcomes.cases(as_judged.frame, readable.frame, judged, until, zone)
    leaks = find_leaks(cases, said)
    screening = screen(attributes.frame.drop(columns=list(leaks)), late)
    screening = shortlist(screening, late, split.fit, by_the_clock(orders.placed_at, zone))
    inputs = Inputs(
        zone,
        screening.numbers,
        screening.times,
        screening.categories,
        _alike(screening),
        in_working_time=facts.timekeeping.has_calendars,
    )
    as_placed = inputs.orders_in(facts).take(rows)
    return OrderTrainingSet(
        facts,
        until,
        rows,
        orders.due_at,
        late,
        split,
        inputs,
        table=features(as_placed, attributes, inputs.history_in(facts), inputs).frame,
        on_attributes=screening.figures(leaks, kept_out),
        excluded=int((judged & excluded).sum()),
    )


def _latest(orders: Columns, among: Flags) -> Integers:
    """In an order that doesn't depend on how they were loaded."""
    known = orders.frame.reset_index(drop=True)[among]
    return np.asarray(known.sort_values(["due_at", "reference"]).index[-MOST_ORDERS:])


def _split(due: Floats, late: Flags, zone: str) -> Split:
    """By deadline. The latest days of placement would hold only orders with short lead times."""
    if rarer_count(late) < LEAST_OF_EACH_OUTCOME:
        raise Refusal(
            "There is too little history to learn from. "
            f"Training needs {LEAST_OF_EACH_OUTCOME} late and {LEAST_OF_EACH_OUTCOME} on-time "
            "orders whose deadlines have passed, "
            f"and there are {late.sum():,} late and {(~late).sum():,} on time.",
        )
    try:
        return split_by_day(days_of(due, zone), late)
    except TooFewDaysError as error:
        raise Refusal(
            "The late or the on-time orders are bunched into too few days. Training needs both "
            "kinds on earlier days to learn from, and on later days to check against. "
            "Load a longer history.",
        ) from error


def _alike(screening: Screening) -> list[list[str]]:
    """The most telling categories, and those pairs under which a typical order has much company."""
    alike = [[name] for name in screening.categories[:CATEGORIES_WITH_A_RECORD]]
    for one, other in combinations(screening.categories[:CATEGORIES_IN_PAIRS], 2):
        pairs = pd.DataFrame({name: screening.columns[name].groups for name in (one, other)})
        company = pairs.groupby([one, other]).transform("size")
        if company.median() >= LEAST_COMPANY:
            alike.append([one, other])
    return alike
