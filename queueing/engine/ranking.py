"""The one ranking function, behind the live board, views of the past and the `rank` command."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from queueing.engine.conditions import Test
from queueing.engine.placement import Arrangement, Placement
from scoring.ml.arrays import Floats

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


@dataclass(frozen=True)
class Term:
    """A rule, ready to apply."""

    name: str
    weight: float
    signal: Signal | None = None
    tests: Sequence[Test] = ()

    def points(self, state: pd.DataFrame, attributes: pd.DataFrame) -> Floats:
        points = np.full(len(state), float(self.weight))
        if self.signal:
            points *= np.nan_to_num(np.asarray(self.signal.measure(state), dtype=float))
        for test in self.tests:
            points *= test.passes(attributes)
        return points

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
    """One list, with the first item to work on at the top of every frame and array."""

    state: pd.DataFrame
    """What the job knows about each item at the moment, with its `rank` and `priority`."""
    attributes: pd.DataFrame
    terms: Sequence[Term]
    points: Floats
    """A row for each item and a column for each term. A row adds up to the item's priority."""
    arrangement: Arrangement

    def reasons(self, positions: Any = slice(None)) -> list[list[str]]:
        """The terms that matter most to each item, in words."""
        sizes = np.abs(self.points[positions])
        strongest = np.argsort(-sizes, axis=1, kind="stable")[:, :MOST_REASONS]
        sizes = np.take_along_axis(sizes, strongest, axis=1)
        enough = (sizes > 0) & (sizes >= np.minimum(sizes[:, :1], LEAST_POINTS_FOR_A_REASON))
        rows = self.state.iloc[positions].itertuples()
        return [
            [self.terms[term].words(row) for term, counts in zip(terms, counted, strict=True) if counts] or [NO_REASON]
            for row, terms, counted in zip(rows, strongest.tolist(), enough.tolist(), strict=True)
        ]


def rank(
    state: pd.DataFrame, attributes: pd.DataFrame, terms: Sequence[Term], placements: Sequence[Placement] = ()
) -> Ranking:
    """Highest priority first. Ties go to the lowest `tie_break`, and then to whichever was loaded first."""
    points = np.zeros((len(state), len(terms)))
    for column, term in enumerate(terms):
        points[:, column] = term.points(state, attributes)
    priority = points.sum(axis=1)
    order = np.lexsort((state.index, state["tie_break"], -priority))
    arrangement = Arrangement(state.index[order].tolist(), placements)
    order = state.index.get_indexer(arrangement.order)
    ranked = state.iloc[order].assign(rank=np.arange(1, len(order) + 1), priority=priority[order])
    return Ranking(ranked, attributes.iloc[order], terms, points[order], arrangement)
