"""Whose an open item is: the person who is on it or, failing that, the one it is assigned to.

Nobody holds an item that they cannot see, or it would be stuck with them.
"""

from dataclasses import dataclass

import numpy as np

from accounts.models import User
from core.arrays import Flags, Integers
from core.spelling import canonical
from core.text import Text
from queueing.engine.actions.acts import HAND_OVER, TAKE, TAKE_OVER, Act
from queueing.engine.actions.staff import Staff
from queueing.engine.live.snapshot import Snapshot, share_of
from queueing.engine.models import Action
from queueing.engine.queue import Queue
from queueing.engine.ranking.lists import OpenItems

MINE = "mine"
UNASSIGNED = "unassigned"
COLLEAGUE = "@"
"""Before a username, as in `who=@sam`."""
NOBODY = 0
MOST_NAMES = 2000


@dataclass(frozen=True)
class Holding:
    """How one item stands for the person who looks at it, and what they would do about that."""

    words: str
    act: Act
    title: str = ""
    """In place of the act's own."""
    is_mine: bool = False


class Holders:
    """Who has each of a snapshot's items. People are given by their keys."""

    def __init__(self, queue: Queue, snapshot: Snapshot) -> None:
        self._queue = queue
        self._snapshot = snapshot
        self._claims = snapshot.interventions.claims
        self.staff = Staff(queue)

    def of(self, items: OpenItems) -> Integers:
        on_it = self.people_on(items)
        return np.where(on_it == NOBODY, self._people_assigned(items), on_it)

    def people_on(self, items: OpenItems) -> Integers:
        people = np.full(len(items), NOBODY)
        rows = np.flatnonzero(np.isin(items.keys, list(self._claims)))
        people[rows] = [self._claims[key].holder.pk for key in items.keys[rows].tolist()]
        return self._if_they_see(people, items)

    def claims_on(self, items: OpenItems) -> dict[int, Action]:
        """By item."""
        claimed = items.keys[self.people_on(items) != NOBODY]
        return {key: self._claims[key] for key in claimed.tolist()}

    def are_unassigned(self, items: OpenItems) -> Flags:
        return items.state.assignee.is_blank & (self.people_on(items) == NOBODY)

    def are_free_for(self, person: User, items: OpenItems) -> Flags:
        """What Next may give them. An assignee who never signs in holds nothing."""
        is_free = np.isin(self.of(items), [NOBODY, person.pk])
        return is_free & ~np.isin(items.keys, self.taken_by(person))

    def taken_by(self, person: User) -> list[int]:
        theirs = [claim for claim in self._claims.values() if claim.holder == person]
        return [claim.item for claim in theirs if claim.kind != HAND_OVER.key]

    def handed_to(self, person: User) -> list[Action]:
        """The handovers that they have yet to pick up."""
        theirs = [claim for claim in self._claims.values() if claim.holder == person]
        return [claim for claim in theirs if claim.kind == HAND_OVER.key]

    def holding(self, person: User, item: OpenItems) -> Holding:
        [holder] = self.of(item)
        claim = self.claims_on(item).get(int(item.keys[0]))
        if holder == NOBODY:
            return Holding("Nobody is on it", TAKE)
        if holder != person.pk and claim:
            return Holding(claim_in_words(claim), TAKE_OVER)
        if holder != person.pk:
            colleague = self.staff.name_of(item.state.assignee.tolist()[0])
            return Holding(f"It is assigned to {colleague}", TAKE_OVER)
        if claim and claim.kind == HAND_OVER.key:
            return Holding(f"{claim.actor} handed it to you", TAKE, title="Pick it up")
        words = "You are on it" if claim else "It is assigned to you"
        return Holding(words, HAND_OVER, is_mine=True)

    def names_to_assign(self) -> list[str]:
        """Those in the data come only from the items that the person can see."""
        names = [*map(str, self.staff.people), *self._queue.roster()]
        by_row = self._snapshot.pool.column(lambda items: items.state.assignee.cells)
        for ranking in self._snapshot.rankings.values():
            names += Text.of(ranking.pick(by_row)).vocabulary.values
        shown = [self.staff.name_of(name) or name for name in names]
        one_spelling_each = {canonical(name): name for name in shown}
        return sorted(one_spelling_each.values(), key=canonical)[:MOST_NAMES]

    def _people_assigned(self, items: OpenItems) -> Integers:
        assignees = items.state.assignee
        if assignees.is_blank.all():
            return np.full(len(items), NOBODY)
        named = map(self.staff.by_name.get, assignees.vocabulary.canonical)
        people = assignees.pick([person.pk if person else NOBODY for person in named], NOBODY, int)
        return self._if_they_see(people, items)

    def _if_they_see(self, people: Integers, items: OpenItems) -> Integers:
        rows = np.flatnonzero(people)
        if not rows.size:
            return people
        for scope, members in self.staff.members_by_scope.items():
            theirs = rows[np.isin(people[rows], members)]
            if theirs.size:
                is_seen = share_of(items, scope).holds[theirs]
                people[theirs[~is_seen]] = NOBODY
        return people


def claim_in_words(claim: Action) -> str:
    if claim.kind == HAND_OVER.key:
        return f"Handed to {claim.holder}"
    return f"{claim.holder} is on it"
