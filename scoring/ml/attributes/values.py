"""Array types and units. Times are seconds since 1970, and NaN means "has not happened"."""

from functools import lru_cache

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.spelling import STORED_TIME, canonical

# A column of numbers may hold a few words, such as "unknown".
NUMERIC_SHARE = 0.8
TIME_SHARE = 0.5
# Anything larger is a placeholder, and would overflow a variance.
LARGEST = 1e30


def numbers_in(column: pd.Series) -> Floats:
    """A column of text as numbers, with NaN for whatever is not one."""
    codes, values = pd.factorize(column)
    numbers = pd.to_numeric(np.asarray(values, dtype=object), errors="coerce").astype(float)
    # A missing cell has code -1, which picks the NaN at the end.
    return np.append(np.where(np.abs(numbers) < LARGEST, numbers, np.nan), np.nan)[codes]


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column of text is a quantity. Leading zeros and very long runs of digits mark a code."""
    filled = column.dropna()
    if filled.empty or pd.Series(filled.unique(), dtype=str).str.fullmatch(r"0\d+|\d{16,}").any():
        return False
    return bool(np.mean(~np.isnan(numbers_in(filled))) >= NUMERIC_SHARE)


def times_in(column: pd.Series) -> Floats:
    """A column of text as seconds by the site's clock, with NaN for whatever is not a time."""
    codes, values = pd.factorize(column)
    written = [value if STORED_TIME.match(value) else "" for value in values]
    times = pd.to_datetime(np.array(written, dtype=object), format="ISO8601", errors="coerce", utc=True).as_unit("s")
    return np.append(np.where(times.isna(), np.nan, times.asi8), np.nan)[codes]


def holds_times(column: pd.Series) -> bool:
    return bool(np.isfinite(times_in(column)).sum() > TIME_SHARE * column.count())


def even_at(probability: pd.Series, usual: pd.Series) -> pd.Series:
    """Rescales the odds so that the usual probability becomes a half."""
    return probability * (1 - usual) / (probability * (1 - usual) + (1 - probability) * usual)


def auc(outcome: Flags, score: Floats) -> float:
    """How often a positive scores above a negative. A tie counts for half."""
    positives = int(outcome.sum())
    ranks = pd.Series(score).rank().to_numpy()
    return float((ranks[outcome].sum() - positives * (positives + 1) / 2) / (positives * (len(outcome) - positives)))


def in_one_spelling(attributes: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name, column in attributes.items():
        own = column.astype("category").array
        codes, dtype = _spellings(tuple(own.categories.to_numpy()))
        columns[name] = pd.Categorical.from_codes(codes[own.codes], dtype=dtype, validate=False)
    return pd.DataFrame(columns, index=attributes.index)


@lru_cache(maxsize=32)
def _spellings(values: tuple[str, ...]) -> tuple[Integers, pd.CategoricalDtype]:
    """Remembered, because every new item asks again about the same thousands of values."""
    spelt = pd.Categorical([canonical(value) for value in values])
    return np.append(spelt.codes, -1), spelt.dtype


def group_codes(columns: pd.DataFrame) -> Integers:
    """One code for each combination of values. A missing value is a value like any other."""
    codes = np.zeros(len(columns), dtype=np.int64)
    for _, column in columns.items():
        own, values = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + own)[0]
    return codes
