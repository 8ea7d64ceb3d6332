"""What thresholds are tuned on, and what they can be promised to cost.

Tuning reads how the latest items score, and a smooth curve of how often each score proves bad.
A cost is quoted from the verdicts themselves, each under thresholds that were tuned without it.
"""

import io
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.caching import cached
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
"""A share of imagined items, spread over all scores, so that a threshold in a gap falls rightly."""

Shares = tuple[float, float, float]
"""Sold, checked and recycled."""


def cost_of(
    costs: Costs,
    shares: Shares,
    bad_sold: Estimate,
    good_recycled: Estimate,
    items: float,
) -> Estimate:
    """Per item, given the rate of mistakes among the sold and among the recycled."""
    sold, checked, recycled = shares
    in_selling = bad_sold.times(costs.bad_sold)
    in_recycling = good_recycled.times(costs.good_recycled)
    # The shares come from a sample too.
    by_decision = np.array([in_selling.value, costs.check, in_recycling.value])
    variance = np.dot(shares, (by_decision - np.dot(shares, by_decision)) ** 2)
    reach = SURE * np.sqrt(variance / max(items, 1))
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
        changes = np.subtract((self.sold, self.checked, self.recycled), shares)
        return float(np.abs(changes).sum() / 2)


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
        chance = model.score(history.verdicts, unseen=True)["chance"]
        verdicts = history.verdicts.assign(chance=chance, trust=history.trust)
        verdicts = verdicts.dropna(subset="chance")
        gathered = cls.of(
            latest=model.score(history.latest, unseen=True)["chance"].to_numpy(),
            flow=history.flow,
            chance=verdicts["chance"].to_numpy(),
            is_bad=verdicts["is_bad"].to_numpy(),
            weight=verdicts["weight"].to_numpy(),
            fold=folds_of(verdicts),
        )
        return replace(gathered, weight=gathered.weight * verdicts["trust"].to_numpy())

    @classmethod
    def of(
        cls,
        latest: Floats,
        flow: Floats,
        chance: Floats,
        is_bad: Flags,
        weight: Floats,
        fold: Integers,
    ) -> Self:
        is_scored = ~np.isnan(latest)
        steps = np.searchsorted(GRID, latest[is_scored])
        items = np.bincount(steps, flow[is_scored], len(GRID)).astype(float)
        unscored = flow[~is_scored].sum(keepdims=True)
        bad_rates = np.tile(1 - GRID, (FOLDS + 1, 1))
        if len(chance) >= LEAST_VERDICTS:
            # No verdict is in the last fold, so the last row comes from all of them.
            for left_out in range(FOLDS + 1):
                seen = fold != left_out
                curve = Curve.fit(logit(chance[seen]), ~is_bad[seen], weight[seen])
                bad_rates[left_out] = expit(-curve(logit(GRID)))
        return cls(items, unscored, bad_rates, chance, is_bad, weight, fold)

    @classmethod
    def none(cls) -> Self:
        nothing = np.empty(0)
        return cls.of(
            latest=nothing,
            flow=nothing,
            chance=nothing,
            is_bad=nothing.astype(bool),
            weight=nothing,
            fold=nothing.astype(np.int64),
        )

    def to_bytes(self) -> bytes:
        stored = io.BytesIO()
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        np.savez_compressed(stored, **arrays)
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(**np.load(io.BytesIO(stored)))

    @property
    def is_enough(self) -> bool:
        return len(self.chance) >= LEAST_VERDICTS and bool(self.items.any())

    @cached
    def size(self) -> float:
        return float(self.items.sum() + self.unscored.sum())

    @cached
    def scored_share(self) -> float:
        return float(self.items.sum() / max(self.size, 1))

    @cached
    def ladders(self) -> list[Ladder]:
        items = self.items + TRACE * max(self.items.sum(), 1) / len(GRID)
        return [Ladder.of_groups(GRID, items, items * rate) for rate in self.bad_rates]

    def shares(self, cuts: Cuts) -> Shares:
        sold = float(self.items[cuts.high <= GRID].sum())
        recycled = float(self.items[cuts.low > GRID].sum())
        size = max(self.size, 1)
        return sold / size, (size - sold - recycled) / size, recycled / size

    def expected_cost(self, costs: Costs, low: Floats | float, high: Floats | float) -> Floats:
        """Smooth, for drawing. It is what tuning makes least, so it is no promise."""
        of_scored = self.ladders[-1].cost(costs, low, high)
        return self.scored_share * of_scored + (1 - self.scored_share) * costs.check

    def room(self, cap: float) -> float:
        """What a cap leaves for the scored items. The others are checked regardless."""
        room = 1 - (1 - cap) / self.scored_share
        # With none, even a gap between scores must stay shut, or new items would fall into it.
        return room + TRACE if room > 0 else 0.0

    def tuned(self, costs: Costs, cap: float, policy: Policy = Policy.ALL_THREE) -> Quote:
        if not self.is_enough:
            return self.quote(costs, CHECK_EVERYTHING)
        best = []
        for ladder in self.ladders:
            cuts = optimiser.best(ladder, costs, self.room(cap), policy)
            best.append(Cuts(*np.clip([cuts.low, cuts.high], 0, 1).tolist()))
        return self.quote(costs, best[-1], without_folds=best[:-1])

    def recommended(self, costs: Costs, cap: float) -> Quote:
        """Checking everything, if there is room and no thresholds do better on unseen verdicts."""
        tuned = self.tuned(costs, cap)
        if cap >= 1 and tuned.cost.value >= costs.check:
            return self.quote(costs, CHECK_EVERYTHING)
        return tuned

    def quote(self, costs: Costs, cuts: Cuts, without_folds: list[Cuts] | None = None) -> Quote:
        by_fold = without_folds or [cuts] * FOLDS
        low = np.array([fold_cuts.low for fold_cuts in by_fold])[self.fold]
        high = np.array([fold_cuts.high for fold_cuts in by_fold])[self.fold]
        rates = self.bad_rates[-1]
        bad_sold = self._mistakes(self.chance >= high, self.is_bad, cuts.high <= GRID, rates)
        good_recycled = self._mistakes(self.chance < low, ~self.is_bad, cuts.low > GRID, 1 - rates)
        sold, checked, recycled = self.shares(cuts)
        return Quote(
            cuts,
            cost_of(costs, (sold, checked, recycled), bad_sold, good_recycled, self.size),
            sold,
            checked,
            recycled,
            bad_sold=sold * bad_sold.value,
            good_recycled=recycled * good_recycled.value,
        )

    def _mistakes(self, among: Flags, is_wrong: Flags, scores: Flags, rates: Floats) -> Estimate:
        """Their share of one band. With no verdict in it, the curve stands in, unsure as can be."""
        items = self.items[scores]
        by_the_curve = float(items @ rates[scores] / max(items.sum(), 1))
        return Estimate.of_share(is_wrong[among], self.weight[among], otherwise=by_the_curve)
