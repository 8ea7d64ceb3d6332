"""A team's list: some rows of the whole list, in the same order, ranked from 1.

There is only one order, so a move that is made in either list is right in both.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Integers
from queueing.engine.ranking.lists import OpenItems, Ranking


@dataclass(frozen=True, kw_only=True)
class PartOfRanking(Ranking):
    """It is only read. When items change, the whole list changes, and a new part is taken."""

    whole: Ranking
    positions_in_whole: Integers

    @classmethod
    def taken_from(cls, whole: Ranking, by_row: Flags) -> "PartOfRanking":
        positions = np.flatnonzero(whole.pick(by_row))
        rows = whole.rows[positions]
        keys = whole.keys[positions]
        return cls(whole.pool, whole.terms, rows, keys, whole=whole, positions_in_whole=positions)

    def at(self, positions: Sequence[int] | Integers) -> OpenItems:
        positions = np.asarray(positions, dtype=np.int64)
        items = self.whole.at(self.positions_in_whole[positions])
        return OpenItems(items.state.adding({"rank": positions + 1}), items.attributes)

    def position_after_move(self, key: int, position_in_whole: int) -> int:
        others = np.delete(self.positions_in_whole, self.position_of(key))
        # Once the item is lifted out, the rows below it are one higher.
        others -= others > self.whole.position_of(key)
        return int(np.searchsorted(others, position_in_whole))
