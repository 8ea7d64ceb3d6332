"""Telling a real change from noise, in a model's accuracy and in its inputs."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from scoring.ml.attributes.values import holds_numbers, holds_times, in_one_spelling, numbers_in

LEAST_ROWS = 100
BANDS = 10
OFF_BY_TIMES = 1.5
OFF_BY_ERRORS = 3
LARGE_SHIFT = 0.25
"""Of the population stability index, by the usual rule of thumb."""


def bands(
    outcome: Flags, probability: Floats, count: int = BANDS, weight: Floats | None = None
) -> list[dict[str, float]]:
    """Equal parts, from the lowest probabilities to the highest."""
    weight, order = np.ones(len(outcome)) if weight is None else weight, np.argsort(probability, kind="stable")
    edges = np.searchsorted(weight[order].cumsum(), weight.sum() * np.arange(1, count) / count, side="right")
    return [
        {
            name: float(np.average(own[part], weights=weight[part]))
            for name, own in (("predicted", probability), ("actual", outcome))
        }
        for part in np.split(order, edges)
        if part.size
    ]


def calibration(outcome: Flags, probability: Floats) -> dict[str, Any] | None:
    if len(outcome) < LEAST_ROWS:
        return None
    expected, actual = probability.sum(), outcome.sum()
    is_large = max(expected, actual) > OFF_BY_TIMES * min(expected, actual)
    is_sure = abs(actual - expected) > OFF_BY_ERRORS * np.sqrt((probability * (1 - probability)).sum())
    return {
        "rows": len(outcome),
        "predicted": float(probability.mean()),
        "actual": float(outcome.mean()),
        "bands": bands(outcome, probability, BANDS // 2),
        "is_off": bool(is_large and is_sure),
    }


def shift(before: pd.Series, lately: pd.Series) -> str:
    """How a column of text has changed, if it has by much."""
    if min(len(before), len(lately)) < LEAST_ROWS or holds_times(before):
        return ""
    labels = _labels(pd.concat([before, lately]), len(before))
    old, new = (own.value_counts(normalize=True) for own in (labels[: len(before)], labels[len(before) :]))
    shares = pd.DataFrame({"old": old, "new": new}).fillna(0).clip(lower=1 / LEAST_ROWS / 2)
    terms = (shares["new"] - shares["old"]) * np.log(shares["new"] / shares["old"])
    by_chance = (len(shares) - 1) * (1 / len(before) + 1 / len(lately))
    if terms.sum() - by_chance < LARGE_SHIFT:
        return ""
    label = (shares["new"] - shares["old"]).abs().idxmax()
    return f"it is {label} in {new.get(label, 0):.0%} of recent rows, against {old.get(label, 0):.0%} before"


def _labels(column: pd.Series, reference_rows: int) -> pd.Series:
    """Numbers by the reference's quarters, and categories by its commonest values."""
    if holds_numbers(column[:reference_rows]):
        numbers = numbers_in(column)
        edges = np.unique(np.nanquantile(numbers[:reference_rows], [0.25, 0.5, 0.75], method="nearest"))
        names = [
            f"at most {edges[0]:g}",
            *(f"over {low:g} and at most {high:g}" for low, high in pairwise(edges)),
        ]
        labels = np.array([*names, f"over {edges[-1]:g}"])[np.searchsorted(edges, np.nan_to_num(numbers))]
        return pd.Series(np.where(np.isnan(numbers), "blank", labels))
    values = in_one_spelling(column.to_frame().reset_index(drop=True)).iloc[:, 0].astype(object)
    common = values[:reference_rows].value_counts().index[:BANDS]
    return values.map("“{}”".format).where(values.isin(common), "something rare or new").mask(values.isna(), "blank")
