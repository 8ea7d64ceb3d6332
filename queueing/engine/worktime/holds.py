"""When items were on hold. The clock has one switch, so the latest word always wins."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Integers
from queueing.engine.ranking.facts import CLOSED, HELD, REOPENED, RESUMED, Facts

STOPPING = {"held", HELD}
STARTING = {"resumed", RESUMED}


@dataclass(frozen=True)
class Holds:
    """By item, and then oldest first. No two of an item's overlap."""

    rows: Integers
    starts: Floats
    ends: Floats
    """NaN if it has not been resumed."""

    @classmethod
    def among(cls, facts: Facts, stops_while_closed: Flags) -> "Holds | None":
        """For some items, the time between a closing and a reopening counts as a hold too."""
        kinds = facts.events["kind"]
        if {*STOPPING, CLOSED}.isdisjoint(kinds.vocabulary.canonical):
            return None
        stops = kinds.where(STOPPING.__contains__)
        starts = kinds.where(STARTING.__contains__)
        if CLOSED in kinds.vocabulary.code_of:
            counts = stops_while_closed[facts.event_rows]
            stops |= counts & kinds.is_one_of([CLOSED])
            starts |= counts & kinds.is_one_of([REOPENED])
        switches = np.flatnonzero(stops | starts)
        # One number that sorts by item and then by time is much quicker than a stable sort.
        by_item = np.sort(facts.event_rows[switches] * len(kinds) + switches)
        rows, switches = np.divmod(by_item, len(kinds))
        stops = stops[switches]

        was_stopped = np.append(False, stops[:-1] & _same_item_as_next(rows))
        turns = np.flatnonzero(stops != was_stopped[: len(stops)])
        rows = rows[turns]
        stops = stops[turns]
        times = facts.events["at"][switches[turns]]
        if not stops.any():
            return None
        next_turn = np.append(np.where(_same_item_as_next(rows), times[1:], np.nan), np.nan)
        return cls(rows[stops], times[stops], next_turn[stops])

    def earlier_total(self, lengths: Floats) -> Floats:
        """For each hold, the sum of the lengths of its item's holds before it."""
        total = np.cumsum(lengths) - lengths
        is_first = np.append(True, ~_same_item_as_next(self.rows))
        return total - np.maximum.accumulate(total * is_first)


def _same_item_as_next(rows: Integers) -> Flags:
    return rows[:-1] == rows[1:]
