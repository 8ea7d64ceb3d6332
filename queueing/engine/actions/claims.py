"""Who is on an item. A claim is an action that lasts, and an item has one at most.

Each step fills in its `Action`, or refuses. Writers take turns, so a claim has one winner.
"""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from accounts.models import User
from core.refusal import Refusal
from queueing.engine.actions.acts import CLAIMS, HAND_OVER
from queueing.engine.actions.staff import Staff
from queueing.engine.models import Action

HANDOVER_WAITS = timedelta(hours=24)
"""At least, because the colleague's shift may not have begun."""


def claimed_among(queue: str, keys: list[int], at: datetime) -> set[int]:
    lasting = Action.objects.filter(queue=queue, item__in=keys, kind__in=CLAIMS, ends_at__gt=at)
    return set(lasting.values_list("item", flat=True))


def claim_at(action: Action, staff: Staff) -> Action | None:
    """Nobody holds an item that they can no longer see."""
    claim = _lasting(action).first()
    return claim if claim and staff.sees(claim.holder, action.item) else None


def holder_at(action: Action, staff: Staff, assignee: str) -> User | None:
    claim = claim_at(action, staff)
    if claim:
        return claim.holder
    assigned_to = staff.named(assignee)
    return assigned_to if assigned_to and staff.sees(assigned_to, action.item) else None


def take(action: Action, staff: Staff, hours: float) -> None:
    claim = claim_at(action, staff)
    if claim and claim.holder != action.actor:
        raise Refusal(_already_held(claim))
    _replace(claim, action, hours)


def take_over(action: Action, staff: Staff, assignee: str, hours: float) -> None:
    holder = holder_at(action, staff, assignee)
    action.colleague = None if holder == action.actor else holder
    _replace(claim_at(action, staff), action, hours)


def hand_over(action: Action, staff: Staff, colleague: User, hours: float) -> None:
    if not staff.sees(colleague, action.item):
        raise Refusal(f"{colleague} is in another team, and cannot see it.")
    claim = claim_at(action, staff)
    if claim and claim.holder == colleague:
        raise Refusal(_already_held(claim))
    action.colleague = colleague
    _replace(claim, action, hours)


def let_go(action: Action) -> bool:
    """Whether the actor was on it."""
    claim = _lasting(action).first()
    if claim is None or claim.holder != action.actor:
        return False
    _end(claim, action.at)
    return True


def restore(ended_by: Action, now: datetime, hours: float) -> bool:
    """Brings back the claim that an action ended, unless it would have lapsed or has a rival."""
    claims = _claims_on(ended_by)
    claim = claims.filter(ends_at=ended_by.at, pk__lt=ended_by.pk, undone_by=None).last()
    if claim is None or claims.filter(ends_at__gt=now).exists():
        return False
    lapses_at = _lapses_at(claim, hours)
    if lapses_at > now:
        _end(claim, lapses_at)
    return lapses_at > now


def _claims_on(action: Action) -> QuerySet[Action]:
    return Action.objects.filter(queue=action.queue, item=action.item, kind__in=CLAIMS)


def _lasting(action: Action) -> QuerySet[Action]:
    return _claims_on(action).filter(ends_at__gt=action.at)


def _replace(claim: Action | None, action: Action, hours: float) -> None:
    if claim and claim.holder == action.holder and claim.kind != HAND_OVER.key:
        raise Refusal("You are already on it.")
    _lasting(action).update(ends_at=action.at)
    action.ends_at = _lapses_at(action, hours)


def _lapses_at(claim: Action, hours: float) -> datetime:
    lasts = timedelta(hours=hours)
    if claim.kind == HAND_OVER.key:
        lasts = max(lasts, HANDOVER_WAITS)
    return claim.at + lasts


def _end(claim: Action, at: datetime) -> None:
    Action.objects.filter(pk=claim.pk).update(ends_at=at)


def _already_held(claim: Action) -> str:
    if claim.kind == HAND_OVER.key:
        return f"It has been handed to {claim.holder}."
    return f"{claim.holder} is already on it."
