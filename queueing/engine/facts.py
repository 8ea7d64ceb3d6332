"""A queue's dated facts in memory, and what they amounted to at any moment."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scoring.ml.arrays import Floats

Factors = list[tuple[str, float]]
"""What moved one item's probability: words, and log odds against the average item."""


@dataclass(frozen=True)
class Scores:
    probability: pd.Series
    explain: Callable[[pd.Index], list[Factors]]


@dataclass(frozen=True)
class Facts:
    items: pd.DataFrame
    """Typed columns, indexed by primary key. Times are seconds since 1970."""
    attributes: pd.DataFrame
    """Each item's free-form text as it arrived, in the same order as `items`."""
    events: pd.DataFrame
    """Oldest first: `item`, `at`, `kind`, `attributes` (a dict each) and the job's own columns."""

    def column(self, name: str) -> Floats:
        return self.items[name].to_numpy(float)

    def events_until(self, at: float, items: pd.Index) -> pd.DataFrame:
        return self.events[(self.events["at"] <= at) & self.events["item"].isin(items)]

    def attributes_at(self, at: float, items: pd.Index) -> pd.DataFrame:
        """What the items arrived with, overlaid with every change up to the moment."""
        current = self.attributes.loc[items]
        events = self.events_until(at, items)
        events = events[events["attributes"].astype(bool)]
        changes = pd.DataFrame(events["attributes"].tolist(), index=events["item"], dtype=object)
        for name, values in changes.items():
            arrived = current[name] if name in current else pd.Series(np.nan, index=items)
            current[name] = latest(values, arrived.astype(object))
        return current


def latest(changes: pd.Series, original: pd.Series) -> pd.Series:
    """Each item's last value in `changes`, which is indexed by item, or else its original one."""
    changes = changes.dropna()
    if changes.empty:
        return original
    last = changes[~changes.index.duplicated(keep="last")].reindex(original.index)
    return last.where(last.notna(), original)
