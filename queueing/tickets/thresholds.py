"""Where to draw the line for an alert.

A ticket counts once, however long it stays over the line.
"""

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers

POINTS = 60
Point = dict[str, float]


def trade_offs(
    ticket: Integers, probability: Floats, escalates: Flags, weight: Floats, weeks: float
) -> list[Point]:
    """From the highest threshold to the lowest.

    `weight` is how many tickets each snapshot's ticket stands for.
    """
    in_time = np.where(escalates, probability, np.nan)
    rows = pd.DataFrame({"highest": probability, "in_time": in_time, "weight": weight})
    tickets = rows.groupby(ticket).agg({"highest": "max", "in_time": "max", "weight": "first"})
    escalations = tickets["weight"][tickets["in_time"].notna()].sum()
    shares = np.linspace(0, 0.97, POINTS)
    quantiles = np.quantile(tickets["in_time"].dropna(), shares, method="lower")
    points = []
    for threshold in np.unique(quantiles)[::-1]:
        alerts = float(tickets["weight"][tickets["highest"] >= threshold].sum())
        caught = float(tickets["weight"][tickets["in_time"] >= threshold].sum())
        point = {
            "threshold": float(threshold),
            "precision": caught / alerts,
            "recall": caught / escalations,
            "alerts": alerts / weeks,
            "misses": (escalations - caught) / weeks,
        }
        points.append(point)
    return points


def chosen(points: list[Point], wish: tuple[str, float] | None) -> Point:
    """The point that meets the wish, or else the nearest one, with `is_met` false.

    With no wish, the best balance.
    """
    if wish is None:
        return max(points, key=_balance) | {"is_met": True}
    name, value = wish
    if name == "min_recall":
        meeting = [point for point in points if point["recall"] >= value]
        return (meeting or points[-1:])[0] | {"is_met": True}

    def spare(point: Point) -> float:
        if name == "min_precision":
            return point["precision"] - value
        return 7 * value - point["alerts"]

    meeting = [point for point in points if spare(point) >= 0]
    if meeting:
        return meeting[-1] | {"is_met": True}
    return max(points, key=spare) | {"is_met": False}


def _balance(point: Point) -> float:
    return point["precision"] * point["recall"] / (point["precision"] + point["recall"])
