"""The rows of one page of a board."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import lru_cache
from math import isnan
from typing import NamedTuple

import numpy as np
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from core.columns import NamedRow
from intake.parsing.roles import AttributeRole
from queueing.engine import naming, wording
from queueing.engine.actions.acts import HAND_OVER
from queueing.engine.actions.staff import Staff
from queueing.engine.board import holding, notes
from queueing.engine.board.filtering import FilteredList
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Action, Move
from queueing.engine.queue import Chip, Clock, Queue
from queueing.engine.ranking.lists import OpenItems

ATTRIBUTES_ON_A_ROW = 3
# Nothing that people send can hold a null character.
GAPS = {name: f"\0{name}" for name in ("rank", "previous", "next")}


class Moved(NamedTuple):
    pk: int
    side: str
    from_rank: int
    at: datetime
    ends_at: datetime
    actor: str


class Claim(NamedTuple):
    holder: int
    words: str
    to_the_holder: str


class RowStyle(NamedTuple):
    """What all rows of a page have in common."""

    address: str
    """The board's, ready for an item's key to be added."""
    clock_heading: str
    risk_heading: str
    can_act: bool


class BoardRow(NamedTuple):
    """The same for everybody. Its numbers are written out, because a template is slow at that."""

    item: str
    name: naming.Name
    summary: str
    reasons: tuple[str, ...]
    holder: str
    claim: Claim | None
    chips: tuple[Chip, ...]
    assignee: str | None
    clock: Clock
    when: str
    deadline: str
    in_holdout: bool
    chance: str
    tone: str
    """Blank unless its chance is high."""
    trend: str
    value: str
    note: notes.Note | None
    remarks: tuple[str, ...]
    move: Moved | None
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

    def as_html(self, style: RowStyle, *, is_open: bool) -> SafeString:
        html = _with_gaps(self.row, style, is_open)
        for name, gap in GAPS.items():
            html = html.replace(gap, getattr(self, name))
        return SafeString(html)


def rows_of(
    shown: FilteredList, items: OpenItems, roles: naming.Roles, beside: tuple[str, str]
) -> list[PlacedRow]:
    """`beside` has the keys of the items before and after the page, if any."""
    queue = shown.queue
    snapshot = shown.snapshot
    tab = shown.tab
    states = queue.schema.as_shown(items.state).rows()
    names = naming.names_in(items.state, items.attributes, roles)
    summaries = _summaries(queue, snapshot, items, roles, names)
    values = naming.with_role(items.attributes, roles, AttributeRole.VALUE)
    reasons = snapshot.reasons(tab, items, states)
    remarks = snapshot.remarks(items, tab)
    latest_notes = notes.latest_of(
        notes.written(queue, shown.moment).filter(item__among=items.keys.tolist())
    )
    claims = shown.holders.claims_on(items)
    holders = shown.holders.of(items).tolist()
    keys = [beside[0], *map(str, items.keys.tolist()), beside[1]]
    zone = timezone.get_current_timezone()

    rows = []
    for place, state in enumerate(states):
        clock = queue.clock(state)
        claim = claims.get(state.key)
        risk = getattr(state, queue.schema.risk)
        row = BoardRow(
            item=str(state.key),
            name=names[place],
            summary=summaries[place],
            reasons=tuple(reasons[place]),
            holder=str(holders[place] or ""),
            claim=_claim(claim),
            chips=tuple(queue.chips(state)),
            assignee=_assignee(state.assignee, claim, shown.holders.staff),
            clock=clock,
            when=clock.status or _when(clock, zone, "%d %b, %H:%M"),
            deadline=f"{clock.caption} {_when(clock, zone, '%a %d %b %Y, %H:%M')}",
            in_holdout=state.in_holdout,
            chance=wording.HELD_OUT if state.in_holdout else queue.risk_words(state),
            tone=_tone(queue, state),
            trend=wording.trend(risk, getattr(state, "earlier_probability", np.nan)),
            value=_value(values[place], risk) if queue.is_a_call_list else "",
            note=latest_notes.get(state.key),
            remarks=tuple(remarks[place]),
            move=_moved(snapshot.latest_move(tab, state.key)),
            is_first=state.rank == 1,
            has_previous=bool(keys[place]),
            has_next=bool(keys[place + 2]),
        )
        rows.append(PlacedRow(row, str(state.rank), previous=keys[place], next=keys[place + 2]))
    return rows


@lru_cache(maxsize=5000)
def _with_gaps(row: BoardRow, style: RowStyle, is_open: bool) -> str:
    """Remembered, because few of a page's rows change from one second to the next."""
    context = {"row": row, "is_open": is_open} | style._asdict() | GAPS
    return render_to_string("queueing/engine/board/_row.html", context)


def _summaries(
    queue: Queue,
    snapshot: Snapshot,
    items: OpenItems,
    roles: naming.Roles,
    names: list[naming.Name],
) -> list[str]:
    """What follows each item's id."""
    shown_elsewhere = {
        roles.get(AttributeRole.TITLE),
        roles.get(AttributeRole.CUSTOMER),
        *queue.schema.text_names,
    }
    usual = [name for name in snapshot.facets if name not in shown_elsewhere]
    chosen = snapshot.method.settings.row_attribute_names or usual[:ATTRIBUTES_ON_A_ROW]
    present = [name for name in chosen if name in items.attributes and name not in shown_elsewhere]
    phones = naming.with_role(items.attributes, roles, AttributeRole.PHONE)
    summaries = []
    for name, phone, values in zip(
        names, phones, items.attributes.only(present).filled(), strict=True
    ):
        parts = [name.customer_besides, phone if queue.is_a_call_list else ""]
        parts += [wording.attribute(attribute, value) for attribute, value in values.items()]
        summaries.append(" · ".join(filter(None, parts)))
    return summaries


def _tone(queue: Queue, state: NamedRow) -> str:
    is_high = getattr(state, queue.schema.risk) >= wording.HIGH * state.usual_rate
    if not is_high:
        return ""
    return "good" if queue.is_a_call_list else "warn"


def _value(cell: str, chance: float) -> str:
    """It stands beneath the chance: 44% of 4,500."""
    amount = wording.amount_as_given(cell)
    return f"of {amount}" if amount and not isnan(chance) else amount


def _when(clock: Clock, zone: tzinfo, layout: str) -> str:
    return clock.moment.astimezone(zone).strftime(layout).lstrip("0") if clock.moment else ""


def _claim(claim: Action | None) -> Claim | None:
    if claim is None:
        return None
    to_the_holder = "Handed to you" if claim.kind == HAND_OVER.key else "You are on it"
    return Claim(claim.holder.pk, holding.claim_in_words(claim), to_the_holder)


def _assignee(assignee: str | None, claim: Action | None, staff: Staff) -> str | None:
    """One person is named once."""
    is_the_holder = claim and claim.holder == staff.named(assignee)
    return None if is_the_holder else staff.name_of(assignee)


def _moved(move: Move | None) -> Moved | None:
    if move is None:
        return None
    return Moved(move.pk, move.side, move.from_rank, move.at, move.ends_at, str(move.actor))
