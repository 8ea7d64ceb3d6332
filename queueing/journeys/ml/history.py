"""Each item's arrival and then its events, as one sorted list of steps."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.caching import cached
from core.text import BLANK, Text, Vocabulary
from queueing.engine.ranking.facts import TAKEN_BACK, Facts
from scoring.ml.timeline import sort_keys

LEAST_TO_JUDGE = 10
FINAL_SHARE = 0.8
ASSIGNEE = "assignee"


@dataclass(frozen=True)
class Trail:
    """One attribute at each step, as codes of its canonical values."""

    vocabulary: Vocabulary
    given: Integers
    """What the step itself says, if anything."""
    current: Integers
    starts: Integers
    """The step at which each step's item arrived."""

    def at(self, steps: Integers) -> Text:
        return Text(self.current[steps], self.vocabulary)

    @cached
    def first(self) -> Integers:
        """The first value that the item has had so far."""
        steps = np.arange(len(self.given))
        had_none = np.where(self._before == BLANK, steps, self.starts)
        return self.given[np.maximum.accumulate(had_none)]

    @cached
    def changes(self) -> Integers:
        """How often it has changed so far."""
        total = np.cumsum((self.current != self._before) & (self._before != BLANK))
        return total - total[self.starts]

    @cached
    def _before(self) -> Integers:
        before = np.empty_like(self.current)
        before[1:] = self.current[:-1]
        before[self.starts] = BLANK
        return before


class EventHistory:
    def __init__(self, facts: Facts, opened: str) -> None:
        self.facts = facts if facts.is_update.all() else facts.with_events(facts.is_update)
        self.opened: Floats = facts.items[opened]
        event_rows = self.facts.event_rows
        rows = np.concatenate([np.arange(len(facts)), event_rows])
        event_times = np.maximum(self.facts.events["at"], self.opened[event_rows])
        times = np.concatenate([self.opened, event_times])
        keys = sort_keys(rows, times)
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]
        self.times: Floats = times[self._order]
        rows = rows[self._order]
        self.arrivals: Integers = np.searchsorted(rows, np.arange(len(facts)))
        """Each item's first step."""
        self._starts = self.arrivals[rows]
        self.spelt: dict[str, str] = {}
        """How the values that features hold in lower case were really written."""
        self._trails: dict[tuple[str, bool], Trail] = {}

    def steps_at(self, rows: Integers, at: Floats) -> Integers:
        """The last step of each item up to its moment."""
        found = self._keys.searchsorted(sort_keys(rows, at), side="right") - 1
        return np.maximum(found, self.arrivals[rows])

    def last_steps(self) -> Integers:
        return np.append(self.arrivals[1:], len(self._keys)) - 1

    def of_events(self, values: np.ndarray, blank: object) -> np.ndarray:
        """A value for each event, laid out by step."""
        at_arrival = np.full(len(self.opened), blank, dtype=values.dtype)
        return np.concatenate([at_arrival, values])[self._order]

    def so_far(self, happens: Flags, rows: Integers, steps: Integers) -> Integers:
        """How often something had happened to each item by its step."""
        total = happens.cumsum()
        return total[steps] - total[self.arrivals[rows]]

    def last_time(self, happens: Flags, rows: Integers, steps: Integers) -> Floats:
        """When something had last happened to each item by its step, or NaN."""
        happened = np.append(-1, np.flatnonzero(happens))
        last = happened[np.searchsorted(happened, steps, side="right") - 1]
        return np.where(last >= self.arrivals[rows], self.times[last], np.nan)

    @cached
    def names(self) -> list[str]:
        """Of the attributes, among which the assignee counts."""
        names = {*self.facts.attributes, *self.facts.changes}
        if not all(values.is_blank.all() for values in self._values(ASSIGNEE)):
            names.add(ASSIGNEE)
        return sorted(names)

    @cached
    def kinds(self) -> Trail:
        return self._trail(Text.blank(len(self.opened)), self.facts.events["kind"])

    def trail(self, name: str, *, from_arrival: bool = True) -> Trail:
        if (name, from_arrival) not in self._trails:
            arrived, changed = self._values(name)
            if not from_arrival:
                arrived = Text.blank(len(self.opened))
            self._trails[name, from_arrival] = self._trail(arrived, changed)
        return self._trails[name, from_arrival]

    def arrives_final(self, name: str) -> bool:
        """Whether items came with the value that their events end on, as in a late export."""
        first_values, _ = self._values(name)
        if first_values.is_blank.all():
            return False
        whole = self.trail(name)
        logged = self.trail(name, from_arrival=False)
        last = self.last_steps()
        arrived = whole.current[self.arrivals]
        has_moved = (arrived != BLANK) & (logged.current[last] != logged.first[last])
        ends_as_it_arrived = arrived == whole.current[last]
        if has_moved.sum() < LEAST_TO_JUDGE:
            return False
        return bool(ends_as_it_arrived[has_moved].mean() >= FINAL_SHARE)

    def _values(self, name: str) -> tuple[Text, Text]:
        """Those that the items arrived with, and those that their events give."""
        if name == ASSIGNEE:
            return self.facts.items.text(ASSIGNEE), self.facts.events.text(ASSIGNEE)
        return self.facts.attributes.text(name), self.facts.changes.text(name)

    def _trail(self, arrived: Text, changed: Text) -> Trail:
        written = arrived.compact().followed_by(changed)
        self.spelt.update(zip(written.vocabulary.canonical, written.vocabulary.values, strict=True))
        self.spelt[TAKEN_BACK] = "nobody"
        values = written.in_one_spelling()
        given = values.codes[self._order]
        giving = np.where(given == BLANK, self._starts, np.arange(len(given)))
        last_given = np.maximum.accumulate(giving)
        return Trail(values.vocabulary, given, given[last_given], self._starts)
