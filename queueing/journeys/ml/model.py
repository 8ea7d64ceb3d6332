"""A trained model of how items end, as it is stored, and its scores in the operator's words."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.odds import expit
from core.units import DAY, HOUR
from queueing.engine import wording
from queueing.engine.ranking.facts import Factors
from queueing.journeys.ml.features import Plan
from scoring.ml import predictors
from scoring.ml.encoding import Encoder
from scoring.ml.predictors import Predictor

MOST_FACTORS = 8
AGE = "age/log hours"


@dataclass(frozen=True)
class JourneyModel:
    plan: Plan
    encoder: Encoder
    predictor: Predictor
    slope: float
    intercept: float

    def probability(self, table: pd.DataFrame) -> Floats:
        if table.empty:
            return np.empty(0)
        log_odds = self.predictor.log_odds(self.encoder.encode(table, np.float32), days_old(table))
        return expit(self.slope * log_odds + self.intercept)

    def parts(self, table: pd.DataFrame) -> pd.DataFrame:
        """What each feature adds to each row's log odds."""
        parts = self.slope * self.predictor.parts(self.encoder.encode(table, np.float32), days_old(table))
        starts = np.cumsum([0, *(term.width for term in self.encoder.terms)])[:-1]
        return pd.DataFrame(np.add.reduceat(parts, starts, axis=1), columns=[term.name for term in self.encoder.terms])

    def factors(self, table: pd.DataFrame, words: Callable[[str, Any], str]) -> list[Factors]:
        """The strongest few, highest first, and the rest in one."""
        if table.empty:
            return []
        parts = self.parts(table)
        names, values, explained = parts.columns.tolist(), table[parts.columns].to_numpy(object), []
        for log_odds, own in zip(parts.to_numpy(), values, strict=True):
            strongest = sorted(np.argsort(-np.abs(log_odds), kind="stable")[:MOST_FACTORS], key=lambda c: -log_odds[c])
            factors = [(words(names[column], own[column]), float(log_odds[column])) for column in strongest]
            explained.append([*factors, ("Everything else", float(log_odds.sum() - log_odds[strongest].sum()))])
        return explained

    def to_json(self) -> dict[str, Any]:
        own = {"plan": asdict(self.plan), "terms": self.encoder.to_json(), "predictor": self.predictor.to_json()}
        return own | {"slope": self.slope, "intercept": self.intercept}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        parts = Plan(**stored["plan"]), Encoder.from_json(stored["terms"]), predictors.from_json(stored["predictor"])
        return cls(*parts, stored["slope"], stored["intercept"])


def days_old(table: pd.DataFrame) -> Floats:
    return np.expm1(table[AGE].to_numpy()) * HOUR / DAY


def words(feature: str, value: Any, spelt: Mapping[str, str]) -> str:
    topic, _, name = feature.partition("/")
    if topic == "time":
        shown = (
            "blank"
            if pd.isna(value)
            else f"{wording.duration(abs(np.sinh(value)) * HOUR)} {'ahead' if value > 0 else 'ago'}"
        )
        return f"{name.replace('_', ' ')}: {shown}"
    if topic == "event":
        name = spelt.get(name, name)
    if topic in ("attribute", "last event"):
        shown = "blank" if pd.isna(value) else spelt.get(value, value) if isinstance(value, str) else f"{value:,.6g}"
        return f"{name.replace('_', ' ') or 'Last event'}: {shown}"
    if topic == "opened":
        return f"Its {name} of arrival"
    if topic == "direction":
        return f"{name} {['has not moved', 'has gone up', 'has gone down'][int(value)]}"
    amount = float(np.expm1(value))
    often = wording.how_often(round(amount)) if round(amount) else ""
    return {
        "age": f"Open for {wording.duration(amount * HOUR)}",
        "silence": f"Last update {wording.duration(amount * HOUR)} ago",
        "updates": f"{round(amount) or 'No'} update{'s' * (round(amount) != 1)} {name}",
        "event": f"“{name}” {often}" if often else f"No “{name}” yet",
        "changes": f"{name.replace('_', ' ')} changed {often}" if often else f"{name.replace('_', ' ')} unchanged",
    }[topic]
