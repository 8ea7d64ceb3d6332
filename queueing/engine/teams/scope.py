"""Which of a queue's items somebody sees.

Whatever names an item goes through a scope: `snapshot.within(scope)` for open items, and
`scope.visible(keys)` for anything read from the database.
"""

import hashlib
import time
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db import connection

from accounts.models import User
from core.arrays import Flags
from core.caching import cached
from core.columns import Columns
from core.text import Text
from queueing.engine.definition import QueueDefinition
from queueing.engine.live import reading
from queueing.engine.models import Move
from queueing.engine.ranking.conditions import OPERATORS
from queueing.engine.ranking.facts import Facts
from queueing.engine.teams.models import Team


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
        return OPERATORS["is"].test(attributes.text(self.attribute), self.value)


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

    def holds(self, attributes: Columns) -> Flags:
        """By open items' attributes, which include columns such as the assignee."""
        holds = np.full(len(attributes), self.is_whole)
        for team in self.teams:
            holds |= team.holds(attributes)
        return holds

    def covers(self, facts: Facts, at: float | None = None) -> Flags:
        """By the values that items have now, or had at a moment."""
        if self.is_whole:
            return np.ones(len(facts), dtype=bool)
        facts = facts.until(time.time() if at is None else at)
        values = {}
        for name in self.attributes:
            values[name] = self._latest(facts, name)
        return self.holds(Columns(facts.keys, values))

    def visible(self, keys: Iterable[int], at: float | None = None) -> list[int]:
        """Those of some items, open or finished, that it holds. They keep their order."""
        keys = list(keys)
        if self.is_whole or not keys:
            return keys
        facts = reading.facts_among(self.queue.schema, "pk", set(keys), self.attributes)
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

    def _latest(self, facts: Facts, name: str) -> Text:
        schema = self.queue.schema
        if name in schema.owners:
            return facts.overlaid(facts.items.text(name), facts.events.text(name))
        if name in schema.shown_names:
            return facts.items.text(name)
        return facts.overlaid(facts.attributes.text(name), facts.changes.text(name))


def scope_of(user: User, queue: QueueDefinition, team: str = "") -> Scope:
    """All that a person may see, or one team's part of it. A team beyond that is ignored."""
    if team:
        for candidate in teams_of(user, queue):
            if candidate.id == team:
                return Scope(queue, (candidate,))
    return Scope(queue, _limits(user, queue))


def teams_of(user: User, queue: QueueDefinition) -> tuple[TeamData, ...]:
    """Those that a person may choose among."""
    return _limits(user, queue) or all_teams(queue)


def all_teams(queue: QueueDefinition) -> tuple[TeamData, ...]:
    return _read("WHERE team.queue = %s", queue.name)


def each_team(queue: QueueDefinition) -> list[Scope]:
    return [Scope(queue, (team,)) for team in all_teams(queue)]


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
