"""Some open orders at one moment. Every figure about what is ahead is a function of these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, floor
from typing import Self

import numpy as np

from core.arrays import Flags, Floats, Selection
from core.caching import cached
from core.columns import Columns
from core.units import DAY
from queueing.engine.definition import Parameters
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.ranking.filters import Span
from queueing.engine.ranking.lists import OpenItems, Pool
from queueing.orders.risk.forecast import Forecast, forecast
from queueing.orders.risk.model import RiskNow

DAYS_AHEAD = 7
STATE = [
    "reference",
    "due_at",
    "is_promised",
    "is_set_aside",
    "risk_now",
    "usual_rate",
    "in_holdout",
]


@dataclass(frozen=True)
class Outlook:
    orders: OpenItems
    at: float
    parameters: Parameters | None
    """Those of the model that gave the risks."""
    is_of_a_team: bool = False

    @classmethod
    def of(cls, snapshot: Snapshot, attributes: Sequence[str] = ()) -> Self:
        """From every tab, since an order that is snoozed or on hold can still be late."""
        pool = snapshot.pool
        changed = _narrowed(pool.changed, attributes) if pool.changed else None
        pool = Pool(_narrowed(pool.ranked, attributes), changed)
        rows = np.concatenate([ranking.rows_by_priority for ranking in snapshot.rankings.values()])
        parameters = snapshot.version.parameters if snapshot.version else None
        return cls(pool.take(np.sort(rows)), snapshot.at, parameters, not snapshot.scope.is_whole)

    def __len__(self) -> int:
        return len(self.orders)

    def only(self, rows: Selection) -> Self:
        return replace(self, orders=self.orders.take(rows))

    def due_in(self, span: Span) -> Self:
        return self.only(span.holds(self.orders.state.due_at))

    def next_days(self, days: int = DAYS_AHEAD) -> Span:
        """In whole seconds, as deadlines and links have them."""
        return Span(ceil(self.at), floor(self.at + days * DAY) + 1)

    @property
    def gone_by(self) -> Span:
        return Span(end=ceil(self.at))

    @property
    def risks(self) -> Floats:
        """An order that is waiting for its score counts as a usual one."""
        state = self.orders.state
        return np.where(np.isnan(state.risk_now), state.usual_rate, state.risk_now)

    @property
    def hides_risk(self) -> Flags:
        """The trial shows nobody the risk of the orders that it holds out."""
        return self.orders.state.in_holdout

    @cached
    def forecast(self) -> Forecast | None:
        """None with no model."""
        return forecast(self.risks, self.parameters) if self.parameters else None

    @cached
    def shown_forecast(self) -> Forecast | None:
        """Held-out orders count like the others, or subtracting would tell their risk.

        They were picked at random, so that is right on average.
        """
        if not self.hides_risk.any():
            return self.forecast
        if self.hides_risk.all() or not self.parameters:
            return None
        usual = self.risks[~self.hides_risk].mean()
        return forecast(np.where(self.hides_risk, usual, self.risks), self.parameters)

    @property
    def headline_forecast(self) -> Forecast | None:
        """A team is a part like any other, and can be small."""
        return self.shown_forecast if self.is_of_a_team else self.forecast

    def riskiest(self, count: int) -> Self:
        risks = self.orders.state.risk_now
        rows = np.flatnonzero(~np.isnan(risks) & ~self.hides_risk)
        return self.only(rows[np.argsort(-risks[rows], kind="stable")[:count]])


def _narrowed(orders: OpenItems, attributes: Sequence[str]) -> OpenItems:
    """An export can have hundreds of columns, and copying them all would be slow."""
    texts = {name: orders.attributes.text(name) for name in attributes}
    state = orders.state.only(STATE)
    return OpenItems(state, Columns(orders.keys, texts))


def caveat_about(parameters: Parameters) -> str:
    if RiskNow.is_in(parameters):
        return ""
    return "The model in use knows only the risk at placement, so expect more to be late."
