"""Carrying out what people do to items, and undoing it."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from core.refusal import Refusal
from intake import limits
from intake.parsing.times import LAST_YEAR
from intake.storing import revisions
from queueing.engine import selectors
from queueing.engine.actions.acts import DISAGREE, NOTE, SNOOZE, TAKE, UNDO, Act, Answer
from queueing.engine.live import scores
from queueing.engine.live.snapshot import Standing
from queueing.engine.models import Action, Event, Item
from queueing.engine.queue import Queue
from queueing.engine.reports import flags

MOST_AT_ONCE = 200
LONGEST_NOTE = 2000
OBJECTION_LASTS = timedelta(days=7)


@dataclass(frozen=True)
class Result:
    reference: str
    action: Action | None
    refusal: str = ""
    warning: str = ""


def act(queue: Queue, actor: User, what: Act, keys: list[int], answer: Answer) -> list[Result]:
    """Each item succeeds or is refused by itself."""
    _check(what, keys, answer)
    # A board is up to a second old too, so a run of actions can share a ranking. A snooze needs the exact priority.
    standing = selectors.live(queue, None if what is SNOOZE else selectors.just_ranked(queue))
    # Whatever the board points out is on record before anybody's action can take it away.
    flags.note_board(queue, standing, among=keys)
    with transaction.atomic():
        # Taking the revision first puts simultaneous actions in one order, so a claim has one winner.
        revision, now = revisions.advance(queue.name), timezone.now()
        items, results = queue.schema.items.in_bulk(keys), []
        for item in (items[key] for key in dict.fromkeys(keys) if key in items):
            action = Action(queue=queue.name, item=item.pk, kind=what.key, actor=actor, at=now, column=what.sets)
            try:
                _perform(queue, what, item, action, answer, standing)
            except Refusal as refusal:
                results.append(Result(item.reference, None, str(refusal)))
            else:
                _record(queue, item, action, what.done, revision)
                warning = _warning(queue, what, item, action)
                results.append(Result(item.reference, action, warning=warning))
    return results


@transaction.atomic
def undo(queue: Queue, actor: User, action_ids: list[int]) -> list[Result]:
    """The action stays on record, and its undoing is a change of its own."""
    revision, now, results = revisions.advance(queue.name), timezone.now(), []
    for action in Action.objects.filter(queue=queue.name, pk__in=action_ids[:MOST_AT_ONCE]).exclude(kind=UNDO):
        item = queue.schema.items.get(pk=action.item)
        undoing = Action(
            queue=queue.name, item=item.pk, kind=UNDO, actor=actor, at=now, column=action.column, undoes=action
        )
        try:
            _take_back(queue, item, action, undoing)
        except Refusal as refusal:
            results.append(Result(item.reference, None, str(refusal)))
        else:
            _record(queue, item, undoing, f"Undid: {queue.act(action.kind).done.lower()}", revision)
            results.append(Result(item.reference, undoing))
    if not results:
        raise Refusal("There is no such action to undo.")
    return results


def _check(what: Act, keys: list[int], answer: Answer) -> None:
    longest = limits.NAME_LENGTH if what.sets else LONGEST_NOTE
    if not 0 < len(keys) <= MOST_AT_ONCE:
        raise Refusal(f"Choose from 1 to {MOST_AT_ONCE} at a time.")
    if what.asks == "text" and not 0 < len(answer.text) <= longest:
        raise Refusal(f"{what.prompt}: enter from 1 to {longest:,} characters.")
    if what.asks == "time" and (answer.until is None) == (answer.hours is None):
        raise Refusal("Give either a number of hours or a time.")
    if answer.until and answer.until.year > LAST_YEAR:
        raise Refusal(f"Give a time before {LAST_YEAR + 1}.")


def _perform(queue: Queue, what: Act, item: Item, action: Action, answer: Answer, standing: Standing) -> None:
    schema, now = queue.schema, action.at.replace(microsecond=0)
    if what.asks == "text" and not what.sets:
        action.value = answer.text
        action.ends_at = action.at + OBJECTION_LASTS if what is DISAGREE else None
        return
    if getattr(item, schema.opened) > action.at:
        raise Refusal("It has yet to begin.")
    ended = [name for name in schema.endings if (at := getattr(item, name)) and at <= action.at]
    if ended:
        raise Refusal(f"It is already {queue.words_for(ended[0]).lower()}.")
    if what.logs:
        event = {"item": item, "at": now, "origin": Event.Origin.BOARD, "fingerprint": secrets.token_hex(16)}
        if what.logs_time_as:
            until = _future_time(answer, now)
            event[what.logs_time_as] = until
            action.value = _written(until)
        action.event = schema.events.create(**event, **what.logs).pk
    elif what.key == TAKE.key:
        _take(queue, action)
    elif what is SNOOZE:
        _snooze(action, answer, standing)
    elif what.sets in schema.times:
        if (before := getattr(item, what.sets)) and before <= action.at:
            raise Refusal(f"It is already {what.done.lower()}.")
        action.previous, action.value = _written(before), _written(now)
        setattr(item, what.sets, now)
    else:
        before = _current(queue, item, what.sets)
        after = _answered(what, answer, before, now)
        action.previous, action.value = _written(before), _written(after)
        event = {"item": item, "at": now, "kind": what.key, what.sets: after}
        action.event = schema.events.create(**event, origin=Event.Origin.BOARD, fingerprint=secrets.token_hex(16)).pk


def _warning(queue: Queue, what: Act, item: Item, action: Action) -> str:
    """The action stands, as a call cannot be unmade. The person is told that they may have doubled somebody's work."""
    if what in (NOTE, DISAGREE):
        return ""
    claim = _claim_at(action)
    if claim and claim.actor != action.actor:
        return f"Note that {claim.actor} is on {queue.noun} {item.reference}."
    return queue.warning(item, action)


