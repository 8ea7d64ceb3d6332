"""What goes wrong, and where. Rates are weighted, so that they speak for everything made."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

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


@dataclass(frozen=True)
class DefectReason:
    reason: str
    found: int
    returned: int
    rate: Estimate


def with_reasons(verdicts: pd.DataFrame, returned_later: pd.Series) -> pd.DataFrame:
    """Adds `reason`, in one spelling, for the bad items.

    A return that came after a verdict gets a row of its own.
    """
    returns = pd.DataFrame(
        {"defect_reason": returned_later, "is_bad": True, "is_return": True, "weight": 0.0},
    )
    verdicts = verdicts.assign(is_return=verdicts["outcome_source"] == "return")
    items = pd.concat([verdicts, returns], ignore_index=True)
    items = items.astype({"is_bad": bool, "is_return": bool})
    reasons = items["defect_reason"].fillna(NO_REASON).where(items["is_bad"])
    return items.assign(reason=_as_written(reasons))


def by_reason(items: pd.DataFrame) -> list[DefectReason]:
    """Returns are counted, but they are no sample and so are in no rate."""
    sampled = items[items["weight"] > 0]
    reasons = []
    for reason, defective in items.groupby("reason"):
        returned = int(defective["is_return"].sum())
        rate = rate_of(sampled, str(reason))
        reasons.append(DefectReason(str(reason), len(defective) - returned, returned, rate))
    return sorted(reasons, key=lambda reason: -reason.rate.value)


def rate_of(sampled: pd.DataFrame, reason: str = "") -> Estimate:
    return Estimate.of_share(
        _is_defective(sampled, reason).to_numpy(),
        sampled["weight"].to_numpy(),
    )


def by_attribute(sampled: pd.DataFrame, names: list[str], reason: str = "") -> Iterator[Group]:
    outcomes = sampled[["is_bad", "reason", "weight"]]
    for name, column in cells_of(sampled, names).items():
        for value, items in outcomes.groupby(_labels(column), observed=True):
            if not LEAST_VERDICTS <= len(items) < len(sampled):
                continue
            weights = items.groupby("reason")["weight"].sum()
            yield Group(
                attribute=str(name),
                value=str(value),
                inspected=len(items),
                found=int(_is_defective(items, reason).sum()),
                rate=rate_of(items, reason),
                commonest_reason=str(weights.idxmax()) if weights.size else "",
            )


def _is_defective(items: pd.DataFrame, reason: str) -> pd.Series:
    return items["reason"] == reason if reason else items["is_bad"]


def _labels(column: pd.Series) -> pd.Series:
    """Numbers by fifths, times by day, and anything else by its commonest values."""
    if column.nunique() > MOST_VALUES and holds_numbers(column):
        numbers = numbers_in(column)
        edges = np.unique(np.nanquantile(numbers, np.arange(1, BANDS) / BANDS, method="nearest"))
        between = [f"over {low:g}, up to {high:g}" for low, high in pairwise(edges)]
        names = [f"up to {edges[0]:g}", *between, f"over {edges[-1]:g}", "blank"]
        codes = np.where(np.isnan(numbers), len(edges) + 1, np.searchsorted(edges, numbers))
        return pd.Series(pd.Categorical.from_codes(codes, names), column.index)
    values = _as_written(column.str[:10] if holds_times(column) else column)
    common = values.value_counts().index[:MOST_VALUES]
    return values.where(values.isin(common), "anything else").mask(values.isna(), "blank")


def _as_written(column: pd.Series) -> pd.Series:
    """Spellings that differ only in case, or the like, all become the first."""
    spellings = in_one_spelling(column.to_frame()).iloc[:, 0]
    return column.groupby(spellings, observed=True).transform("first").astype(object)
