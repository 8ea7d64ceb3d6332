"""What was known about each order at the moment when it was placed.

Every feature looks only at facts dated up to that moment, so an order gets the same features in
training, on the live board and in a view of the past.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.clock import by_the_clock, local_times
from core.odds import logit
from core.units import DAY, HOUR, MINUTE
from queueing.engine.ranking.facts import Facts
from queueing.orders.ml.outcomes import is_late, judged_at
from scoring.ml.attributes.values import group_codes, in_one_spelling, numbers_in, times_in
from scoring.ml.timeline import Timeline, count_until

RECORD_DAYS = (30, 180)
SHORT, LONG = (days * DAY for days in RECORD_DAYS)
PRESUMED_LATE_RATE = 0.05
LATE_RATE_WEIGHT = 30
DURATION_WEIGHT = 5
HOURS_BEFORE_DEADLINE = 4
HOURS_IN_WEEK = 168
# Added to both sides of a ratio of counts, so that two orders against one is not a surge.
FEW = 5

Record = dict[int, tuple[Floats, Floats]]
"""By length of window in days: each order's late rate and mean log duration."""


@dataclass(frozen=True)
class Plan:
    """Which attributes a model reads, and how."""

    zone: str
    numbers: list[str]
    times: list[str]
    categories: list[str]
    alike: list[list[str]]
    """Sets of attributes. Orders that agree on a whole set count as similar."""


def lead_time(facts: Facts) -> Floats:
    return np.maximum(facts.column("due_at") - facts.column("placed_at"), MINUTE)


def features(facts: Facts, rows: Integers, plan: Plan) -> pd.DataFrame:
    """The features of the orders at positions `rows`. Each is named `topic/detail`."""
    numbers = facts.attributes.iloc[rows].reindex(columns=plan.numbers)
    categories = in_one_spelling(facts.attributes.reindex(columns=plan.categories))
    columns: dict[str, object] = {"lead time/log hours": np.log(lead_time(facts)[rows] / HOUR)}
    columns.update(_calendar(facts, rows, plan.zone))
    columns.update(_workload(facts, rows))
    columns.update(_track_record(facts, rows, categories, plan.alike))
    columns.update((f"attribute/{name}", numbers_in(column)) for name, column in numbers.items())
    placed = by_the_clock(facts.column("placed_at")[rows], plan.zone)
    for name, column in facts.attributes.iloc[rows].reindex(columns=plan.times).items():
        columns[f"attribute/{name}"] = np.arcsinh((times_in(column) - placed) / HOUR)
    columns.update((f"attribute/{name}", column.array[rows]) for name, column in categories.items())
    return pd.DataFrame(columns, index=facts.items.index[rows])


