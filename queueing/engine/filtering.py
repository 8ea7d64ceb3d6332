"""Narrowing a ranked list. It happens after ranking, so that hidden rows keep their places."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from intake.spelling import canonical
from queueing.engine.conditions import contains, equals
from queueing.engine.ranking import Ranking
from scoring.ml.arrays import Flags, holds_numbers, holds_times

MOST_FACETS = 4
MOST_CHOICES = 80


def matching(ranking: Ranking, search: str, chosen: Mapping[str, str]) -> Flags:
    """Rows in which every word searched for is in the id or some attribute, and that have the chosen values."""
    keep = np.ones(len(ranking.state), dtype=bool)
    columns = [ranking.state["reference"], *(column for _, column in ranking.attributes.items())]
    for word in search.split():
        keep &= np.any([contains(column, word) for column in columns], axis=0)
    for name, column in ranking.attributes.reindex(columns=list(chosen)).items():
        keep &= equals(column, chosen[name])
    return keep


def facets(attributes: pd.DataFrame, names: list[str]) -> dict[str, list[str]]:
    """The first few of the named attributes that have a handful of values, with those values."""
    found: dict[str, list[str]] = {}
    for name, column in attributes.reindex(columns=names).items():
        values = column.dropna().unique()
        if (
            len(found) < MOST_FACETS
            and 0 < len(values) <= MOST_CHOICES
            and not (holds_numbers(column) or holds_times(column))
        ):
            found[name] = sorted({canonical(value): value for value in sorted(values)}.values(), key=canonical)
    return found
