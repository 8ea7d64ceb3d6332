"""Deciding what each free-form attribute is, and whether a model can learn anything from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from intake.parsing import column_types
from scoring.ml.attributes import strength
from scoring.ml.attributes.typed_column import TypedColumn
from scoring.ml.judging.estimates import ONCE_IN_A_HUNDRED

CODE_MARGIN = 0.03
ALWAYS_TRIED = 20
MOST_TRIED = 50

CONSTANT = "It always has the same value."
LIKE_AN_ID = "Nearly every row has a value of its own, like an id or free text."


class AttributeFigures(TypedDict):
    """Which attributes a version reads, and why not the others."""

    leaks: dict[str, str]
    left_out: dict[str, str]
    kept_out: list[str]
    """Those of them that a model is not allowed to read."""
    used: list[str]


@dataclass
class Screening:
    numbers: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    """The most telling first."""
    left_out: dict[str, str] = field(default_factory=dict)
    """With the reason for each."""
    columns: dict[str, TypedColumn] = field(default_factory=dict)
    """Those that are used."""

    @property
    def used(self) -> list[str]:
        return sorted([*self.numbers, *self.times, *self.categories])

    def figures(self, leaks: dict[str, str], kept_out: Mapping[str, str]) -> AttributeFigures:
        """Those that were `kept_out` never came to be screened."""
        left_out = {**kept_out, **self.left_out}
        return {"leaks": leaks, "left_out": left_out, "kept_out": [*kept_out], "used": self.used}

    def without(self, names: list[str], reason: str) -> "Screening":
        kept = {name: self.columns[name] for name in self.used if name not in names}
        return Screening(
            numbers=[name for name in self.numbers if name in kept],
            times=[name for name in self.times if name in kept],
            categories=[name for name in self.categories if name in kept],
            left_out=self.left_out | dict.fromkeys(names, reason),
            columns=kept,
        )


def screen(attributes: pd.DataFrame, outcome: Flags) -> Screening:
    """Sorts columns of text into numbers, times, categories and those to leave out."""
    screening = Screening()
    as_category: dict[str, float] = {}
    for name in sorted(attributes.columns[attributes.notna().any()]):
        column = TypedColumn.of_text(attributes[name])
        as_category[name] = strength.auc_of_groups(column.groups, outcome)
        numbers = column.numbers
        if column.is_usual.all():
            screening.left_out[name] = CONSTANT
        elif numbers is not None and not _is_a_code(numbers, outcome, as_category[name]):
            screening.numbers.append(name)
        elif column.times is not None:
            screening.times.append(name)
        elif column_types.is_nearly_unique(column.distinct_values, column.is_filled.sum()):
            screening.left_out[name] = LIKE_AN_ID
        else:
            screening.categories.append(name)
        if name not in screening.left_out:
            screening.columns[name] = column
    screening.categories.sort(key=lambda name: -as_category[name])
    return screening


def shortlist(screening: Screening, outcome: Flags, rows: Flags, scored_at: Floats) -> Screening:
    """Of many attributes, only the most telling. The cost of a fit grows with their square.

    The `rows` must hold none that will judge the model, or lucky noise would test well.
    """
    if len(screening.used) <= ALWAYS_TRIED:
        return screening
    outcome = outcome[rows]
    aucs = {}
    for name in screening.used:
        column = screening.columns[name][rows]
        if column.times is None:
            aucs[name] = strength.auc_of_column(column, outcome)
        else:
            aucs[name] = strength.auc_of_numbers(column.times - scored_at[rows], outcome)

    error = np.sqrt(strength.variance_of_guessing(outcome.sum(), (~outcome).sum()))
    by_luck = strength.GUESSING + ONCE_IN_A_HUNDRED * error
    telling = sum(auc > by_luck for auc in aucs.values())
    room = int(np.clip(telling, ALWAYS_TRIED, MOST_TRIED))
    strongest_first = sorted(aucs, key=lambda name: -aucs[name])
    reason = f"Of {len(aucs):,} attributes, only the {room} that tell most by themselves are used."
    return screening.without(sorted(strongest_first[room:]), reason)


def _is_a_code(numbers: Floats, outcome: Flags, as_category: float) -> bool:
    """Whole numbers whose identity says more than their size, such as customer 117."""
    if not column_types.are_whole(numbers):
        return False
    return as_category > strength.auc_of_size(numbers, outcome) + CODE_MARGIN
