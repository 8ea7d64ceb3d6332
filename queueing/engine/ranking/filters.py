"""Narrowing a ranked list. It happens after ranking, so that hidden rows keep their places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import inf

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from core.columns import Columns
from core.spelling import canonical
from intake.parsing.column_types import holds_numbers, holds_times
from queueing.engine.ranking.lists import OpenItems

MOST_FACETS = 4
MOST_CHOICES = 80
NO_VALUE = "(none)"
"""Chosen as an attribute's value, it finds the items that have none."""


@dataclass(frozen=True)
class Span:
    """Numbers or times, from `start` up to just before `end`."""

    start: float = -inf
    end: float = inf

    def holds(self, values: Floats) -> Flags:
        return (values >= self.start) & (values < self.end)


def matching(items: OpenItems, chosen: Mapping[str, Sequence[str]]) -> Flags:
    """Rows with one of each attribute's chosen values."""
    keep = np.ones(len(items), dtype=bool)
    for name, values in chosen.items():
        column = items.attributes.text(name)
        wanted = {canonical(value) for value in values}
        is_wanted = column.where(wanted.__contains__)
        if NO_VALUE in wanted:
            is_wanted |= column.is_blank
        keep &= is_wanted
    return keep


def within(items: OpenItems, due: Span | None, bands: Mapping[str, Span]) -> Flags:
    """Rows whose deadline, and whose numbers among the attributes, lie in some spans."""
    keep = np.ones(len(items), dtype=bool)
    if due:
        keep &= due.holds(items.state.due_at)
    for name, band in bands.items():
        keep &= band.holds(items.attributes.text(name).numbers)
    return keep


def facets(parts: list[Columns], names: list[str]) -> dict[str, list[str]]:
    """The first few of the named attributes that have a handful of values, with those values."""
    found: dict[str, list[str]] = {}
    for name in names:
        values = {value for attributes in parts for value in attributes.text(name).values_in_use}
        if 0 < len(values) <= MOST_CHOICES and _are_labels(frozenset(values)):
            one_spelling_each = {canonical(value): value for value in sorted(values)}
            found[name] = sorted(one_spelling_each.values(), key=canonical)
        if len(found) == MOST_FACETS:
            break
    return found


@lru_cache(maxsize=100)
def _are_labels(values: frozenset[str]) -> bool:
    column = pd.Series(sorted(values), dtype=object)
    return not (holds_numbers(column) or holds_times(column))
