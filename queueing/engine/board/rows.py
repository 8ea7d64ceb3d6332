"""The rows of one page of a board."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.template.loader import render_to_string
from django.utils import timezone

from queueing.engine import wording
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Move
from queueing.engine.queue import Clock, Queue
from queueing.engine.ranking.lists import OpenItems


class Moved(NamedTuple):
    pk: int
    side: str
    from_rank: int
    at: datetime
    ends_at: datetime
    actor: str


@dataclass(frozen=True)
class BoardRow:
    """Its numbers are written out already, because a template is slow to format them."""

    item: str
    rank: str
    reference: str
    summary: str
    clock: Clock
    chance: str
    trend: str
    high_risk: bool
    reasons: tuple[str, ...]
    priority: str
    deadline: str
    move: Moved | None
    remarks: tuple[str, ...]
    """Who is on it, and whether it is snoozed."""
    previous: str
    """The row before it under the same filters, even if that is on another page."""
    next: str


def rows_of(
    queue: Queue, snapshot: Snapshot, tab: str, items: OpenItems, summary_names: list[str], before: str, after: str
) -> list[BoardRow]:
    """`before` and `after` are the keys of the items on either side of the page, if any."""
    states = items.state.rows()
    reasons = snapshot.reasons(tab, items, states)
    remarks = snapshot.remarks(items.keys.tolist(), tab)
    summaries = items.attributes.only(name for name in summary_names if name in items.attributes).filled()
    keys = [before, *map(str, items.keys.tolist()), after]
    zone = timezone.get_current_timezone()

    rows = []
    for place, state in enumerate(states):
        clock = queue.clock(state)
        summary = [wording.attribute(name, value) for name, value in summaries[place].items()]
        row = BoardRow(
            item=str(state.key),
            rank=str(state.rank),
            reference=state.reference,
            summary=" · ".join(summary),
            clock=clock,
            chance=wording.chance(state.probability),
            trend=wording.trend(state.probability, getattr(state, "earlier_probability", np.nan)),
            high_risk=state.probability >= wording.HIGH * state.usual_rate,
            reasons=tuple(reasons[place]),
            priority=str(round(state.priority)),
            deadline=f"{clock.caption} {clock.moment.astimezone(zone):%a %d %b %Y, %H:%M}",
            move=_moved(snapshot.interventions.latest_move(tab, state.key)),
            remarks=tuple(remarks[place]),
            previous=keys[place],
            next=keys[place + 2],
        )
        rows.append(row)
    return rows


@lru_cache(maxsize=5000)
def as_html(row: BoardRow, address: str, risk_heading: str, *, is_live: bool, is_open: bool) -> str:
    """Remembered, because few of a page's rows change from one second to the next."""
    context = {"row": row, "address": address, "risk_heading": risk_heading, "is_live": is_live, "is_open": is_open}
    return render_to_string("queueing/engine/board/_row.html", context)


def _moved(move: Move | None) -> Moved | None:
    if move is None:
        return None
    return Moved(move.pk, move.side, move.from_rank, move.at, move.ends_at, str(move.actor))
