"""Finding the columns that are filled in after the fact.

An export shows each row as it is today. A model that learns from such a column tests well, and
is useless on the open items, for which the column is still blank or provisional.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from core.spelling import STATUS_WORDS, words_in
from core.units import MINUTE
from scoring.ml.attributes.strength import auc_of_column
from scoring.ml.attributes.values import group_codes, holds_numbers, holds_times, in_one_spelling, numbers_in, times_in

AFTERWARDS, AT_THE_START = "afterwards", "start"
OUTCOME_AUC = 0.95
STUCK_AUC = 0.9
LATER_SHARE = 0.05
CERTAIN = 0.98
LARGE_PART = 0.2
RARE = 0.5
SAME_ORDER = 0.98
MOST_STATUSES = 20
LEAST_ROWS = 10
LEAST_UNFINISHED = 20
ENDINGS = {"closed", "closure", "resolved", "completed", "completion", "cancelled", "canceled", "cancellation"}
PROMISES = {"planned", "expected", "estimated", "promised", "requested", "scheduled", "target", "previous", "be"}


@dataclass(frozen=True)
class Cases:
    """Items as they stood at one moment, oldest first, with the undated attributes that they arrived with."""

    attributes: pd.DataFrame
    source: Floats
    scored_at: Floats
    """When each would be scored, by the site's clock."""
    outcome: Floats
    """1, 0, or NaN while it is not known."""
    took: Floats
    """How long it took, or NaN while it is unfinished."""
    allowed: Floats
    """How long it was meant to take."""
    is_open: Flags
    overdue_by: Floats
    """NaN unless it is open and overdue."""

    def among(self, rows: Flags) -> "Cases":
        return Cases(**{name: own[rows] for name, own in vars(self).items()})


def find_leaks(cases: Cases, said: Mapping[str, str], dated: Collection[str] = ()) -> dict[str, str]:
    """Each leaking column, with the evidence. What a person has said about a column stands.

    A `dated` column holds the value of its moment, so it may well follow an item's progress.
    """
    leaks, filled = {}, cases.attributes.notna()
    has_attributes = filled.any(axis="columns").to_numpy() | (filled.any().sum() == 1)
    cases = replace(cases, attributes=in_one_spelling(cases.attributes))
    for name in sorted(filled.columns[filled.any()]):
        # A blank says nothing about an item whose source never gives that column.
        own = cases.among(has_attributes & np.isin(cases.source, np.unique(cases.source[filled[name]])))
        if said.get(name) == AFTERWARDS:
            leaks[name] = "It is marked as filled in afterwards."
        elif said.get(name) != AT_THE_START:
            findings = (test(own.attributes[name], own) for test in (TESTS[:2] if name in dated else TESTS))
            leaks[name] = next(filter(None, findings), "")
    return {name: evidence for name, evidence in leaks.items() if evidence}


def _holds_later_times(column: pd.Series, cases: Cases) -> str:
    if not holds_times(column):
        return ""
    times = times_in(column)
    later = np.mean((times > cases.scored_at + MINUTE)[~np.isnan(times)])
    return f"{later:.0%} of its times are later than the moment of scoring." if later > LATER_SHARE else ""


def _gives_the_outcome_away(column: pd.Series, cases: Cases) -> str:
    auc = _separation(column, cases.outcome == 1, cases.outcome == 0, LEAST_ROWS)
    return f"It alone gives the outcome away (AUC {auc:.2f})." if auc >= OUTCOME_AUC else ""


def _marks_the_outcome(column: pd.Series, cases: Cases) -> str:
    """Such as a late fee, which most rows lack and which is not charged for every delay."""
    judged = ~np.isnan(cases.outcome)
    codes, outcome = group_codes(column[judged].to_frame()), cases.outcome[judged]
    unusual = outcome[codes != np.bincount(codes, minlength=1).argmax()]
    if (
        unusual.sum() < max(LEAST_UNFINISHED, LARGE_PART * outcome.sum())
        or outcome.mean() > RARE
        or unusual.mean() < CERTAIN
    ):
        return ""
    return f"Whenever it departs from its usual value, the outcome is certain ({len(unusual):,} rows)."


def _is_blank_until_the_end(column: pd.Series, cases: Cases) -> str:
    blank, finished = column.isna().to_numpy(), ~np.isnan(cases.took)
    if min(cases.is_open.sum(), finished.sum()) < LEAST_UNFINISHED:
        return ""
    blank_while_open, filled_after = blank[cases.is_open].mean(), 1 - blank[finished].mean()
    if blank_while_open < CERTAIN or filled_after < max(LARGE_PART, LEAST_ROWS / cases.is_open.sum()):
        return ""
    return (
        f"It is blank on {blank_while_open:.0%} of the open items, and filled in on {filled_after:.0%} of the finished."
    )


def _tracks_progress(column: pd.Series, cases: Cases) -> str:
    """A status does. The longer overdue are compared, because the others may have finished before the export."""
    overdue = cases.overdue_by[~np.isnan(cases.overdue_by)]
    if len(overdue) < LEAST_UNFINISHED:
        return ""
    stuck = cases.overdue_by >= np.sort(overdue)[-max(len(overdue) // 2, LEAST_UNFINISHED)]
    # Among finished items of the same period, or whatever has changed over the years would pass for a status.
    first, last = cases.scored_at[stuck].min(), cases.scored_at[stuck].max()
    finished = ~np.isnan(cases.took) & (cases.scored_at >= first) & (cases.scored_at <= last)
    auc = _separation(column, stuck, finished, LEAST_UNFINISHED)
    return (
        f"It tells overdue open items from finished ones (AUC {auc:.2f}), as a status would."
        if auc >= STUCK_AUC
        else ""
    )


def _marks_the_open(column: pd.Series, cases: Cases) -> str:
    """A status again, where nothing is overdue. Without its name, it would look like any value that is new."""
    if column.nunique() > MOST_STATUSES or STATUS_WORDS.isdisjoint(words_in(column.name)):
        return ""
    auc = _separation(column, cases.is_open, ~np.isnan(cases.took), LEAST_ROWS)
    return f"It tells open items from finished ones (AUC {auc:.2f}), as a status would." if auc >= OUTCOME_AUC else ""


def _is_the_duration(column: pd.Series, cases: Cases) -> str:
    if not holds_numbers(column):
        return ""
    ranks = pd.DataFrame({"own": numbers_in(column), "took": cases.took, "allowed": cases.allowed}).dropna().rank()
    if len(ranks) < LEAST_UNFINISHED:
        return ""
    alike = ranks.corr().abs().fillna(0)["own"]
    if alike["took"] < max(SAME_ORDER, alike["allowed"]):
        return ""
    return f"It rises and falls with the time that items really took (rank correlation {alike['took']:.2f})."


def _is_named_for_an_ending(column: pd.Series, cases: Cases) -> str:
    words = set(words_in(column.name))
    named = sorted(words & ENDINGS) if words.isdisjoint(PROMISES) else []
    return f"It is named for an ending (“{named[0]}”), and its values carry no date." if named else ""


def _separation(column: pd.Series, these: Flags, those: Flags, least: int) -> float:
    if min(these.sum(), those.sum()) < least:
        return 0.5
    return auc_of_column(column[these | those], these[these | those])


TESTS = (
    _holds_later_times,
    _gives_the_outcome_away,
    _is_blank_until_the_end,
    _tracks_progress,
    _marks_the_open,
    _marks_the_outcome,
    _is_the_duration,
    _is_named_for_an_ending,
)
