"""Laying manual moves over a ranked list.

A move is a promise that an item stays on one side of some rows. It acts only while the ranking would
break that promise, so an item that was moved up can still rise further by itself.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

# An item stays ahead of this many of the rows that it passed, so that it doesn't follow one that sinks.
ROWS_HELD = 3
MOST_REMEMBERED = 500


@dataclass(frozen=True)
class Placement:
    """Both lists run outwards from the drop. When rows leave the queue, the next ones take their place."""

    item: int
    above: bool
    """Which side of its neighbour it was dropped on. That side prevails if both cannot hold."""
    ahead_of: Sequence[int]
    behind: Sequence[int]

    @property
    def items(self) -> list[int]:
        return [self.item, *self.ahead_of, *self.behind]


class Arrangement:
    """A ranked list with moves applied oldest first, so that where two disagree the later one wins.

    A moved item leaves a marker, its own key negated, where the ranking had put it. Each of its
    moves starts from there, and so replaces its earlier ones without disturbing the items that
    people placed around it meanwhile.
    """

    def __init__(self, ranked: Iterable[int], placements: Iterable[Placement] = ()) -> None:
        self._rows = list(ranked)
        self._present = set(self._rows)
        self._moved: set[int] = set()
        for placement in placements:
            self._apply(placement)

    @property
    def order(self) -> list[int]:
        return [row for row in self._rows if row > 0]

    def drop(self, item: int, neighbour: int, *, above: bool) -> tuple[Placement, int]:
        """What it means to drop `item` beside `neighbour`, and the position that it would then have."""
        others = [row for row in self._rows if row > 0 and row != item]
        here = self._rows_before(item, ignoring=item)
        home = self._rows_before(-item, ignoring=item) if item in self._moved else here
        beside = others.index(neighbour)
        there = min(here, beside) if above else max(here, beside + 1)
        ahead_of, behind = others[there:home], others[home:there][::-1]
        (ahead_of if above else behind).insert(0, neighbour)
        return Placement(item, above, _remembered(ahead_of), _remembered(behind)), there

    def _rows_before(self, row: int, ignoring: int) -> int:
        return sum(other > 0 and other != ignoring for other in self._rows[: self._rows.index(row)])

    def _apply(self, move: Placement) -> None:
        rows = self._rows
        if move.item not in self._present:
            return
        here = rows.index(move.item)
        if move.item in self._moved:
            del rows[here]
        else:
            rows[here] = -move.item
            self._moved.add(move.item)
        latest = min(self._positions(move.ahead_of, ROWS_HELD), default=len(rows))
        earliest = max(self._positions(move.behind, 1), default=-1) + 1
        home = rows.index(-move.item)
        rows.insert(min(max(home, earliest), latest) if move.above else max(min(home, latest), earliest), move.item)

    def _positions(self, rows: Sequence[int], count: int) -> Iterable[int]:
        return map(self._rows.index, islice(filter(self._present.__contains__, rows), count))


def _remembered(rows: list[int]) -> list[int]:
    return list(dict.fromkeys(rows))[:MOST_REMEMBERED]
