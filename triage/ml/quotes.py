"""What thresholds are tuned on, and what they can be promised to cost.

Tuning reads how the latest items score, and a smooth curve of how often each score proves bad. A cost is
quoted from the verdicts themselves, each under thresholds that were tuned without it.
"""

import io
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.odds import expit, logit
from scoring.ml.judging.estimates import SURE, Estimate
from triage.ml import optimiser
from triage.ml.calibration import Curve
from triage.ml.history import History
from triage.ml.model import STEPS, QualityModel
from triage.ml.optimiser import Costs, Cuts, Ladder, Policy
from triage.ml.sampling import FOLDS, folds_of

GRID = np.arange(1, STEPS) / STEPS
CHECK_EVERYTHING = Cuts(0.0, 1.0)
LEAST_VERDICTS = 30
TRACE = 1e-6
"""A share of imagined items, spread over all scores, so that a threshold falls where it should in a gap."""

Shares = tuple[float, float, float]
"""Sold, checked and recycled."""


def cost_of(costs: Costs, shares: Shares, bad_sold: Estimate, good_recycled: Estimate, items: float) -> Estimate:
    """Per item, given the rate of mistakes among the sold and among the recycled."""
    sold, checked, recycled = shares
    in_selling, in_recycling = bad_sold.times(costs.bad_sold), good_recycled.times(costs.good_recycled)
    # The shares come from a sample too.
    each = np.array([in_selling.value, costs.check, in_recycling.value])
    reach = SURE * np.sqrt(np.dot(shares, (each - np.dot(shares, each)) ** 2) / max(items, 1))
    parts = [in_selling.times(sold), in_recycling.times(recycled), Estimate(0, -reach, reach)]
    return Estimate.total(parts, certain=costs.check * checked)


@dataclass(frozen=True)
class Quote:
    cuts: Cuts
    cost: Estimate
    """Per item, audits aside."""
    sold: float
    checked: float
    recycled: float
    bad_sold: float
    """Like the three before it and the one after, a share of all items."""
    good_recycled: float

    def audited(self, audit_share: float) -> float:
        return audit_share * (1 - self.checked)

    def with_audits(self, audit_share: float, check: float) -> float:
        """An audit costs a check, and puts right whatever mistake it finds."""
        return self.cost.value + audit_share * (check - self.cost.value)

    def shift_from(self, shares: Shares) -> float:
        """The least share of items that must go elsewhere, to turn those shares into these."""
        return float(np.abs(np.subtract((self.sold, self.checked, self.recycled), shares)).sum() / 2)


