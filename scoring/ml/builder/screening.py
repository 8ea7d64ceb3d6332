"""Finding the columns that no model should learn from: dates, constants, ids and leaks."""

import numpy as np
import pandas as pd

from intake.spelling import words_in
from intake.times import holds_times
from scoring.ml.arrays import Flags, Integers
from scoring.ml.builder import cells, rows
from scoring.ml.builder.removal import Removal, Step
from scoring.ml.builder.terms import MOST_LEVELS
from scoring.ml.leaks import CERTAIN, LARGE_PART, OUTCOME_AUC
from scoring.ml.screening import UNIQUE_SHARE
from scoring.ml.strength import NUMBER_BANDS, auc_of_groups, auc_of_size

CODE_WORDS = {"id", "code", "key", "zip", "zipcode", "postcode", "sku"}
ID_WORDS = CODE_WORDS | {"no", "nr", "num", "number", "ref", "reference", "index", "#"}
LEAST_ROWS = 20
SCATTERED = 0.03
"""The share of rows that the commonest values must cover."""
ROWS_JUDGED = 2500
"""Of each outcome. That settles an AUC near 0.95 to within 0.01."""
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
    counts_rows = filled.is_unique and (
        filled.is_monotonic_increasing or filled.is_monotonic_decreasing or np.ptp(filled) <= 2 * table_rows
    )
    if counts_rows or ID_WORDS.intersection(words_in(name)[-1:]):
        return Removal(name, Step.ID, "Nearly every row has a whole number of its own, like an id.", can_be_kept=True)
    return None


def holds_categories(column: pd.Series) -> bool:
    """Words do. So do 0 and 1, and whole numbers that are named as codes, such as store_id."""
    if not cells.is_numbers(column):
        return True
    filled = column.dropna()
    is_a_code = CODE_WORDS.intersection(words_in(str(column.name))[-1:]) and _are_whole(filled)
    return bool(is_a_code or ((filled == 0) | (filled == 1)).all())


def as_a_leak(column: pd.Series, is_yes: Flags) -> Removal | None:
    judged = np.sort(np.concatenate([rows.at_most(ROWS_JUDGED, np.flatnonzero(own)) for own in (is_yes, ~is_yes)]))
    sample, outcome = column.iloc[judged], is_yes[judged]
    if holds_categories(column) or not sample.count():
        auc = auc_of_groups(_groups(sample), outcome)
    else:
        numbers = sample.to_numpy()
        edges = np.unique(np.nanquantile(numbers, np.linspace(0, 1, NUMBER_BANDS + 1)))
        auc = max(auc_of_groups(np.searchsorted(edges, numbers), outcome), auc_of_size(numbers, outcome))
    if auc >= OUTCOME_AUC:
        reason = f"It looks like a leak: it alone gives the outcome away (AUC {auc:.2f})."
    else:
        reason = _marks_the_outcome(column, sample, is_yes)
    return Removal(str(column.name), Step.LEAK, reason, can_be_kept=True) if reason else None


def _marks_the_outcome(column: pd.Series, sample: pd.Series, is_yes: Flags) -> str:
    """Such as a refund, which most rows lack, and which only some of the cancelled have."""
    commonest = sample.value_counts(dropna=False).index[0]
    departs = (column.notna() if pd.isna(commonest) else column.notna() & (column != commonest)).to_numpy()
    for outcome in (is_yes, ~is_yes):
        enough = max(LEAST_ROWS, LARGE_PART * outcome.sum(), CERTAIN * departs.sum())
        if outcome.mean() <= COMMON and (outcome & departs).sum() >= enough:
            reason = f"whenever it departs from its usual value, the outcome is certain ({departs.sum():,} rows)"
            return f"It looks like a leak: {reason}."
    return ""


def _holds_dates(sample: list[str]) -> bool:
    """Also where most rows have a word instead, such as "not yet"."""
    return holds_times(sample, short_dates=False) or holds_times(list(set(sample)), short_dates=False)


def _groups(column: pd.Series) -> Integers:
    return pd.factorize(column, use_na_sentinel=False)[0]


def _are_whole(numbers: pd.Series) -> bool:
    return bool((numbers == numbers.round()).all())
