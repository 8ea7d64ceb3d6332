"""How fast similar orders have been moving lately. It needs no trained model."""

import numpy as np
import pandas as pd

from queueing.engine.facts import Facts
from queueing.orders.features import lead_time
from scoring.ml.arrays import DAY, MINUTE, Flags, Floats, Integers, group_codes
from scoring.ml.survival import Survival

RECENT = 60 * DAY
LEAST_FINISHED = 30
MOST_GROUPS = 50
WAIT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


class Pace:
    """An order waits until it is accepted, and is then worked on until it is completed."""

    def __init__(self, facts: Facts, at: float) -> None:
        def known(name: str) -> Floats:
            times = facts.column(name)
            return np.where(times <= at, times, np.nan)

        self._at = at
        self._placed, self._accepted, self._completed = known("placed_at"), known("accepted_at"), known("completed_at")
        # An order that drops out of an export of open ones has most likely just been finished.
        self._completed = np.fmin(
            self._completed, np.where(known("unknown_at") > self._placed, known("unknown_at"), np.nan)
        )
        self._watched_until = np.fmin(np.fmin.reduce([self._completed, known("cancelled_at"), known("unknown_at")]), at)
        self.recent: Flags = (self._placed <= at) & (self._watched_until > at - RECENT)
        self.records_acceptance = bool((self.recent & ~np.isnan(self._accepted)).any())
        if not self.records_acceptance:
            self._accepted = self._placed
        self._finished = self.recent & (self._completed >= self._accepted)
        self._groups = self._most_telling_groups(facts)

    def overrun(self, rows: Integers, left: Floats) -> Floats:
        """How often similar orders, this far into their stage, took longer than the time that is left."""
        shares = np.zeros(len(rows))
        if self._finished.sum() < LEAST_FINISHED:
            return shares
        groups = self._groups[rows]
        for group in np.unique(groups):
            similar = self.recent if group < 0 else self.recent & (self._groups == group)
            own = groups == group
            shares[own] = self._overrun_among(similar, rows[own], left[own])
        return shares

    def _overrun_among(self, similar: Flags, rows: Integers, left: Floats) -> Floats:
        work = self._stage(similar, self._accepted, self._completed)
        shares = work.outlasts(self._at - self._accepted[rows], left)
        waiting = np.isnan(self._accepted[rows])
        if waiting.any():
            wait = self._stage(similar & (self._finished | np.isnan(self._completed)), self._placed, self._accepted)
            waited = self._at - self._placed[rows[waiting]]
            shares[waiting] = np.mean(
                [work.beyond(left[waiting] - wait.remaining(waited, quantile)) for quantile in WAIT_QUANTILES], axis=0
            )
        return shares

    def _stage(self, orders: Flags, starts: Floats, ends: Floats) -> Survival:
        watched_until = np.fmin(ends, self._watched_until)
        orders = orders & (starts <= watched_until) & (watched_until > self._at - RECENT)
        return Survival(
            durations=(watched_until - starts)[orders],
            finished=(ends == watched_until)[orders],
            entered=np.maximum(self._at - RECENT - starts[orders], 0),
        )

    def _most_telling_groups(self, facts: Facts) -> Integers:
        """Groups orders by whichever best explains how long they take: lead time or one attribute.

        Orders in groups too small to learn from get -1, and are compared with all orders.
        """
        recent = np.flatnonzero(self.recent)
        finished = self._finished[recent]
        log_duration = np.log(np.maximum(self._completed - self._placed, MINUTE)[recent][finished])
        lead_band = pd.Series(np.round(2 * np.log2(lead_time(facts)[recent])))
        candidates = [lead_band, *(facts.attributes[name].iloc[recent] for name in sorted(facts.attributes))]
        groups = np.full(len(self.recent), -1)
        least_spread = np.inf
        for candidate in candidates:
            codes = group_codes(candidate.to_frame())
            sizes = np.bincount(codes[finished], minlength=len(codes))
            big = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
            codes = np.where(np.isin(codes, big[sizes[big] >= LEAST_FINISHED]), codes, -1)
            if (spread := _spread_within(codes[finished] + 1, log_duration)) < least_spread:
                groups[recent], least_spread = codes, spread
        return groups


def _spread_within(groups: Integers, values: Floats) -> float:
    """The variance left once each group's mean is known, charged for the number of groups."""
    counts = np.bincount(groups)
    means = np.bincount(groups, weights=values) / np.maximum(counts, 1)
    return float(((values - means[groups]) ** 2).sum() / max(len(values) - np.count_nonzero(counts), 1))
