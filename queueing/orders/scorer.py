"""Scoring orders against the history that this process keeps."""

import numpy as np

from core.arrays import Flags, Integers
from core.columns import Columns
from queueing.engine.definition import Scorer
from queueing.engine.live import scores
from queueing.engine.ranking.factors import Factors
from queueing.engine.ranking.facts import Facts, Scores
from queueing.orders.columns import SCHEMA
from queueing.orders.kept_history import KeptHistory
from queueing.orders.ml.model import LateModel
from scoring.registry.models import ModelVersion


class LateScorer(Scorer):
    def __init__(self, version: ModelVersion) -> None:
        super().__init__(version)
        self._model = LateModel.from_json(version.parameters)
        self._history = KeptHistory(self._model.inputs)

    def take_over_from(self, earlier: Scorer) -> None:
        """Writes would otherwise wait while the whole history is read again."""
        if isinstance(earlier, LateScorer) and earlier._history.suits(self._model.inputs):
            self._history = earlier._history

    def warm_up(self) -> None:
        self._history.warm_up()

    def score(self, facts: Facts, at: float) -> Scores:
        placed = facts.items.placed_at
        history = self._history.around(placed.min(initial=at), placed.max(initial=at))
        return self._model.score(facts, history)

    def score_past(self, facts: Facts, at: float) -> Scores:
        """An order's risk is fixed at placement, so this version's stored scores still hold."""
        is_scored = facts.items.scored_by == self.version.pk
        stored = scores.stored_scores(SCHEMA, facts)
        if is_scored.all():
            return stored
        fresh = self.score(facts.only(~is_scored), at)
        probability = facts.items.probability.copy()
        probability[~is_scored] = fresh.columns.probability

        def explain(keys: Integers) -> list[Factors]:
            sources = [stored if is_scored[row] else fresh for row in facts.rows(keys)]
            pairs = zip(sources, keys, strict=True)
            return [source.explain(np.array([key]))[0] for source, key in pairs]

        return Scores(Columns(facts.keys, {"probability": probability}), explain)

    def score_written(
        self, written: Facts, wanted: Flags, at: float, revision: int
    ) -> Scores | None:
        earliest = written.items.placed_at[wanted].min(initial=at)
        history = self._history.with_written(written, earliest, revision)
        if not wanted.any():
            return None
        return self._model.score(written.only(wanted), history)
