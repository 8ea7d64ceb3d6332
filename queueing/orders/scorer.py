"""Scoring orders against a history that this process keeps, and appends to."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import Min

from core.arrays import Flags, Integers
from core.columns import Columns
from core.spelling import plain_name
from core.units import DAY
from intake.selectors import attribute_names
from intake.storing import revisions
from intake.storing.mirror import Mirror
from queueing.engine.deadlines.selectors import timekeeping
from queueing.engine.definition import Scorer
from queueing.engine.live import reading, scores
from queueing.engine.ranking.factors import Factors
from queueing.engine.ranking.facts import Facts, Scores
from queueing.orders.columns import SCHEMA
from queueing.orders.ml.features import LONG
from queueing.orders.ml.history import OrderHistory
from queueing.orders.ml.model import LateModel
from queueing.orders.ml.outcomes import UNKNOWN_WINDOW
from queueing.orders.models import Order
from scoring.registry.models import ModelVersion

HISTORY_NEEDED = LONG + UNKNOWN_WINDOW
"""Before an order's placement."""
USUAL_REACH = 30 * DAY
"""The kept history serves orders that were placed this long ago.

It reaches further once a program sends older ones.
"""


@dataclass(frozen=True)
class KeptHistory:
    mirror: Mirror[OrderHistory]
    reach: float

    def reaches(self, placed: float) -> bool:
        return placed >= time.time() - self.reach


class LateScorer(Scorer):
    def __init__(self, version: ModelVersion) -> None:
        super().__init__(version)
        self._model = LateModel.from_json(version.parameters)
        self._keep_history(USUAL_REACH)

    def warm_up(self) -> None:
        self._kept.mirror.current().prepare()

    def score(self, facts: Facts, at: float) -> Scores:
        placed = facts.items.placed_at
        kept = self._kept
        if kept.reaches(placed.min(initial=at)):
            history = kept.mirror.current()
        else:
            history = self._read_history(placed.min(initial=at), until=placed.max(initial=at))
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
        kept = self._kept
        held = kept.mirror.held
        is_next = held is not None and held.revision == revision - 1
        if held and not is_next and revisions.last_removal("orders") > held.revision:
            held = None
        if held and held.contents.timekeeping is written.timekeeping and kept.reaches(earliest):
            changed = written if is_next else reading.facts_changed_since(SCHEMA, held.revision)
            history = held.contents.with_changes(changed)
            transaction.on_commit(partial(kept.mirror.accept, history, revision))
        else:
            history = self._read_history(earliest)
        if not kept.reaches(earliest):
            # Twice as far, so that a program that works back through its orders seldom waits for
            # this.
            self._keep_history(2 * (at - earliest))
        if not wanted.any():
            return None
        return self._model.score(written.only(wanted), history)

    def _keep_history(self, reach: float) -> None:
        def read() -> OrderHistory:
            return self._read_history(time.time() - reach)

        def append_changes(history: OrderHistory, revision: int) -> OrderHistory:
            changed = reading.facts_changed_since(SCHEMA, revision)
            if changed.timekeeping is not history.timekeeping:
                return read()
            return history.with_changes(changed)

        mirror = Mirror("orders", read, append_changes)
        self._kept = KeptHistory(mirror, reach)

    def _read_history(self, first_placement: float, until: float | None = None) -> OrderHistory:
        orders = reading.current_between(SCHEMA, first_placement - HISTORY_NEEDED, until)
        facts = reading.facts_of(SCHEMA, orders, self._attributes_needed())
        first_ever = Order.objects.aggregate(first=Min("placed_at"))["first"]
        first_placed = first_ever.timestamp() if first_ever else np.inf
        return self._model.inputs.history_in(facts, first_placed)

    def _attributes_needed(self) -> list[str]:
        tested = {plain_name(target.attribute) for target in timekeeping(SCHEMA).targets}
        for_targets = [name for name in attribute_names("orders") if plain_name(name) in tested]
        return [*self._model.inputs.categories, *for_targets]
