"""Telling a real change from noise, in a model's accuracy and in its inputs."""

from itertools import pairwise
from typing import TypedDict

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from intake.parsing.column_types import holds_numbers, holds_times
from scoring.ml.attributes.values import in_one_spelling, numbers_in

LEAST_ROWS = 100
BANDS = 10
OFF_BY_TIMES = 1.5
OFF_BY_ERRORS = 3
LARGE_SHIFT = 0.25
"""Of the population stability index, by the usual rule of thumb."""
LEAST_SHARE = 0.005
BLANK = "blank"


class Band(TypedDict):
    predicted: float
    actual: float


class Calibration(Band):
    rows: int
    bands: list[Band]
    is_off: bool


def bands(
    outcome: Flags,
    probability: Floats,
    count: int = BANDS,
    weight: Floats | None = None,
) -> list[Band]:
    """Equal parts, from the lowest probabilities to the highest."""
    if weight is None:
        weight = np.ones(len(outcome))
    order = np.argsort(probability, kind="stable")
    weight_at_edges = weight.sum() * np.arange(1, count) / count
    edges = np.searchsorted(weight[order].cumsum(), weight_at_edges, side="right")
    found = []
    for rows in np.split(order, edges):
        if rows.size:
            predicted = np.average(probability[rows], weights=weight[rows])
            actual = np.average(outcome[rows], weights=weight[rows])
            found.append(Band(predicted=float(predicted), actual=float(actual)))
    return found


def calibration(outcome: Flags, probability: Floats) -> Calibration | None:
    if len(outcome) < LEAST_ROWS:
        return None
    expected = probability.sum()
    actual = outcome.sum()
    error = np.sqrt((probability * (1 - probability)).sum())
    is_large = max(expected, actual) > OFF_BY_TIMES * min(expected, actual)
    is_sure = abs(actual - expected) > OFF_BY_ERRORS * error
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
    both = pd.concat([before, lately], ignore_index=True)
    label_rows = _quarters if holds_numbers(before) else _common_values
    labels = label_rows(both, len(before))
    old = labels[: len(before)].value_counts(normalize=True)
    new = labels[len(before) :].value_counts(normalize=True)

    shares = pd.DataFrame({"old": old, "new": new}).fillna(0).clip(lower=LEAST_SHARE)
    change = shares["new"] - shares["old"]
    stability_index = (change * np.log(shares["new"] / shares["old"])).sum()
    by_chance = (len(shares) - 1) * (1 / len(before) + 1 / len(lately))
    if stability_index - by_chance < LARGE_SHIFT:
        return ""
    label = change.abs().idxmax()
    return (
        f"it is {label} in {new.get(label, 0):.0%} of recent rows, "
        f"against {old.get(label, 0):.0%} before"
    )


def _quarters(column: pd.Series, earlier_rows: int) -> pd.Series:
    """Labels each number by the quarter of the earlier rows in which it falls."""
    numbers = numbers_in(column)
    edges = np.unique(np.nanquantile(numbers[:earlier_rows], [0.25, 0.5, 0.75], method="nearest"))
    names = [f"at most {edges[0]:g}"]
    names += [f"over {low:g} and at most {high:g}" for low, high in pairwise(edges)]
    names.append(f"over {edges[-1]:g}")
    labels = np.array(names)[np.searchsorted(edges, np.nan_to_num(numbers))]
    return pd.Series(np.where(np.isnan(numbers), BLANK, labels))


def _common_values(column: pd.Series, earlier_rows: int) -> pd.Series:
    values = in_one_spelling(column.to_frame()).iloc[:, 0].astype(object)
    common = values[:earlier_rows].value_counts().index[:BANDS]
    labels = values.map("“{}”".format).where(values.isin(common), "something rare or new")
    return labels.mask(values.isna(), BLANK)
