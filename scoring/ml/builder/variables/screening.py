"""Finding the columns that no model should learn from: dates, constants, ids and leaks."""

import numpy as np
import pandas as pd

from core.arrays import Flags
from intake.parsing import column_types
from scoring.ml.attributes import leak_tests
from scoring.ml.attributes.screening import LIKE_AN_ID
from scoring.ml.attributes.strength import auc_of_groups, auc_of_numbers
from scoring.ml.builder import rows
from scoring.ml.builder.removal import Removal, Step
from scoring.ml.builder.variables import cells
from scoring.ml.builder.variables.terms import MOST_LEVELS

LEAST_ROWS = 20
SCATTERED = 0.03
"""The share of rows that the commonest values must cover."""
ROWS_JUDGED = 2500
"""Of each outcome. That settles an AUC near 0.95 to within 0.01."""
GIVES_AWAY = 0.995
"""The AUC at which an amount is taken for a leak. Honest measurements reach 0.98."""


def unusable(column: pd.Series) -> Removal | None:
    """Judged on the training rows of a typed column."""
    name = str(column.name)
    filled = column.dropna()
    if filled.empty:
        return Removal(name, Step.CONSTANT, "It is blank in every training row.")
    if not cells.is_numbers(column) and _holds_dates(cells.sample_of(column)):
        reason = "A past date says nothing about new rows. Add an age or a weekday instead."
        return Removal(name, Step.DATE, reason)
    if (column == filled.iloc[0]).all():
        return Removal(name, Step.CONSTANT, "It has the same value in every training row.")
    return None


def as_an_id(column: pd.Series, table_rows: int) -> Removal | None:
    name = str(column.name)
    filled = column.dropna()
    is_numbers = cells.is_numbers(column)
    if len(filled) < LEAST_ROWS or (is_numbers and not column_types.are_whole(filled)):
        return None

    counts = filled.value_counts(sort=False).to_numpy()
    values = int(np.count_nonzero(counts))
    if not column_types.is_nearly_unique(values, len(filled)):
        in_common_values = np.sort(counts)[-MOST_LEVELS:].sum()
        if in_common_values >= SCATTERED * len(filled) or not holds_categories(column):
            return None
        reason = f"It has {values:,} values and none is common, like an id."
        return Removal(name, Step.ID, reason, can_be_kept=True)
    if not is_numbers:
        return Removal(name, Step.ID, LIKE_AN_ID)
    if column_types.counts_rows(filled, table_rows) or column_types.is_named_as_an_id(name):
        reason = "Nearly every row has a whole number of its own, like an id."
        return Removal(name, Step.ID, reason, can_be_kept=True)
    return None


def holds_categories(column: pd.Series) -> bool:
    """Words do. So do 0 and 1, and whole numbers that are named as codes, such as store_id."""
    if not cells.is_numbers(column):
        return True
    if column_types.is_named_as_a_code(str(column.name)) and column_types.are_whole(column):
        return True
    filled = column.dropna()
    return bool(((filled == 0) | (filled == 1)).all())


def auc_alone(column: pd.Series, is_yes: Flags) -> float:
    yes = rows.at_most(ROWS_JUDGED, np.flatnonzero(is_yes))
    no = rows.at_most(ROWS_JUDGED, np.flatnonzero(~is_yes))
    judged = np.sort(np.concatenate([yes, no]))
    sample = column.iloc[judged]
    if holds_categories(column):
        groups, _ = pd.factorize(sample, use_na_sentinel=False)
        return auc_of_groups(groups, is_yes[judged])
    return auc_of_numbers(sample.to_numpy(), is_yes[judged])


def as_a_leak(column: pd.Series, is_yes: Flags, auc: float) -> Removal | None:
    is_usual = _is_usual(column)
    is_filled = column.notna().to_numpy()
    evidence = leak_tests.gives_the_outcome_away(auc)
    if evidence and auc < GIVES_AWAY and _is_a_measurement(column, is_usual, is_yes):
        evidence = ""
    for outcome in (is_yes, ~is_yes):
        evidence = evidence or leak_tests.marks_the_outcome(is_usual, is_filled, outcome)
    if not evidence:
        return None
    reason = f"It looks like a leak: {evidence[0].lower()}{evidence[1:]}"
    return Removal(str(column.name), Step.LEAK, reason, can_be_kept=True)


def _is_usual(column: pd.Series) -> Flags:
    """Which rows have the commonest value. A sample finds it, since there may be millions."""
    sample = column.iloc[rows.at_most(2 * ROWS_JUDGED, np.arange(len(column)))]
    usual = sample.value_counts(dropna=False).index[0]
    return (column.isna() if pd.isna(usual) else column == usual).to_numpy()


def _is_a_measurement(column: pd.Series, is_usual: Flags, is_yes: Flags) -> bool:
    """Its strength lies in its size, and not in a few codes or in whether it is filled in."""
    if holds_categories(column) or column.nunique() <= column_types.FEW_VALUES:
        return False
    without_size = pd.Series(np.where(column.notna(), is_usual, np.nan))
    return auc_alone(without_size, is_yes) < leak_tests.OUTCOME_AUC


def _holds_dates(sample: list[str]) -> bool:
    """Also where most rows have a word instead, such as "not yet"."""
    if column_types.is_written_as_times(sample, short_dates=False):
        return True
    return column_types.is_written_as_times(list(set(sample)), short_dates=False)
