"""Turning named features into a matrix, by a recipe that is plain data."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from core.arrays import Floats

TRIM = 0.005
SKEWED = 2.0
MOST_VALUES = 30
LEAST_ROWS_PER_VALUE = 30


@dataclass(frozen=True)
class Number:
    """Two columns: the standardised value, held to the range seen in training, and whether it is missing."""

    name: str
    low: float
    high: float
    logged: bool
    mean: float
    scale: float
    share_missing: float

    @classmethod
    def learn(cls, name: str, column: pd.Series) -> Self:
        known = column.dropna()
        if known.empty:
            return cls(name, low=0.0, high=0.0, logged=False, mean=0.0, scale=1.0, share_missing=1.0)
        low, high = known.quantile([TRIM, 1 - TRIM], interpolation="nearest")
        values = known.clip(low, high)
        logged = bool(low >= 0 and values.skew() > SKEWED)
        if logged:
            values = np.log1p(values)
        scale = float(values.std(ddof=0)) if high > low else 1.0
        return cls(name, float(low), float(high), logged, float(values.mean()), scale, float(column.isna().mean()))

    @property
    def width(self) -> int:
        return 2 if self.share_missing else 1

    def encode(self, column: pd.Series) -> Floats:
        values = np.clip(column.to_numpy(float), self.low, self.high)
        standard = ((np.log1p(values) if self.logged else values) - self.mean) / self.scale
        return np.column_stack([np.nan_to_num(standard), np.isnan(values) - self.share_missing][: self.width])


@dataclass(frozen=True)
class Category:
    """One column for each common value. Rare, unseen and missing values set none of them."""

    name: str
    values: list[str]
    shares: list[float]

    @classmethod
    def learn(cls, name: str, column: pd.Series) -> Self:
        counts = column.astype(object).value_counts().sort_index().sort_values(ascending=False, kind="stable")
        common = counts[counts >= LEAST_ROWS_PER_VALUE].head(MOST_VALUES)
        return cls(name, common.index.tolist(), (common / len(column)).tolist())

    @property
    def width(self) -> int:
        return len(self.values)

    def encode(self, column: pd.Series) -> Floats:
        codes = pd.Index(self.values, dtype=object).get_indexer(column.astype(object))
        return (codes[:, None] == np.arange(self.width)) - np.array(self.shares)


@dataclass(frozen=True)
class Encoder:
    """Every column is centred, so a row of zeros is the average training row."""

    terms: list[Number | Category]

    @classmethod
    def learn(cls, features: pd.DataFrame) -> Self:
        terms = [
            (Number if pd.api.types.is_float_dtype(column) else Category).learn(str(name), column)
            for name, column in features.items()
        ]
        return cls([term for term in terms if term.width])

    @property
    def feature_of_column(self) -> list[str]:
        return [term.name for term in self.terms for _ in range(term.width)]

    def encode(self, features: pd.DataFrame, dtype: type = float) -> Floats:
        matrix: Floats = np.empty((len(features), len(self.feature_of_column)), dtype)
        start = 0
        for term in self.terms:
            matrix[:, start : (start := start + term.width)] = term.encode(features[term.name])
        return matrix

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(term) for term in self.terms]

    @classmethod
    def from_json(cls, terms: list[dict[str, Any]]) -> Self:
        return cls([Category(**term) if "values" in term else Number(**term) for term in terms])
