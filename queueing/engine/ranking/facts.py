"""A queue's dated facts in memory, and what they amounted to at any moment."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers

CLOSED, REOPENED = "(closed)", "(reopened)"
"""The kinds of event that loading adds around a time when an item was closed. They are not updates."""
Factors = list[tuple[str, float]]
"""What moved one item's probability: words, and log odds against the average item."""


@dataclass(frozen=True)
class Scores:
    probability: pd.Series
    explain: Callable[[pd.Index], list[Factors]]
    others: dict[str, pd.Series] = field(default_factory=dict)
    """By the schema's `score_names`."""


@dataclass(frozen=True)
class Facts:
    items: pd.DataFrame
    """Typed columns, indexed by primary key in rising order. Times are seconds since 1970."""
    attributes: pd.DataFrame
    """Each item's free-form text as it arrived, as categories, in the same order as `items`."""
    events: pd.DataFrame
    """Oldest first: `item`, `at`, `kind`, `attributes` (a dict each) and the job's own columns."""

    def column(self, name: str) -> Floats:
        return self.items[name].to_numpy(float)

    def rows(self, items: pd.Index) -> Integers:
        return np.searchsorted(self.items.index.to_numpy(), items.to_numpy())

    def only(self, items: pd.Index) -> "Facts":
        rows = self.rows(items)
        return Facts(self.items.take(rows), self.attributes.take(rows), self.events_until(np.inf, items))

    def events_until(self, at: float, items: pd.Index) -> pd.DataFrame:
        wanted = np.zeros(len(self.items), dtype=bool)
        wanted[self.rows(items)] = True
        events = self.events.iloc[: np.searchsorted(self.events["at"].to_numpy(), at, side="right")]
        return events[wanted[np.searchsorted(self.items.index.to_numpy(), events["item"].to_numpy())]]

    def are_yet_to_reopen(self, items: pd.Index, at: Floats) -> Flags:
        """Whether each item was between a closing and its reopening, at its own moment."""
        # Only a later reopening matters, and a live board has no later events to look through.
        later = np.searchsorted(self.events["at"].to_numpy(), at.min(initial=np.inf), side="right")
        if REOPENED not in self.events["kind"].array[later:]:
            return np.zeros(len(items), dtype=bool)
        turns = self.events[self.events["kind"].isin([CLOSED, REOPENED])]
        asked = pd.DataFrame({"item": items, "at": at}).reset_index().sort_values("at")
        last = pd.merge_asof(asked, turns[["item", "at", "kind"]], on="at", by="item")
        return (last.set_index("index")["kind"].sort_index() == CLOSED).to_numpy()

    def attributes_at(self, at: float, items: pd.Index) -> pd.DataFrame:
        """What the items arrived with, overlaid with every change up to the moment."""
        current = self.attributes.take(self.rows(items)).set_axis(items)
        events = self.events_until(at, items)
        events = events[events["attributes"].to_numpy().astype(bool)]
        if events.size:
            changes = pd.DataFrame(events["attributes"].tolist(), index=events["item"], dtype=object)
            for name, values in changes.items():
                current[name] = latest(values, current[name] if name in current else blank_text(items))
        return current


def blank_text(index: pd.Index) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(np.full(len(index), -1), pd.Index([], dtype=object)), index=index)


def latest(changes: pd.Series, original: pd.Series) -> pd.Series:
    """Each item's last value in `changes`, which is indexed by item, or else its original one."""
    if not (filled := changes.notna().to_numpy()).any():
        return original
    changes = changes[filled]
    changes = changes[~changes.index.duplicated(keep="last")]
    return overwritten(original, original.index.get_indexer(changes.index), changes.to_numpy())


def overwritten(column: pd.Series, rows: Integers, values: np.ndarray) -> pd.Series:
    """With other values at some positions. Categories are added to, and not worked out afresh."""
    present = np.asarray(column.array[rows])
    if ((present == values) | (pd.isna(present) & pd.isna(values))).all():
        return column
    if not isinstance(column.dtype, pd.CategoricalDtype):
        cells = column.to_numpy(copy=True)
        cells[rows] = values
        return pd.Series(cells, index=column.index, dtype=cells.dtype, copy=False)
    given, dtype = pd.Index(values, dtype=object), column.dtype
    if (unseen := given[(dtype.categories.get_indexer(given) < 0) & given.notna()]).size:
        dtype = pd.CategoricalDtype(dtype.categories.astype(object).append(unseen.unique()))
    codes = column.array.codes.astype(np.int32)
    codes[rows] = dtype.categories.get_indexer(given)
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype, validate=False), index=column.index, copy=False)
