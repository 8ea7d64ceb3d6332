"""The work that is due, against each assignee's hours, room and usual pace."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from django.utils import timezone

from core.arrays import Floats, Integers
from core.caching import cached
from core.text import Text
from core.units import DAY, HOUR
from operations.overview.ahead.outlook import Outlook
from operations.overview.ahead.parts import Part, heaviest_first, value_groups
from queueing.engine.board import narrowing
from queueing.engine.ranking.facts import Facts
from queueing.engine.ranking.filters import NO_VALUE, Span
from queueing.engine.teams.scope import Scope
from queueing.orders.staffing.staff import NOBODY, Person, Staff, is_available

WEEK = 7 * DAY
WEEKS_OF_PACE = 4
UNASSIGNED = 0


@dataclass(frozen=True)
class Finished:
    """The assignee of each order that was completed in the last weeks on record."""

    assignees: Text
    weeks: float

    @classmethod
    def among(cls, facts: Facts, at: float, scope: Scope) -> "Finished | None":
        """None with less than a week to go by."""
        completed = facts.items.completed_at
        known = completed[completed <= at]
        if not known.size or np.ptp(known) < WEEK:
            return None
        weeks = min(np.ptp(known) / WEEK, WEEKS_OF_PACE)
        is_recent = (completed > known.max() - weeks * WEEK) & (completed <= at)
        facts = facts.until(at)
        assignees = facts.overlaid(facts.items.assignee, facts.events.assignee)
        return cls(assignees[is_recent & scope.covers(facts)], float(weeks))

    @property
    def in_a_week(self) -> float:
        return len(self.assignees) / self.weeks


@dataclass(frozen=True)
class Desk:
    """One assignee's week."""

    due: Part
    in_hand: Part
    """All of their open orders, whenever those are due."""
    elsewhere: int
    """How many more they have in other teams."""
    capacity: float | None
    hours: float | None
    """None if nobody has said when they work."""
    usual: float | None
    """How many they finish in a week."""
    trouble: str


