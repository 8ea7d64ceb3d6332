"""The chance that an open order misses its deadline: its risk at placement, moved by how it stands.

It is a logistic regression with a handful of inputs, each held to its sensible direction. Models
with many free inputs did no better on one business's history, and far worse on another's.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from core.arrays import Floats
from core.columns import Columns
from core.odds import expit, logit
from core.units import DAY, MINUTE

RAISES = (0, np.inf)
LOWERS = (-np.inf, 0)
EITHER_WAY = (-np.inf, np.inf)
LEAST_SHARE_LEFT = 0.01
SUREST_PACE = 0.005
SUREST = 1e-6
PRESUMED_SPREAD = 0.5

CORRECTION = "correction"


@dataclass(frozen=True)
class Input:
    """It is 0 for a new order that is usual in every way."""

    cause: str
    measure: Callable[[Columns, "RiskNow"], Any]
    bounds: tuple[float, float]
    presumed: float = 0
    """The weight that it is drawn towards, which matters where there is little history."""


def _unusual_at_placement(orders: Columns, model: "RiskNow") -> Floats:
    return log_odds_of(orders.probability) - logit(model.usual_rate)


def _longer_than_usual(orders: Columns, model: "RiskNow") -> Floats:
    return np.log(np.maximum(orders.age + orders.left, MINUTE) / model.usual_lead_time)


def _running_out(orders: Columns, model: "RiskNow") -> Floats:
    return -np.log(np.maximum(1 - orders.used, LEAST_SHARE_LEFT))


def _declines(orders: Columns, model: "RiskNow") -> Floats:
    return np.log1p(orders.declines) * ~orders.accepted


def _held_with_a_target(orders: Columns, model: "RiskNow") -> Floats:
    return ~np.isnan(orders.held_since) & ~orders.is_promised


def _held_with_a_promise(orders: Columns, model: "RiskNow") -> Floats:
    return ~np.isnan(orders.held_since) & orders.is_promised


def _behind_similar_orders(orders: Columns, model: "RiskNow") -> Floats:
    behind = log_odds_of(orders.overrun, SUREST_PACE) - logit(model.usual_rate)
    return np.where(np.isnan(behind), 0, behind)


INPUTS = {
    "constant": Input(CORRECTION, lambda orders, model: 1, EITHER_WAY),
    # The risk at placement counts in full already, so -1 would cancel it.
    "at placement": Input(CORRECTION, _unusual_at_placement, (-1, np.inf)),
    "lead time": Input(CORRECTION, _longer_than_usual, LOWERS),
    "time used": Input("used", lambda orders, model: orders.used, RAISES),
    "time running out": Input("used", _running_out, RAISES, presumed=0.5),
    "not accepted": Input("waiting", lambda orders, model: orders.used * orders.waiting, RAISES),
    "declines": Input("declined", _declines, RAISES),
    "held, clock stopped": Input("held", _held_with_a_target, EITHER_WAY),
    "held, clock running": Input("held", _held_with_a_promise, EITHER_WAY),
    "similar orders": Input("overrun", _behind_similar_orders, RAISES),
}


@dataclass(frozen=True)
class RiskNow:
    """With no weights, it is the risk at placement."""

    usual_rate: float
    usual_lead_time: float = DAY
    weights: dict[str, float] = field(default_factory=dict)
    similar_by: list[str] | None = None
    """The attributes by which orders can count as similar, or None for any."""
    spread: float = PRESUMED_SPREAD
    """How far a good or bad week moves all orders' log odds together, as a standard deviation."""

    @classmethod
    def of_version(cls, parameters: dict[str, Any] | None) -> Self:
        if parameters is None:
            return cls(usual_rate=np.nan)
        return cls(**parameters.get("risk_now", {"usual_rate": parameters["usual_rate"]}))

    @staticmethod
    def is_in(parameters: dict[str, Any]) -> bool:
        """The versions of the first release have none."""
        return "risk_now" in parameters

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def inputs(self, orders: Columns) -> Floats:
        """A column for each of `INPUTS`."""
        table = np.empty((len(orders), len(INPUTS)))
        for column, given in enumerate(INPUTS.values()):
            table[:, column] = given.measure(orders, self)
        return table

    def moves(self, orders: Columns) -> dict[str, Floats]:
        """What the correction and each cause add to the log odds at placement."""
        moves = {given.cause: np.zeros(len(orders)) for given in INPUTS.values()}
        for name, weight in self.weights.items():
            if weight:
                given = INPUTS[name]
                moves[given.cause] += weight * given.measure(orders, self)
        return moves

    def of(self, orders: Columns) -> Floats:
        return _chance(orders, self.moves(orders))

    def columns(self, orders: Columns) -> dict[str, np.ndarray]:
        """`risk_now`, and what each of its reasons adds to the log odds."""
        moves = self.moves(orders)
        # An overdue order has missed its deadline already.
        has_missed = orders.is_overdue & ~np.isnan(orders.probability)
        risk_now = np.where(has_missed, 1, _chance(orders, moves))
        return {
            "risk_now": risk_now,
            "risk_from_pace": moves["used"] + moves["waiting"] + moves["overrun"],
            "risk_from_declines": moves["declined"],
            "placement_counts": np.full(len(orders), 1 + self.weights.get("at placement", 0)),
        }


def log_odds_of(chance: Floats, surest: float = SUREST) -> Floats:
    return logit(np.minimum(np.maximum(chance, surest), 1 - surest))


def _chance(orders: Columns, moves: dict[str, Floats]) -> Floats:
    chance = expit(log_odds_of(orders.probability) + sum(moves.values()))
    return np.minimum(chance, 1 - SUREST)
