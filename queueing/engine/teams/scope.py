"""Which of a queue's items somebody sees.

Whatever names an item goes through a scope: `snapshot.within(scope)` for open items, and
`scope.visible(keys)` for anything read from the database.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db import connection

from accounts.models import Role, User
from core.arrays import Flags
from core.caching import cached
from core.columns import Columns
from core.refusal import Refusal
from core.text import Text
from core.words import quoted
from queueing.engine.definition import QueueDefinition
from queueing.engine.live import reading
from queueing.engine.models import Move
from queueing.engine.ranking.facts import Facts, as_spelt_among
from queueing.engine.teams.models import Team
from queueing.engine.teams.values import are_listed


class TeamData(NamedTuple):
    id: str
    name: str
    attribute: str
    value: str

    @classmethod
    def of(cls, team: Team) -> "TeamData":
        return cls(team.reference, team.name, team.attribute, team.value)

    @property
    def title(self) -> str:
        return self.name or self.id

    def holds(self, attributes: Columns) -> Flags:
        if not self.attribute:
            return np.ones(len(attributes), dtype=bool)
        column = attributes.text(as_spelt_among(attributes.arrays, self.attribute))
        return are_listed(column, self.value)


@dataclass(frozen=True)
class Scope:
    """The items that fit any of some teams. With no team, it is the whole queue."""

    queue: QueueDefinition
    teams: tuple[TeamData, ...] = ()

    @property
    def is_whole(self) -> bool:
        return not self.teams

    @cached
    def key(self) -> str:
        """For caches. It changes when a team is edited."""
        return hashlib.sha256(repr(self.teams).encode()).hexdigest()[:32] if self.teams else ""

    @property
    def ids(self) -> str:
        """For what is stored. It outlasts edits."""
        return ",".join(team.id for team in self.teams)

    @property
    def title(self) -> str:
        """Blank for the whole queue."""
        return " + ".join(team.title for team in self.teams)

    @property
    def attributes(self) -> list[str]:
        return list(dict.fromkeys(team.attribute for team in self.teams))

    @property
    def query(self) -> dict[str, str]:
        """What a link needs to keep it. Several teams are always just somebody's own."""
        return {"team": self.teams[0].id} if len(self.teams) == 1 else {}

    def holds(self, attributes: Columns) -> Flags:
        """By open items' attributes, which include columns such as the assignee."""
        holds = np.full(len(attributes), self.is_whole)
        for team in self.teams:
            holds |= team.holds(attributes)
        return holds

    def holds_with(self, item: Columns, name: str, values: list[str]) -> Flags:
        """For each value, whether it would still hold one item if an attribute were set to that."""
        tested = [as_spelt_among(item.arrays, attribute) for attribute in self.attributes]
        copies = item.only(filter(item.__contains__, tested))
        copies = copies.take(np.zeros(len(values), dtype=np.int64))
        return self.holds(copies.adding({name: Text.of(values)}))

    def covers(self, facts: Facts, at: float | None = None) -> Flags:
        """By the values that items have now, or had at a moment."""
        if self.is_whole:
            return np.ones(len(facts), dtype=bool)
        facts = facts.until(time.time() if at is None else at)
        values = {name: facts.latest(name) for name in self.attributes}
        return self.holds(Columns(facts.keys, values))

    def visible(self, keys: Iterable[int], at: float | None = None) -> list[int]:
        """Those of some items, open or finished, that it holds. They keep their order."""
        keys = list(keys)
        if self.is_whole or not keys:
            return keys
        facts = reading.facts_among(self.queue.schema, "pk", set(keys))
        held = set(facts.keys[self.covers(facts, at)].tolist())
        return [key for key in keys if key in held]

    def as_seen(self, move: Move) -> Move:
        """With the ranks of this scope's list, if the move recorded them. It is only to be read."""
        for ids in (self.ids, *(team.id for team in self.teams)):
            if ids in move.ranks_in_teams:
                seen = copy(move)
                seen.from_rank, seen.to_rank = move.ranks_in_teams[ids]
                return seen
        return move


def scope_of(user: User, queue: QueueDefinition, team: str = "") -> Scope:
    """All that a person may see, or one team's part of it. A team beyond that is ignored."""
    chosen = _with_id(team, teams_of(user, queue)) if team else ()
    return Scope(queue, chosen or _limits(user, queue))


def limited_people(queue: QueueDefinition) -> dict[int, Scope]:
    """The scope of everybody who doesn't see the whole queue, by their key."""
    limits = defaultdict(list)
    memberships = Team.members.through.objects.filter(team__queue=queue.name)
    columns = ["team__reference", "team__name", "team__attribute", "team__value"]
    for member, roles, *team in memberships.values_list("user", "user__roles", *columns):
        if Role.ADMIN not in roles:
            limits[member].append(TeamData(*team))
    return {member: Scope(queue, tuple(sorted(teams))) for member, teams in limits.items()}


def teams_of(user: User, queue: QueueDefinition) -> tuple[TeamData, ...]:
    """Those that a person may choose among."""
    return _limits(user, queue) or all_teams(queue)


def scope_named(queue: QueueDefinition, team: str, user: User | None = None) -> Scope:
    """For commands and programs, which are told of a wrong id. With none, all that they may see."""
    if not team:
        return scope_of(user, queue) if user else Scope(queue)
    choices = teams_of(user, queue) if user else all_teams(queue)
    if chosen := _with_id(team, choices):
        return Scope(queue, chosen)
    ids = ", ".join(candidate.id for candidate in choices)
    advice = f"There are: {ids}." if ids else "There are none yet."
    raise Refusal(f"There is no team {quoted(team)} for {queue.name}. {advice}")


def scope_of_address(address: str, queue: QueueDefinition) -> Scope:
    """An email to a team's member says no more than their own pages do."""
    owners = User.objects.filter(email__iexact=address)
    limits = {team for owner in owners for team in _limits(owner, queue)}
    return Scope(queue, tuple(sorted(limits)))


def scopes_in_use(queue: QueueDefinition) -> list[Scope]:
    """The whole queue, each team, and each set of teams that somebody is in."""
    members = User.objects.filter(is_active=True, teams__queue=queue.name).distinct()
    of_members = [scope_of(member, queue) for member in members]
    return list(dict.fromkeys([Scope(queue), *each_team(queue), *of_members]))


def all_teams(queue: QueueDefinition) -> tuple[TeamData, ...]:
    return _read("WHERE team.queue = %s", queue.name)


def each_team(queue: QueueDefinition) -> list[Scope]:
    return [Scope(queue, (team,)) for team in all_teams(queue)]


def _with_id(team: str, choices: tuple[TeamData, ...]) -> tuple[TeamData, ...]:
    return tuple(candidate for candidate in choices if candidate.id == team)


def _limits(user: User, queue: QueueDefinition) -> tuple[TeamData, ...]:
    if user.is_admin:
        return ()
    members = Team.members.through._meta.db_table
    clauses = f"JOIN {members} ON team_id = team.id WHERE team.queue = %s AND user_id = %s"
    return _read(clauses, queue.name, user.pk)


def _read(clauses: str, *parameters: str | int) -> tuple[TeamData, ...]:
    # Every poll asks, and the ORM would take ten times as long.
    columns = "team.reference, team.name, team.attribute, team.value"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {columns} FROM {Team._meta.db_table} team {clauses}", parameters)
        return tuple(sorted(map(TeamData._make, cursor.fetchall())))