def _calendar(facts: Facts, rows: Integers, zone: str) -> Iterator[tuple[str, object]]:
    placed = local_times(facts.column("placed_at")[rows], zone)
    due = local_times(facts.column("due_at")[rows], zone)
    yield "placed/time of day", _labels(placed.hour // 4)
    yield "placed/weekday", _labels(placed.day_of_week)
    yield "month/placed", _labels(placed.month)
    yield "due/weekday", _labels(due.day_of_week)
    yield (
        "due/activity",
        _activity_before(_hour_of_week(by_the_clock(facts.column("due_at")[rows], zone)), facts, rows, zone),
    )


def _activity_before(due_hour: Integers, facts: Facts, rows: Integers, zone: str) -> Floats:
    """How many orders get accepted in the hours of the week that lead up to the deadline, against an average hour."""
    accepted = facts.column("accepted_at")
    placed = facts.column("placed_at")[rows]
    accepted = accepted[~np.isnan(accepted)]
    by_hour = Timeline(_hour_of_week(by_the_clock(accepted, zone)), accepted)
    in_those_hours = sum(
        by_hour.window((due_hour - back) % HOURS_IN_WEEK, placed, LONG)[0] for back in range(HOURS_BEFORE_DEADLINE)
    )
    expected = _count(accepted, placed, LONG) * HOURS_BEFORE_DEADLINE / HOURS_IN_WEEK
    return np.log((in_those_hours + FEW) / (expected + FEW))


def _workload(facts: Facts, rows: Integers) -> Iterator[tuple[str, Floats]]:
    """Ratios to the recent past, not counts, so that a growing business doesn't look ever more overloaded."""
    all_placed = facts.column("placed_at")
    placed = all_placed[rows]
    ended = np.fmin.reduce([facts.column(name) for name in ("completed_at", "cancelled_at", "unknown_at")])
    # An order stops being backlog at its deadline at the latest, or abandoned ones would pile up for ever.
    left_backlog = np.fmin(ended, facts.column("due_at"))
    backlog = count_until(all_placed, placed) - count_until(left_backlog, placed)
    days_seen = np.clip(placed - all_placed.min(), DAY, SHORT) / DAY
    per_day = _count(all_placed, placed, SHORT) / days_seen
    yield "backlog/days of arrivals", np.log((backlog + 1) / (per_day + 1))
    for days in (1, 7):
        usual = per_day * np.minimum(days, days_seen)
        yield f"surge/{days} days", np.log((_count(all_placed, placed, days * DAY) + FEW) / (usual + FEW))


def _track_record(
    facts: Facts, rows: Integers, attributes: pd.DataFrame, alike: list[list[str]]
) -> Iterator[tuple[str, Floats]]:
    """The recent late rate and duration of all orders, and how far similar orders stand from those."""
    placed, completed = facts.column("placed_at"), facts.column("completed_at")
    judged, late = judged_at(facts.items), is_late(facts.items).astype(float)
    log_hours = np.log(np.maximum(completed - placed, MINUTE) / HOUR)
    log_lead = np.log(lead_time(facts)[rows] / HOUR)

    def record(groups: Integers, priors: Record) -> Record:
        # Only the groups that are asked about, which for one new order is a small part of the history.
        kin = np.flatnonzero(np.bincount(groups[rows], minlength=len(groups))[groups])
        outcomes = Timeline(groups[kin], judged[kin], late[kin])
        durations = Timeline(groups[kin], completed[kin], log_hours[kin])
        return {
            days: (
                outcomes.mean(groups[rows], placed[rows], days * DAY, rate, LATE_RATE_WEIGHT),
                durations.mean(groups[rows], placed[rows], days * DAY, hours, DURATION_WEIGHT),
            )
            for days, (rate, hours) in priors.items()
        }

    # With no history at all, an order is presumed to take half of its lead time.
    presumed = (np.full(len(rows), PRESUMED_LATE_RATE), log_lead - np.log(2))
    overall = record(np.zeros(len(placed), dtype=np.int64), dict.fromkeys(RECORD_DAYS, presumed))
    # The long window is only a yardstick for groups. For all orders together it moves so slowly
    # that a model reads it as the date, and extends whatever trend the history happened to have.
    rate, hours = overall[min(RECORD_DAYS)]
    yield "recent/late rate", logit(rate)
    yield "lead time/slack", log_lead - hours
    for number, names in enumerate(alike):
        for days, (rate, hours) in record(group_codes(attributes[names]), overall).items():
            yield f"similar {number}/late rate, {days} days", logit(rate) - logit(overall[days][0])
            yield f"similar {number}/duration, {days} days", hours - overall[days][1]


def _count(times: Floats, ends: Floats, length: float) -> Floats:
    return count_until(times, ends) - count_until(times, ends - length)


def _hour_of_week(clock: Floats) -> Integers:
    """From Monday. 1970 began on a Thursday."""
    return (np.floor(clock / HOUR).astype(np.int64) + 3 * 24) % HOURS_IN_WEEK


def _labels(numbers: pd.Index) -> pd.Categorical:
    return pd.Categorical(numbers).rename_categories(str)
