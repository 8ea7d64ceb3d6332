"""Deciding what each free-form attribute is, and whether a model can learn anything from it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from core.arrays import Flags
from scoring.ml.attributes.strength import auc_of_groups, auc_of_size
from scoring.ml.attributes.values import group_codes, holds_numbers, holds_times, numbers_in

UNIQUE_SHARE = 0.9
CODE_MARGIN = 0.03


@dataclass
class Screening:
    numbers: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    """The most telling first."""
    left_out: dict[str, str] = field(default_factory=dict)
    """With the reason for each."""


def screen(attributes: pd.DataFrame, outcome: Flags) -> Screening:
    """Sorts columns of text into numbers, times, categories and those to leave out."""
    screening = Screening()
    strength: dict[str, float] = {}
    for name in sorted(attributes.columns[attributes.notna().any()]):
        column = attributes[name]
        strength[name] = auc_of_groups(group_codes(column.to_frame()), outcome)
        if column.nunique(dropna=False) == 1:
            screening.left_out[name] = "It always has the same value."
        elif holds_numbers(column) and not _is_code(column, outcome, strength[name]):
            screening.numbers.append(name)
        elif holds_times(column):
            screening.times.append(name)
        elif column.nunique() > UNIQUE_SHARE * column.count():
            screening.left_out[name] = "Nearly every row has a value of its own, like an id or free text."
        else:
            screening.categories.append(name)
    screening.categories.sort(key=lambda name: -strength[name])
    return screening


def _is_code(column: pd.Series, outcome: Flags, as_category: float) -> bool:
    """Whole numbers whose identity says more than their size, such as customer 117."""
    numbers = numbers_in(column)
    return bool(not np.nansum(numbers % 1) and as_category > auc_of_size(numbers, outcome) + CODE_MARGIN)