@dataclass(frozen=True)
class Evidence:
    items: Floats
    """How many of the latest items have each score of the grid."""
    unscored: Floats
    """How many more have none, and are checked."""
    bad_rates: Floats
    """At each score of the grid: a row without each fold, and a last row from all verdicts."""
    chance: Floats
    is_bad: Flags
    weight: Floats
    fold: Integers

    @classmethod
    def gather(cls, model: QualityModel, history: History) -> Self:
        verdicts = history.verdicts.assign(
            chance=model.score(history.verdicts, unseen=True)["chance"], trust=history.trust
        )
        verdicts = verdicts.dropna(subset="chance")
        latest = model.score(history.latest, unseen=True)["chance"].to_numpy()
        chance, is_bad, weight = (verdicts[name].to_numpy() for name in ("chance", "is_bad", "weight"))
        evidence = cls.of(latest, history.flow, chance, is_bad, weight, folds_of(verdicts))
        return replace(evidence, weight=weight * verdicts["trust"].to_numpy())

    @classmethod
    def of(cls, latest: Floats, flow: Floats, chance: Floats, is_bad: Flags, weight: Floats, fold: Integers) -> Self:
        is_scored = ~np.isnan(latest)
        items = np.bincount(np.searchsorted(GRID, latest[is_scored]), flow[is_scored], len(GRID)).astype(float)
        rates = [
            expit(-Curve.fit(logit(chance[seen]), ~is_bad[seen], weight[seen])(logit(GRID)))
            if len(chance) >= LEAST_VERDICTS
            else 1 - GRID
            for seen in (fold != left_out for left_out in range(FOLDS + 1))
        ]
        return cls(items, flow[~is_scored].sum(keepdims=True), np.array(rates), chance, is_bad, weight, fold)

    @classmethod
    def none(cls) -> Self:
        nothing = np.empty(0)
        return cls.of(nothing, nothing, nothing, nothing.astype(bool), nothing, nothing.astype(np.int64))

    def to_bytes(self) -> bytes:
        stored = io.BytesIO()
        np.savez_compressed(stored, **{field.name: getattr(self, field.name) for field in fields(self)})
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(**np.load(io.BytesIO(stored)))

    @property
    def is_enough(self) -> bool:
        return len(self.chance) >= LEAST_VERDICTS and bool(self.items.any())

    @cached_property
    def size(self) -> float:
        return float(self.items.sum() + self.unscored.sum())

    @cached_property
    def scored_share(self) -> float:
        return float(self.items.sum() / max(self.size, 1))

    @cached_property
    def ladders(self) -> list[Ladder]:
        items = self.items + TRACE * max(self.items.sum(), 1) / len(GRID)
        return [Ladder.of_groups(GRID, items, items * rate) for rate in self.bad_rates]

    def shares(self, cuts: Cuts) -> Shares:
        sold, recycled = (float(self.items[own].sum()) for own in (cuts.high <= GRID, cuts.low > GRID))
        size = max(self.size, 1)
        return sold / size, (size - sold - recycled) / size, recycled / size

    def expected_cost(self, costs: Costs, low: Floats | float, high: Floats | float) -> Floats:
        """Smooth, for drawing. It is what tuning makes least, so it is no promise."""
        return self.scored_share * self.ladders[-1].cost(costs, low, high) + (1 - self.scored_share) * costs.check

    def room(self, cap: float) -> float:
        """What a cap leaves for the scored items. The others are checked regardless."""
        room = 1 - (1 - cap) / self.scored_share
        # With none, even a gap between the latest scores must stay shut, or new items would fall into it.
        return room + TRACE if room > 0 else 0.0

    def tuned(self, costs: Costs, cap: float, policy: Policy = Policy.ALL_THREE) -> Quote:
        if not self.is_enough:
            return self.quote(costs, CHECK_EVERYTHING)
        pairs = [optimiser.best(ladder, costs, self.room(cap), policy) for ladder in self.ladders]
        *without_folds, cuts = (Cuts(*np.clip([pair.low, pair.high], 0, 1).tolist()) for pair in pairs)
        return self.quote(costs, cuts, without_folds)

    def recommended(self, costs: Costs, cap: float) -> Quote:
        """Checking everything, if there is room for that and the best thresholds do no better on unseen verdicts."""
        tuned = self.tuned(costs, cap)
        return self.quote(costs, CHECK_EVERYTHING) if cap >= 1 and tuned.cost.value >= costs.check else tuned

    def quote(self, costs: Costs, cuts: Cuts, without_folds: list[Cuts] | None = None) -> Quote:
        low, high = np.array([(own.low, own.high) for own in without_folds or [cuts] * FOLDS])[self.fold].T
        sold, checked, recycled = self.shares(cuts)
        bad_sold = self._mistakes(self.chance >= high, self.is_bad, cuts.high <= GRID, self.bad_rates[-1])
        good_recycled = self._mistakes(self.chance < low, ~self.is_bad, cuts.low > GRID, 1 - self.bad_rates[-1])
        cost = cost_of(costs, (sold, checked, recycled), bad_sold, good_recycled, self.size)
        return Quote(cuts, cost, sold, checked, recycled, sold * bad_sold.value, recycled * good_recycled.value)

    def _mistakes(self, among: Flags, is_wrong: Flags, scores: Flags, rates: Floats) -> Estimate:
        """Their share of one band. Where it holds no verdict, the curve stands in and the interval is 0 to 1."""
        by_the_curve = float(self.items[scores] @ rates[scores] / max(self.items[scores].sum(), 1))
        return Estimate.of_share(is_wrong[among], self.weight[among], otherwise=by_the_curve)
