"""Replaying past days at a fixed effort, to count what each way of ranking would have caught."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.columns import Array, Columns
from core.text import Text
from queueing.engine.ranking.priority import Term, in_order

RESAMPLES = 2000
DRAWS = 8
DAYS_IN_A_BLOCK = 7
LEAST_BLOCKS = 8


@dataclass(frozen=True)
class Mornings:
    """Each morning's candidates: the open items that there was still time to save, and whose outcome is now known."""

    rows: pd.DataFrame
    """`day`, `item`, `outcome` and `tie_break`, then each signal's value and each simple rule's score."""
    attributes: pd.DataFrame
    """What conditions can test, as it was on the day."""
    days: int
    turns: float
    """How many items staff act on in a day."""

    def priority(self, terms: Sequence[Term], signal_names: dict[int, str]) -> Floats:
        priority = np.zeros(len(self.rows))
        for term in terms:
            measure = self.signal(signal_names[id(term.signal)]) if term.signal else 1.0
            priority += term.weight * measure * term.applies(self._testable, self._testable)
        return priority

    def signal(self, name: str) -> Floats:
        """A stored replay may be older than a signal, which it then never saw."""
        return self.rows[name].to_numpy(float) if name in self.rows else np.zeros(len(self.rows))

    def picks(self, score: Floats, tie_break: Floats | None = None) -> Integers:
        """The rows that staff act on, going down each day's list and never taking an item twice."""
        codes, items = self._codes, self.rows["item"].to_numpy()
        tie_break = self.rows["tie_break"].to_numpy() if tie_break is None else tie_break
        acted, credit, picks = np.zeros(len(codes) + 1, dtype=bool), 0.0, [np.array([], dtype=np.int64)]
        for start, end in zip(self._starts, self._starts[1:], strict=False):
            turns, credit = divmod(credit + self.turns, 1)
            rows = start + np.flatnonzero(~acted[codes[start:end]])
            if 0 < turns < len(rows):
                rows = rows[score[rows] >= np.partition(score[rows], -int(turns))[-int(turns)]]
            picks.append(rows[in_order(score[rows], tie_break[rows], items[rows])[: int(turns)]])
            acted[codes[picks[-1]]] = True
        return np.concatenate(picks)

    def caught_by_day(self, score: Floats, tie_break: Floats | None = None) -> Floats:
        picks = self.picks(score, tie_break)
        return np.bincount(
            self.rows["day"].to_numpy()[picks], self.rows["outcome"].to_numpy()[picks], self.days
        ).astype(float)

    def caught_with_ties_by_lot(self, score: Floats, draws: int = DRAWS) -> Floats:
        """The mean of some draws. The order in which items were loaded would be a rule of its own."""
        random = np.random.default_rng(0)
        return np.mean([self.caught_by_day(score, random.random(len(score))) for _ in range(draws)], axis=0)

    def at_effort(self, times: float) -> Self:
        return replace(self, turns=self.turns * times)

    @property
    def catchable(self) -> int:
        return int(self.rows["item"][self.rows["outcome"] > 0].nunique())

    def to_bytes(self) -> bytes:
        columns = [column.astype("category").array for _, column in self.attributes.items()]
        outline = {
            "rows": list(self.rows),
            "attributes": {name: own.categories.tolist() for name, own in zip(self.attributes, columns, strict=True)},
            "days": self.days,
            "turns": self.turns,
        }
        arrays = [*(column.to_numpy() for _, column in self.rows.items()), *(own.codes for own in columns)]
        np.savez_compressed(
            file := io.BytesIO(), *arrays, outline=np.frombuffer(json.dumps(outline).encode(), np.uint8)
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stored = np.load(io.BytesIO(data))
        outline, arrays = json.loads(stored["outline"].tobytes()), (stored[f"arr_{n}"] for n in range(len(stored)))
        rows = pd.DataFrame({name: next(arrays) for name in outline["rows"]})
        attributes = {
            name: pd.Categorical.from_codes(next(arrays), pd.Index(values, dtype=object))
            for name, values in outline["attributes"].items()
        }
        return cls(rows, pd.DataFrame(attributes, index=rows.index), outline["days"], outline["turns"])

    @cached_property
    def _testable(self) -> Columns:
        columns: dict[str, Array] = {}
        for name, column in self.attributes.items():
            is_a_measure = pd.api.types.is_float_dtype(pd.Index(column.array.categories.tolist()))
            columns[name] = column.to_numpy(float) if is_a_measure else Text.from_series(column)
        return Columns(self.rows.index.to_numpy(), columns)

    @cached_property
    def _starts(self) -> list[int]:
        return np.searchsorted(self.rows["day"].to_numpy(), np.arange(self.days + 1)).tolist()

    @cached_property
    def _codes(self) -> Integers:
        return pd.factorize(self.rows["item"].to_numpy())[0]


def interval(by_day: Floats) -> list[int]:
    """The 95% interval of a total. Whole weeks are resampled where there are enough, because trouble comes in runs."""
    size = DAYS_IN_A_BLOCK if len(by_day) >= LEAST_BLOCKS * DAYS_IN_A_BLOCK else 1
    blocks = np.bincount(np.arange(len(by_day)) // size, by_day)
    totals = np.random.default_rng(0).choice(blocks, (RESAMPLES, len(blocks))).sum(axis=1)
    return [round(bound) for bound in np.quantile(totals, [0.025, 0.975])]


def best_weights(mornings: Mornings, fixed: Floats, measures: Floats, start: Floats, steps: Sequence[float]) -> Floats:
    """Changes one weight at a time while that clearly helps. `measures` has a column for each weight."""
    # Three efforts at once, so that the search follows a slope and not the luck of one cut-off.
    efforts = [mornings.at_effort(times) for times in (0.5, 1, 2)]

    def caught(weights: Floats) -> float:
        priority = fixed + measures @ weights
        return sum(own.caught_by_day(priority).sum() / np.sqrt(own.turns / mornings.turns) for own in efforts)

    weights, best = start, caught(start)
    for step in steps:
        for place in np.flatnonzero(measures.any(axis=0)):
            for change in (step, -step):
                trial = weights.copy()
                trial[place] = max(trial[place] + change, min(start[place], 0))
                if (own := caught(trial)) > best + np.sqrt(best) / 4:
                    weights, best = trial, own
                    break
    return weights
