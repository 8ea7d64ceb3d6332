"""Narrowing a ranked list. It happens after ranking, so that hidden rows keep their places."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from core.arrays import Flags
from core.columns import Columns
from core.spelling import canonical
from intake.parsing.column_types import holds_numbers, holds_times
from queueing.engine.ranking.conditions import contains
from queueing.engine.ranking.lists import OpenItems

MOST_FACETS = 4
MOST_CHOICES = 80


def matching(items: OpenItems, search: str, chosen: Mapping[str, str]) -> Flags:
    """Rows that have the chosen values, and every word searched for in an id or attribute."""
    keep = np.ones(len(items), dtype=bool)
    for word in search.split():
        keep &= _mentions(items, word)
    for name, value in chosen.items():
        keep &= items.attributes.text(name).where(canonical(value).__eq__)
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


def _mentions(items: OpenItems, word: str) -> Flags:
    found = contains(items.state["reference"].tolist(), word)
    for name in items.attributes:
        column = items.attributes.text(name)
        found |= column.pick(contains(column.vocabulary.values, word), False, bool)
    return found


@lru_cache(maxsize=100)
def _are_labels(values: frozenset[str]) -> bool:
    column = pd.Series(sorted(values), dtype=object)
    return not (holds_numbers(column) or holds_times(column))
