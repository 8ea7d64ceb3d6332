"""How well one column, by itself, tells two kinds of row apart."""

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from scoring.ml.attributes.values import auc, group_codes, holds_numbers, numbers_in

FOLDS = 5
NUMBER_BANDS = 20
PRIOR_WEIGHT = 10


def auc_of_column(column: pd.Series, outcome: Flags) -> float:
    as_category = auc_of_groups(group_codes(column.to_frame()), outcome)
    return max(as_category, auc_of_numbers(numbers_in(column), outcome)) if holds_numbers(column) else as_category


def auc_of_numbers(numbers: Floats, outcome: Flags) -> float:
    edges = np.unique(np.nanquantile(numbers, np.linspace(0, 1, NUMBER_BANDS + 1)))
    return max(auc_of_groups(np.searchsorted(edges, numbers), outcome), auc_of_size(numbers, outcome))


def auc_of_size(numbers: Floats, outcome: Flags) -> float:
    rising = auc(outcome, np.nan_to_num(numbers, nan=float(np.nanmedian(numbers))))
    return max(rising, 1 - rising)


def auc_of_groups(groups: Integers, outcome: Flags) -> float:
    """How well each group's rate predicts the outcome of rows that the rate was not taken from."""
    rates = np.empty(len(groups))
    fold_of_row = np.arange(len(groups)) % FOLDS
    for fold in range(FOLDS):
        held = fold_of_row == fold
        count = np.bincount(groups[~held], minlength=groups.max() + 1)
        total = np.bincount(groups[~held], weights=outcome[~held], minlength=groups.max() + 1)
        rates[held] = ((total + PRIOR_WEIGHT * outcome.mean()) / (count + PRIOR_WEIGHT))[groups[held]]
    return auc(outcome, rates)
