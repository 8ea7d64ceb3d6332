"""Tuning on earlier verdicts, and costing every policy on later ones."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np
import pandas as pd

from scoring.ml.judging.estimates import Estimate
from triage.ml.history import History
from triage.ml.model import QualityModel
from triage.ml.optimiser import CHECK, RECYCLE, SELL, Costs, Cuts, Policy
from triage.ml.quotes import Evidence, Quote, cost_of

RECOMMENDED = "recommended"


class CostedPolicy(TypedDict):
    title: str
    promised: float
    cost: float
    """Per item, on the later verdicts."""
    interval: list[float]
    share_checked: float
    low: float
    high: float


def replay(
    model: QualityModel,
    earlier: History,
    later: pd.DataFrame,
    costs: Costs,
    cap: float,
    effort: float,
) -> dict[str, CostedPolicy]:
    evidence = Evidence.gather(model, earlier)
    chance = model.score(later)["chance"].to_numpy()
    is_bad = later["is_bad"].to_numpy()
    weight = later["weight"].to_numpy()

    def costed(title: str, quote: Quote) -> CostedPolicy:
        decision = quote.cuts.decide(chance)
        is_sold = decision == SELL
        is_recycled = decision == RECYCLE
        sold = float(np.average(is_sold, weights=weight))
        checked = float(np.average(decision == CHECK, weights=weight))
        recycled = float(np.average(is_recycled, weights=weight))
        bad_sold = Estimate.of_share(is_bad[is_sold], weight[is_sold])
        good_recycled = Estimate.of_share(~is_bad[is_recycled], weight[is_recycled])
        cost = cost_of(costs, (sold, checked, recycled), bad_sold, good_recycled, weight.sum())
        return {
            "title": title,
            "promised": quote.cost.value,
            "cost": cost.value,
            "interval": [cost.low, cost.high],
            "share_checked": checked,
            "low": quote.cuts.low,
            "high": quote.cuts.high,
        }

    policies = _policies(evidence, costs, cap, effort)
    return {key: costed(title, quote) for key, title, quote in policies}


def _policies(
    evidence: Evidence,
    costs: Costs,
    cap: float,
    effort: float,
) -> Iterator[tuple[str, str, Quote]]:
    yield RECOMMENDED, "As recommended", evidence.recommended(costs, cap)
    for policy in Policy:
        yield policy.name.lower(), policy.value, evidence.tuned(costs, cap, policy)
    yield "at_effort", f"Check at most {100 * effort:g}%", evidence.tuned(costs, effort)
    yield "sell_all", "Sell everything", evidence.quote(costs, Cuts(0, 0))
