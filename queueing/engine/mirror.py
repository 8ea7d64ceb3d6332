"""A queue's facts kept in memory, and refreshed from the rows that changed."""

import threading
import time
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from intake import frames, revisions
from queueing.engine.facts import Facts
from queueing.engine.models import Item
from queueing.engine.schema import Schema
from scoring.ml.arrays import DAY


class Mirror:
    """Holds the items that were unfinished at some time in the last `lookback` seconds, with their events."""

    def __init__(self, queue: str, schema: Schema, lookback: float) -> None:
        self._queue, self._schema, self._lookback = queue, schema, lookback
        self._lock = threading.Lock()
        self._facts: Facts | None = None
        self._revision = 0
        self._read_whole_at = 0.0

    def facts(self) -> Facts:
        with self._lock:
            # The revision is read first, so a write that lands meanwhile is fetched again rather than missed.
            revision = revisions.current(self._queue)
            now = time.time()
            # Reading everything afresh once a day drops the items that have aged out.
            if self._facts is None or revision < self._revision or abs(now - self._read_whole_at) > DAY:
                since = datetime.fromtimestamp(max(now - self._lookback - DAY, -DAY), UTC)
                self._facts, self._read_whole_at = self._read(self._schema.not_ended_by(since)), now
            elif revision > self._revision:
                changed = self._schema.items.filter(revision__gt=self._revision)
                self._facts = _merged(self._facts, self._read(changed))
            self._revision = revision
            return self._facts

    def forget(self) -> None:
        with self._lock:
            self._facts = None

    def _read(self, queryset: QuerySet[Item]) -> Facts:
        schema = self._schema
        names = ["reference", *schema.times, *schema.changing_names, "probability", "scored_by", "attributes"]
        items = frames.read(queryset, names).sort_index()
        attributes = pd.DataFrame(items.pop("attributes").tolist(), index=items.index, dtype=object)
        events = schema.events.filter(item__in=queryset)  # type: ignore[misc]
        return Facts(
            items,
            attributes.astype("category"),
            _oldest_first(frames.read(events, ["item", "at", "kind", *schema.changing_names, "attributes"])),
        )


def _merged(old: Facts, new: Facts) -> Facts:
    if new.items.empty:
        return old
    kept = ~old.items.index.isin(new.items.index)
    items = pd.concat([old.items[kept], new.items]).sort_index()
    attributes = pd.concat([old.attributes[kept], new.attributes]).sort_index().astype("category")
    events = pd.concat([old.events[~old.events.index.isin(new.events.index)], new.events])
    return Facts(items, attributes, _oldest_first(events))


def _oldest_first(events: pd.DataFrame) -> pd.DataFrame:
    """Events that share a moment keep the order in which they were loaded."""
    return events.iloc[np.lexsort((events.index, events["at"]))]
