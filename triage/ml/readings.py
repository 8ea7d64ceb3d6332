"""Which attributes a model may read, and which are filled in by inspection itself."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from core.arrays import Flags
from core.clock import by_the_clock
from scoring.ml.attributes.leaks import CERTAIN, LEAST_UNFINISHED, OUTCOME_AUC, Cases, find_leaks
from scoring.ml.attributes.screening import screen
from scoring.ml.attributes.strength import auc_of_column
from scoring.ml.attributes.values import group_codes, holds_numbers, in_one_spelling, numbers_in
from scoring.ml.encoding import Category, Encoder
from triage.ml.model import FAULT_CODES, Readings, believable, cells_of

LEAST_FILLED = 30
OPTIONAL_SHARE = 0.1
PERIODS = 5
SELDOM = 0.01
TAKING_OVER = 0.25
FEW_VALUES = 3
MOST_FLAGS = 2
MOST_GRADES = 20
PLACEHOLDER_SHARE = 0.5


def leaks_in(items: pd.DataFrame, cells: pd.DataFrame, said: Mapping[str, str], zone: str) -> dict[str, str]:
    """Telling good from bad is what a sensor is for, so that alone does not count against a reading."""
    is_open, nothing = ~items["has_outcome"].to_numpy(bool), np.full(len(items), np.nan)
    is_bad = items["is_bad"].to_numpy(bool)
    cases = Cases(
        cells,
        source=np.zeros(len(items)),
        scored_at=by_the_clock(items["received_at"].to_numpy(), zone),
        outcome=np.where(is_open, np.nan, is_bad),
        took=np.where(is_open, np.nan, 0),
        allowed=nothing,
        is_open=is_open,
        overdue_by=nothing,
    )
    leaks = find_leaks(cases, said)
    suspects = in_one_spelling(cells[list(leaks)]).astype(object)
    readings = [
        name for name in leaks if _is_a_reading(suspects[name][~is_open], is_bad[~is_open], suspects[name][is_open])
    ]
    on_other_grounds = find_leaks(replace(cases, attributes=cells[readings], outcome=nothing), said)
    return {name: evidence for name, evidence in leaks.items() if name not in readings} | on_other_grounds


def _is_a_reading(judged: pd.Series, is_bad: Flags, still_open: pd.Series) -> bool:
    if is_bad.all() or not is_bad.any() or _counts_rows(judged):
        return False
    is_a_quantity = holds_numbers(judged) and judged.nunique() > MOST_FLAGS
    if len(still_open) >= LEAST_UNFINISHED:
        # What varies before the verdict is known before it, unless it is the verdict in other words.
        varies = _commonest_share(still_open) < CERTAIN
        return varies and (is_a_quantity or auc_of_column(judged, is_bad) < OUTCOME_AUC)
    # With no open items to go by, a repair cost shows in being the same for most items of one outcome.
    has_a_placeholder = any(_commonest_share(judged[own]) >= PLACEHOLDER_SHARE for own in (is_bad, ~is_bad))
    return is_a_quantity and not has_a_placeholder and not _is_a_grade(judged, is_bad)


def _counts_rows(column: pd.Series) -> bool:
    """A row number gives the outcome away in a file that is sorted by it."""
    numbers = numbers_in(column)
    return bool(column.is_unique and (numbers % 1 == 0).all() and np.ptp(numbers) < 2 * len(numbers))


def _is_a_grade(column: pd.Series, is_bad: Flags) -> bool:
    """A few values, of which good and bad items share next to none."""
    if column.nunique() > MOST_GRADES:
        return False
    shares = pd.crosstab(group_codes(column.to_frame()), is_bad, normalize="columns")
    return bool(shares.min(axis="columns").sum() < 1 - CERTAIN)


def _commonest_share(column: pd.Series) -> float:
    return float(column.value_counts(dropna=False, normalize=True).max())


def choose(verdicts: pd.DataFrame, leaks: Mapping[str, str]) -> tuple[Readings, dict[str, str]]:
    """What to read, and why the rest is left out."""
    cells = in_one_spelling(cells_of(verdicts).drop(columns=list(leaks), errors="ignore"))
    scarce = sorted(cells.columns[cells.count() < LEAST_FILLED])
    cells = cells.drop(columns=scarce)
    screening = screen(cells, verdicts["is_bad"].to_numpy())
    # Whole numbers that pass for codes may as well be a reading that is bad at both ends.
    numbers = [*screening.numbers, *(name for name in screening.categories if holds_numbers(cells[name]))]
    terms = Encoder.learn(cells[screening.categories]).terms
    common = {term.name: term.values for term in terms if isinstance(term, Category)}
    categories = sorted(common)
    left_out = screening.left_out | dict.fromkeys(screening.times, "It holds times.")
    left_out |= dict.fromkeys(scarce, f"Fewer than {LEAST_FILLED} items with a verdict have it.")
    left_out |= dict.fromkeys(
        sorted({*screening.categories} - {*categories, *numbers}), "None of its values is common."
    )
    ranges = {name: believable(numbers_in(cells[name])) for name in sorted(numbers)}
    since = {name: _required_since(cells[name].isna(), verdicts) for name in sorted({*numbers, *categories})}
    required_since = {name: at for name, at in since.items() if at is not None}
    known_values = {
        name: values for name, values in common.items() if name not in ranges and _is_settled(cells[name], values)
    }
    return Readings(ranges, categories, required_since, known_values), left_out


def _is_settled(column: pd.Series, common: list[str]) -> bool:
    """True of colours, and not of batch numbers, which keep coming. A fault code or two doesn't unsettle it."""
    values = column.dropna().astype(object)
    divide = len(values) - len(values) // 3
    earlier, latest = values.iloc[:divide], values.iloc[divide:]
    strange = latest[~(latest.isin(common) & latest.isin(earlier))]
    if len(strange) <= SELDOM * len(latest):
        return True
    # With so few values, a newcomer says more about how the file was sorted than about the line.
    has_taken_over = len(strange) > TAKING_OVER * len(latest) and len(common) > FEW_VALUES
    return strange.nunique() <= FAULT_CODES and not has_taken_over


def _required_since(is_blank: pd.Series, verdicts: pd.DataFrame) -> float | None:
    """None if a blank is ordinary. Neither an outage nor the time before a sensor was fitted makes it so."""
    first = float(verdicts["received_at"][~is_blank].min())
    since = verdicts["received_at"] >= first
    blank, weight = (np.array_split(own[since].to_numpy(float), PERIODS) for own in (is_blank, verdicts["weight"]))
    if (
        np.median([np.average(own, weights=weights) for own, weights in zip(blank, weight, strict=True)])
        > OPTIONAL_SHARE
    ):
        return None
    return first if (~since).sum() >= LEAST_FILLED else 0.0
