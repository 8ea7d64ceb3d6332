"""A lead's outcome and its calls, and where to draw the line between workable leads and the rest."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from queueing.journeys.features import Story
from scoring.ml.arrays import Flags, Floats, Integers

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


def trade_offs(at_creation: Floats, converts: Flags, weight: Floats) -> list[Point]:
    """Leads below a threshold are set aside. The first sets none aside."""
    points = [{"threshold": 0.0, "set_aside": 0.0, "given_up": 0.0}]
    for threshold in (
        np.unique(np.quantile(at_creation[converts], GIVEN_UP[1:], method="lower")) if converts.any() else []
    ):
        below = at_creation < threshold
        shares = {
            "set_aside": np.average(below, weights=weight),
            "given_up": np.average(below[converts], weights=weight[converts]),
        }
        points.append({"threshold": float(threshold)} | {name: float(share) for name, share in shares.items()})
    return points


def chosen(points: list[Point], given_up: float) -> Point:
    return [point for point in points if point["given_up"] <= given_up][-1] if given_up else points[0]
