"""Some loads, arranged so that scoring them for one carrier is a product with a sparse matrix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from core.arrays import Flags, Floats, Integers, Selection
from core.caching import cached
from recommender.matching.index import Index, Market
from recommender.matching.terms import BLANK, ENDS

Singles = NDArray[np.float32]

SPOTS_PER_RADIUS = 400
"""Nearness is worked out once for each spot of about 16 km, however many loads share it."""


@dataclass(frozen=True)
class Stops:
    """The distinct places at one end of some loads."""

    places: NDArray[np.int32]
    points: Singles
    """One that is not on the map is at the centre of the earth, which is far from everywhere."""
    of_load: Integers
    example: Integers
    """One of the loads at each."""


class Offer:
    def __init__(self, index: Index, market: Market, rows: Integers) -> None:
        self.market = market
        self.rows = rows
        self.loads = index.only(rows).with_points_from(index)

        is_used = np.zeros(self.loads.terms.max(initial=0) + 2, dtype=bool)
        is_used[self.loads.terms] = True
        is_used[BLANK] = True
        self.terms = np.flatnonzero(is_used)
        """The distinct terms of these loads, of which the blank is the first."""
        self._position_of_term = np.where(is_used, np.cumsum(is_used) - 1, BLANK).astype(np.int32)
        self.cells = self._position_of_term.take(self.loads.terms)
        """For each load and facet, a position in `terms`."""
        self.facet_of_term = np.zeros(len(self.terms), dtype=np.intp)
        self.facet_of_term[self.cells] = np.arange(self.cells.shape[1])
        self.booked = market.counts[1:].take(self.terms, axis=1, mode="clip").astype(np.float32)
        self.squared_rarity = market.squared_rarity(self.terms)
        self.stops = {end: stops_at(end, self.loads) for end in ENDS}
        self._matrix = self._as_matrix(self.cells)
        self.lengths = np.sqrt(np.maximum(self.summed(self.squared_rarity), 1e-12))
        """Of each load's TF-IDF vector."""
        self.is_stated = self.cells != BLANK
        self._stretches: dict[bytes, Singles] = {}

    def __len__(self) -> int:
        return len(self.rows)

    @cached
    def equipment(self) -> tuple[Integers, Integers]:
        """The distinct terms for equipment, and each load's position among them."""
        of_load, terms = pd.factorize(self.loads.facet("equipment"))
        return terms, of_load

    def stretch(self, importance: Floats) -> Singles:
        """Every carrier is scored with the same."""
        key = importance.tobytes()
        if key not in self._stretches:
            self._stretches[key] = stretch(self.is_stated, self.market.stated, importance)
        return self._stretches[key]

    def summed(self, by_term: Singles) -> Singles:
        """For each load, the sum over its terms."""
        return np.asarray(self._matrix @ by_term)

    def tally(self, terms: NDArray[np.int32], weights: Floats) -> Singles:
        """How many of some other loads have each of these loads' terms, for each row of weights."""
        others = self._as_matrix(self._position_of_term.take(terms, mode="clip"))
        counts = np.ascontiguousarray((others.T @ weights.T.astype(np.float32)).T)
        counts[:, BLANK] = 0
        return counts

    def _as_matrix(self, cells: NDArray[np.int32]) -> "scipy.sparse.csr_array":
        starts = np.arange(len(cells) + 1, dtype=np.int32) * cells.shape[1]
        ones = np.ones(cells.size, dtype=np.float32)
        shape = (len(cells), len(self.terms))
        return scipy.sparse.csr_array((ones, cells.ravel(), starts), shape=shape)


def stretch(is_stated: Flags, usually_stated: Floats, importance: Floats) -> Singles:
    """What a load says stands in for what it leaves blank, so that blanks cost it nothing.

    The last axis of each argument is by facet.
    """
    usual = (usually_stated * importance).astype(np.float32)
    said = np.einsum("...f,f->...", is_stated, importance.astype(np.float32))
    unsaid = np.einsum("...f,...f->...", ~is_stated, usual)
    extra = np.divide(unsaid, said, out=np.zeros_like(said), where=said > 0)
    return np.asarray(1 + extra, dtype=np.float32)


def stops_at(end: str, loads: Index, rows: Selection = slice(None)) -> Stops:
    places = loads.places_at(end)[rows]
    points = loads.points_at(end)[rows]
    grid = np.rint(np.nan_to_num(points) * SPOTS_PER_RADIUS).astype(np.int64)
    # One number for each pair of a place and a spot.
    of_load, keys = pd.factorize(grid @ (1, 2**10, 2**20) + places * np.int64(2**31))
    example = np.zeros(len(keys), dtype=np.intp)
    example[of_load] = np.arange(len(of_load))
    spots = grid[example].astype(np.float32)
    lengths = np.maximum(np.linalg.norm(spots, axis=1, keepdims=True), 1)
    return Stops(places[example], spots / lengths, of_load, example)
