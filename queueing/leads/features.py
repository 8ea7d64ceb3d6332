"""A lead's outcome and its calls, and where to draw the line between workable leads and the rest."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from queueing.journeys.ml.features import Story
from scoring.ml.judging.estimates import Estimate

GIVEN_UP = (0, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
Point = dict[str, float]


def converts(leads: pd.DataFrame, horizon: float | Floats) -> Flags:
    """The first ending decides."""
    return (
        (leads["converted_at"] - leads["created_at"] <= horizon) & ~(leads["lost_at"] < leads["converted_at"])
    ).to_numpy()


def calls(story: Story, rows: Integers, at: Floats) -> Iterator[tuple[str, Floats]]:
    answered, steps = story.of_events(story.facts.events["answered"].to_numpy(float), np.nan), story.steps_at(rows, at)
    yield "calls/answered", np.log1p(story.so_far(answered == 1, rows, steps))
    yield "calls/unanswered", np.log1p(story.so_far(answered == 0, rows, steps))


def trade_offs(unseen: Floats, serving: Floats, converts: Flags, weight: Floats) -> list[Point]:
    """Leads below a threshold at creation are set aside. The first sets none aside.

    `unseen` and `serving` are two reckonings of each lead's chance, and the worse of their two results is quoted.
    """
    thresholds = [0.0]
    if converts.any():
        thresholds += np.unique(np.quantile(unseen[converts], GIVEN_UP[1:], method="lower")).tolist()
    points = []
    for threshold in thresholds:
        lost = max(
            unseen[converts] < threshold, serving[converts] < threshold, key=lambda below: below @ weight[converts]
        )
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
    return [point for point in points if point["given_up"] <= given_up][-1] if given_up else points[0]
