"""An item as it stood at a moment: its values, how they had changed, and what had happened to it.

Nothing dated after the moment is looked at, so one function serves training, live scoring and the past.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.clock import by_the_clock, local_times
from core.spelling import canonical
from core.units import DAY, HOUR
from queueing.engine.ranking.facts import CLOSED, REOPENED, Facts
from scoring.ml.attributes.values import numbers_in, times_in
from scoring.ml.timeline import STRETCH

LEVELS = {"lowest": 0, "trivial": 0, "low": 1, "minor": 1, "medium": 2, "moderate": 2, "normal": 2}
LEVELS |= {"high": 3, "major": 3, "highest": 4, "critical": 4, "urgent": 4, "blocker": 5}
LEVEL_NUMBER = re.compile(r"(?:p|s|sev|severity|level)?[ -]?(\d+(?:\.\d+)?)(?:\D.*)?")
ORDERED_SHARE = 0.9
LEAST_TO_JUDGE = 10
FINAL_SHARE = 0.8


@dataclass(frozen=True)
class Plan:
    """Which attributes and kinds of event a model reads, and how."""

    zone: str
    numbers: list[str]
    times: list[str]
    categories: list[str]
    changing: list[str]
    ordered: list[str]
    """Those whose values have a direction, as severities do."""
    final: list[str]
    """Those that items arrived with in their final state. Only their events are believed."""
    kinds: list[str]


@dataclass(frozen=True)
class Trail:
    """One attribute after each step. Codes are places in `values`, and -1 is a blank."""

    values: pd.Index
    current: Integers
    first: Integers
    changes: Integers


class Story:
    """Each item's arrival and then its events, as one sorted list of steps."""

    def __init__(self, facts: Facts, opened: str) -> None:
        facts = replace(facts, events=updates(facts.events))
        self.facts, self.opened = facts, facts.column(opened)
        events, count = facts.events, len(facts.items)
        rows = np.append(np.arange(count), facts.rows(pd.Index(events["item"])))
        times = np.append(self.opened, np.maximum(events["at"].to_numpy(), self.opened[rows[count:]]))
        self._order = np.argsort(rows * STRETCH + times.astype(np.int64), kind="stable")
        self._rows, self.times = rows[self._order], times[self._order]
        self._keys = self._rows * STRETCH + self.times.astype(np.int64)
        self.arrivals: Integers = np.searchsorted(self._rows, np.arange(count))
        self.spelt: dict[str, str] = {}
        """How the values that features hold in lower case were really written."""
        self._trails: dict[tuple[str, bool], Trail] = {}

    def steps_at(self, rows: Integers, at: Floats) -> Integers:
        """The last step of each item up to its moment."""
        found = np.searchsorted(self._keys, rows * STRETCH + np.floor(at).astype(np.int64), side="right") - 1
        return np.maximum(found, self.arrivals[rows])

    def of_events(self, values: np.ndarray, blank: object) -> np.ndarray:
        """A value for each event, laid out by step."""
        return np.append(np.full(len(self.opened), blank, dtype=values.dtype), values)[self._order]

    def so_far(self, happens: np.ndarray, rows: Integers, steps: Integers) -> Floats:
        total = np.cumsum(happens, dtype=float)
        return total[steps] - total[self.arrivals[rows]]

    @cached_property
    def names(self) -> list[str]:
        return sorted({*self.facts.attributes, *self._changes})

    @cached_property
    def kinds(self) -> Trail:
        return self._trail(np.full(len(self.opened), np.nan, dtype=object), self.facts.events["kind"].to_numpy(object))

    @cached_property
    def kind_of_step(self) -> Integers:
        return np.where(
            pd.notna(self.of_events(self.facts.events["kind"].to_numpy(object), np.nan)), self.kinds.current, -1
        )

    def trail(self, name: str, *, from_arrival: bool = True) -> Trail:
        if (name, from_arrival) not in self._trails:
            arrived, changed = (frame.reindex(columns=[name])[name] for frame in (self.facts.attributes, self._changes))
            arrived = arrived if from_arrival else pd.Series(np.nan, index=arrived.index)
            self._trails[name, from_arrival] = self._trail(arrived.to_numpy(object), changed.to_numpy(object))
        return self._trails[name, from_arrival]

    def values(self, name: str, steps: Integers, *, from_arrival: bool = True) -> pd.Series:
        trail = self.trail(name, from_arrival=from_arrival)
        return pd.Series(pd.Categorical.from_codes(trail.current[steps], trail.values), name=name)

    def last_steps(self) -> Integers:
        return np.append(self.arrivals[1:], len(self._keys)) - 1

    def arrives_final(self, name: str) -> bool:
        """Whether items came with the value that their events only reach in the end, as in a late export."""
        if name not in self.facts.attributes:
            return False
        whole, logged, last = self.trail(name), self.trail(name, from_arrival=False), self.last_steps()
        arrived = whole.current[self.arrivals]
        moved = (arrived >= 0) & (logged.current[last] != logged.first[last])
        return bool(moved.sum() >= LEAST_TO_JUDGE and np.mean((arrived == whole.current[last])[moved]) >= FINAL_SHARE)

    @cached_property
    def _changes(self) -> pd.DataFrame:
        return pd.DataFrame(self.facts.events["attributes"].tolist(), index=range(len(self.facts.events)), dtype=object)

    def _trail(self, arrived: np.ndarray, changed: np.ndarray) -> Trail:
        codes, spellings = pd.factorize(np.append(arrived, changed)[self._order])
        plain = np.array([canonical(value) for value in spellings], dtype=object)
        same, values = pd.factorize(plain, sort=True)
        self.spelt.update(zip(plain, spellings, strict=True))
        codes, steps = np.append(same, -1)[codes], np.arange(len(codes))
        start = self.arrivals[self._rows]
        current = codes[np.maximum.accumulate(np.where(codes >= 0, steps, start))]
        before = np.where(steps == start, -1, np.roll(current, 1))
        first = codes[np.maximum.accumulate(np.where(before < 0, steps, start))]
        changes = np.cumsum((current != before) & (before >= 0))
        return Trail(pd.Index(values, dtype=object), current, first, changes - changes[start])


