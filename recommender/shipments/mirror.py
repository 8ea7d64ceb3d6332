"""The index of loads, kept in each process's memory and refreshed from the rows that changed."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pandas as pd

from core import bulk
from intake.storing.mirror import Mirror
from recommender.matching.index import COLUMNS, Index, Market, settled
from recommender.matching.offer import Offer
from recommender.matching.terms import FacetLayout
from recommender.models import JOB, Release, Shipment

ROWS_AT_ONCE = 20_000
MOST_UPDATED = 100_000


@dataclass(frozen=True)
class Snapshot:
    """The marketplace at one moment."""

    moment: float
    index: Index
    offer: Offer


class Marketplace:
    """The one owner of the index, and of what is worked out from it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.forget()

    def forget(self) -> None:
        self._layout: FacetLayout | None = None
        self._mirror: Mirror[Index] | None = None
        self._market: Market | None = None
        self._offer: Offer | None = None

    def index(self, layout: FacetLayout) -> Index:
        with self._lock:
            if self._mirror is None or self._layout != layout:
                self._layout = layout
                self._mirror = Mirror(JOB, partial(self._read_afresh, layout), self._updated)
            return self._mirror.current()

    def kept_or_read(self, layout: FacetLayout) -> Index:
        """Training may try another layout, which must not take the place of the one that serves."""
        return self.index(layout) if self._layout in (None, layout) else read(layout)

    def live(self, layout: FacetLayout, now: float) -> Snapshot:
        with self._lock:
            index = self.index(layout)
            if self._market is None or self._market.until != settled(now):
                self._market = Market.of(index, settled(now))
                self._offer = None
            # A booking dated ahead of this machine's clock has still taken the load.
            rows = np.flatnonzero(index.is_open(now) & np.isnan(index.booked_at))
            if self._offer is None or not np.array_equal(self._offer.rows, rows):
                self._offer = Offer(index, self._market, rows)
            return Snapshot(now, index, self._offer)

    def past(self, layout: FacetLayout, moment: float) -> Snapshot:
        index = as_it_stood(self.index(layout), moment)
        market = Market.of(index, settled(moment))
        return Snapshot(moment, index, Offer(index, market, np.flatnonzero(index.is_open(moment))))

    def _read_afresh(self, layout: FacetLayout) -> Index:
        self._market = None
        self._offer = None
        return read(layout)

    def _updated(self, index: Index, revision: int) -> Index:
        changed = Shipment.objects.filter(revision__gt=revision)
        if changed[MOST_UPDATED:].exists():
            return self._read_afresh(index.vocabulary.layout)
        loads = bulk.read(changed, COLUMNS)
        if loads.empty:
            return index
        rows = index.rows_of(loads.index)
        booked_at = np.concatenate([index.booked_at[rows[rows >= 0]], loads["booked_at"]])
        if self._market and (booked_at <= self._market.until).any():
            self._market = None
        self._offer = None
        return index.updated(loads)


def read(layout: FacetLayout) -> Index:
    def parts() -> Iterator[pd.DataFrame]:
        remaining = Shipment.objects.order_by("pk")
        part = bulk.read(remaining[:ROWS_AT_ONCE], COLUMNS)
        while not part.empty:
            yield part
            part = bulk.read(remaining.filter(pk__gt=part.index[-1])[:ROWS_AT_ONCE], COLUMNS)

    return Index.of(layout, parts())


def as_it_stood(index: Index, moment: float) -> Index:
    """Without the loads posted later, and with the bookings that have been released since."""
    if (index.posted_at > moment).any():
        index = index.only(np.flatnonzero(index.posted_at <= moment))
    at = datetime.fromtimestamp(moment, UTC)
    released_since = Release.objects.filter(booked_at__lte=at, at__gt=at)
    standing = bulk.read(released_since, ["shipment", "carrier", "booked_at"])
    standing = standing[index.rows_of(standing["shipment"]) >= 0]
    standing = standing.drop_duplicates("shipment").set_index("shipment")
    if standing.empty:
        return index
    loads = bulk.read_among(Shipment.objects.all(), "pk", standing.index.tolist(), COLUMNS)
    return index.updated(loads.assign(carrier=standing["carrier"], booked_at=standing["booked_at"]))


mirror = Marketplace()
