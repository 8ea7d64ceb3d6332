"""Turning named features into a matrix, by a recipe that is plain data."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.caching import cached
from core.columns import Columns
from core.text import BLANK, Text, Vocabulary

TRIM = 0.005
SKEWED = 2.0
MOST_VALUES = 30
LEAST_ROWS_PER_VALUE = 30
ROWS_AT_A_TIME = 5000

Features: TypeAlias = Columns | pd.DataFrame


@dataclass(frozen=True)
class Number:
    """Two columns: the standardised value, within its training range, and whether it is missing."""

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
            return cls(
                name, low=0.0, high=0.0, logged=False, mean=0.0, scale=1.0, share_missing=1.0
            )
        low, high = known.quantile([TRIM, 1 - TRIM], interpolation="nearest")
        values = known.clip(low, high)
        logged = bool(low >= 0 and values.skew() > SKEWED)
        if logged:
            values = np.log1p(values)
        scale = float(values.std(ddof=0)) if high > low else 1.0
        share_missing = float(column.isna().mean())
        mean = float(values.mean())
        return cls(name, float(low), float(high), logged, mean, scale, share_missing)

    @property
    def width(self) -> int:
        return 2 if self.share_missing else 1

    @property
    def usual(self) -> float:
        """The value that adds nothing."""
        return math.expm1(self.mean) if self.logged else self.mean


@dataclass(frozen=True)
class Category:
    """One column for each common value. Rare, unseen and missing values set none of them."""

    name: str
    values: list[str]
    shares: list[float]

    @classmethod
    def learn(cls, name: str, column: pd.Series) -> Self:
        counts = column.astype(object).value_counts()
        counts = counts.sort_index().sort_values(ascending=False, kind="stable")
        common = counts[counts >= LEAST_ROWS_PER_VALUE].head(MOST_VALUES)
        return cls(name, common.index.tolist(), (common / len(column)).tolist())

    @property
    def width(self) -> int:
        return len(self.values)

    def places(self, column: Text | pd.Series) -> Integers:
        """Each row's place among the common values, or `BLANK`."""
        text = column if isinstance(column, Text) else Text.from_series(column)
        return text.coded_by(self._vocabulary)

    @cached
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.values)


class NumberBlock:
    """Encodes all of the numbers together, so that one row costs only a few steps."""

    def __init__(self, terms: list[Number], starts: list[int]) -> None:
        self.names = [term.name for term in terms]
        self._starts = np.array(starts, dtype=np.int64)
        self._low = np.array([term.low for term in terms])
        self._high = np.array([term.high for term in terms])
        self._logged = np.flatnonzero([term.logged for term in terms])
        self._mean = np.array([term.mean for term in terms])
        self._scale = np.array([term.scale for term in terms])
        self._may_be_missing = np.flatnonzero([term.share_missing for term in terms])
        self._share_missing = np.array([term.share_missing for term in terms])[self._may_be_missing]

    def write(self, numbers: Floats, matrix: Floats) -> None:
        is_missing = np.isnan(numbers)
        values = np.minimum(np.maximum(numbers, self._low), self._high)
        values[:, self._logged] = np.log1p(values[:, self._logged])
        matrix[:, self._starts] = np.where(is_missing, 0, (values - self._mean) / self._scale)
        flags = is_missing[:, self._may_be_missing] - self._share_missing
        matrix[:, self._starts[self._may_be_missing] + 1] = flags


@dataclass(frozen=True)
class Encoder:
    """Every column is centred, so a row of zeros is the average training row."""

    terms: list[Number | Category]

    @classmethod
    def learn(cls, features: pd.DataFrame) -> Self:
        terms: list[Number | Category] = []
        for name, column in features.items():
            kind = Number if pd.api.types.is_float_dtype(column) else Category
            terms.append(kind.learn(str(name), column))
        return cls([term for term in terms if term.width])

    @cached
    def feature_of_column(self) -> list[str]:
        return [term.name for term in self.terms for _ in range(term.width)]

    @cached
    def usual_values(self) -> dict[str, float]:
        return {term.name: term.usual for term in self.terms if isinstance(term, Number)}

    @cached
    def starts(self) -> list[int]:
        """Each term's first column."""
        widths = [term.width for term in self.terms]
        return np.cumsum([0, *widths])[:-1].tolist()

    def encode(self, features: Features, dtype: type = float) -> Floats:
        matrix: Floats = np.empty((len(features), len(self.feature_of_column)), dtype)
        for rows, block in self.blocks(features):
            matrix[rows] = block
        return matrix

    def blocks(self, features: Features) -> Iterator[tuple[slice, Floats]]:
        """The matrix a few thousand rows at a time, for work that needn't hold all of it."""
        numbers = [np.asarray(features[name], dtype=float) for name in self._numbers.names]
        places = [(start, term.places(features[term.name])) for start, term in self._categories]
        for first in range(0, len(features), ROWS_AT_A_TIME):
            rows = slice(first, min(first + ROWS_AT_A_TIME, len(features)))
            block = np.tile(self._no_values, (rows.stop - first, 1))
            if numbers:
                self._numbers.write(np.array([column[rows] for column in numbers]).T, block)
            for start, place in places:
                is_common = place[rows] != BLANK
                block[is_common, start + place[rows][is_common]] += 1
            yield rows, block

    def by_term(self, matrix: Floats) -> Floats:
        """Adds up each term's columns."""
        return np.add.reduceat(matrix, self.starts, axis=1)

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(term) for term in self.terms]

    @classmethod
    def from_json(cls, terms: list[dict[str, Any]]) -> Self:
        return cls([Category(**term) if "values" in term else Number(**term) for term in terms])

    @cached
    def _numbers(self) -> NumberBlock:
        terms = []
        starts = []
        for start, term in zip(self.starts, self.terms, strict=True):
            if isinstance(term, Number):
                terms.append(term)
                starts.append(start)
        return NumberBlock(terms, starts)

    @cached
    def _categories(self) -> list[tuple[int, Category]]:
        placed = zip(self.starts, self.terms, strict=True)
        return [(start, term) for start, term in placed if isinstance(term, Category)]

    @cached
    def _no_values(self) -> Floats:
        """The row in which no category has a common value."""
        row = np.zeros(len(self.feature_of_column))
        for start, term in self._categories:
            row[start : start + term.width] = np.negative(term.shares)
        return row
