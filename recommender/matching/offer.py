"""Some loads, arranged so that scoring them for one carrier is a product with a sparse matrix."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from recommender.matching.index import Index, Market
from recommender.matching.terms import ENDS
from scoring.ml.arrays import Floats, Integers

SPOTS_PER_RADIUS = 400
"""Nearness is worked out once for each spot of about 16 km, however many loads share it."""


class Offer:
    def __init__(self, index: Index, market: Market, rows: Integers) -> None:
        self.market, self.rows, self.loads = market, rows, index.only(rows)
        cells, terms = pd.factorize(self.loads.terms.ravel())
        self.terms: Integers = terms
        """The distinct terms of these loads."""
        self.cells = cells.reshape(self.loads.terms.shape)
        """For each load and facet, a position in `terms`."""
        self.facet_of_term = np.zeros(len(terms), dtype=np.intp)
        self.facet_of_term[self.cells] = np.arange(self.cells.shape[1])
        self.position_of_term = np.full(terms.max(initial=0) + 2, -1, dtype=np.int32)
        self.position_of_term[terms] = np.arange(len(terms))
        self.booked = market.counts[1:].take(terms, axis=1, mode="clip")
        self.rarity = market.rarity(terms)
        self.spots = {end: spots(getattr(self.loads, f"{end}_point")) for end in ENDS}

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def lengths(self) -> Floats:
        """Of each load's TF-IDF vector."""
        return np.sqrt(np.maximum(self.summed(self.rarity**2), 1e-12))

    def summed(self, by_term: Floats) -> Floats:
        """For each load, the sum over its terms."""
        return np.asarray(self._matrix @ by_term)

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        starts = np.arange(len(self) + 1, dtype=np.int32) * self.cells.shape[1]
        entries = np.ones(self.cells.size), self.cells.ravel().astype(np.int32), starts
        return sparse.csr_array(entries, shape=(len(self), len(self.terms)))


def spots(points: Floats) -> tuple[Floats, Integers]:
    """The distinct spots, and each point's position among them. An unknown point is at the centre of the earth."""
    grid = np.rint(np.nan_to_num(points) * SPOTS_PER_RADIUS).astype(np.int64)
    positions, keys = pd.factorize(grid @ (1, 2**12, 2**24))
    distinct = np.zeros((len(keys), 3), dtype=np.float32)
    distinct[positions] = grid
    return distinct / np.maximum(np.linalg.norm(distinct, axis=1, keepdims=True), 1), positions
