"""Who could take an order: people who are available, have room, and can do it."""

import re
from collections import defaultdict
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.columns import Columns
from core.spelling import canonical
from core.text import Text
from queueing.engine.wording import stands_alone
from queueing.engine.worktime.calendars import ROUND_THE_CLOCK, Calendar
from queueing.orders.staffing.experience import Experience

ORDERS_THAT_PROVE_A_SKILL = 3
MOST_VALUES = 200
SUGGESTIONS = 5
NOBODY = -1


@dataclass(frozen=True)
class Person:
    reference: str
    name: str = ""
    skills: str = ""
    available_from: str = ""
    available_until: str = ""
    capacity: float | None = None
    calendar: Calendar = ROUND_THE_CLOCK


@dataclass(frozen=True)
class Suggestion:
    assignee: str
    name: str
    reasons: list[str]


class Staff:
    """Everybody on a roster, as they stand at one moment.

    Arrays have an element for each of them.
    """

    def __init__(
        self,
        roster: list[Person],
        experience: Experience,
        in_hand: Text,
        labels: list[str],
        at: float,
        zone: str,
    ) -> None:
        """`in_hand` holds the assignee of each open order, by id or by name.

        `labels` are the attributes to match.
        """
        self._roster = roster
        self._experience = experience
        self._labels = labels
        self._called = {canonical(person.name): place for place, person in enumerate(roster)}
        self._called |= {canonical(person.reference): place for place, person in enumerate(roster)}
        self._skilled_in: defaultdict[str, list[int]] = defaultdict(list)
        for place, person in enumerate(roster):
            for skill in _listed(person.skills):
                self._skilled_in[skill].append(place)

        now = f"{datetime.fromtimestamp(at, ZoneInfo(zone)):%Y-%m-%d %H:%M:%S}"
        calendars = {person.calendar for person in roster}
        at_work = {calendar for calendar in calendars if calendar.is_open_at(at)}
        available = [person.calendar in at_work and is_available(person, now) for person in roster]
        self._is_available = np.array(available, dtype=bool)
        self._capacity = np.array([person.capacity for person in roster], dtype=float)
        self._in_hand = self._count(in_hand)
        self._can_do: dict[tuple[str, str], Flags] = {}

    def people(self, assignees: Text) -> Integers:
        """Each one's place in the roster."""
        places = [self._called.get(word, NOBODY) for word in assignees.vocabulary.canonical]
        return assignees.pick(places, NOBODY, np.int64)

    def holding(self, people: Integers) -> "Staff":
        """The same staff with other orders in hand, given the place of each order's assignee."""
        staff = copy(self)
        staff._in_hand = self._tally(people)
        return staff

    def nobody_for(self, attributes: Columns) -> Flags:
        """Orders with the same needs get the same answer, so it is worked out once for each mix."""
        skills = self._skills_needed(attributes)
        mix = np.zeros(len(attributes), dtype=np.int64)
        for text in skills.arrays.values():
            assert isinstance(text, Text)
            combined = mix * (len(text.vocabulary) + 1) + text.codes + 1
            _, mix = np.unique(combined, return_inverse=True)
        examples = np.zeros(mix.max(initial=-1) + 1, dtype=np.int64)
        examples[mix] = np.arange(len(mix))
        lacking = [not self._suitable(needs).any() for needs in skills.take(examples).filled()]
        return np.array(lacking, dtype=bool)[mix]

    @property
    def references(self) -> list[str]:
        return [person.reference for person in self._roster]

    def suggestions(self, attributes: Columns, among: Flags | bool = True) -> list[Suggestion]:
        """For the one order in `attributes`.

        Those who have done most like it, and on time, come first.
        """
        [values] = attributes.filled()
        [needs] = self._skills_needed(attributes).filled()
        done = self._count(self._experience.assignee)
        on_time = self._count(self._experience.assignee[self._experience.was_on_time])
        alike = {}
        for name in self._labels:
            if name in values and np.isnan(attributes[name].numbers[0]):
                who = self._experience.assignees_of(name, canonical(values[name]))
                alike[values[name]] = self._count(who)

        merit = np.ones(len(self._roster))
        for counts in alike.values():
            merit += np.log1p(counts)
        merit *= (on_time + 4) / (done + 5) / (1 + self._in_hand / 4)
        by_merit = np.argsort(-merit, kind="stable")
        best = by_merit[(self._suitable(needs) & among)[by_merit]][:SUGGESTIONS].tolist()
        return [self._describe(place, needs, alike, done[place], on_time[place]) for place in best]

    def _describe(
        self,
        place: int,
        needs: dict[str, str],
        alike: dict[str, Floats],
        done: float,
        on_time: float,
    ) -> Suggestion:
        person = self._roster[place]
        reasons = []
        needed_and_listed = set(needs.values()).intersection(_listed(person.skills))
        skills = [value for value in alike if canonical(value) in needed_and_listed]
        if skills:
            reasons.append(f"Skilled in {', '.join(skills)}")
        if done:
            # The value that is rarest among all orders says most about who is suited.
            familiar = [value for value, counts in alike.items() if counts[place]]
            familiar = list(filter(stands_alone, familiar))
            rarest = min(familiar, key=lambda value: alike[value].sum(), default=None)
            like_it = f", {alike[rarest][place]:.0f} of them {rarest}" if rarest else ""
            reasons.append(f"{done:.0f} done lately{like_it}; {on_time / done:.0%} on time")
        room = "" if person.capacity is None else f" of {person.capacity:g}"
        reasons.append(f"{self._in_hand[place]:.0f}{room} in hand")
        return Suggestion(person.reference, person.name or person.reference, reasons)

    def _skills_needed(self, attributes: Columns) -> Columns:
        """An order needs those of its values that anybody lists as a skill."""
        needed = {}
        for name in self._labels:
            values = attributes.text(name).vocabulary.canonical
            if not self._skilled_in.keys().isdisjoint(values):
                text = attributes[name].in_one_spelling()
                needed[name] = text.blanked(~text.is_one_of(self._skilled_in))
        return Columns(attributes.keys, needed)

    def _suitable(self, needs: dict[str, str]) -> Flags:
        suitable = self._is_available & ~(self._in_hand >= self._capacity)
        for attribute, skill in needs.items():
            if (attribute, skill) not in self._can_do:
                done = self._count(self._experience.assignees_of(attribute, skill))
                can_do = done >= ORDERS_THAT_PROVE_A_SKILL
                can_do[self._skilled_in[skill]] = True
                self._can_do[attribute, skill] = can_do
            suitable = suitable & self._can_do[attribute, skill]
        return suitable

    def _count(self, assignees: Text) -> Floats:
        """How many of some orders each person has."""
        return self._tally(self.people(assignees))

    def _tally(self, people: Integers) -> Floats:
        return np.bincount(people[people != NOBODY], minlength=len(self._roster)).astype(float)


def labels_among(attributes: Columns) -> list[str]:
    """The attributes that have few enough values for one to be a skill."""
    return [name for name in attributes if len(attributes[name].vocabulary) <= MOST_VALUES]


def roster_from(experience: Experience) -> list[Person]:
    """Stands in where no assignees have been loaded: whoever has completed an order lately."""
    assignees = dict.fromkeys(experience.assignee.tolist())
    return [Person(assignee) for assignee in assignees if assignee]


def _listed(skills: str) -> list[str]:
    return [canonical(skill.strip()) for skill in re.split(r"[,;|\n]", skills) if skill.strip()]


def is_available(person: Person, now: str) -> bool:
    """By the site's clock. A bound is a time of every day, a whole date, or one moment."""
    start = person.available_from
    end = person.available_until

    def reading(bound: str) -> str:
        return now[11:16] if len(bound) == len("09:00") else now[: len(bound)]

    is_last_day = len(end) == len("2025-03-31") and reading(end) == end
    has_begun = not start or reading(start) >= start
    has_not_ended = not end or reading(end) < end or is_last_day
    is_overnight = len(start) == len(end) == len("09:00") and end <= start
    if is_overnight:
        return has_begun or has_not_ended
    return has_begun and has_not_ended
