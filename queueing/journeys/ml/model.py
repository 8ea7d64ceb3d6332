"""A trained model of how items end, as it is stored."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import starmap
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.columns import Columns
from core.odds import expit
from core.units import DAY, HOUR
from queueing.engine.ranking.factors import Described, Factors, strongest_factors
from queueing.journeys.ml.features import Inputs
from scoring.ml import predictors
from scoring.ml.encoding import Encoder, Features
from scoring.ml.predictors import Predictor

AGE = "age/log hours"

Value = float | str | None
"""Of one feature of one item."""
Describe = Callable[[str, Value, int], Described]


@dataclass(frozen=True)
class Record:
    """How often the outcome followed, in the history that a model learned from."""

    usual: float
    by_value: dict[str, dict[str, float]]
    """For each attribute that is a category, its common values. A blank is ""."""


@dataclass(frozen=True)
class JourneyModel:
    inputs: Inputs
    encoder: Encoder
    predictor: Predictor
    slope: float
    intercept: float
    record: Record | None = None
    """Only for saying why. The versions of the first releases have none."""

    def probability(self, table: Features) -> Floats:
        if not len(table):
            return np.empty(0)
        log_odds = self.predictor.log_odds(self.encoder.encode(table, np.float32), days_old(table))
        return expit(self.slope * log_odds + self.intercept)

    def parts(self, table: Features) -> Floats:
        """What each of the encoder's terms adds to each row's log odds."""
        by_column = self.predictor.parts(self.encoder.encode(table, np.float32), days_old(table))
        return self.encoder.by_term(self.slope * by_column)

    def factors(self, table: Columns, last_days: Columns, describe: Describe) -> list[Factors]:
        if not len(table):
            return []
        names = [term.name for term in self.encoder.terms]
        values = [table[name].tolist() for name in names]
        days = {name: np.nan_to_num(last_days[name]).astype(int).tolist() for name in last_days}

        def factors_of(row: int, log_odds: list[float]) -> Factors:
            def of_term(term: int) -> Described:
                name = names[term]
                return describe(name, values[term][row], days[name][row] if name in days else 0)

            return strongest_factors(log_odds, of_term, names)

        return list(starmap(factors_of, enumerate(self.parts(table).tolist())))

    def to_json(self) -> dict[str, Any]:
        return {
            "plan": asdict(self.inputs),
            "terms": self.encoder.to_json(),
            "predictor": self.predictor.to_json(),
            "slope": self.slope,
            "intercept": self.intercept,
            "record": self.record and asdict(self.record),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            inputs=Inputs(**stored["plan"]),
            encoder=Encoder.from_json(stored["terms"]),
            predictor=predictors.from_json(stored["predictor"]),
            slope=stored["slope"],
            intercept=stored["intercept"],
            record=Record(**stored["record"]) if stored.get("record") else None,
        )


def days_old(table: Features) -> Floats:
    return np.expm1(np.asarray(table[AGE])) * HOUR / DAY
