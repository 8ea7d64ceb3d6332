"""The carriers that are worth scoring in full for one load."""

from collections.abc import Mapping

import numpy as np

from recommender.matching import places
from recommender.matching.index import Index, Market
from recommender.matching.profiles import Stated

BY_HISTORY = 60
BY_HOME = 30
FEW_LOADS = 5
"""Added to a carrier's count of loads, so that one lucky load does not put it first."""


def shortlist(
    index: Index,
    market: Market,
    row: int,
    stated: Mapping[str, Stated],
    moment: float,
) -> list[str]:
    """Those whose loads are most like it, and those based nearest.

    A small market is scored whole.
    """
    if len(stated) <= BY_HISTORY + BY_HOME:
        return list(stated)
    alike = _most_alike(index, market, row, moment)
    nearest = _nearest(index, row, stated)
    return [name for name in dict.fromkeys([*alike, *nearest]) if name in stated]


def _most_alike(index: Index, market: Market, row: int, moment: float) -> list[str]:
    names = list(index.vocabulary.carriers)
    booked = np.flatnonzero(index.is_booked(moment))
    terms = index.terms[row]
    likeness = ((index.terms == terms) @ market.squared_rarity(terms))[booked]
    # Squared, so that a few loads that are very like it outweigh many that are a little.
    sums = np.bincount(index.carrier[booked], likeness**2, len(names))
    counts = np.bincount(index.carrier[booked], minlength=len(names))
    best_first = np.argsort(-sums / (counts + FEW_LOADS), kind="stable")
    return [names[number] for number in best_first[:BY_HISTORY]]


def _nearest(index: Index, row: int, stated: Mapping[str, Stated]) -> list[str]:
    origin = index.vocabulary.places[index.origin[row]]

    def distance(name: str) -> float:
        home = index.vocabulary.place(stated[name].home)
        if home.key in origin.names:
            return 0
        away = places.kilometres(index.locate(home), index.origin_point[row])
        return float(np.nan_to_num(away, nan=np.inf))

    with_a_home = [name for name in stated if stated[name].home]
    return sorted(with_a_home, key=distance)[:BY_HOME]
