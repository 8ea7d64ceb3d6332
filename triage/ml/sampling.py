"""Which items are audited, and how verdicts are dealt into folds."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.units import DAY

FOLDS = 5
LEAST_DAYS_FOR_FOLDS = 20


def draws(references: Iterable[str]) -> Floats:
    """A lasting lot from 0 to 1 for each id. An item is audited if it is below the audit share."""
    digests = [blake2b(reference.encode(), digest_size=4).digest() for reference in references]
    return np.frombuffer(b"".join(digests), ">u4") / 2.0**32


def folds_of(verdicts: pd.DataFrame) -> Integers:
    """By whole days if there are enough, since a day's items are alike. Else they are dealt out."""
    is_bad = verdicts["is_bad"].to_numpy(bool)
    _, days = np.unique(verdicts["received_at"].to_numpy() // DAY, return_inverse=True)
    by_day = days % FOLDS
    is_even = _is_spread(by_day[is_bad]) and _is_spread(by_day[~is_bad])
    if is_even and days.max(initial=0) >= LEAST_DAYS_FOR_FOLDS:
        return by_day
    turns = verdicts.groupby("is_bad")["draw"].rank(method="first")
    return np.asarray(turns, dtype=np.int64) % FOLDS


def _is_spread(folds: Integers) -> bool:
    return bool(np.bincount(folds, minlength=FOLDS).max() < len(folds) / 2)
