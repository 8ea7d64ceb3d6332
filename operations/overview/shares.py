"""Who has what, in a queue that has no forecast. Each count is what its link lists on the board."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from django.urls import reverse

from accounts.models import User
from core.arrays import Integers
from core.caching import cached
from core.spelling import canonical
from core.text import Text
from queueing.engine.board import holding, narrowing
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.queue import Queue
from queueing.engine.ranking.lists import OpenItems
from queueing.engine.teams.scope import Scope, scope_of, teams_of


class Share(NamedTuple):
    title: str
    size: int
    url: str


class Shares:
    """Of the open items that the reader can see, in every tab."""

    def __init__(self, queue: Queue, reader: User, most_rows: int) -> None:
        self.queue = queue
        self._reader = reader
        self._most_rows = most_rows
        self._snapshot = queue.live.current().within(scope_of(reader, queue))
        self._holders = holding.Holders(queue, self._snapshot)
        self._rows = _rows_of(self._snapshot)

    @property
    def total(self) -> Share:
        return self._share("Open", len(self._rows), {})

    @property
    def unassigned(self) -> Share:
        count = self._column(self._holders.are_unassigned).sum()
        return self._share("Unassigned", count, {"who": holding.UNASSIGNED})

    @property
    def teams(self) -> list[Share]:
        return self._all_teams[: self._most_rows]

    @property
    def people(self) -> list[Share]:
        return self._all_people[: self._most_rows]

    @property
    def left_out(self) -> int:
        return len(self._all_teams + self._all_people) - len(self.teams + self.people)

    @cached
    def _all_teams(self) -> list[Share]:
        shares = []
        for team in teams_of(self._reader, self.queue):
            scope = Scope(self.queue, (team,))
            count = len(_rows_of(self._snapshot.within(scope)))
            shares.append(self._share(team.title, count, scope.query))
        return _largest_first(shares)

    @cached
    def _all_people(self) -> list[Share]:
        holders = self._column(self._holders.of)
        return _largest_first([*self._of_staff(holders), *self._of_other_assignees(holders)])

    def _of_staff(self, holders: Integers) -> list[Share]:
        shares = []
        for person in self._holders.staff.people:
            if count := (holders == person.pk).sum():
                who = holding.COLLEAGUE + person.username
                shares.append(self._share(str(person), count, {"who": who}))
        return shares

    def _of_other_assignees(self, holders: Integers) -> list[Share]:
        """Names in the data whose items nobody who signs in has."""
        assignees = Text.of(self._column(lambda items: items.state.assignee.cells))
        merged = assignees.in_one_spelling()
        counts = np.bincount(merged.codes[~merged.is_blank])
        names = assignees[holders == holding.NOBODY].values_in_use
        shares = []
        for spelling, name in {canonical(name): name for name in names}.items():
            count = counts[merged.vocabulary.code_of[spelling]]
            shares.append(self._share(name, count, {f"{narrowing.IS}assignee": name}))
        return shares

    def _column(self, measure: Callable[[OpenItems], np.ndarray]) -> np.ndarray:
        return self._snapshot.pool.column(measure)[self._rows]

    def _share(self, title: str, count: int, query: dict[str, str]) -> Share:
        board = reverse(f"{self.queue.name}:board", query=query | {narrowing.EVERY_TAB: "1"})
        return Share(title, int(count), board)


def _rows_of(snapshot: Snapshot) -> Integers:
    """In the pool."""
    return np.concatenate([ranking.rows for ranking in snapshot.rankings.values()])


def _largest_first(shares: list[Share]) -> list[Share]:
    return sorted(shares, key=lambda share: (-share.size, share.title.casefold()))
