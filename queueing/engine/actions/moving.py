"""Moving items by hand."""

from datetime import timedelta
from typing import Any

import pandas as pd
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from core.refusal import Refusal
from intake.storing import revisions
from queueing.engine import selectors
from queueing.engine.live.snapshot import Standing
from queueing.engine.models import Move
from queueing.engine.queue import Queue


def move_beside(queue: Queue, actor: User, item: int, neighbour: int, side: str, seen: dict[str, Any]) -> Move:
    standing = selectors.live(queue)
    tab = _tab_of(queue, standing, item)
    if neighbour == item:
        raise Refusal("It cannot be moved beside itself.")
    if standing.tab_of(neighbour) != tab:
        raise Refusal(f"The {queue.noun} beside which you dropped it has just left this list. Please try again.")
    return _move(queue, actor, standing, tab, item, neighbour, side, seen)


def move_to_rank(queue: Queue, actor: User, item: int, rank: int, seen: dict[str, Any]) -> Move:
    """A rank past the end means the last place."""
    standing = selectors.live(queue)
    tab = _tab_of(queue, standing, item)
    order = pd.Index(standing.rankings[tab].items)
    here, there = order.get_loc(item), min(rank, len(order)) - 1
    if here == there:
        raise Refusal(f"It is already number {here + 1:,}.")
    side = Move.Side.ABOVE if there < here else Move.Side.BELOW
    return _move(queue, actor, standing, tab, item, int(order[there]), side, seen)


@transaction.atomic
def undo(queue: Queue, actor: User, move_id: int) -> Move:
    """The move is ended, not deleted, so that views of the past still show it."""
    revisions.advance(queue.name)
    now = timezone.now()
    if not Move.objects.filter(pk=move_id, queue=queue.name, ends_at__gt=now).update(ends_at=now, undone_by=actor):
        raise Refusal("That move has already been undone, or has expired.")
    move = Move.objects.get(pk=move_id)
    audit.record(actor, "Undid a move", selectors.name_of(queue, move.item), moved_to_rank=move.to_rank)
    return move


def _tab_of(queue: Queue, standing: Standing, item: int) -> str:
    if (tab := standing.tab_of(item)) is None:
        raise Refusal(f"That {queue.noun} has just left the queue.")
    return tab


def _move(
    queue: Queue, actor: User, standing: Standing, tab: str, item: int, neighbour: int, side: str, seen: dict[str, Any]
) -> Move:
    ranking = standing.rankings[tab]
    placement, position = ranking.arrangement.drop(item, neighbour, above=side == Move.Side.ABOVE)
    from_rank, to_rank = (ranking.position_of(item) or 0) + 1, position + 1
    lifetime = timedelta(hours=queue.settings_model.current().move_hours)
    with transaction.atomic():
        # Taking the revision first puts simultaneous moves in one order for everybody.
        revisions.advance(queue.name)
        audit.record(actor, "Moved", selectors.name_of(queue, item), from_rank=from_rank, to_rank=to_rank)
        now = timezone.now()
        return Move.objects.create(
            queue=queue.name,
            tab=tab,
            item=item,
            neighbour=neighbour,
            side=side,
            ahead_of=placement.ahead_of,
            behind=placement.behind,
            from_rank=from_rank,
            to_rank=to_rank,
            seen=seen,
            actor=actor,
            at=now,
            ends_at=now + lifetime,
        )
