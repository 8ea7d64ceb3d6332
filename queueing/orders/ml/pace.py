"""How fast similar orders have been moving lately. It needs no trained model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.columns import Columns
from core.text import Text
from core.units import DAY, MINUTE
from queueing.engine.ranking.facts import Facts
from queueing.orders.ml.features import lead_time
from scoring.ml.survival import Survival

RECENT = 60 * DAY
LEAST_FINISHED = 30
MOST_GROUPS = 50
WAIT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
BANDS_OF_LEAD_TIME = 100
NO_GROUP = -1


@dataclass(frozen=True)
class Stages:
    """An order waits until it is accepted, and is then worked on until it is completed."""

    wait: Survival
    work: Survival

    def overrun(self, waited: Floats, worked: Floats, left: Floats) -> Floats:
        """`worked` is NaN for an order that is still waiting."""
        shares = np.empty(len(left))
        waiting = np.isnan(worked)
        if not waiting.all():
            shares[~waiting] = self.work.outlasts(worked[~waiting], left[~waiting])
        if waiting.any():
            more = self.wait.remaining(waited[waiting], WAIT_QUANTILES)
            shares[waiting] = self.work.beyond(left[waiting] - more).mean(axis=0)
        return shares


@dataclass(frozen=True)
class Grouping:
    """Orders are alike if they share an attribute's value or, with none, a band of lead time."""

    attribute: str | None
    group_of_value: dict[str | None, int]
    """A blank is None. Values that are too rare to learn from are left out."""

    def groups(self, orders: Columns, attributes: Columns) -> Integers:
        text = _values(orders, attributes, self.attribute).compact()
        groups = [self.group_of_value.get(value, NO_GROUP) for value in text.vocabulary.values]
        return text.pick(groups, self.group_of_value.get(None, NO_GROUP), np.int8)


class Pace:
    def __init__(self, facts: Facts, at: float) -> None:
        self._since = at - RECENT
        times = _times_known_at(facts.items, at)
        is_recent = (times.placed <= at) & (times.watched_until > self._since)
        times = times.take(is_recent)
        orders = facts.items.only(["placed_at", "due_at"]).take(is_recent)
        self.usual_lead_time = float(np.median(lead_time(orders))) if len(orders) else np.nan
        self.records_acceptance = not np.isnan(times.accepted).all()
        if not self.records_acceptance:
            times = times.adding({"accepted": times.placed})

        self._grouping = Grouping(None, {})
        self._stages: list[Stages] = []
        """For each group, and last for all orders, with which those of no group are compared."""
        is_finished = times.completed >= times.accepted
        if is_finished.sum() >= LEAST_FINISHED:
            attributes = facts.attributes.take(is_recent)
            took = np.log(np.maximum(times.completed - times.placed, MINUTE))
            self._grouping = _best_grouping(orders, attributes, is_finished, took)
            members = dict(_by_group(self._grouping.groups(orders, attributes)))
            for group in range(len(self._grouping.group_of_value)):
                self._stages.append(self._stages_of(times.take(members[group])))
            self._stages.append(self._stages_of(times))

    def overrun(self, facts: Facts, at: float, left: Floats) -> Floats:
        """How often similar orders, this far into their stage, needed longer than is left."""
        shares = np.zeros(len(facts))
        if not self._stages:
            return shares
        waited = at - facts.items.placed_at
        worked = at - facts.items.accepted_at if self.records_acceptance else waited
        worked = np.where(worked >= 0, worked, np.nan)
        for group, rows in _by_group(self._grouping.groups(facts.items, facts.attributes)):
            shares[rows] = self._stages[group].overrun(waited[rows], worked[rows], left[rows])
        return shares

    def _stages_of(self, times: Columns) -> Stages:
        # One that was completed with no record of its acceptance says nothing about waiting.
        waited = times.take((times.completed >= times.accepted) | np.isnan(times.completed))
        wait = self._survival(waited.placed, waited.accepted, waited.watched_until)
        work = self._survival(times.accepted, times.completed, times.watched_until)
        return Stages(wait, work)

    def _survival(self, starts: Floats, ends: Floats, watched_until: Floats) -> Survival:
        watched_until = np.fmin(ends, watched_until)
        seen = (starts <= watched_until) & (watched_until > self._since)
        return Survival(
            durations=(watched_until - starts)[seen],
            finished=(ends == watched_until)[seen],
            entered=np.maximum(self._since - starts[seen], 0),
        )


def _times_known_at(orders: Columns, at: float) -> Columns:
    def known(times: Floats) -> Floats:
        return np.where(times <= at, times, np.nan)

    placed = known(orders.placed_at)
    gone = known(orders.unknown_at)
    # An order that drops out of an export of open ones has most likely just been finished.
    completed = np.fmin(known(orders.completed_at), np.where(gone > placed, gone, np.nan))
    ended = np.fmin.reduce([completed, known(orders.cancelled_at), gone])
    times = {
        "placed": placed,
        "accepted": known(orders.accepted_at),
        "completed": completed,
        "watched_until": np.fmin(ended, at),
    }
    return Columns(orders.keys, times)


def _best_grouping(
    orders: Columns, attributes: Columns, is_finished: Flags, took: Floats
) -> Grouping:
    """By whichever best explains how long orders take: their lead time or one attribute."""
    best = Grouping(None, {})
    least_spread = np.inf
    for name in [None, *sorted(attributes)]:
        text = _values(orders, attributes, name)
        # In the order of their first orders,
        # which doesn't depend on when a process first met each value.
        places, codes = pd.factorize(text.codes)
        sizes = np.bincount(places[is_finished], minlength=len(codes))
        largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
        largest = largest[sizes[largest] >= LEAST_FINISHED]
        group_at_place = np.full(len(codes), NO_GROUP)
        group_at_place[largest] = np.arange(len(largest))
        spread = _spread_within(group_at_place[places[is_finished]] + 1, took[is_finished])
        if spread < least_spread:
            least_spread = spread
            values = Text(codes[largest], text.vocabulary).tolist()
            best = Grouping(name, {value: group for group, value in enumerate(values)})
    return best


def _values(orders: Columns, attributes: Columns, name: str | None) -> Text:
    if name is None:
        return Text.of_numbers(np.round(2 * np.log2(lead_time(orders))), BANDS_OF_LEAD_TIME)
    return attributes.text(name)


def _by_group(groups: Integers) -> Iterator[tuple[int, Integers]]:
    """Each group that occurs, with its rows."""
    order = np.argsort(groups, kind="stable")
    start = 0
    for group, size in enumerate(np.bincount(groups - NO_GROUP).tolist(), start=NO_GROUP):
        if size:
            yield group, order[start : start + size]
        start += size


def _spread_within(groups: Integers, values: Floats) -> float:
    """The variance left once each group's mean is known, charged for the number of groups."""
    counts = np.bincount(groups)
    means = np.bincount(groups, weights=values) / np.maximum(counts, 1)
    squares = ((values - means[groups]) ** 2).sum()
    return float(squares / max(len(values) - np.count_nonzero(counts), 1))
