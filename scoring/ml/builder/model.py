"""A built model: plain data that scores rows without the table that it came from."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.odds import expit
from scoring.ml.builder import sql
from scoring.ml.builder.variables import cells
from scoring.ml.builder.variables.terms import Term, term_from_json

FORMAT = 1


@dataclass(frozen=True)
class Model:
    outcome: str
    positive: str
    negative: str
    intercept: float
    threshold: float
    blanks: list[str]
    terms: list[Term]

    @property
    def columns(self) -> list[str]:
        return [term.column for term in self.terms]

    def contributions(self, table: pd.DataFrame) -> pd.DataFrame:
        """What each column adds to the log odds. With the intercept, they are all of it."""
        return pd.DataFrame(dict(self._adds(table)), index=table.index, dtype=float)

    def probability(self, table: pd.DataFrame) -> pd.Series:
        log_odds = np.full(len(table), float(self.intercept))
        for _, adds in self._adds(table):
            log_odds += adds
        return pd.Series(expit(log_odds), index=table.index, name="probability")

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT} | asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        plain = {key: value for key, value in stored.items() if key not in ("format", "terms")}
        return cls(**plain, terms=[term_from_json(term) for term in stored["terms"]])

    def to_sql(self, table: str = "your_table") -> str:
        return sql.query(self.terms, self.intercept, self.threshold, self.blanks, table)

    def _adds(self, table: pd.DataFrame) -> Iterator[tuple[str, Floats]]:
        table = cells.with_text_names(table)
        for term in self.terms:
            column = table[cells.column_named(term.column, list(table.columns))]
            yield term.column, term.adds(column, self.blanks)
