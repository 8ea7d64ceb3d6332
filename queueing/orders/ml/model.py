"""The trained late-order model as it is stored, and its scores in the operator's words."""

import calendar
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from core.odds import expit
from core.spelling import without_zero_tail
from core.units import HOUR
from queueing.engine.ranking.facts import Factors, Facts, Scores
from queueing.engine.wording import duration
from queueing.orders.ml.features import Plan, features
from scoring.ml.formula import Formula
from scoring.ml.judging.effects import Topic

MOST_FACTORS = 8
TOPICS = {
    "lead time": "Its lead time, against how long orders take",
    "placed": "The time and day when it was placed",
    "due": "The time and day of its deadline",
    "month": "The month",
    "backlog": "The backlog when it was placed",
    "surge": "Demand when it was placed",
    "recent": "The recent late rate of all orders",
    "combinations": "The record of orders with this mix of attributes",
}
CALENDAR = {
    "placed/time of day": ("Placed", [f"{hour:02}:00 to {hour + 4:02}:00" for hour in range(0, 24, 4)]),
    "placed/weekday": ("Placed", list(calendar.day_name)),
    "month/placed": ("Placed", list(calendar.month_name)),
    "due/weekday": ("Due", list(calendar.day_name)),
}


@dataclass(frozen=True)
class LateModel:
    plan: Plan
    formula: Formula
    usual_rate: float

    def score(self, facts: Facts, items: pd.Index) -> Scores:
        parts = self.formula.contributions(features(facts, facts.items.index.get_indexer(items), self.plan))
        probability = expit(self.formula.intercept + parts.sum(axis="columns"))
        return Scores(probability, explain=lambda some: self._factors(parts.loc[some], facts.attributes.loc[some]))

    def topics(self, facts: Facts, table: pd.DataFrame) -> Iterator[Topic]:
        """What moves the odds across many orders, grouped by things that a reader knows about an order."""
        parts = self.formula.contributions(table)
        by_topic = self._by_topic(parts)
        attributes = facts.attributes.loc[table.index]
        for name in self.plan.numbers + self.plan.categories:
            if (topic := f"attribute/{name}") in by_topic:
                values = table[topic] if name in self.plan.numbers else attributes[name]
                yield Topic(name, by_topic[topic].to_numpy(), values)
        yield Topic(
            "Lead time", by_topic["lead time"].to_numpy(), np.exp(table["lead time/log hours"]) * HOUR, duration
        )
        yield Topic(
            "Backlog",
            by_topic["backlog"].to_numpy(),
            np.exp(table["backlog/days of arrivals"]),
            "{:.1f} days of work".format,
        )
        yield Topic(
            "The week's demand",
            by_topic["surge"].to_numpy(),
            np.exp(table["surge/7 days"]),
            "{:.0%} of the usual".format,
        )
        yield Topic(
            "Recent late rate", by_topic["recent"].to_numpy(), expit(table["recent/late rate"]), "{:.1%}".format
        )
        for feature, (name, labels) in CALENDAR.items():
            if feature in parts:
                yield Topic(
                    name, parts[feature].to_numpy(), table[feature].map(lambda code, own=labels: own[int(code)])
                )

    def _by_topic(self, parts: pd.DataFrame) -> pd.DataFrame:
        codes, topics = pd.factorize(parts.columns.map(self._topic))
        return pd.DataFrame(parts.to_numpy() @ np.eye(len(topics))[codes], parts.index, topics)

    def _factors(self, parts: pd.DataFrame, attributes: pd.DataFrame) -> list[Factors]:
        """The strongest few, and the rest in one, so that with the intercept they add up to the log odds."""
        by_topic = self._by_topic(parts)
        topics, explained = by_topic.columns.tolist(), []
        for log_odds, values in zip(by_topic.to_numpy(), attributes.to_numpy(dtype=object), strict=True):
            own = dict(zip(attributes.columns, values, strict=True))
            strongest = np.argsort(-np.abs(log_odds), kind="stable")[:MOST_FACTORS]
            factors = [(self._words(topics[column], own), float(log_odds[column])) for column in strongest]
            factors.sort(key=lambda factor: -factor[1])
            explained.append([*factors, ("Everything else", float(log_odds.sum() - log_odds[strongest].sum()))])
        return explained

    def _topic(self, feature: str) -> str:
        """An attribute and the record of orders that share it are one topic to a reader."""
        topic = feature.partition("/")[0]
        if topic.startswith("similar "):
            names = self.plan.alike[int(topic.removeprefix("similar "))]
            return f"attribute/{names[0]}" if len(names) == 1 else "combinations"
        return feature if topic == "attribute" else topic

    def _words(self, topic: str, attributes: dict[str, Any]) -> str:
        if topic in TOPICS:
            return TOPICS[topic]
        name = topic.removeprefix("attribute/")
        value = attributes.get(name)
        return f"{name}: {without_zero_tail(value) if isinstance(value, str) else 'blank'}"

    def to_json(self) -> dict[str, Any]:
        return {"plan": asdict(self.plan), "formula": self.formula.to_json(), "usual_rate": self.usual_rate}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(Plan(**stored["plan"]), Formula.from_json(stored["formula"]), stored["usual_rate"])
