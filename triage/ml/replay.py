"""Training and tuning on earlier verdicts, and costing every policy on later ones."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from scoring.ml.judging.estimates import Estimate
from triage.ml.history import History
from triage.ml.model import QualityModel
from triage.ml.optimiser import CHECK, RECYCLE, SELL, Costs, Cuts, Policy
from triage.ml.quotes import Evidence, Quote, cost_of

RECOMMENDED = "recommended"


def replay(
    model: QualityModel, earlier: History, later: pd.DataFrame, costs: Costs, cap: float, effort: float
) -> dict[str, dict[str, Any]]:
    """For each policy: its thresholds, the cost that it promised, and its cost on the later verdicts."""
    evidence, chance = Evidence.gather(model, earlier), model.score(later)["chance"].to_numpy()
    is_bad, weight = later["is_bad"].to_numpy(), later["weight"].to_numpy()

    def judged(title: str, quote: Quote) -> dict[str, Any]:
        decision = quote.cuts.decide(chance)
        sold, checked, recycled = (float(np.average(decision == own, weights=weight)) for own in (SELL, CHECK, RECYCLE))
        bad_sold = Estimate.of_share(is_bad[decision == SELL], weight[decision == SELL])
        good_recycled = Estimate.of_share(~is_bad[decision == RECYCLE], weight[decision == RECYCLE])
        cost = cost_of(costs, (sold, checked, recycled), bad_sold, good_recycled, weight.sum())
        found = {"cost": cost.value, "interval": [cost.low, cost.high], "share_checked": checked}
        return {"title": title, "promised": quote.cost.value} | found | asdict(quote.cuts)

    return {key: judged(title, quote) for key, title, quote in _policies(evidence, costs, cap, effort)}


def _policies(evidence: Evidence, costs: Costs, cap: float, effort: float) -> Iterator[tuple[str, str, Quote]]:
    yield RECOMMENDED, "As recommended", evidence.recommended(costs, cap)
    for policy in Policy:
        yield policy.name.lower(), policy.value, evidence.tuned(costs, cap, policy)
    yield "at_effort", f"Check at most {100 * effort:g}%", evidence.tuned(costs, effort)
    yield "sell_all", "Sell everything", evidence.quote(costs, Cuts(0, 0))
