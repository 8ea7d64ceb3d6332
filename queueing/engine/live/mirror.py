"""A queue's facts kept in memory, and refreshed from the rows that changed."""

import threading
import time
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from core import bulk
from core.units import DAY
from intake.storing import revisions
from queueing.engine.models import Item
from queueing.engine.ranking.facts import Facts, blank_text, overwritten
from queueing.engine.schema import Schema


class Mirror:
    """Holds the items that were unfinished or due at some time in the last `lookback` seconds, with their events."""

    def __init__(self, queue: str, schema: Schema, lookback: float) -> None:
        self._queue, self._schema, self.lookback = queue, schema, lookback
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
                since = datetime.fromtimestamp(max(now - self.lookback - DAY, -DAY), UTC)
                self._facts, self._read_whole_at = read(self._schema, self._schema.current_since(since)), now
            elif revision > self._revision:
                changed = self._schema.items.filter(revision__gt=self._revision)
                self._facts = _merged(self._facts, _as_text(self._schema, changed))
            self._revision = revision
            return self._facts


def read(schema: Schema, queryset: QuerySet[Item]) -> Facts:
    facts = _as_text(schema, queryset)
    items = facts.items.astype(dict.fromkeys(schema.text_names, "category"))
    return Facts(items, facts.attributes.astype("category"), facts.events)


def _as_text(schema: Schema, queryset: QuerySet[Item]) -> Facts:
    own = [*schema.times, *schema.changing_names, *schema.plain_names, *schema.score_names]
    items = bulk.read(queryset, ["reference", *own, "source", "probability", "scored_by", "attributes"]).sort_index()
    attributes = pd.DataFrame(items.pop("attributes").tolist(), index=items.index, dtype=object)
    events = bulk.read_among(schema.events, "item", items.index.tolist(), schema.event_names)
    return Facts(items, attributes, _oldest_first(events))


def _merged(old: Facts, new: Facts) -> Facts:
    if new.items.empty:
        return old
    index = old.items.index
    if (added := new.items.index[~_are_among(new.items.index, index)]).size:
        index = index.append(added).sort_values()
    rows = np.searchsorted(index, new.items.index)

    def merged(before: pd.DataFrame, changed: pd.DataFrame) -> pd.DataFrame:
        before = before.reindex(index) if added.size else before
        columns = dict(before.items()) | {name: blank_text(index) for name in changed if name not in before}
        blanks = np.full(len(rows), np.nan, dtype=object)
        columns = {
            name: overwritten(column, rows, changed[name].to_numpy() if name in changed else blanks)
            for name, column in columns.items()
        }
        return pd.DataFrame(columns, index=index, copy=False)

    # An undone action takes its event away, so a changed item's events are replaced and not added to.
    kept = ~old.events["item"].isin(new.items.index)
    events = old.events if kept.all() and new.events.empty else _oldest_first(pd.concat([old.events[kept], new.events]))
    return Facts(merged(old.items, new.items), merged(old.attributes, new.attributes), events)


def _are_among(keys: pd.Index, index: pd.Index) -> np.ndarray:
    return np.append(index.to_numpy(), 0)[np.searchsorted(index, keys)] == keys.to_numpy()


def _oldest_first(events: pd.DataFrame) -> pd.DataFrame:
    """Events that share a moment keep the order in which they were loaded."""
    return events.iloc[np.lexsort((events.index, events["at"]))]
