"""The rows of one page of a board."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from queueing.engine import wording
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Move
from queueing.engine.queue import Clock, Queue
from queueing.engine.ranking.lists import OpenItems

# Nothing that people send can hold a null character.
GAPS = {name: f"\0{name}" for name in ("rank", "previous", "next")}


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
    reference: str
    summary: str
    clock: Clock
    in_holdout: bool
    chance: str
    trend: str
    high_risk: bool
    reasons: tuple[str, ...]
    priority: str
    deadline: str
    move: Moved | None
    remarks: tuple[str, ...]
    """Who is on it, and whether it is snoozed."""
    is_first: bool
    has_previous: bool
    has_next: bool


@dataclass(frozen=True)
class PlacedRow:
    """When an item leaves, each row below gets another place, and is otherwise the same."""

    row: BoardRow
    rank: str
    previous: str
    """The row before it under the same filters, even if that is on another page."""
    next: str

    def as_html(
        self, address: str, risk_heading: str, *, is_live: bool, is_open: bool
    ) -> SafeString:
        html = _with_gaps(self.row, address, risk_heading, is_live, is_open)
        for name, gap in GAPS.items():
            html = html.replace(gap, getattr(self, name))
        return SafeString(html)


def rows_of(
    queue: Queue,
    snapshot: Snapshot,
    tab: str,
    items: OpenItems,
    summary_names: list[str],
    before: str,
    after: str,
) -> list[PlacedRow]:
    """`before` and `after` are the keys of the items on either side of the page, if any."""
    states = queue.schema.as_shown(items.state).rows()
    reasons = snapshot.reasons(tab, items, states)
    remarks = snapshot.remarks(items, tab)
    summarised = [name for name in summary_names if name in items.attributes]
    summaries = items.attributes.only(summarised).filled()
    keys = [before, *map(str, items.keys.tolist()), after]
    zone = timezone.get_current_timezone()

    rows = []
    for place, state in enumerate(states):
        clock = queue.clock(state)
        risk = getattr(state, queue.schema.risk)
        summary = [wording.attribute(name, value) for name, value in summaries[place].items()]
        row = BoardRow(
            item=str(state.key),
            reference=state.reference,
            summary=" · ".join(summary),
            clock=clock,
            in_holdout=state.in_holdout,
            chance=wording.HELD_OUT if state.in_holdout else queue.risk_words(state),
            trend=wording.trend(risk, getattr(state, "earlier_probability", np.nan)),
            high_risk=risk >= wording.HIGH * state.usual_rate,
            reasons=tuple(reasons[place]),
            priority="" if state.in_holdout else str(round(state.priority)),
            deadline=_caption(clock, zone),
            move=_moved(snapshot.latest_move(tab, state.key)),
            remarks=tuple(remarks[place]),
            is_first=state.rank == 1,
            has_previous=bool(keys[place]),
            has_next=bool(keys[place + 2]),
        )
        rows.append(PlacedRow(row, str(state.rank), previous=keys[place], next=keys[place + 2]))
    return rows


@lru_cache(maxsize=5000)
def _with_gaps(row: BoardRow, address: str, risk_heading: str, is_live: bool, is_open: bool) -> str:
    """Remembered, because few of a page's rows change from one second to the next."""
    context = {
        "row": row,
        "address": address,
        "risk_heading": risk_heading,
        "is_live": is_live,
        "is_open": is_open,
    }
    return render_to_string("queueing/engine/board/_row.html", context | GAPS)


def _caption(clock: Clock, zone: tzinfo) -> str:
    if clock.moment is None:
        return clock.caption
    return f"{clock.caption} {clock.moment.astimezone(zone):%a %d %b %Y, %H:%M}"


def _moved(move: Move | None) -> Moved | None:
    if move is None:
        return None
    return Moved(move.pk, move.side, move.from_rank, move.at, move.ends_at, str(move.actor))
