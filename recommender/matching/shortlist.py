"""The carriers that are worth scoring in full for one load."""

from collections.abc import Mapping

import numpy as np

from recommender.matching import places
from recommender.matching.index import Index, Market
from recommender.matching.profiles import Stated

BY_HISTORY, BY_HOME = 60, 30


def shortlist(index: Index, market: Market, row: int, stated: Mapping[str, Stated], moment: float) -> list[str]:
    """Those whose loads are most like it, and those based nearest to it. A small market is scored whole."""
    if len(stated) <= BY_HISTORY + BY_HOME:
        return list(stated)
    booked, names = np.flatnonzero(index.is_booked(moment)), list(index.vocabulary.carriers)
    likeness = ((index.terms == index.terms[row]) @ market.squared_rarity(index.terms[row]))[booked]
    # Squared, so that a few loads that are very like it outweigh many that are a little.
    sums, counts = (np.bincount(index.carrier[booked], own, len(names)) for own in (likeness**2, None))
    alike = [names[number] for number in np.argsort(-sums / (counts + 5), kind="stable")[:BY_HISTORY]]

    homes = {name: index.vocabulary.place(own.home) for name, own in stated.items() if own.home}
    origin = index.vocabulary.places[index.origin[row]]

    def distance(name: str) -> float:
        if homes[name].key in origin.names:
            return 0
        return float(np.nan_to_num(places.kilometres(index.locate(homes[name]), index.origin_point[row]), nan=np.inf))

    return [name for name in dict.fromkeys([*alike, *sorted(homes, key=distance)[:BY_HOME]]) if name in stated]
