"""Deciding what each free-form attribute is, and whether a model may use it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from scoring.ml.arrays import Flags, Floats, Integers, group_codes, holds_numbers, numbers_in

LEAK_AUC = 0.95
UNIQUE_SHARE = 0.9
CODE_MARGIN = 0.03
FOLDS = 5
NUMBER_BANDS = 20
PRIOR_WEIGHT = 10


@dataclass
class Screening:
    numbers: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    """The most telling first."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Each attribute that no model should see, with the reason."""


def screen(attributes: pd.DataFrame, outcome: Flags) -> Screening:
    """Sorts columns of text into numbers, categories and those to leave out."""
    screening = Screening()
    strength: dict[str, float] = {}
    for name in sorted(attributes.columns[attributes.notna().any()]):
        column = attributes[name]
        if column.nunique(dropna=False) == 1:
            screening.left_out[name] = "It always has the same value."
            continue
        as_category = _auc_of_groups(group_codes(column.to_frame()), outcome)
        numeric = holds_numbers(column) and not _is_code(column, outcome, as_category)
        strength[name] = _auc_of_numbers(numbers_in(column), outcome) if numeric else as_category
        if strength[name] >= LEAK_AUC:
            screening.left_out[name] = (
                f"A leak: it alone gives the outcome away (AUC {strength[name]:.2f}), "
                "so it is probably filled in afterwards."
            )
        elif numeric:
            screening.numbers.append(name)
        elif column.nunique() > UNIQUE_SHARE * column.count():
            screening.left_out[name] = "Nearly every row has a value of its own, like an id, a time or free text."
        else:
            screening.categories.append(name)
    screening.categories.sort(key=lambda name: -strength[name])
    return screening


def _is_code(column: pd.Series, outcome: Flags, as_category: float) -> bool:
    """Whole numbers whose identity says more than their size, such as customer 117."""
    numbers = numbers_in(column)
    return bool(not np.nansum(numbers % 1) and as_category > _auc_of_size(numbers, outcome) + CODE_MARGIN)


def _auc_of_numbers(numbers: Floats, outcome: Flags) -> float:
    edges = np.unique(np.nanquantile(numbers, np.linspace(0, 1, NUMBER_BANDS + 1)))
    return max(_auc_of_groups(np.searchsorted(edges, numbers), outcome), _auc_of_size(numbers, outcome))


def _auc_of_size(numbers: Floats, outcome: Flags) -> float:
    auc = float(roc_auc_score(outcome, np.nan_to_num(numbers, nan=float(np.nanmedian(numbers)))))
    return max(auc, 1 - auc)


def _auc_of_groups(groups: Integers, outcome: Flags) -> float:
    """How well each group's rate predicts the outcome of rows that the rate was not taken from."""
    rates = np.empty(len(groups))
    fold_of_row = np.arange(len(groups)) % FOLDS
    for fold in range(FOLDS):
        held = fold_of_row == fold
        count = np.bincount(groups[~held], minlength=groups.max() + 1)
        total = np.bincount(groups[~held], weights=outcome[~held], minlength=groups.max() + 1)
        rates[held] = ((total + PRIOR_WEIGHT * outcome.mean()) / (count + PRIOR_WEIGHT))[groups[held]]
    return float(roc_auc_score(outcome, rates))
