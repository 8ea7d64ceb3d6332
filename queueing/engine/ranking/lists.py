"""A ranked list, into which changed items can be put without ranking the others again."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Integers, Selection, is_among
from core.caching import cached
from core.columns import Columns
from queueing.engine.ranking.moves import Arrangement, Placement
from queueing.engine.ranking.priority import Term, in_order, points_of


@dataclass(frozen=True)
class OpenItems:
    """All that rules, filters and rows can know of some items at a moment."""

    state: Columns
    attributes: Columns

    def __len__(self) -> int:
        return len(self.state)

    @property
    def keys(self) -> Integers:
        return self.state.keys

    @cached
    def notes(self) -> dict[object, Any]:
        """What has been worked out about them. Snapshots share their items, and so this too."""
        return {}

    def take(self, rows: Selection) -> "OpenItems":
        return OpenItems(self.state.take(rows), self.attributes.take(rows))

    def followed_by(self, other: "OpenItems") -> "OpenItems":
        state = self.state.followed_by(other.state)
        return OpenItems(state, self.attributes.followed_by(other.attributes))


@dataclass(frozen=True)
class Pool:
    """The rows that a queue's lists point into.

    Changed items are added at the end, so a row number never changes.
    """

    ranked: OpenItems
    """As they were when all were last ranked."""
    changed: OpenItems | None = None

    def __len__(self) -> int:
        return len(self.ranked) + self.changes

    @property
    def changes(self) -> int:
        return len(self.changed) if self.changed else 0

    def adding(self, items: OpenItems) -> "Pool":
        return Pool(self.ranked, self.changed.followed_by(items) if self.changed else items)

    def take(self, rows: Integers) -> OpenItems:
        is_changed = rows >= len(self.ranked)
        if self.changed is None or not is_changed.any():
            return self.ranked.take(rows)
        changed = self.changed.take(rows[is_changed] - len(self.ranked))
        if is_changed.all():
            return changed
        both = self.ranked.take(rows[~is_changed]).followed_by(changed)
        return both.take(np.argsort(np.argsort(is_changed, kind="stable")))

    def column(self, measure: Callable[[OpenItems], np.ndarray]) -> np.ndarray:
        if not self.changed:
            return measure(self.ranked)
        return np.concatenate([measure(self.ranked), measure(self.changed)])

    def sort_key(self, row: int) -> tuple[float, float, int]:
        """Sorts as `in_order` does."""
        state = self.ranked.state
        if self.changed and row >= len(state):
            row -= len(state)
            state = self.changed.state
        return -state["priority"][row], state["tie_break"][row], state.keys[row]


class SortedRows(NamedTuple):
    """Some rows of a pool, with their items' keys."""

    rows: Integers
    keys: Integers

    @classmethod
    def of(cls, state: Columns, rows: Integers, priority: Floats) -> "SortedRows":
        rows = rows[in_order(priority[rows], state["tie_break"][rows], state.keys[rows])]
        return cls(rows, state.keys[rows])

    def with_changes(
        self,
        changed_keys: Integers,
        new_rows: Integers,
        sort_key: Callable[[int], tuple[float, ...]],
    ) -> "SortedRows":
        """A sort key ends with the item's own key."""
        rows, keys = self
        is_outdated = is_among(keys, changed_keys)
        if is_outdated.any():
            rows = rows[~is_outdated]
            keys = keys[~is_outdated]
        if new_rows.size:
            arriving = sorted((sort_key(row), row) for row in new_rows.tolist())
            positions = [bisect(rows, place, key=sort_key) for place, _ in arriving]
            rows = np.insert(rows, positions, [row for _, row in arriving])
            keys = np.insert(keys, positions, [place[-1] for place, _ in arriving])
        return SortedRows(rows, keys)


@dataclass(frozen=True)
class Ranking:
    """One tab's list. A position counts from 0 at its top."""

    pool: Pool
    terms: Sequence[Term]
    rows_by_priority: Integers
    keys_by_priority: Integers
    placements: Sequence[Placement] = ()
    known_arrangement: Arrangement | None = None

    @classmethod
    def of(
        cls, pool: Pool, among: Flags, terms: Sequence[Term], placements: Sequence[Placement] = ()
    ) -> "Ranking":
        state = pool.ranked.state
        rows, keys = SortedRows.of(state, np.flatnonzero(among), state["priority"])
        return cls(pool, terms, rows, keys, placements)

    def __len__(self) -> int:
        return len(self.rows_by_priority)

    def with_changes(self, pool: Pool, changed_keys: Integers, new_rows: Integers) -> "Ranking":
        """Takes the changed items out, and puts in their new rows if those belong here."""
        before = SortedRows(self.rows_by_priority, self.keys_by_priority)
        rows, keys = before.with_changes(changed_keys, new_rows, pool.sort_key)
        arrangement = self.arrangement if self.placements else None
        if arrangement and not arrangement.consulted.isdisjoint(changed_keys.tolist()):
            arrangement = None
        return Ranking(pool, self.terms, rows, keys, self.placements, arrangement)

    def with_placements(self, placements: Sequence[Placement]) -> "Ranking":
        if placements == self.placements:
            return self
        return replace(self, placements=placements, known_arrangement=None)

    @cached
    def arrangement(self) -> Arrangement:
        return self.known_arrangement or Arrangement(self.keys_by_priority, self.placements)

    @cached
    def keys(self) -> Integers:
        """The item at each position."""
        return self.keys_by_priority[self._moved_order]

    def position_of(self, key: int) -> int:
        """Of an item that is in this list."""
        return int(np.flatnonzero(self.keys == key)[0])

    def drop(self, key: int, neighbour: int, *, above: bool) -> tuple[Placement, int]:
        return self.arrangement.drop(self.keys_by_priority, key, neighbour, above=above)

    def positions_of(self, keys: Integers) -> Integers:
        """Those of the items that are in this list, from the top."""
        return np.flatnonzero(is_among(self.keys, keys))

    def at(self, positions: Sequence[int] | Integers) -> OpenItems:
        """The items at some positions, with their `rank`."""
        positions = np.asarray(positions, dtype=np.int64)
        items = self.pool.take(self.rows[positions])
        return OpenItems(items.state.adding({"rank": positions + 1}), items.attributes)

    def column(self, measure: Callable[[OpenItems], np.ndarray]) -> np.ndarray:
        """Something of every item, by position."""
        return self.pick(self.pool.column(measure))

    def pick(self, by_row: np.ndarray) -> np.ndarray:
        """Puts something that is known of the pool's rows by position."""
        return by_row[self.rows]

    def where(self, holds: Callable[[Columns], Flags]) -> Flags:
        """Whether the state at each position passes a test."""
        return self.column(lambda items: holds(items.state))

    def order_by(self, priority: Floats, items: OpenItems) -> Integers:
        """How it would sort its items if they had other priorities."""
        return in_order(priority, items.state.tie_break, items.keys)

    def points(self, items: OpenItems) -> Floats:
        return points_of(items.state, items.attributes, self.terms)

    @cached
    def rows(self) -> Integers:
        """The pool's row at each position."""
        return self.rows_by_priority[self._moved_order]

    @cached
    def _moved_order(self) -> Selection:
        if not self.placements:
            return slice(None)
        return self.arrangement.order(self.keys_by_priority)
