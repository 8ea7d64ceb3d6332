"""The one ranking function, behind the live board, the API, views of the past and the replay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from queueing.engine.ranking.conditions import Test
from queueing.engine.ranking.moves import Arrangement, Placement

MOST_REASONS = 3
LEAST_POINTS_FOR_A_REASON = 1.0
NO_REASON = "Nothing raises it yet"


@dataclass(frozen=True)
class Signal:
    """A live measure of an item, from 0 to 1."""

    title: str
    meaning: str
    measure: Callable[[pd.DataFrame], Any]
    words: Callable[[Any], str]
    """Says it in the operator's words, given one row of the state."""

    def values(self, state: pd.DataFrame) -> Floats:
        values = np.asarray(self.measure(state), dtype=float)
        return np.where(np.isnan(values), 0, values)


@dataclass(frozen=True)
class Term:
    """A rule, ready to apply."""

    name: str
    weight: float
    signal: Signal | None = None
    tests: Sequence[Test] = ()

    def points(self, state: pd.DataFrame, attributes: pd.DataFrame) -> Floats:
        measure = self.signal.values(state) if self.signal else np.ones(len(state))
        return self.weight * measure * self.applies(state, attributes)

    def applies(self, state: pd.DataFrame, attributes: pd.DataFrame) -> Any:
        """A condition tests an attribute, or else one of the queue's own measures."""
        passed = [test.passes(attributes if test.attribute in attributes else state) for test in self.tests]
        return np.all(passed, axis=0) if passed else True

    def words(self, row: Any) -> str:
        if self.signal and not self.tests and self.weight >= 0:
            return self.signal.words(row)
        effect = f"{self.name}: {'lowered' if self.weight < 0 else 'raised'}"
        return f"{effect} ({self.signal.words(row)})" if self.signal else effect

    def detail(self, row: Any) -> str:
        """Why it applies, for a reader who can already see its name and its points."""
        return "; ".join([*([self.signal.words(row)] if self.signal else []), *map(str, self.tests)])


@dataclass(frozen=True)
class Ranking:
    """One list. A position counts from 0 at its top. Rows are only put in order when they are asked for."""

    unranked_state: pd.DataFrame
    unranked_attributes: pd.DataFrame
    terms: Sequence[Term]
    unranked_points: Floats
    """A row for each item and a column for each term. A row adds up to the item's priority."""
    by_priority: Integers
    placements: Sequence[Placement]

    def __len__(self) -> int:
        return len(self.by_priority)

    @cached_property
    def order(self) -> Integers:
        """The unranked row at each position."""
        if not self.placements:
            return self.by_priority
        items = pd.Index(self._keys[self.by_priority])
        mentioned = items.get_indexer([item for move in self.placements for item in move.items])
        # Moves cannot disturb the rows below the last one that they mention.
        depth = mentioned.max() + 1
        moved = items.get_indexer(Arrangement(items[:depth].tolist(), self.placements).order)
        return np.concatenate([self.by_priority[moved], self.by_priority[depth:]])

    @cached_property
    def items(self) -> Integers:
        return self._keys[self.order]

    @cached_property
    def state(self) -> pd.DataFrame:
        """What the job knows about each item at the moment, with its `rank` and `priority`."""
        return self.rows(np.arange(len(self)))[0]

    @cached_property
    def attributes(self) -> pd.DataFrame:
        return self.unranked_attributes.take(self.order)

    @property
    def arrangement(self) -> Arrangement:
        return Arrangement(self._keys[self.by_priority].tolist(), self.placements)

    def rows(self, positions: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The state and the attributes at some positions."""
        positions = np.asarray(positions, dtype=np.int64)
        rows = self.order[positions]
        state = self.unranked_state.take(rows).assign(rank=positions + 1, priority=self.points(positions).sum(axis=1))
        return state, self.unranked_attributes.take(rows)

    def points(self, positions: Any) -> Floats:
        return self.unranked_points[self.order[positions]]

    def position_of(self, item: int) -> int | None:
        found = np.flatnonzero(self.items == item)
        return int(found[0]) if found.size else None

    def reasons(self, state: pd.DataFrame) -> list[list[str]]:
        """For some of its rows, the terms that matter most, in words."""
        sizes = np.abs(self.points(state["rank"].to_numpy() - 1))
        strongest = np.argsort(-sizes, axis=1, kind="stable")[:, :MOST_REASONS]
        sizes = np.take_along_axis(sizes, strongest, axis=1)
        enough = (sizes > 0) & (sizes >= np.minimum(sizes[:, :1], LEAST_POINTS_FOR_A_REASON))
        return [
            [self.terms[term].words(row) for term, counts in zip(terms, counted, strict=True) if counts] or [NO_REASON]
            for row, terms, counted in zip(state.itertuples(), strongest.tolist(), enough.tolist(), strict=True)
        ]

    @property
    def _keys(self) -> Integers:
        return self.unranked_state.index.to_numpy()


def points_of(state: pd.DataFrame, attributes: pd.DataFrame, terms: Sequence[Term]) -> Floats:
    points = np.zeros((len(terms), len(state)))
    for row, term in enumerate(terms):
        points[row] = term.points(state, attributes)
    return points.T


def in_order(priority: Floats, tie_break: Floats, items: Integers) -> Integers:
    """Highest priority first. Ties go to the lowest `tie_break`, and then to whichever was loaded first."""
    order = np.argsort(-priority)
    # Sorting by three keys is several times slower, so only the rows that tie get it.
    same = priority[order][1:] == priority[order][:-1]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same)) if same.any() else order[:0]
    rows = order[tied]
    order[tied] = rows[np.lexsort((items[rows], tie_break[rows], -priority[rows]))]
    return order


def rank(
    state: pd.DataFrame,
    attributes: pd.DataFrame,
    terms: Sequence[Term],
    placements: Sequence[Placement] = (),
    among: Flags | None = None,
) -> Ranking:
    rows = np.arange(len(state)) if among is None else np.flatnonzero(among)
    points = points_of(state, attributes, terms) if rows.size else np.zeros((0, len(terms)))
    order = in_order(points.sum(axis=1)[rows], state["tie_break"].to_numpy()[rows], state.index.to_numpy()[rows])
    return Ranking(state, attributes, terms, points, rows[order], placements)
