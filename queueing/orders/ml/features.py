"""What was known about each order at the moment when it was placed.

Every feature looks only at facts dated up to that moment, so an order gets the same features in
training, on the live board and in a view of the past.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.clock import by_the_clock, hour_of, month_of, weekday_of
from core.columns import Array, Columns
from core.odds import logit
from core.text import Text
from core.units import DAY, HOUR
from queueing.engine.ranking.facts import Facts
from queueing.orders.ml import timing
from queueing.orders.ml.history import ANY_HOUR, HOURS_IN_WEEK, OrderHistory, hour_of_week
from scoring.ml.timeline import EVER

RECORD_DAYS = (30, 180)
SHORT = min(RECORD_DAYS) * DAY
LONG = max(RECORD_DAYS) * DAY
SURGE_DAYS = (1, 7)
PRESUMED_LATE_RATE = 0.05
LATE_RATE_WEIGHT = 30
DURATION_WEIGHT = 5
HOURS_BEFORE_DEADLINE = 4
# Added to both sides of a ratio of counts, so that two orders against one is not a surge.
FEW = 5
ALL_ORDERS = np.array(0)


@dataclass(frozen=True)
class Inputs:
    """Which attributes a model reads, and how."""

    zone: str
    numbers: list[str]
    times: list[str]
    categories: list[str]
    alike: list[list[str]]
    """Sets of attributes. Orders that agree on a whole set count as similar."""
    in_working_time: bool = False
    """Whether it learned with a calendar. One that did not goes on counting every hour."""

    def history_in(self, facts: Facts, first_placed: float = np.inf) -> OrderHistory:
        return OrderHistory.of(facts, self.alike, self.zone, self.in_working_time, first_placed)

    def orders_in(self, facts: Facts) -> Columns:
        """As `features` takes them."""
        return timing.as_placed(facts, in_working_time=self.in_working_time)


class Tally(NamedTuple):
    """By window of `RECORD_DAYS`, group and order. The first group is that of all orders."""

    counts: Floats
    sums: Floats


class TrackRecord(NamedTuple):
    """How the orders before each one had gone, when it was placed."""

    lateness: Tally
    log_hours: Tally

    @classmethod
    def of(cls, orders: Columns, attributes: Columns, history: OrderHistory) -> "TrackRecord":
        groups = history.groups.of(attributes).T
        lengths = DAY * np.array(RECORD_DAYS)[:, None, None]
        lateness = history.window("lateness", groups, orders.placed_at, lengths)
        log_hours = history.window("duration", groups, orders.placed_at, lengths)
        return cls(Tally(*lateness), Tally(*log_hours))


def features(
    orders: Columns,
    attributes: Columns,
    history: OrderHistory,
    inputs: Inputs,
    record: TrackRecord | None = None,
) -> Columns:
    """Each is named `topic/detail`. The orders have deadlines, and are in the history."""
    placed = by_the_clock(orders.placed_at, inputs.zone)
    due = by_the_clock(orders.due_at, inputs.zone)
    log_lead = np.log(orders.lead_time / HOUR)
    columns: dict[str, Array] = {
        "lead time/log hours": log_lead,
        "placed/time of day": Text.of_numbers(hour_of(placed) // 4, limit=6),
        "placed/weekday": Text.of_numbers(weekday_of(placed), limit=7),
        "month/placed": Text.of_numbers(month_of(placed), limit=13),
        "due/weekday": Text.of_numbers(weekday_of(due), limit=7),
        "due/activity": _activity_before(due, orders.placed_at, history),
    }
    if inputs.in_working_time:
        columns["holiday/just before"] = np.minimum(orders.holidays, 1)
    columns |= _workload(orders.placed_at, history)
    columns |= _track_record(log_lead, record or TrackRecord.of(orders, attributes, history))
    for name in inputs.numbers:
        columns[f"attribute/{name}"] = attributes.text(name).numbers
    for name in inputs.times:
        columns[f"attribute/{name}"] = np.arcsinh((attributes.text(name).times - placed) / HOUR)
    for name in inputs.categories:
        columns[f"attribute/{name}"] = attributes.text(name).in_one_spelling()
    return Columns(orders.keys, columns)


def _activity_before(due: Floats, placed: Floats, history: OrderHistory) -> Floats:
    """How many orders get accepted in the hours before the deadline's, against the average."""
    hours = np.full((HOURS_BEFORE_DEADLINE + 1, len(due)), ANY_HOUR)
    hours[:-1] = (hour_of_week(due) - np.arange(HOURS_BEFORE_DEADLINE)[:, None]) % HOURS_IN_WEEK
    accepted, _ = history.window("accepted", hours, placed, LONG)
    expected = accepted[-1] * HOURS_BEFORE_DEADLINE / HOURS_IN_WEEK
    return np.log((accepted[:-1].sum(axis=0) + FEW) / (expected + FEW))


def _workload(placed: Floats, history: OrderHistory) -> dict[str, Array]:
    """Ratios to the recent past, so that a growing business doesn't look overloaded."""
    lengths = np.array([EVER, SHORT, *(days * DAY for days in SURGE_DAYS)])
    (ever, lately, *surges), _ = history.window("placed", ALL_ORDERS, placed, lengths[:, None])
    left_backlog, _ = history.window("left_backlog", ALL_ORDERS, placed, EVER)
    days_seen = np.minimum(np.maximum(placed - history.first_placed, DAY), SHORT) / DAY
    per_day = lately / days_seen

    days_of_backlog = (ever - left_backlog + 1) / (per_day + 1)
    columns: dict[str, Array] = {"backlog/days of arrivals": np.log(days_of_backlog)}
    for days, arrivals in zip(SURGE_DAYS, surges, strict=True):
        usual = per_day * np.minimum(days, days_seen)
        columns[f"surge/{days} days"] = np.log((arrivals + FEW) / (usual + FEW))
    return columns


def _track_record(log_lead: Floats, record: TrackRecord) -> dict[str, Array]:
    """The recent late rate and duration of all orders, and how similar orders differ."""

    def means(tally: Tally, presumed: Floats | float, weight: float) -> Floats:
        """By window, group and order.

        All orders' mean is pulled to the presumed one, and each group's to theirs.
        """
        counts, sums = tally
        overall = (sums[:, :1] + weight * presumed) / (counts[:, :1] + weight)
        similar = (sums[:, 1:] + weight * overall) / (counts[:, 1:] + weight)
        return np.concatenate([overall, similar], axis=1)

    late = logit(means(record.lateness, PRESUMED_LATE_RATE, LATE_RATE_WEIGHT))
    # With no history at all, an order is presumed to take half of its lead time.
    log_hours = means(record.log_hours, log_lead - np.log(2), DURATION_WEIGHT)
    # The long window is only a yardstick for groups. For all orders together it moves so slowly
    # that a model reads it as the date, and extends whatever trend the history happened to have.
    columns: dict[str, Array] = {
        "recent/late rate": late[0, 0],
        "lead time/slack": log_lead - log_hours[0, 0],
    }
    later = late[:, 1:] - late[:, :1]
    slower = log_hours[:, 1:] - log_hours[:, :1]
    for group in range(later.shape[1]):
        for window, days in enumerate(RECORD_DAYS):
            columns[f"similar {group}/late rate, {days} days"] = later[window, group]
            columns[f"similar {group}/duration, {days} days"] = slower[window, group]
    return columns
