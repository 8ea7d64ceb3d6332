"""A trained model of how items end, as it is stored, and its scores in the operator's words."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from math import expm1, isnan, sinh
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.columns import Columns
from core.odds import expit
from core.units import DAY, HOUR
from queueing.engine import wording
from queueing.engine.ranking.facts import Factors, strongest_factors
from queueing.journeys.ml.features import Inputs
from scoring.ml import predictors
from scoring.ml.encoding import Encoder, Features
from scoring.ml.predictors import Predictor

AGE = "age/log hours"
WORKING_TIME_WORDS = {
    AGE: "Open for {:,.0f} working h",
    "silence/log hours": "Last update {:,.0f} working h ago",
}
DIRECTIONS = {0: "has not moved", 1: "has gone up", -1: "has gone down"}

Value = float | str | None
"""Of one feature of one item."""


@dataclass(frozen=True)
class JourneyModel:
    inputs: Inputs
    encoder: Encoder
    predictor: Predictor
    slope: float
    intercept: float

    def probability(self, table: Features) -> Floats:
        if not len(table):
            return np.empty(0)
        log_odds = self.predictor.log_odds(self.encoder.encode(table, np.float32), days_old(table))
        return expit(self.slope * log_odds + self.intercept)

    def parts(self, table: Features) -> Floats:
        """What each of the encoder's terms adds to each row's log odds."""
        by_column = self.predictor.parts(self.encoder.encode(table, np.float32), days_old(table))
        return self.encoder.by_term(self.slope * by_column)

    def factors(self, table: Columns, words: Callable[[str, Value], str]) -> list[Factors]:
        if not len(table):
            return []
        names = [term.name for term in self.encoder.terms]

        def factors_of(log_odds: list[float], values: tuple[Value, ...]) -> Factors:
            return strongest_factors(log_odds, lambda term: words(names[term], values[term]))

        rows = zip(*(table[name].tolist() for name in names), strict=True)
        return list(map(factors_of, self.parts(table).tolist(), rows))

    def to_json(self) -> dict[str, Any]:
        return {
            "plan": asdict(self.inputs),
            "terms": self.encoder.to_json(),
            "predictor": self.predictor.to_json(),
            "slope": self.slope,
            "intercept": self.intercept,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            inputs=Inputs(**stored["plan"]),
            encoder=Encoder.from_json(stored["terms"]),
            predictor=predictors.from_json(stored["predictor"]),
            slope=stored["slope"],
            intercept=stored["intercept"],
        )


def days_old(table: Features) -> Floats:
    return np.expm1(np.asarray(table[AGE])) * HOUR / DAY


def words(feature: str, value: Value, spelt: Mapping[str, str]) -> str:
    topic, _, name = feature.partition("/")
    title = name.replace("_", " ")
    if topic == "opened":
        return f"Its {name} of arrival"
    if topic == "last event":
        title = "Last event"
    if isinstance(value, str):
        return f"{title}: {spelt.get(value, value)}"
    if value is None or isnan(value):
        return f"{title}: blank"

    match topic:
        case "attribute":
            return f"{title}: {value:,.6g}"
        case "time":
            distance = wording.duration(abs(sinh(value)) * HOUR)
            return f"{title}: {distance} {'ahead' if value > 0 else 'ago'}"
        case "direction":
            return f"{name} {DIRECTIONS[int(value)]}"
        case "age":
            return f"Open for {wording.duration(expm1(value) * HOUR)}"
        case "silence":
            return f"Last update {wording.duration(expm1(value) * HOUR)} ago"
        case "updates":
            return f"{how_many(value, 'update').capitalize()} {name}"

    times = round(expm1(value))
    if topic == "event":
        kind = spelt.get(name, name)
        return f"“{kind}” {wording.how_often(times)}" if times else f"No “{kind}” yet"
    return f"{title} changed {wording.how_often(times)}" if times else f"{title} unchanged"


def words_in_working_time(feature: str, value: Value) -> str:
    """Blank for a feature that is no length of time."""
    if feature not in WORKING_TIME_WORDS:
        return ""
    return WORKING_TIME_WORDS[feature].format(expm1(float(value or 0)))


def how_many(value: Value, noun: str) -> str:
    """Such as "no calls" or "2 calls", from the logarithm of one more than the count."""
    count = round(expm1(float(value or 0)))
    if count == 1:
        return f"1 {noun}"
    return f"{count or 'no'} {noun}s"
