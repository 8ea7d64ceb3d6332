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
    """A lot from 0 to 1 for each id. An item is audited if its lot is below the audit share, whoever asks and when."""
    digests = b"".join(blake2b(reference.encode(), digest_size=4).digest() for reference in references)
    return np.frombuffer(digests, ">u4") / 2.0**32


def folds_of(verdicts: pd.DataFrame) -> Integers:
    """By whole days where there are enough, because one day's items are alike. Else each outcome is dealt in turn."""
    is_bad = verdicts["is_bad"].to_numpy(bool)
    days = np.unique(verdicts["received_at"].to_numpy() // DAY, return_inverse=True)[1]
    by_day = days % FOLDS
    is_even = all(np.bincount(by_day[rows], minlength=FOLDS).max() < rows.sum() / 2 for rows in (is_bad, ~is_bad))
    if is_even and days.max(initial=0) >= LEAST_DAYS_FOR_FOLDS:
        return by_day
    return np.asarray(verdicts.groupby("is_bad")["draw"].rank(method="first"), dtype=np.int64) % FOLDS
