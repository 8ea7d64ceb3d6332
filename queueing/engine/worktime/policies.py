"""A queue's calendar and targets, and which target each item gets.

Deadlines from targets are worked out and never stored. So that a change cannot alter whether a
finished item was late, the policy that it replaces is kept for the items that had finished.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from math import inf
from typing import NotRequired, TypedDict

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.caching import cached
from core.text import Text
from core.units import HOUR
from queueing.engine.ranking.conditions import OPERATORS
from queueing.engine.worktime.calendars import ROUND_THE_CLOCK, Calendar, calendar_of

NO_TARGET = -1


class CalendarData(TypedDict):
    zone: str
    hours: str
    holidays: str


class TargetData(TypedDict):
    attribute: str
    value: str
    hours: float
    calendar: CalendarData | None


class PolicyData(TypedDict):
    """As it is stored."""

    calendar: CalendarData | None
    targets: list[TargetData]
    replaced_at: NotRequired[float]
    last_item: NotRequired[int]
    """The highest key when it was replaced. History that is loaded later never knew it."""


@dataclass(frozen=True)
class Target:
    attribute: str
    """Blank if it fits every item."""
    value: str
    seconds: float
    calendar: Calendar


@dataclass(frozen=True)
class Policy:
    calendar: Calendar = ROUND_THE_CLOCK
    targets: Sequence[Target] = ()
    replaced_at: float = inf
    last_item: float = inf

    @classmethod
    def from_data(cls, data: PolicyData) -> "Policy":
        calendar = calendar_from(data["calendar"])
        targets = []
        for target in data["targets"]:
            its_calendar = calendar_from(target["calendar"] or data["calendar"])
            seconds = round(target["hours"] * HOUR)
            targets.append(Target(target["attribute"], target["value"], seconds, its_calendar))
        return cls(calendar, targets, data.get("replaced_at", inf), data.get("last_item", inf))


@dataclass(frozen=True, eq=False)
class Timekeeping:
    """All that it takes, besides their facts, to run the clocks of a queue's items."""

    opened: str
    endings: Sequence[str]
    text_names: Sequence[str] = ()
    """The items' own columns that a target can test."""
    takes_holds: bool = False
    policies: Sequence[Policy] = field(default_factory=lambda: [Policy()])
    """Oldest first. The last is in force."""

    @property
    def calendar(self) -> Calendar:
        """The queue's."""
        return self.policies[-1].calendar

    @cached
    def targets(self) -> list[Target]:
        """Those of every policy."""
        return [target for policy in self.policies for target in policy.targets]

    @cached
    def calendars(self) -> list[Calendar]:
        """The queue's comes first."""
        return list(dict.fromkeys([self.calendar, *(target.calendar for target in self.targets)]))

    @property
    def has_calendars(self) -> bool:
        return not all(calendar.is_always_open for calendar in self.calendars)

    def as_of_today(self) -> "Timekeeping":
        """For items that no earlier policy knew."""
        return replace(self, policies=self.policies[-1:])

    def targets_for(
        self,
        keys: Integers,
        ended: Floats,
        values: Callable[[str], Text],
        wanted: Flags,
        has_deadline: Flags,
    ) -> Integers:
        """Each wanted item's place in `targets`, given the values of any attribute.

        One that finished with no target and no other deadline takes the first that fits it later.
        """
        first_policy = self._first_policy(keys, ended)
        values = cache(values)
        lacking = wanted
        chosen = np.full(len(keys), NO_TARGET)
        places = count()
        for number, policy in enumerate(self.policies):
            is_its_turn = (first_policy == number) | ((first_policy < number) & ~has_deadline)
            for target, place in zip(policy.targets, places, strict=False):
                fits = lacking & is_its_turn
                if target.attribute and fits.any():
                    fits &= OPERATORS["is"].test(values(target.attribute), target.value)
                chosen[np.flatnonzero(fits)] = place
                lacking = lacking & ~fits
        return chosen

    def _first_policy(self, keys: Integers, ended: Floats) -> Integers | int:
        """The one that was in force once an item had both finished and been loaded."""
        former = self.policies[:-1]
        if not former or np.isnan(ended).all():
            return len(former)
        # NaN sorts last, which gives an open item today's.
        by_time = np.searchsorted([policy.replaced_at for policy in former], ended)
        by_key = np.searchsorted([policy.last_item for policy in former], keys)
        return np.maximum(by_time, by_key)


def calendar_from(data: CalendarData | None) -> Calendar:
    if data is None:
        return ROUND_THE_CLOCK
    return calendar_of(data["zone"], data["hours"], data["holidays"])
