"""Scoring items from their events."""

from collections.abc import Callable
from functools import cache
from typing import Protocol

import numpy as np

from core.arrays import Floats, Integers
from core.columns import Array, Columns
from queueing.engine.definition import Scorer
from queueing.engine.ranking.factors import Factors
from queueing.engine.ranking.facts import Facts, Scores
from queueing.engine.schema import Schema
from queueing.journeys.ml.explaining import Explanation
from queueing.journeys.ml.features import Inputs, features, last_days
from queueing.journeys.ml.history import EventHistory
from queueing.journeys.ml.model import JourneyModel
from scoring.registry.models import ModelVersion

Extras = Callable[[Integers, Floats], dict[str, Array]]
"""A job's own features, for some of a history's items at some moments.

Each is the log of one more than a count.
"""


class Particulars(Protocol):
    """What tickets and leads each add to scoring."""

    schema: Schema
    outcome: str

    def extras(self, history: EventHistory) -> Extras: ...

    def other_moments(self, opened: Floats, at: float) -> dict[str, Floats]: ...

    def count_words(self, feature: str, count: int) -> str: ...


class JourneyScorer(Scorer):
    def __init__(self, version: ModelVersion, job: Particulars) -> None:
        super().__init__(version)
        self._job = job
        self.model = JourneyModel.from_json(version.parameters)

    def score(self, facts: Facts, at: float) -> Scores:
        history = EventHistory(facts, self._job.schema.opened)
        return scores_at(self._job, self.model, history, self._job.extras(history), at)


def scores_at(
    job: Particulars, model: JourneyModel, history: EventHistory, extras: Extras, at: float
) -> Scores:
    """For the items that were open.

    All of an item's scores come from one table, with a row for each moment.
    """
    rows = np.flatnonzero(job.schema.is_open(history.facts, at))
    keys = history.facts.keys[rows]
    moments = {"probability": np.full(len(rows), at)} | job.other_moments(history.opened[rows], at)
    asked = np.array(list(moments.values()))
    is_asked = ~np.isnan(asked)
    asked_rows = np.broadcast_to(rows, asked.shape)[is_asked]
    table = feature_table(history, extras, asked_rows, asked[is_asked], model.inputs)
    probabilities = np.full(asked.shape, np.nan)
    probabilities[is_asked] = model.probability(table)

    explanation = Explanation(model, job.outcome, history.spelt, job.count_words)

    @cache
    def days() -> Columns:
        return Columns(keys, last_days(history, rows, moments["probability"], model.inputs))

    def explain(some: Integers) -> list[Factors]:
        places = np.searchsorted(keys, some)
        # Most values recur from item to item.
        return model.factors(table.take(places), days().take(places), cache(explanation.describe))

    return Scores(Columns(keys, dict(zip(moments, probabilities, strict=True))), explain)


def feature_table(
    history: EventHistory, extras: Extras, rows: Integers, at: Floats, inputs: Inputs
) -> Columns:
    return Columns(np.arange(len(rows)), features(history, rows, at, inputs) | extras(rows, at))