class Workload:
    """A desk is a number: 0 for no assignee, then the roster, then whoever else has orders."""

    def __init__(
        self,
        outlook: Outlook,
        week: Part,
        roster: list[Person],
        staff: Staff,
        finished: Finished | None,
        everybodys: Outlook,
    ) -> None:
        """`everybodys` has every team's orders, all of which count against a capacity."""
        self._outlook = outlook
        self._week = week
        self._roster = roster
        self._staff = staff
        self.finished = finished
        self.has_roster = bool(roster)

        # In one column, so that a name has the same number wherever it stands.
        assignees = outlook.orders.attributes.text("assignee")
        everybody = assignees.followed_by(finished.assignees) if finished else assignees
        desks = self._desks_of(everybody)
        self._assignees = assignees
        self._desk_of_open = desks[: len(outlook)]
        self._desk_of_due = self._desk_of_open[week.due.holds(outlook.orders.state.due_at)]
        count = max(desks.max(initial=0), len(roster)) + 1
        is_running = ~week.outlook.orders.state.is_set_aside
        self._to_do = np.bincount(self._desk_of_due[is_running], minlength=count)
        self._in_hand = np.bincount(self._desk_of_open, minlength=count)
        places = staff.people(everybodys.orders.attributes.text("assignee"))
        self._load = np.bincount(places + 1, minlength=count)
        self._finished = np.bincount(desks[len(outlook) :], minlength=count)

    @cached
    def unassigned(self) -> Part:
        rows = np.flatnonzero(self._desk_of_due == UNASSIGNED)
        return self._week.some("Unassigned", rows, {f"{narrowing.IS}assignee": NO_VALUE})

    @cached
    def room(self) -> int | None:
        """For more orders, among those who work this week. None if nobody has a capacity."""
        if all(person.capacity is None for person in self._roster):
            return None
        room = 0.0
        for desk, person in enumerate(self._roster, start=1):
            if person.capacity is not None and self._hours[desk] != 0 and self._belongs(desk):
                room += max(person.capacity - self._load[desk], 0)
        return int(room)

    @property
    def busy(self) -> int:
        """How many people have orders due."""
        return len(self._in_order)

    @property
    def in_trouble(self) -> int:
        return sum(bool(self._trouble(desk)) for desk in self._in_order)

    def desks(self, most: int) -> list[Desk]:
        return [self._desk(desk) for desk in self._in_order[:most]]

    @cached
    def _in_order(self) -> list[int]:
        """Those who are in trouble, and then by their late orders."""
        if not self._week.count:
            return []
        desks = heaviest_first(self._week.outlook, self._desk_of_due)
        desks = desks[desks != UNASSIGNED]
        return sorted(desks.tolist(), key=lambda desk: not self._trouble(desk))

    def _desks_of(self, assignees: Text) -> Integers:
        """Orders can name somebody on the roster by id or by name."""
        groups = value_groups(assignees)
        desks = np.where(groups == UNASSIGNED, UNASSIGNED, groups + len(self._roster))
        if not self._roster:
            return desks
        places = self._staff.people(assignees)
        return np.where(places == NOBODY, desks, places + 1)

    def _desk(self, desk: int) -> Desk:
        rows = np.flatnonzero(self._desk_of_open == desk)
        spellings = self._assignees[rows].values_in_use
        query = self._week.query | {f"{narrowing.IS}assignee": spellings}
        person = self._person(desk)
        name = (person.name or person.reference) if person else spellings[0]
        return Desk(
            due=self._week.some(name, np.flatnonzero(self._desk_of_due == desk), query),
            in_hand=Part(
                name, self._outlook.only(rows), Span(), query | {narrowing.EVERY_TAB: "1"}
            ),
            elsewhere=int(self._load[desk] - self._in_hand[desk]) if person else 0,
            capacity=person.capacity if person else None,
            hours=self._hours.get(desk),
            usual=self._usual(desk),
            trouble=self._trouble(desk),
        )

    def _trouble(self, desk: int) -> str:
        person = self._person(desk)
        usual = self._usual(desk)
        if self._hours.get(desk) == 0:
            return "Not at work"
        if person and person.capacity is not None and self._load[desk] > person.capacity:
            return "Over capacity"
        # A week's count strays from its average by about the square root, by chance alone.
        if usual and self._to_do[desk] > usual + 2 * np.sqrt(usual) + 1:
            return "More than usual"
        return ""

    def _belongs(self, desk: int) -> bool:
        """To a team, somebody belongs who has its orders, or has finished some lately."""
        return not self._outlook.is_of_a_team or bool(self._in_hand[desk] or self._finished[desk])

    def _person(self, desk: int) -> Person | None:
        return self._roster[desk - 1] if desk <= len(self._roster) else None

    def _usual(self, desk: int) -> float | None:
        return self._finished[desk] / self.finished.weeks if self.finished else None

    @cached
    def _hours(self) -> dict[int, float | None]:
        """Most people share their hours with others."""
        known: dict[object, float | None] = {}
        hours = {}
        for desk, person in enumerate(self._roster, start=1):
            pattern = (person.calendar, person.available_from, person.available_until)
            if pattern not in known:
                known[pattern] = working_hours(person, self._week.due)
            hours[desk] = known[pattern]
        return hours


def working_hours(person: Person, span: Span) -> float | None:
    """None for somebody who is on call for all of it, which means that nobody has said."""
    edges = _turning_points(person, span)
    is_in = [is_available(person, f"{_local(edge):%Y-%m-%d %H:%M:%S}") for edge in edges[:-1]]
    if person.calendar.is_always_open and all(is_in):
        return None
    return float(person.calendar.between(edges[:-1], edges[1:])[is_in].sum()) / HOUR


def _turning_points(person: Person, span: Span) -> Floats:
    """A span's ends, and every moment within it at which somebody may come or go."""
    times_of_day = {"00:00"}
    for bound in (person.available_from, person.available_until):
        if ":" in bound and bound != "24:00":
            times_of_day.add(bound.rpartition(" ")[2])
    zone = timezone.get_current_timezone()
    first = _local(span.start).date()
    moments = [span.start, span.end]
    for number in range((_local(span.end).date() - first).days + 1):
        day = first + timedelta(days=number)
        for time_of_day in times_of_day:
            moment = datetime.fromisoformat(f"{day} {time_of_day}").replace(tzinfo=zone)
            moments.append(moment.timestamp())
    return np.unique(np.clip(moments, span.start, span.end)).astype(float)


def _local(seconds: float) -> datetime:
    return timezone.localtime(datetime.fromtimestamp(seconds, UTC))
