"""The index of loads, kept in each process's memory and refreshed from the rows that changed."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from core import bulk
from intake.storing import revisions
from recommender.matching.index import COLUMNS, Index, Market, settled
from recommender.matching.offer import Offer
from recommender.matching.terms import Layout
from recommender.models import JOB, Release, Shipment

ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Snapshot:
    """The marketplace at one moment."""

    moment: float
    index: Index
    offer: Offer


class Mirror:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.forget()

    def forget(self) -> None:
        self._index: Index | None = None
        self._market: Market | None = None
        self._offer: Offer | None = None
        self._revision = 0

    def index(self, layout: Layout) -> Index:
        with self._lock:
            # The revision is read first, so a write that lands meanwhile is fetched again rather than missed.
            revision = revisions.current(JOB)
            if self._index is None or self._index.vocabulary.layout != layout or revision < self._revision:
                self.forget()
                self._index = read(layout)
            elif revision > self._revision:
                changed = Shipment.objects.filter(revision__gt=self._revision)
                if changed[ROWS_AT_ONCE * 5 :].exists():
                    self.forget()
                    self._index = read(layout)
                elif len(loads := bulk.read(changed, COLUMNS)):
                    self._index = self._updated(self._index, loads)
            self._revision = revision
            return self._index

    def kept_or_read(self, layout: Layout) -> Index:
        """Training may try another layout, which must not take the place of the one that serves."""
        is_kept = self._index is None or self._index.vocabulary.layout == layout
        return self.index(layout) if is_kept else read(layout)

    def live(self, layout: Layout, now: float) -> Snapshot:
        with self._lock:
            index = self.index(layout)
            if self._market is None or self._market.until != settled(now):
                self._market, self._offer = Market.of(index, settled(now)), None
            # A booking dated ahead of this machine's clock has still taken the load.
            rows = np.flatnonzero(index.is_open(now) & np.isnan(index.booked_at))
            if self._offer is None or not np.array_equal(self._offer.rows, rows):
                self._offer = Offer(index, self._market, rows)
            return Snapshot(now, index, self._offer)

    def past(self, layout: Layout, moment: float) -> Snapshot:
        index = as_it_stood(self.index(layout), moment)
        offer = Offer(index, Market.of(index, settled(moment)), np.flatnonzero(index.is_open(moment)))
        return Snapshot(moment, index, offer)

    def _updated(self, index: Index, loads: pd.DataFrame) -> Index:
        rows = index.rows_of(loads.index)
        booked_at = np.concatenate([index.booked_at[rows[rows >= 0]], loads["booked_at"]])
        if self._market and (booked_at <= self._market.until).any():
            self._market = None
        self._offer = None
        return index.updated(loads)


def read(layout: Layout) -> Index:
    def parts() -> Iterator[pd.DataFrame]:
        last = 0
        while len(part := bulk.read(Shipment.objects.filter(pk__gt=last).order_by("pk")[:ROWS_AT_ONCE], COLUMNS)):
            last = part.index[-1]
            yield part

    return Index.of(layout, parts())


def as_it_stood(index: Index, moment: float) -> Index:
    """Without the loads that were posted later, and with the bookings that have been released since."""
    if (index.posted_at > moment).any():
        index = index.only(np.flatnonzero(index.posted_at <= moment))
    at = datetime.fromtimestamp(moment, UTC)
    standing = bulk.read(Release.objects.filter(booked_at__lte=at, at__gt=at), ["shipment", "carrier", "booked_at"])
    standing = standing[index.rows_of(standing["shipment"]) >= 0].drop_duplicates("shipment").set_index("shipment")
    if standing.empty:
        return index
    loads = bulk.read_among(Shipment.objects.all(), "pk", standing.index.tolist(), COLUMNS)
    return index.updated(loads.assign(carrier=standing["carrier"], booked_at=standing["booked_at"]))


mirror = Mirror()
