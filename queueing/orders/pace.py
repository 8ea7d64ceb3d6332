"""How fast similar orders have been moving lately. It needs no trained model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.units import DAY, MINUTE
from queueing.engine.ranking.facts import Facts
from scoring.ml.survival import Survival

RECENT = 60 * DAY
LEAST_FINISHED = 30
MOST_GROUPS = 50
WAIT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Stages:
    """An order waits until it is accepted, and is then worked on until it is completed."""

    wait: Survival
    work: Survival

    def overrun(self, waited: Floats, worked: Floats, left: Floats) -> Floats:
        """`worked` is NaN for an order that is still waiting."""
        shares, waiting = np.empty(len(left)), np.isnan(worked)
        shares[~waiting] = self.work.outlasts(worked[~waiting], left[~waiting])
        if waiting.any():
            more = self.wait.remaining(waited[waiting], WAIT_QUANTILES)
            shares[waiting] = self.work.beyond(left[waiting] - more).mean(axis=0)
        return shares


class Pace:
    def __init__(self, facts: Facts, at: float) -> None:
        def known(name: str) -> Floats:
            times = facts.column(name)
            return np.where(times <= at, times, np.nan)

        placed, gone = known("placed_at"), known("unknown_at")
        # An order that drops out of an export of open ones has most likely just been finished.
        completed = np.fmin(known("completed_at"), np.where(gone > placed, gone, np.nan))
        watched_until = np.fmin(np.fmin.reduce([completed, known("cancelled_at"), gone]), at)
        recent = np.flatnonzero((placed <= at) & (watched_until > at - RECENT))
        placed, accepted, completed = placed[recent], known("accepted_at")[recent], completed[recent]
        self._since, self._watched_until = at - RECENT, watched_until[recent]

        self.records_acceptance = bool((~np.isnan(accepted)).any())
        lead_times = _lead_times(facts, recent)
        self.usual_lead_time = float(np.median(lead_times)) if recent.size else np.nan
        accepted = accepted if self.records_acceptance else placed
        finished = completed >= accepted
        self._by, self._values, self._stages = None, pd.Index([]), []
        if finished.sum() >= LEAST_FINISHED:
            groups = self._choose_groups(facts, recent, finished, np.log(np.maximum(completed - placed, MINUTE)))
            by_group = np.argsort(groups.astype(np.int8), kind="stable")
            members = np.split(by_group, np.searchsorted(groups[by_group], np.arange(len(self._values))))[1:]
            has_waited = finished | np.isnan(completed)
            for similar in [*members, np.arange(len(groups))]:
                wait = self._stage(similar[has_waited[similar]], placed, accepted)
                self._stages.append(Stages(wait, self._stage(similar, accepted, completed)))

    def overrun(self, facts: Facts, rows: Integers, at: float, left: Floats) -> Floats:
        """How often similar orders, this far into their stage, took longer than the time that is left."""
        shares = np.zeros(len(rows))
        if self._stages:
            waited = at - facts.column("placed_at")[rows]
            worked = at - facts.column("accepted_at")[rows] if self.records_acceptance else waited
            worked = np.where(worked >= 0, worked, np.nan)
            codes, values = _coded(facts, rows, self._by)
            groups = np.append(self._values.get_indexer(values), self._values.get_indexer([np.nan]))[codes]
            by_group = np.argsort(groups.astype(np.int8), kind="stable")
            for own in np.split(by_group, np.flatnonzero(np.diff(groups[by_group])) + 1) if rows.size else []:
                shares[own] = self._stages[groups[own[0]]].overrun(waited[own], worked[own], left[own])
        return shares

    def _stage(self, orders: Integers, starts: Floats, ends: Floats) -> Survival:
        starts, ends = starts[orders], ends[orders]
        watched_until = np.fmin(ends, self._watched_until[orders])
        seen = (starts <= watched_until) & (watched_until > self._since)
        return Survival(
            durations=(watched_until - starts)[seen],
            finished=(ends == watched_until)[seen],
            entered=np.maximum(self._since - starts[seen], 0),
        )

    def _choose_groups(self, facts: Facts, recent: Integers, finished: Flags, log_duration: Floats) -> Integers:
        """Groups orders by whichever best explains how long they take: lead time or one attribute.

        Orders in groups too small to learn from get -1, and are compared with all orders.
        """
        least_spread, best = np.inf, np.full(len(recent), -1)
        for name in [None, *sorted(facts.attributes)]:
            codes, values = _coded(facts, recent, name)
            own = pd.factorize(codes)[0]
            sizes = np.bincount(own[finished], minlength=own.max() + 1)
            big = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
            big = big[sizes[big] >= LEAST_FINISHED]
            group_of = np.full(len(sizes), -1)
            group_of[big] = np.arange(len(big))
            if (spread := _spread_within(group_of[own[finished]] + 1, log_duration[finished])) < least_spread:
                labels = np.append(values.to_numpy(object), np.nan)[codes[[np.argmax(own == group) for group in big]]]
                least_spread, best, self._by, self._values = spread, group_of[own], name, pd.Index(labels, dtype=object)
        return best


def _lead_times(facts: Facts, rows: Integers) -> Floats:
    return np.maximum(facts.column("due_at")[rows] - facts.column("placed_at")[rows], MINUTE)


def _coded(facts: Facts, rows: Integers, attribute: str | None) -> tuple[Integers, pd.Index]:
    """Each order's place among an attribute's values, or -1 for a blank. With no attribute, its band of lead time."""
    if attribute is None:
        bands = np.round(2 * np.log2(_lead_times(facts, rows))).astype(np.int64)
        return bands, pd.RangeIndex(bands.max(initial=0) + 1)
    column = facts.attributes[attribute].array
    return column.codes[rows], column.categories


def _spread_within(groups: Integers, values: Floats) -> float:
    """The variance left once each group's mean is known, charged for the number of groups."""
    counts = np.bincount(groups)
    means = np.bincount(groups, weights=values) / np.maximum(counts, 1)
    return float(((values - means[groups]) ** 2).sum() / max(len(values) - np.count_nonzero(counts), 1))
