"""Which attributes of an item are filled in by inspection itself."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from core.arrays import Flags
from core.clock import by_the_clock
from intake.parsing.column_types import counts_rows
from scoring.ml.attributes.leak_tests import CERTAIN, LEAST_ROWS, OUTCOME_AUC
from scoring.ml.attributes.leaks import Cases, find_leaks
from scoring.ml.attributes.strength import auc_of_column, rarer_count
from scoring.ml.attributes.typed_column import TypedColumn

MOST_FLAGS = 2
MOST_GRADES = 20
PLACEHOLDER_SHARE = 0.5


def leaks_in(
    items: pd.DataFrame,
    cells: pd.DataFrame,
    said: Mapping[str, str],
    zone: str,
) -> dict[str, str]:
    """Telling good from bad is what a sensor is for, so that alone does not count against it."""
    is_open = ~items["has_outcome"].to_numpy(bool)
    is_bad = items["is_bad"].to_numpy(bool)
    unknown = np.full(len(items), np.nan)
    cases = Cases(
        cells,
        source=np.zeros(len(items)),
        scored_at=by_the_clock(items["received_at"].to_numpy(), zone),
        outcome=np.where(is_open, np.nan, is_bad),
        took=np.where(is_open, np.nan, 0),
        allowed=unknown,
        is_open=is_open,
        overdue_by=unknown,
    )
    suspects = find_leaks(cases, said)
    readings = []
    leaks = {}
    for name, evidence in suspects.items():
        column = TypedColumn.of_text(cells[name])
        if _is_a_reading(column[~is_open], is_bad[~is_open], column[is_open]):
            readings.append(name)
        else:
            leaks[name] = evidence
    without_verdicts = replace(cases, attributes=cells[readings], outcome=unknown)
    return leaks | find_leaks(without_verdicts, said)


def _is_a_reading(judged: TypedColumn, is_bad: Flags, still_open: TypedColumn) -> bool:
    if not rarer_count(is_bad):
        return False
    # A row number gives the outcome away in a file that is sorted by it.
    if judged.numbers is not None and counts_rows(pd.Series(judged.numbers), len(judged)):
        return False
    is_a_quantity = judged.numbers is not None and judged.distinct_values > MOST_FLAGS
    if len(still_open) >= LEAST_ROWS:
        # What varies before the verdict is known before it,
        # unless it is the verdict in other words.
        varies = still_open.is_usual.mean() < CERTAIN
        return varies and (is_a_quantity or auc_of_column(judged, is_bad) < OUTCOME_AUC)
    # With no open items to go by, a repair cost shows in being the same for most of one outcome.
    commonest_share = max(judged[is_bad].is_usual.mean(), judged[~is_bad].is_usual.mean())
    has_a_placeholder = commonest_share >= PLACEHOLDER_SHARE
    return is_a_quantity and not has_a_placeholder and not _is_a_grade(judged, is_bad)


def _is_a_grade(column: TypedColumn, is_bad: Flags) -> bool:
    """A few values, of which good and bad items share next to none."""
    if column.distinct_values > MOST_GRADES:
        return False
    shares = pd.crosstab(column.groups, is_bad, normalize="columns")
    return bool(shares.min(axis="columns").sum() < 1 - CERTAIN)
