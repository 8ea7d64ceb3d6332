"""Finding the attributes of items that are filled in after the fact.

An export shows each row as it is today. A model that learns from such a column tests well, and
is useless on the open items, for which the column is still blank or provisional.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from scoring.ml.attributes import leak_tests
from scoring.ml.attributes.typed_column import TypedColumn

AFTERWARDS = "afterwards"
AT_THE_START = "start"


@dataclass(frozen=True)
class Cases:
    """Items as they stood at one moment, oldest first, with the attributes that they came with."""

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


def find_leaks(
    cases: Cases,
    said: Mapping[str, str],
    dated: Collection[str] = (),
) -> dict[str, str]:
    """Each leaking column, with the evidence. What a person has said about a column stands.

    A `dated` column holds the value of its moment, so it may well follow an item's progress.
    """
    is_filled = cases.attributes.notna()
    names = sorted(is_filled.columns[is_filled.any()])
    has_attributes = is_filled.any(axis="columns").to_numpy() | (len(names) == 1)
    leaks = {}
    for name in names:
        if said.get(name) == AFTERWARDS:
            leaks[name] = leak_tests.MARKED_AS_AFTERWARDS
        elif said.get(name) != AT_THE_START:
            column = TypedColumn.of_text(cases.attributes[name])
            # A blank says nothing about an item whose source never gives that column.
            sources = np.unique(cases.source[column.is_filled])
            rows = has_attributes & np.isin(cases.source, sources)
            findings = _findings(column[rows], cases, rows, is_dated=name in dated)
            evidence = next(filter(None, findings), "")
            if evidence:
                leaks[name] = evidence
    return leaks


def _findings(column: TypedColumn, cases: Cases, rows: Flags, *, is_dated: bool) -> Iterator[str]:
    """One test at a time, the most convincing first."""
    scored_at = cases.scored_at[rows]
    outcome = cases.outcome[rows]
    yield leak_tests.holds_later_times(column, scored_at)
    auc = leak_tests.separation(column, outcome == 1, outcome == 0)
    yield leak_tests.gives_the_outcome_away(auc)
    if is_dated:
        return

    took = cases.took[rows]
    is_open = cases.is_open[rows]
    is_finished = ~np.isnan(took)
    yield leak_tests.is_blank_until_the_end(column, is_open, is_finished)

    is_stuck = _long_overdue(cases.overdue_by[rows])
    # Of the same period, or whatever has changed over the years would pass for a status.
    finished_alongside = is_finished & _in_the_period_of(is_stuck, scored_at)
    yield leak_tests.tracks_progress(column, is_stuck, finished_alongside)
    yield leak_tests.marks_the_open(column, is_open, is_finished)

    is_judged = ~np.isnan(outcome)
    judged = column[is_judged]
    yield leak_tests.marks_the_outcome(judged.is_usual, judged.is_filled, outcome[is_judged] == 1)
    yield leak_tests.is_the_duration(column, took, cases.allowed[rows])
    yield leak_tests.is_named_for_an_ending(column.name)


def _long_overdue(overdue_by: Floats) -> Flags:
    """The longer overdue half. The others may have finished just before the export."""
    overdue = np.sort(overdue_by[~np.isnan(overdue_by)])
    count = max(len(overdue) // 2, leak_tests.LEAST_ROWS)
    if len(overdue) < count:
        return np.zeros(len(overdue_by), dtype=bool)
    return overdue_by >= overdue[-count]


def _in_the_period_of(rows: Flags, times: Floats) -> Flags:
    first = times[rows].min(initial=np.inf)
    last = times[rows].max(initial=-np.inf)
    return (times >= first) & (times <= last)