def updates(events: pd.DataFrame) -> pd.DataFrame:
    return events[~events["kind"].isin([CLOSED, REOPENED])]


def levels(values: pd.Index) -> Floats:
    """Where each value stands on its scale, such as 2 for "2 - Medium" or for "P2". The last is for a blank."""
    numbers = (
        float(found[1]) if (found := LEVEL_NUMBER.fullmatch(value)) else LEVELS.get(value, np.nan) for value in values
    )
    return np.array([*numbers, np.nan])


def is_ordered(trail: Trail) -> bool:
    return bool(np.isfinite(levels(trail.values)[trail.current[trail.current >= 0]]).mean() >= ORDERED_SHARE)


def features(story: Story, rows: Integers, at: Floats, plan: Plan) -> Iterator[tuple[str, object]]:
    """Each is named `topic/detail`."""
    steps = story.steps_at(rows, at)
    opened = local_times(story.opened[rows], plan.zone)
    yield "age/log hours", np.log1p((at - story.opened[rows]).clip(0) / HOUR)
    yield "silence/log hours", np.log1p((at - story.times[steps]).clip(0) / HOUR)
    yield "updates/so far", np.log1p(steps - story.arrivals[rows])
    yield "updates/in the last day", np.log1p(steps - story.steps_at(rows, at - DAY))
    yield "opened/time of day", pd.Categorical(opened.hour // 4).rename_categories(str)
    yield "opened/weekday", pd.Categorical(opened.day_of_week).rename_categories(str)
    if plan.kinds:
        yield "last event/", pd.Categorical.from_codes(story.kinds.current[steps], story.kinds.values)
    for kind, code in zip(plan.kinds, story.kinds.values.get_indexer(plan.kinds), strict=True):
        yield f"event/{kind}", np.log1p(story.so_far((story.kind_of_step == code) & (code >= 0), rows, steps))
    for name in [*plan.numbers, *plan.times, *plan.categories]:
        values = story.values(name, steps, from_arrival=name not in plan.final)
        if name in plan.times:
            yield f"time/{name}", np.arcsinh((times_in(values) - by_the_clock(at, plan.zone)) / HOUR)
        else:
            yield f"attribute/{name}", numbers_in(values) if name in plan.numbers else values.array
    for name in plan.changing:
        trail = story.trail(name, from_arrival=name not in plan.final)
        yield f"changes/{name}", np.log1p(trail.changes[steps])
        if name in plan.ordered:
            scale = levels(trail.values)
            yield f"direction/{name}", np.nan_to_num(np.sign(scale[trail.current[steps]] - scale[trail.first[steps]]))
