"""Finding the columns that no model should learn from: dates, constants, ids and leaks."""

import numpy as np
import pandas as pd

from core.arrays import Flags
from core.spelling import words_in
from intake.parsing.times import holds_times
from scoring.ml.attributes.leaks import CERTAIN, LARGE_PART, OUTCOME_AUC
from scoring.ml.attributes.screening import UNIQUE_SHARE
from scoring.ml.attributes.strength import auc_of_groups, auc_of_numbers
from scoring.ml.builder import rows
from scoring.ml.builder.removal import Removal, Step
from scoring.ml.builder.variables import cells
from scoring.ml.builder.variables.terms import MOST_LEVELS

CODE_WORDS = {"id", "code", "key", "zip", "zipcode", "postcode", "sku"}
ID_WORDS = CODE_WORDS | {"no", "nr", "num", "number", "ref", "reference", "index", "#"}
LEAST_ROWS = 20
SCATTERED = 0.03
"""The share of rows that the commonest values must cover."""
ROWS_JUDGED = 2500
"""Of each outcome. That settles an AUC near 0.95 to within 0.01."""
GIVES_AWAY = 0.995
"""The AUC at which an amount is taken for a leak. Honest measurements reach 0.98."""
EVENLY_SPREAD = 0.99
"""The correlation of sorted numbers with their places. A bell curve has 0.98."""
COMMON = 0.6
"""An outcome with a larger share than this is often near certain for honest reasons."""


def unusable(column: pd.Series) -> Removal | None:
    """Judged on the training rows of a typed column."""
    name, filled = str(column.name), column.dropna()
    if filled.empty:
        return Removal(name, Step.CONSTANT, "It is blank in every training row.")
    if cells.is_numbers(column):
        is_constant = filled.min() == filled.max()
    elif _holds_dates(cells.sample_of(column)):
        return Removal(name, Step.DATE, "It holds dates, which never come again. Give an age or a weekday instead.")
    else:
        is_constant = filled.nunique() == 1
    if is_constant and len(filled) == len(column):
        return Removal(name, Step.CONSTANT, "It has the same value in every training row.")
    return None


def as_an_id(column: pd.Series, table_rows: int) -> Removal | None:
    name, filled = str(column.name), column.dropna()
    if len(filled) < LEAST_ROWS or (cells.is_numbers(column) and not _are_whole(filled)):
        return None
    counts = filled.value_counts(sort=False).to_numpy()
    if np.count_nonzero(counts) <= UNIQUE_SHARE * len(filled):
        is_scattered = np.sort(counts)[-MOST_LEVELS:].sum() < SCATTERED * len(filled) and holds_categories(column)
        reason = f"It has {np.count_nonzero(counts):,} values and none is common, like an id."
        return Removal(name, Step.ID, reason, can_be_kept=True) if is_scattered else None
    if not cells.is_numbers(column):
        return Removal(name, Step.ID, "Nearly every row has a value of its own, like an id or free text.")
    if _counts_rows(filled, table_rows) or ID_WORDS.intersection(words_in(name)[-1:]):
        return Removal(name, Step.ID, "Nearly every row has a whole number of its own, like an id.", can_be_kept=True)
    return None


def holds_categories(column: pd.Series) -> bool:
    """Words do. So do 0 and 1, and whole numbers that are named as codes, such as store_id."""
    if not cells.is_numbers(column):
        return True
    filled = column.dropna()
    is_a_code = CODE_WORDS.intersection(words_in(str(column.name))[-1:]) and _are_whole(filled)
    return bool(is_a_code or ((filled == 0) | (filled == 1)).all())


def auc_alone(column: pd.Series, is_yes: Flags) -> float:
    judged = np.sort(np.concatenate([rows.at_most(ROWS_JUDGED, np.flatnonzero(own)) for own in (is_yes, ~is_yes)]))
    sample, outcome = column.iloc[judged], is_yes[judged]
    if holds_categories(column) or not sample.count():
        return auc_of_groups(pd.factorize(sample, use_na_sentinel=False)[0], outcome)
    return auc_of_numbers(sample.to_numpy(), outcome)


def as_a_leak(column: pd.Series, is_yes: Flags, auc: float) -> Removal | None:
    if auc >= GIVES_AWAY or (auc >= OUTCOME_AUC and not _is_a_measurement(column, is_yes)):
        reason = f"It looks like a leak: it alone gives the outcome away (AUC {auc:.2f})."
    else:
        reason = _marks_the_outcome(column, is_yes)
    return Removal(str(column.name), Step.LEAK, reason, can_be_kept=True) if reason else None


def _is_a_measurement(column: pd.Series, is_yes: Flags) -> bool:
    """Its strength lies in its size, and not in a few codes or in whether it is filled in."""
    if holds_categories(column) or column.nunique() <= cells.FEW_VALUES:
        return False
    return auc_alone((column != _usual(column)).where(column.notna()).astype(float), is_yes) < OUTCOME_AUC


def _marks_the_outcome(column: pd.Series, is_yes: Flags) -> str:
    """Such as a refund, which most rows lack, and which only some of the cancelled have."""
    usual = _usual(column)
    departs = (column.notna() if pd.isna(usual) else column.notna() & (column != usual)).to_numpy()
    for outcome in (is_yes, ~is_yes):
        enough = max(LEAST_ROWS, LARGE_PART * outcome.sum(), CERTAIN * departs.sum())
        if outcome.mean() <= COMMON and (outcome & departs).sum() >= enough:
            reason = f"whenever it departs from its usual value, the outcome is certain ({departs.sum():,} rows)"
            return f"It looks like a leak: {reason}."
    return ""


def _holds_dates(sample: list[str]) -> bool:
    """Also where most rows have a word instead, such as "not yet"."""
    return holds_times(sample, short_dates=False) or holds_times(list(set(sample)), short_dates=False)


def _usual(column: pd.Series) -> object:
    return column.iloc[rows.at_most(2 * ROWS_JUDGED, np.arange(len(column)))].value_counts(dropna=False).index[0]


def _counts_rows(numbers: pd.Series, table_rows: int) -> bool:
    """A table may be sorted by an amount too, but amounts bunch, and ids that have gaps do not."""
    if not numbers.is_unique:
        return False
    if np.ptp(numbers) <= 2 * table_rows:
        return True
    is_sorted = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    return bool(is_sorted and abs(np.corrcoef(numbers, np.arange(len(numbers)))[0, 1]) >= EVENLY_SPREAD)


def _are_whole(numbers: pd.Series) -> bool:
    return bool((numbers == numbers.round()).all())
