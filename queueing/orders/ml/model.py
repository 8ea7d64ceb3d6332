"""The trained late-order model as it is stored, and its scores."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.caching import cached
from core.columns import Columns
from core.odds import expit
from core.units import HOUR
from queueing.engine.ranking.factors import Factors
from queueing.engine.ranking.facts import Facts, Scores
from queueing.engine.wording import MONTHS, PARTS_OF_THE_DAY, WEEKDAYS, duration, working_hours
from queueing.orders.ml.explaining import Explanation
from queueing.orders.ml.features import Inputs, TrackRecord, features
from queueing.orders.ml.history import OrderHistory
from scoring.ml.formula import Formula
from scoring.ml.judging.effects import Topic

CALENDAR = {
    "placed/time of day": ("Placed", PARTS_OF_THE_DAY),
    "placed/weekday": ("Placed", WEEKDAYS),
    "month/placed": ("Placed", MONTHS),
    "due/weekday": ("Due", WEEKDAYS),
}


@dataclass(frozen=True)
class LateModel:
    inputs: Inputs
    formula: Formula
    usual_rate: float

    def score(self, facts: Facts, history: OrderHistory) -> Scores:
        """An order with no deadline cannot be late, and gets no probability."""
        orders = self.inputs.orders_in(facts)
        attributes = facts.attributes
        has_deadline = ~np.isnan(orders.due_at)
        if not has_deadline.all():
            orders = orders.take(has_deadline)
            attributes = attributes.take(has_deadline)
        record = TrackRecord.of(orders, attributes, history)
        table = features(orders, attributes, history, self.inputs, record)
        by_topic = self._by_topic(self.formula.contributions(table))
        probability = np.full(len(facts), np.nan)
        probability[has_deadline] = expit(self.formula.intercept + by_topic.sum(axis=1))

        def explain(keys: Integers) -> list[Factors]:
            is_scored = has_deadline[facts.rows(keys)]
            rows = np.searchsorted(orders.keys, keys[is_scored])
            usual = self.formula.encoder.usual_values
            explained = Explanation(self.inputs, usual, table, attributes, record, rows)
            parts = enumerate(by_topic[rows].tolist())
            factors = (explained.factors(row, self._topics, log_odds) for row, log_odds in parts)
            return [next(factors) if has_any else [] for has_any in is_scored.tolist()]

        return Scores(Columns(facts.keys, {"probability": probability}), explain)

    def score_among(self, facts: Facts, wanted: Flags) -> Scores:
        """Some orders, against the history that the facts hold."""
        return self.score(facts.only(wanted), self.inputs.history_in(facts))

    def topics(self, table: pd.DataFrame, attributes: pd.DataFrame) -> Iterator[Topic]:
        """What moves the odds across many orders, by things that a reader knows of an order."""
        parts = self.formula.contributions(table)
        by_topic = dict(zip(self._topics, self._by_topic(parts).T, strict=True))
        for name in self.inputs.numbers + self.inputs.categories:
            topic = f"attribute/{name}"
            if topic in by_topic:
                values = table[topic] if name in self.inputs.numbers else attributes[name]
                yield Topic(name, by_topic[topic], values)

        lead_time = np.exp(table["lead time/log hours"]) * HOUR
        backlog = np.exp(table["backlog/days of arrivals"])
        demand = np.exp(table["surge/7 days"])
        in_words = working_hours if self.inputs.in_working_time else duration
        yield Topic("Lead time", by_topic["lead time"], lead_time, in_words)
        if "holiday" in by_topic:
            when = np.where(table["holiday/just before"], "just after a holiday", "on another day")
            yield Topic("Due", by_topic["holiday"], pd.Series(when))
        yield Topic("Backlog", by_topic["backlog"], backlog, "{:.1f} days of work".format)
        yield Topic("The week's demand", by_topic["surge"], demand, "{:.0%} of the usual".format)
        late_rate = expit(table["recent/late rate"])
        yield Topic("Recent late rate", by_topic["recent"], late_rate, "{:.1%}".format)

        for term, part in zip(self.formula.encoder.terms, parts.T, strict=True):
            if term.name in CALENDAR:
                title, labels = CALENDAR[term.name]
                yield Topic(title, part, pd.Series(np.array(labels)[table[term.name].astype(int)]))

    def to_json(self) -> dict[str, Any]:
        return {
            "plan": asdict(self.inputs),
            "formula": self.formula.to_json(),
            "usual_rate": self.usual_rate,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        formula = Formula.from_json(stored["formula"])
        return cls(Inputs(**stored["plan"]), formula, stored["usual_rate"])

    @cached
    def _topics(self) -> list[str]:
        return list(dict.fromkeys(self._topic(term.name) for term in self.formula.encoder.terms))

    @cached
    def _term_is_of_topic(self) -> Floats:
        terms = self.formula.encoder.terms
        topic_of_term = [self._topics.index(self._topic(term.name)) for term in terms]
        return np.eye(len(self._topics))[topic_of_term]

    def _by_topic(self, parts: Floats) -> Floats:
        return parts @ self._term_is_of_topic

    def _topic(self, feature: str) -> str:
        """An attribute and the record of orders that share it are one topic to a reader."""
        topic = feature.partition("/")[0]
        if topic.startswith("similar "):
            group = int(topic.removeprefix("similar "))
            names = self.inputs.alike[group]
            return f"attribute/{names[0]}" if len(names) == 1 else f"pair/{group}"
        return feature if topic == "attribute" else topic
