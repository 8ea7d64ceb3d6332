"""Whose an open item is: the person who is on it or, failing that, the one it is assigned to."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from accounts.models import User
from core.arrays import Flags
from core.spelling import canonical
from core.text import Text
from queueing.engine.actions import claims
from queueing.engine.actions.acts import HAND_OVER, TAKE, TAKE_OVER, Act
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Action
from queueing.engine.queue import Queue
from queueing.engine.ranking.lists import OpenItems

MINE = "mine"
UNASSIGNED = "unassigned"
MOST_NAMES = 2000

Claims = Mapping[int, Action]
"""By item."""


@dataclass(frozen=True)
class Holding:
    """How one item stands for the person who looks at it, and what they would do about that."""

    words: str
    act: Act
    title: str = ""
    """In place of the act's own."""
    is_mine: bool = False


def are_held_by(person: User, items: OpenItems, in_force: Claims) -> Flags:
    theirs = [item for item, claim in in_force.items() if claim.holder == person]
    is_theirs = np.isin(items.keys, theirs)
    if person.assignee:
        is_assigned = _are_assigned_to(items, [canonical(person.assignee)])
        is_theirs |= is_assigned & ~_are_claimed(items, in_force)
    return is_theirs


def are_unassigned(items: OpenItems, in_force: Claims) -> Flags:
    return items.state.assignee.is_blank & ~_are_claimed(items, in_force)


def free_for(queue: Queue, person: User, snapshot: Snapshot, tab: str) -> Flags:
    """By position, what Next may give them. An assignee who never signs in holds nothing."""
    in_force = snapshot.interventions.claims
    colleagues = set(claims.staff_by_assignee(queue)) - {canonical(person.assignee)}
    handed_over = [claim.item for claim in handed_to(person, in_force)]

    def are_free(items: OpenItems) -> Flags:
        are_held = _are_claimed(items, in_force) | _are_assigned_to(items, colleagues)
        return ~are_held | np.isin(items.keys, handed_over)

    return snapshot.rankings[tab].column(are_free)


def assignees(queue: Queue, snapshot: Snapshot) -> list[str]:
    """The names to offer. Those in the data come only from the items that the person can see."""
    names = [person.assignee for person in claims.staff_by_assignee(queue).values()]
    names += queue.roster()
    by_row = snapshot.pool.column(lambda items: items.state.assignee.cells)
    for ranking in snapshot.rankings.values():
        names += Text.of(ranking.pick(by_row)).vocabulary.values
    one_spelling_each = {canonical(name): name for name in names}
    return sorted(one_spelling_each.values(), key=canonical)[:MOST_NAMES]


def handed_to(person: User, in_force: Claims) -> list[Action]:
    """The handovers that they have yet to pick up, latest first."""
    handovers = [claim for claim in in_force.values() if claim.kind == HAND_OVER.key]
    theirs = [handover for handover in handovers if handover.holder == person]
    return sorted(theirs, key=lambda handover: -handover.pk)


def claim_in_words(claim: Action) -> str:
    if claim.kind == HAND_OVER.key:
        return f"Handed to {claim.holder}"
    return f"{claim.holder} is on it"


def holding(queue: Queue, person: User, claim: Action | None, assignee: str | None) -> Holding:
    if claim and claim.holder != person:
        return Holding(claim_in_words(claim), TAKE_OVER)
    if claim and claim.kind == HAND_OVER.key:
        return Holding(f"{claim.actor} handed it to you", TAKE, title="Pick it up")
    if claim:
        return Holding("You are on it", HAND_OVER, is_mine=True)
    if assignee and canonical(assignee) == canonical(person.assignee):
        return Holding("It is assigned to you", HAND_OVER, is_mine=True)
    colleague = claims.person_assigned(queue, assignee)
    if colleague:
        return Holding(f"It is assigned to {colleague}", TAKE_OVER)
    return Holding("Nobody is on it", TAKE)


def _are_claimed(items: OpenItems, in_force: Claims) -> Flags:
    return np.isin(items.keys, list(in_force))


def _are_assigned_to(items: OpenItems, names: Collection[str]) -> Flags:
    return items.state.assignee.where(names.__contains__)
