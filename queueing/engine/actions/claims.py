"""Who is on an item. A claim is an action that lasts, and an item has one at most.

Each step fills in its `Action`, or refuses. Writers take turns, so a claim has one winner.
"""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from accounts.models import Role, User, people_with
from core.refusal import Refusal
from core.spelling import canonical
from queueing.engine.actions.acts import CLAIMS, HAND_OVER
from queueing.engine.models import Action
from queueing.engine.queue import Queue
from queueing.engine.teams.scope import scope_of

HANDOVER_WAITS = timedelta(hours=24)
"""At least, because the colleague's shift may not have begun."""


def staff_of(queue: Queue) -> QuerySet[User]:
    return people_with(queue.role, Role.ADMIN).filter(is_active=True)


def staff_by_assignee(queue: Queue) -> dict[str, User]:
    """By the canonical spelling of the name that the data has for them."""
    linked = staff_of(queue).exclude(assignee="")
    return {canonical(person.assignee): person for person in linked}


def person_assigned(queue: Queue, assignee: str | None) -> User | None:
    return staff_by_assignee(queue).get(canonical(assignee)) if assignee else None


def colleagues_who_see(queue: Queue, person: User, keys: list[int]) -> list[User]:
    sees_them_all: dict[str, bool] = {}
    colleagues = []
    for colleague in staff_of(queue).exclude(pk=person.pk):
        scope = scope_of(colleague, queue)
        if scope.key not in sees_them_all:
            sees_them_all[scope.key] = scope.visible(keys) == keys
        if sees_them_all[scope.key]:
            colleagues.append(colleague)
    return sorted(colleagues, key=lambda colleague: str(colleague).casefold())


def held_from(person: User, queue: str, at: datetime) -> list[int]:
    """The items that have a claim, except those that wait for this person."""
    # Asking for the kinds would send SQLite through every claim there has ever been.
    lasting = Action.objects.filter(queue=queue, ends_at__gt=at)
    others = lasting.exclude(kind=HAND_OVER.key, colleague=person).values_list("item", "kind")
    return [item for item, kind in others if kind in CLAIMS]


def claim_at(action: Action) -> Action | None:
    return _claims_on(action).filter(ends_at__gt=action.at).first()


def take(action: Action, hours: float) -> None:
    claim = claim_at(action)
    if claim and claim.holder != action.actor:
        raise Refusal(_already_held(claim))
    _replace(claim, action, hours)


def take_over(action: Action, assigned_to: User | None, hours: float) -> None:
    claim = claim_at(action)
    holder = claim.holder if claim else assigned_to
    action.colleague = None if holder == action.actor else holder
    _replace(claim, action, hours)


def hand_over(queue: Queue, action: Action, colleague: User, hours: float) -> None:
    if not scope_of(colleague, queue).visible([action.item]):
        raise Refusal(f"{colleague} is in another team, and cannot see it.")
    claim = claim_at(action)
    if claim and claim.holder == colleague:
        raise Refusal(_already_held(claim))
    action.colleague = colleague
    _replace(claim, action, hours)


def let_go(action: Action) -> bool:
    """Whether the actor was on it."""
    claim = claim_at(action)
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


def _replace(claim: Action | None, action: Action, hours: float) -> None:
    if claim and claim.holder == action.holder and claim.kind != HAND_OVER.key:
        raise Refusal("You are already on it.")
    if claim:
        _end(claim, action.at)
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