def _future_time(answer: Answer, now: datetime) -> datetime:
    until = answer.until or now + timedelta(hours=answer.hours or 0)
    if until <= now:
        raise Refusal("That time has passed.")
    return until


def _claim_at(action: Action) -> Action | None:
    return Action.objects.filter(queue=action.queue, item=action.item, kind=TAKE.key, ends_at__gt=action.at).first()


def _take(queue: Queue, action: Action) -> None:
    if holder := _claim_at(action):
        raise Refusal("You are already on it." if holder.actor == action.actor else f"{holder.actor} is already on it.")
    action.ends_at = action.at + timedelta(hours=queue.settings_model.current().claim_hours)


def _snooze(action: Action, answer: Answer, standing: Standing) -> None:
    until = _future_time(answer, action.at)
    if (awake := standing.when_awake(action.item)) is None:
        raise Refusal("It has just left the queue.")
    earlier = Action.objects.filter(queue=action.queue, item=action.item, kind=SNOOZE.key, ends_at__gt=action.at)
    if replaced := earlier.last():
        action.previous = replaced.value
        earlier.update(ends_at=action.at)
    action.ends_at, action.value, (action.tab, action.priority) = until, _written(until), awake


def _answered(what: Act, answer: Answer, before: Any, now: datetime) -> Any:
    if what.asks == "text":
        if answer.text == before:
            raise Refusal(f"It is already {what.done.lower()} to {before}.")
        return answer.text
    # For an overdue item, hours count from now, or it would stay overdue.
    after = answer.until or max(before, now) + timedelta(hours=answer.hours or 0)
    if after <= max(before, now):
        raise Refusal("The new deadline must be in the future, and later than the present one.")
    return after.replace(microsecond=0)


def _take_back(queue: Queue, item: Item, action: Action, undoing: Action) -> None:
    if Action.objects.filter(undoes=action).exists():
        raise Refusal("That has already been undone.")
    if action.ends_at:
        if action.ends_at <= undoing.at:
            raise Refusal("That has already lapsed.")
        Action.objects.filter(pk=action.pk).update(ends_at=undoing.at)
        if action.previous:
            replaced = Action.objects.filter(queue=queue.name, item=item.pk, kind=action.kind, ends_at=action.at)
            replaced.update(ends_at=datetime.fromisoformat(action.previous))
    elif action.column:
        undoing.previous = _written(_current(queue, item, action.column))
        later = Action.objects.filter(queue=queue.name, item=item.pk, column=action.column, pk__gt=action.pk)
        if undoing.previous != action.value or later.filter(undone_by=None, undoes=None).exists():
            raise Refusal("It has been changed again since.")
        if action.event:
            queue.schema.events.filter(pk=action.event).delete()
        else:
            setattr(item, action.column, datetime.fromisoformat(action.previous) if action.previous else None)
        undoing.value = _written(_current(queue, item, action.column))
    elif action.event:
        queue.schema.events.filter(pk=action.event).delete()


def _current(queue: Queue, item: Item, column: str) -> Any:
    if column in queue.schema.times:
        return getattr(item, column)
    events = queue.schema.events.filter(**{"item": item}, at__lte=timezone.now()).order_by("-at", "-pk")
    return next(filter(None, events.values_list(column, flat=True)), getattr(item, column))


def _written(value: Any) -> str:
    return timezone.localtime(value).isoformat(timespec="seconds") if isinstance(value, datetime) else value or ""


def _record(queue: Queue, item: Item, action: Action, words: str, revision: int) -> None:
    action.save()
    if action.column or action.event or (action.undoes and action.undoes.event):
        item.revision = revision
        if queue.evolves:
            item.scored_by = None
            transaction.on_commit(partial(scores.score_what_is_new, queue), robust=True)
        item.save(update_fields=["revision", "scored_by", *queue.schema.times])
    details = {action.column or "value": action.value} if action.value else {}
    audit.record(action.actor, words, f"{queue.noun.capitalize()} {item.reference}", **details)
