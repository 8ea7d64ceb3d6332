"""A lead's outcome and its calls, and where to draw the line for workable leads."""

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.columns import Array
from queueing.journeys.ml.history import EventHistory
from scoring.ml.judging.estimates import Estimate

GIVEN_UP = (0, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
Point = dict[str, float]


def converts(leads: pd.DataFrame, horizon: float | Floats) -> Flags:
    """The first ending decides."""
    is_in_time = leads["converted_at"] - leads["created_at"] <= horizon
    was_lost_first = leads["lost_at"] < leads["converted_at"]
    return (is_in_time & ~was_lost_first).to_numpy()


def calls(history: EventHistory, rows: Integers, at: Floats) -> dict[str, Array]:
    answered = history.of_events(history.facts.events.answered, np.nan)
    steps = history.steps_at(rows, at)
    return {
        "calls/answered": np.log1p(history.so_far(answered == 1, rows, steps)),
        "calls/unanswered": np.log1p(history.so_far(answered == 0, rows, steps)),
    }


def trade_offs(unseen: Floats, serving: Floats, converts: Flags, weight: Floats) -> list[Point]:
    """Leads below a threshold at creation are set aside. The first sets none aside.

    `unseen` and `serving` are two reckonings of each lead's chance, and the worse of their two
    results is quoted.
    """
    thresholds = [0.0]
    if converts.any():
        quantiles = np.quantile(unseen[converts], GIVEN_UP[1:], method="lower")
        thresholds += np.unique(quantiles).tolist()
    points = []
    for threshold in thresholds:
        lost = unseen[converts] < threshold
        lost_by_serving = serving[converts] < threshold
        if lost_by_serving @ weight[converts] > lost @ weight[converts]:
            lost = lost_by_serving
        given_up = Estimate.of_share(lost, weight[converts])
        points.append(
            {
                "threshold": threshold,
                "set_aside": float(np.average(serving < threshold, weights=weight)),
                "given_up": given_up.value,
                "given_up_low": given_up.low,
                "given_up_high": given_up.high,
                "conversions": int(converts.sum()),
                "conversions_lost": int(lost.sum()),
                "leads": len(converts),
                "leads_set_aside": int((serving < threshold).sum()),
            }
        )
    return points


def chosen(points: list[Point], given_up: float) -> Point:
    if not given_up:
        return points[0]
    affordable = [point for point in points if point["given_up"] <= given_up]
    return affordable[-1]
