"""Choosing the moments of an item's life to learn from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.units import DAY

DAILY_FOR = 14
DAYS_APART_LATER = 4
OLDEST = 180
MOST_ITEMS = 60_000
MOST_SNAPSHOTS = 150_000


@dataclass(frozen=True)
class Spans:
    """For each item, the stretch to learn from. It is empty for one that is left out."""

    start: Floats
    end: Floats
    is_positive: Flags


@dataclass(frozen=True)
class Snapshots:
    rows: Integers
    """Each one's item, by position."""
    at: Floats
    weight: Floats
    """How many daily snapshots it stands for."""
    items: Floats
    """How many items its own item stands for."""

    def among(self, chosen: Flags | Integers) -> "Snapshots":
        return Snapshots(
            self.rows[chosen],
            self.at[chosen],
            self.weight[chosen],
            self.items[chosen],
        )


def lots(references: pd.Series, salt: str) -> Floats:
    """A number from 0 to 1 for each id, whatever else was loaded, and in whatever order."""
    ids = references.to_numpy(object)
    hashes = pd.util.hash_array(ids, hash_key=salt.ljust(16), categorize=False)
    return (hashes >> np.uint64(11)) / 2.0**53


def daily(starts: Floats, ends: Floats, phase: Floats) -> Snapshots:
    """From each start to just before its end, at a time of day that differs from item to item.

    Together they are a fair sample of what is open at any moment. Long spans are sampled thinly.
    """
    days_open = np.clip((ends - starts) / DAY, 0, OLDEST)
    early = np.ceil(np.minimum(days_open, DAILY_FOR) - phase).clip(0)
    late = np.ceil((days_open - DAILY_FOR) / DAYS_APART_LATER - phase).clip(0)
    counts = early.astype(np.int64) + late.astype(np.int64)
    rows = np.repeat(np.arange(len(starts)), counts)
    firsts = np.cumsum(counts) - counts
    step = np.arange(len(rows)) - firsts[rows] + phase[rows]

    is_late = step >= DAILY_FOR
    days = np.where(is_late, DAILY_FOR + (step - DAILY_FOR) * DAYS_APART_LATER, step)
    weight = np.where(is_late, float(DAYS_APART_LATER), 1.0)
    return Snapshots(rows, np.floor(starts[rows] + days * DAY), weight, items=np.ones(len(rows)))


def shares_to_keep(is_positive: Flags, days_open: Floats) -> Floats:
    """For each item, the chance of being sampled. Positives get up to half of the room."""
    early = np.clip(days_open, 0, DAILY_FOR)
    late = np.clip(days_open - DAILY_FOR, 0, OLDEST) / DAYS_APART_LATER
    cost = np.maximum(early + late, MOST_SNAPSHOTS / MOST_ITEMS)
    positives = cost[is_positive].sum()
    negatives = cost[~is_positive].sum()
    for_positives = min(positives, max(MOST_SNAPSHOTS / 2, MOST_SNAPSHOTS - negatives))
    of_positives = for_positives / max(positives, 1)
    of_negatives = min(1, (MOST_SNAPSHOTS - for_positives) / max(negatives, 1))
    return np.where(is_positive, of_positives, of_negatives)
