"""How fast similar orders have been moving lately. It needs no trained model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.caching import cached
from core.columns import Columns
from core.text import BLANK, Text
from core.units import DAY, MINUTE
from queueing.engine.ranking.facts import Facts
from queueing.engine.worktime.clocks import WorkClocks
from scoring.ml.survival import Survival

RECENT = 60 * DAY
LEAST_FINISHED = 30
LEAST_SHARE_ACCEPTED = 0.5
MOST_GROUPS = 50
WAIT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
BANDS_OF_LEAD_TIME = 100
NO_GROUP = -1


class Moments(NamedTuple):
    """One for each order."""

    times: Floats
    readings: Floats
    """What its own clock showed."""


@dataclass(frozen=True)
class Stages:
    """An order waits until it is accepted, and is then worked on until it is completed."""

    wait: Survival
    work: Survival

    @cached
    def usual(self) -> tuple[float, float]:
        """The median wait, and the median work."""
        return self.wait.median, self.work.median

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

    def groups(self, lead_time: Floats, attributes: Columns) -> Integers:
        text = _values(lead_time, attributes, self.attribute).compact()
        groups = [self.group_of_value.get(value, NO_GROUP) for value in text.vocabulary.values]
        return text.pick(groups, self.group_of_value.get(None, NO_GROUP), np.int8)


class Pace:
    """Its lengths of time are those of the orders' own clocks."""

    def __init__(self, facts: Facts, at: float, similar_by: list[str] | None) -> None:
        """A model says which attributes may make orders similar, so that no leak does."""
        since = at - RECENT
        times = _times_known_at(facts.items, at)
        is_recent = (times.placed <= at) & (times.watched_until > since)
        facts = facts.only(is_recent).until(at)
        times = times.take(is_recent)
        clocks = WorkClocks(facts, at)
        lead_time = np.maximum(clocks.allowed, MINUTE)
        given = lead_time[~np.isnan(lead_time)]
        self.usual_lead_time = float(np.median(given)) if given.size else np.nan
        # One press of Accepted must not make every other order seem to be waiting.
        accepted_count = np.count_nonzero(~np.isnan(times.accepted))
        completed_count = np.count_nonzero(~np.isnan(times.completed))
        self.records_acceptance = accepted_count > LEAST_SHARE_ACCEPTED * completed_count

        self._grouping = Grouping(None, {})
        self._stages: list[Stages] = []
        """For each group, and last for all orders, with which those of no group are compared."""
        accepted = times.accepted if self.records_acceptance else times.placed
        if (times.completed >= accepted).sum() >= LEAST_FINISHED:
            waiting, working = self._watched_stages(times, clocks, since)
            names = [name for name in facts.attributes if similar_by is None or name in similar_by]
            self._learn(waiting, working, lead_time, facts.attributes.only(names))

    def progress(self, facts: Facts, clocks: WorkClocks, left: Floats) -> dict[str, Floats]:
        """`overrun` is how often similar orders, this far in, needed longer than is left.

        It is NaN until enough orders have finished, as are their usual times.
        """
        waited = clocks.reading_now - clocks.reading_at_opening
        worked = waited
        if self.records_acceptance:
            accepted = facts.items.accepted_at
            worked = np.where(accepted <= clocks.at, clocks.since(accepted), np.nan)
        shares, usual_wait, usual_work = np.full((3, len(facts)), np.nan)
        if self._stages:
            groups = self._grouping.groups(np.maximum(clocks.allowed, MINUTE), facts.attributes)
            for group, rows in _by_group(groups):
                stages = self._stages[group]
                shares[rows] = stages.overrun(waited[rows], worked[rows], left[rows])
                usual_wait[rows], usual_work[rows] = stages.usual
        return {
            "overrun": np.where(np.isnan(left), np.nan, shares),
            "worked": worked,
            "usual_wait": usual_wait,
            "usual_work": usual_work,
        }

    def _watched_stages(
        self, times: Columns, clocks: WorkClocks, since: float
    ) -> tuple[Columns, Columns]:
        """What was seen of each order's wait, and of the work on it."""
        placed = Moments(times.placed, clocks.reading_at_opening)
        accepted = placed
        if self.records_acceptance:
            accepted = Moments(times.accepted, clocks.reading(times.accepted))
        last_seen = Moments(times.watched_until, clocks.reading(times.watched_until))
        completed = Moments(times.completed, last_seen.readings)
        window = Moments(np.full(len(times), since), clocks.reading(since))
        waiting = _watched(placed, accepted, last_seen, window)
        working = _watched(accepted, completed, last_seen, window)

        is_finished = times.completed >= accepted.times
        # One that was completed with no record of its acceptance says nothing about waiting.
        waiting["is_seen"] &= is_finished | np.isnan(times.completed)
        working["took"] = np.where(is_finished, last_seen.readings - placed.readings, np.nan)
        return Columns(times.keys, waiting), Columns(times.keys, working)

    def _learn(
        self, waiting: Columns, working: Columns, lead_time: Floats, attributes: Columns
    ) -> None:
        took = np.log(np.maximum(working.took, MINUTE))
        self._grouping = _best_grouping(lead_time, attributes, ~np.isnan(took), took)
        members = dict(_by_group(self._grouping.groups(lead_time, attributes)))
        for group in range(len(self._grouping.group_of_value)):
            rows = members[group]
            self._stages.append(
                Stages(_survival(waiting.take(rows)), _survival(working.take(rows)))
            )
        self._stages.append(Stages(_survival(waiting), _survival(working)))


def _watched(
    start: Moments, end: Moments, last_seen: Moments, window: Moments
) -> dict[str, np.ndarray]:
    """One stage of each order, as far as it was seen since the window began."""
    has_ended = end.times <= last_seen.times
    until = np.where(has_ended, end.times, last_seen.times)
    return {
        "is_seen": (start.times <= until) & (until > window.times),
        "duration": np.where(has_ended, end.readings, last_seen.readings) - start.readings,
        "has_ended": has_ended,
        "entered": np.maximum(window.readings - start.readings, 0),
    }


def _survival(stage: Columns) -> Survival:
    seen = stage.is_seen
    return Survival(stage.duration[seen], stage.has_ended[seen], stage.entered[seen])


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
    lead_time: Floats, attributes: Columns, is_finished: Flags, took: Floats
) -> Grouping:
    """By whichever best explains how long orders take: their lead time or one attribute."""
    best = Grouping(None, {})
    least_spread = np.inf
    for name in [None, *sorted(attributes)]:
        text = _values(lead_time, attributes, name)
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


def _values(lead_time: Floats, attributes: Columns, name: str | None) -> Text:
    if name is None:
        bands = np.round(2 * np.log2(lead_time))
        return Text.of_numbers(np.where(np.isnan(bands), BLANK, bands), BANDS_OF_LEAD_TIME)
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
