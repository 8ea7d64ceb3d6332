"""Where to draw the line for an alert. A ticket counts once, however long it stays over the line."""

from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers

POINTS = 60
Point = dict[str, float]


def trade_offs(ticket: Integers, probability: Floats, escalates: Flags, weight: Floats, weeks: float) -> list[Point]:
    """From the highest threshold to the lowest. `weight` is how many tickets each snapshot's ticket stands for."""
    rows = pd.DataFrame({"highest": probability, "in_time": np.where(escalates, probability, np.nan), "weight": weight})
    tickets = rows.groupby(ticket).agg({"highest": "max", "in_time": "max", "weight": "first"})
    escalations = tickets["weight"][tickets["in_time"].notna()].sum()
    points = []
    for threshold in np.unique(np.quantile(tickets["in_time"].dropna(), np.linspace(0, 0.97, POINTS), method="lower"))[
        ::-1
    ]:
        alerts, caught = (float(tickets["weight"][tickets[name] >= threshold].sum()) for name in ("highest", "in_time"))
        weekly = {"alerts": alerts / weeks, "misses": (escalations - caught) / weeks}
        points.append(
            {"threshold": float(threshold), "precision": caught / alerts, "recall": caught / escalations} | weekly
        )
    return points


def chosen(points: list[Point], wish: tuple[str, float] | None) -> dict[str, Any]:
    """The point that meets the wish, or else the nearest one, with `is_met` false. With no wish, the best balance."""
    if wish is None:
        return max(points, key=lambda p: p["precision"] * p["recall"] / (p["precision"] + p["recall"])) | {
            "is_met": True
        }
    name, value = wish
    if name == "min_recall":
        return next(point for point in points if point["recall"] >= value or point is points[-1]) | {"is_met": True}

    def spare(point: Point) -> float:
        return point["precision"] - value if name == "min_precision" else 7 * value - point["alerts"]

    meeting = [point for point in points if spare(point) >= 0]
    return (meeting[-1] if meeting else max(points, key=spare)) | {"is_met": bool(meeting)}
