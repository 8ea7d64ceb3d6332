"""What goes wrong, and where. Rates are weighted, so they speak for everything made and not only for the bench."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from intake.parsing.column_types import holds_numbers, holds_times
from scoring.ml.attributes.values import in_one_spelling, numbers_in
from scoring.ml.judging.estimates import Estimate
from triage.ml.model import cells_of

NO_REASON = "No reason given"
MOST_VALUES = 12
LEAST_VERDICTS = 10
BANDS = 5


@dataclass(frozen=True)
class Group:
    attribute: str
    value: str
    inspected: int
    found: int
    rate: Estimate
    commonest_reason: str


def with_reasons(verdicts: pd.DataFrame, returned_later: pd.Series) -> pd.DataFrame:
    """Adds `reason`, in one spelling, for the bad items. A return that came after a verdict gets a row of its own."""
    returns = pd.DataFrame({"defect_reason": returned_later, "is_bad": True, "is_return": True, "weight": 0.0})
    verdicts = verdicts.assign(is_return=verdicts["outcome_source"] == "return")
    items = pd.concat([verdicts, returns], ignore_index=True).astype({"is_bad": bool, "is_return": bool})
    return items.assign(reason=_as_written(items["defect_reason"].fillna(NO_REASON).where(items["is_bad"])))


def by_reason(items: pd.DataFrame) -> list[dict[str, Any]]:
    """Returns are counted, but they are no sample and so are in no rate."""
    sampled = items[items["weight"] > 0]
    rows = [
        {
            "reason": reason,
            "found": int((~own["is_return"]).sum()),
            "returned": int(own["is_return"].sum()),
            "rate": rate_of(sampled, str(reason)),
        }
        for reason, own in items.groupby("reason")
    ]
    return sorted(rows, key=lambda row: -row["rate"].value)


def rate_of(sampled: pd.DataFrame, reason: str = "") -> Estimate:
    return Estimate.of_share(_is_defective(sampled, reason).to_numpy(), sampled["weight"].to_numpy())


def by_attribute(sampled: pd.DataFrame, names: list[str], reason: str = "") -> Iterator[Group]:
    outcomes = sampled[["is_bad", "reason", "weight"]]
    for name, column in cells_of(sampled, names).items():
        for value, own in outcomes.groupby(_labels(column), observed=True):
            if LEAST_VERDICTS <= len(own) < len(sampled):
                weights = own.groupby("reason")["weight"].sum()
                commonest = str(weights.idxmax()) if weights.size else ""
                found = int(_is_defective(own, reason).sum())
                yield Group(str(name), str(value), len(own), found, rate_of(own, reason), commonest)


def _is_defective(items: pd.DataFrame, reason: str) -> pd.Series:
    return items["reason"] == reason if reason else items["is_bad"]


def _labels(column: pd.Series) -> pd.Series:
    """Numbers by fifths, times by day, and anything else by its commonest values."""
    if column.nunique() > MOST_VALUES and holds_numbers(column):
        numbers = numbers_in(column)
        edges = np.unique(np.nanquantile(numbers, np.arange(1, BANDS) / BANDS, method="nearest"))
        names = [f"up to {edges[0]:g}", *(f"over {low:g}, up to {high:g}" for low, high in pairwise(edges))]
        codes = np.where(np.isnan(numbers), len(edges) + 1, np.searchsorted(edges, numbers))
        return pd.Series(pd.Categorical.from_codes(codes, [*names, f"over {edges[-1]:g}", "blank"]), column.index)
    values = _as_written(column.str[:10] if holds_times(column) else column)
    common = values.value_counts().index[:MOST_VALUES]
    return values.where(values.isin(common), "anything else").mask(values.isna(), "blank")


def _as_written(column: pd.Series) -> pd.Series:
    """Spellings that differ only in case, or the like, all become the first."""
    return (
        column.groupby(in_one_spelling(column.to_frame()).iloc[:, 0], observed=True).transform("first").astype(object)
    )
