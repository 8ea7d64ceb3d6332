"""Some loads, arranged so that scoring them for one carrier is a product with a sparse matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from core.arrays import Flags, Floats, Integers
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
        self.market, self.rows, self.loads = market, rows, index.only(rows).with_points_from(index)
        is_used = np.zeros(self.loads.terms.max(initial=0) + 2, dtype=bool)
        is_used[self.loads.terms] = is_used[BLANK] = True
        self.terms = np.flatnonzero(is_used)
        """The distinct terms of these loads, of which the blank is the first."""
        self._position_of_term = np.where(is_used, np.cumsum(is_used) - 1, BLANK).astype(np.int32)
        self.cells = self._position_of_term.take(self.loads.terms)
        """For each load and facet, a position in `terms`."""
        self.facet_of_term = np.zeros(len(self.terms), dtype=np.intp)
        self.facet_of_term[self.cells] = np.arange(self.cells.shape[1])
        self.booked = market.counts[1:].take(self.terms, axis=1, mode="clip").astype(np.float32)
        self.squared_rarity = market.squared_rarity(self.terms)
        self.stops = {end: stops(getattr(self.loads, end), getattr(self.loads, f"{end}_point")) for end in ENDS}
        self._matrix = self._as_matrix(self.cells)
        self.lengths = np.sqrt(np.maximum(self.summed(self.squared_rarity), 1e-12))
        """Of each load's TF-IDF vector."""
        self.is_stated = self.cells != BLANK
        self._stretches: dict[bytes, Singles] = {}

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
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
        """How many of some other loads have each of these loads' terms, in a row for each row of weights."""
        others = self._as_matrix(self._position_of_term.take(terms, mode="clip"))
        counts = np.ascontiguousarray((others.T @ weights.T.astype(np.float32)).T)
        counts[:, BLANK] = 0
        return counts

    def _as_matrix(self, cells: NDArray[np.int32]) -> "scipy.sparse.csr_array":
        starts = np.arange(len(cells) + 1, dtype=np.int32) * cells.shape[1]
        entries = np.ones(cells.size, dtype=np.float32), cells.ravel(), starts
        return scipy.sparse.csr_array(entries, shape=(len(cells), len(self.terms)))


def stretch(is_stated: Flags, usually_stated: Floats, importance: Floats) -> Singles:
    """What a load says also stands in for what loads usually say and it doesn't, so that blanks cost it nothing.

    The last axis of each argument is by facet.
    """
    usual = (usually_stated * importance).astype(np.float32)
    said = np.einsum("...f,f->...", is_stated, importance.astype(np.float32))
    unsaid = np.einsum("...f,...f->...", ~is_stated, usual)
    return np.asarray(1 + np.divide(unsaid, said, out=np.zeros_like(said), where=said > 0), dtype=np.float32)


def stops(places: NDArray[np.int32], points: Any) -> Stops:
    grid = np.rint(np.nan_to_num(points) * SPOTS_PER_RADIUS).astype(np.int64)
    of_load, keys = pd.factorize(grid @ (1, 2**10, 2**20) + places * np.int64(2**31))
    example = np.zeros(len(keys), dtype=np.intp)
    example[of_load] = np.arange(len(of_load))
    spots = grid[example].astype(np.float32)
    return Stops(places[example], spots / np.maximum(np.linalg.norm(spots, axis=1, keepdims=True), 1), of_load, example)
