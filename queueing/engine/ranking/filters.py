"""Narrowing a ranked list. It happens after ranking, so that hidden rows keep their places."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from core.arrays import Flags
from core.spelling import canonical
from queueing.engine.ranking.conditions import contains, equals
from queueing.engine.ranking.priority import Ranking
from scoring.ml.attributes.values import holds_numbers, holds_times

MOST_FACETS = 4
MOST_CHOICES = 80


def matching(ranking: Ranking, search: str, chosen: Mapping[str, str]) -> Flags:
    """Rows in which every word searched for is in the id or some attribute, and that have the chosen values."""
    attributes = ranking.unranked_attributes
    keep = np.ones(len(attributes), dtype=bool)
    for word in search.split():
        columns = [ranking.unranked_state["reference"], *(column for _, column in attributes.items())]
        keep &= np.any([contains(column, word) for column in columns], axis=0)
    for name, value in chosen.items():
        keep &= equals(attributes[name], value) if name in attributes else False
    return keep[ranking.order]


def facets(attributes: pd.DataFrame, names: list[str]) -> dict[str, list[str]]:
    """The first few of the named attributes that have a handful of values, with those values."""
    found: dict[str, list[str]] = {}
    for column in (attributes[name] for name in names if name in attributes):
        present = np.flatnonzero(np.bincount(column.array.codes.astype(np.int64) + 1, minlength=1)[1:])
        if 0 < len(present) <= MOST_CHOICES and _are_labels(values := tuple(sorted(column.array.categories[present]))):
            found[column.name] = sorted({canonical(value): value for value in values}.values(), key=canonical)
        if len(found) == MOST_FACETS:
            break
    return found


@lru_cache(maxsize=100)
def _are_labels(values: tuple[str, ...]) -> bool:
    column = pd.Series(values, dtype=object)
    return not (holds_numbers(column) or holds_times(column))
