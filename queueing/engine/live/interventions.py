"""What people have done that is in force at a moment: moves, claims and snoozes."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
from django.db.models import Q

from core.arrays import Integers
from core.caching import cached
from queueing.engine.actions.acts import CLAIMS, SNOOZE
from queueing.engine.models import Action, Move, done_by
from queueing.engine.ranking.moves import Placement


@dataclass(frozen=True)
class Interventions:
    moves: dict[int, Move]
    """By their own keys, oldest first. The others are by item."""
    claims: dict[int, Action] = field(default_factory=dict)
    snoozes: dict[int, Action] = field(default_factory=dict)
    """With those of the items that have come back early."""

    @cached
    def placements(self) -> dict[str, list[Placement]]:
        """By tab."""
        by_tab: dict[str, list[Placement]] = {}
        for move in self.moves.values():
            above = move.side == Move.Side.ABOVE
            placement = Placement(move.item, above, move.ahead_of, move.behind)
            by_tab.setdefault(move.tab, []).append(placement)
        return by_tab

    def latest_move(self, tab: str, item: int) -> Move | None:
        return self._latest_moves.get((tab, item))

    def moved_in(self, tab: str) -> list[int]:
        return [placement.item for placement in self.placements.get(tab, [])]

    def snoozed_otherwise_than(self, earlier: "Interventions") -> set[int]:
        """The items whose snooze has begun, ended or been replaced."""
        return {item for item, _ in self.snoozes.items() ^ earlier.snoozes.items()}

    @cached
    def _latest_moves(self) -> dict[tuple[str, int], Move]:
        return {(move.tab, move.item): move for move in self.moves.values()}


def acted_on(queue: str, among: Integers, until: float) -> Integers:
    """Of some items, those that anybody had done anything to by a moment."""
    if not among.size:
        return among
    moment = datetime.fromtimestamp(until, UTC)
    actions = Action.objects.filter(done_by(moment), queue=queue, item__gte=int(among.min()))
    return np.intersect1d(among, np.fromiter(actions.values_list("item", flat=True), np.int64))


def in_force(queue: str, at: float, earlier: Interventions | None = None) -> Interventions:
    """Moves that `earlier` holds are not read again, because each names hundreds of rows."""
    moment = datetime.fromtimestamp(at, UTC)
    current = Q(done_by(moment), queue=queue, ends_at__gt=moment)
    known = dict(earlier.moves) if earlier else {}
    keys = list(Move.objects.filter(current).values_list("pk", flat=True))
    unknown = [key for key in keys if key not in known]
    if unknown:
        for move in Move.objects.filter(pk__among=unknown).select_related("actor").defer("seen"):
            known[move.pk] = move

    found = Interventions({key: known[key] for key in keys})
    for action in Action.objects.filter(current).select_related("actor", "colleague"):
        if action.kind in CLAIMS:
            found.claims[action.item] = action
        elif action.kind == SNOOZE.key:
            found.snoozes[action.item] = action
    return found
