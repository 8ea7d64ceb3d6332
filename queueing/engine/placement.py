"""Laying manual moves over a ranked list.

A move is a promise that an item stays on one side of the rows it was dragged past. It only acts
while the ranking would break that promise, so it never holds back an item that has since risen
further by itself.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from scoring.ml.arrays import Integers

# A move holds on to this many rows, so that it doesn't follow a neighbour that suddenly sinks.
ROWS_HELD = 3
MOST_REMEMBERED = 500


@dataclass(frozen=True)
class Placement:
    item: int
    above: bool
    passed: Sequence[int]
    """The neighbour first. When rows leave the list, the next ones take their place."""


def placement(order: list[int], item: int, neighbour: int, *, above: bool) -> Placement:
    """What it means to drop `item` beside `neighbour` in the list as it stands."""
    here, there = order.index(item), order.index(neighbour)
    passed = order[there:here] if above else order[here + 1 : there + 1][::-1]
    return Placement(item, above, passed[:MOST_REMEMBERED] or [neighbour])


def apply(order: Integers, placements: Iterable[Placement]) -> list[int]:
    """Oldest first, so where two moves disagree the later one wins."""
    items: list[int] = order.tolist()
    place = {item: position for position, item in enumerate(items)}
    for move in placements:
        held = list(islice((place[row] for row in move.passed if row in place), ROWS_HELD))
        if move.item not in place or not held:
            continue
        here = place[move.item]
        there = min(here, *held) if move.above else max(here, *held)
        items.insert(there, items.pop(here))
        first, last = sorted((here, there))
        place.update(zip(items[first : last + 1], range(first, last + 1), strict=True))
    return items
