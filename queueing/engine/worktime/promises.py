"""The deadlines that items were given outright: on arrival, or by an event."""

import numpy as np

from core.arrays import Flags, Floats
from core.caching import cached
from queueing.engine.ranking.facts import Facts

DUE = "due_at"


class Promises:
    """Arrays have an element for each of the facts' items, which is NaN if it has no such one."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._on_arrival = facts.items[DUE] if DUE in facts.items else np.full(len(facts), np.nan)

    @cached
    def latest(self) -> Floats:
        if DUE not in self._facts.events or not len(self._facts.events):
            return self._on_arrival
        return self._facts.overlaid(self._on_arrival, self._facts.events[DUE])

    @cached
    def has_any(self) -> Flags:
        return ~np.isnan(self.latest)

    @cached
    def own(self) -> Floats:
        """The first that is no extension, even if it came after the item. It replaces a target."""
        if not self._some_came_later:
            return self._on_arrival
        extends = self._facts.events["kind"].where(lambda kind: kind.startswith("exten"))
        return self._or_first_among(self._on_arrival, ~extends)

    @cached
    def first(self) -> Floats:
        """Its own, or else its first extension."""
        if not self._some_came_later:
            return self._on_arrival
        return self._or_first_among(self.own, events=True)

    @cached
    def _some_came_later(self) -> bool:
        return bool((np.isnan(self._on_arrival) & self.has_any).any())

    def _or_first_among(self, deadlines: Floats, events: Flags | bool) -> Floats:
        facts = self._facts
        latest_first = np.flatnonzero(events & ~np.isnan(facts.events[DUE]))[::-1]
        first_given = np.full(len(facts), np.nan)
        first_given[facts.event_rows[latest_first]] = facts.events[DUE][latest_first]
        return np.where(np.isnan(deadlines), first_given, deadlines)
