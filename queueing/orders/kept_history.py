"""The history that a process keeps for scoring orders, and appends to."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import Min

from core.spelling import plain_name
from core.units import DAY
from intake.selectors import attribute_names
from intake.storing import revisions
from intake.storing.mirror import Mirror
from queueing.engine.deadlines.selectors import timekeeping
from queueing.engine.live import reading
from queueing.engine.ranking.facts import Facts
from queueing.orders.columns import SCHEMA
from queueing.orders.ml.features import LONG, Inputs
from queueing.orders.ml.history import OrderHistory
from queueing.orders.ml.outcomes import UNKNOWN_WINDOW
from queueing.orders.models import Order

HISTORY_NEEDED = LONG + UNKNOWN_WINDOW
"""Before an order's placement."""
USUAL_REACH = 30 * DAY
"""The kept history serves orders that were placed this long ago.

It reaches further once a program sends older ones.
"""


@dataclass(frozen=True)
class Kept:
    mirror: Mirror[OrderHistory]
    reach: float

    def reaches(self, placed: float) -> bool:
        return placed >= time.time() - self.reach


class KeptHistory:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._keep(USUAL_REACH)

    def suits(self, inputs: Inputs) -> bool:
        """Whether another model groups and times orders in the same way."""
        own = self._inputs
        is_timed_alike = own.zone == inputs.zone and own.in_working_time == inputs.in_working_time
        return is_timed_alike and own.alike == inputs.alike

    def warm_up(self) -> None:
        self._kept.mirror.current().prepare()

    def around(self, first_placement: float, last_placement: float) -> OrderHistory:
        kept = self._kept
        if kept.reaches(first_placement):
            return kept.mirror.current()
        return self._read(first_placement, until=last_placement)

    def with_written(self, written: Facts, earliest: float, revision: int) -> OrderHistory:
        """Inside the transaction that wrote some orders. It keeps them once that commits."""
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
            history = self._read(earliest)
        if not kept.reaches(earliest):
            # Twice as far, so that a program that works back through its orders seldom waits.
            self._keep(2 * (time.time() - earliest))
        return history

    def _keep(self, reach: float) -> None:
        def read() -> OrderHistory:
            return self._read(time.time() - reach)

        def append_changes(history: OrderHistory, revision: int) -> OrderHistory:
            changed = reading.facts_changed_since(SCHEMA, revision)
            if changed.timekeeping is not history.timekeeping:
                return read()
            return history.with_changes(changed)

        self._kept = Kept(Mirror("orders", read, append_changes), reach)

    def _read(self, first_placement: float, until: float | None = None) -> OrderHistory:
        orders = reading.current_between(SCHEMA, first_placement - HISTORY_NEEDED, until)
        facts = reading.facts_of(SCHEMA, orders, self._attributes_needed())
        first_ever = Order.objects.aggregate(first=Min("placed_at"))["first"]
        first_placed = first_ever.timestamp() if first_ever else np.inf
        return self._inputs.history_in(facts, first_placed)

    def _attributes_needed(self) -> list[str]:
        tested = {plain_name(target.attribute) for target in timekeeping(SCHEMA).targets}
        for_targets = [name for name in attribute_names("orders") if plain_name(name) in tested]
        return [*self._inputs.categories, *for_targets]
