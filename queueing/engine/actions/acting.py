"""Carrying out what people do to items, and undoing it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from accounts.models import User
from core.arrays import Integers
from core.refusal import Refusal
from core.spelling import canonical
from intake import limits
from intake.parsing.times import LAST_YEAR
from queueing.engine.actions import claims, effects
from queueing.engine.actions.acts import (
    ASSIGN,
    DISAGREE,
    HAND_OVER,
    NOTE,
    SHARING,
    SNOOZE,
    TAKE,
    TAKE_OVER,
    UNDO,
    Act,
    Answer,
)
from queueing.engine.actions.recording import Recorder, recording
from queueing.engine.live import flags
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Action, Item
from queueing.engine.queue import Queue
from queueing.engine.teams.scope import scope_of

MOST_AT_ONCE = 200
LONGEST_NOTE = 2000


@dataclass(frozen=True)
class Result:
    reference: str
    action: Action | None
    refusal: str = ""
    warning: str = ""


def act(queue: Queue, actor: User, what: Act, keys: list[int], answer: Answer) -> list[Result]:
    """Each item succeeds or is refused by itself."""
    _check(what, actor, keys, answer)
    # A snooze needs the exact priority.
    snapshot = queue.live.current() if what is SNOOZE else queue.live.recent()
    scope = scope_of(actor, queue)
    # Whatever the board points out is on record before anybody's action can take it away.
    flags.note_items(snapshot, keys)
    results = []
    with recording(queue, actor) as recorder:
        items = queue.schema.items.in_bulk(scope.visible(keys))
        for key in dict.fromkeys(keys):
            if key not in items:
                continue
            item = items[key]
            try:
                action = recorder.perform(what, item, answer, snapshot)
            except Refusal as refusal:
                results.append(Result(item.reference, None, str(refusal)))
                continue
            warning = _warning(queue, what, item, action)
            results.append(Result(item.reference, action, warning=warning))
            if what in (TAKE_OVER, HAND_OVER):
                _pass_the_assignment(queue, recorder, item, action.holder, snapshot)
            elif what.finishes and claims.let_go(action):
                recorder.has_changed_claims = True
    return results


def take_first(queue: Queue, actor: User, keys: Integers) -> Action | None:
    """Claims the first of some items that is still free when this writer's turn comes."""
    snapshot = queue.live.recent()
    with recording(queue, actor) as recorder:
        held = claims.held_from(actor, queue.name, recorder.at)
        for key in keys[~np.isin(keys, held)]:
            item = queue.schema.items.filter(pk=key).first()
            if item and not queue.schema.endings_of(item, recorder.at):
                flags.note_items(snapshot, [item.pk])
                return recorder.perform(TAKE, item, Answer(), snapshot)
    return None


def undo(queue: Queue, actor: User, action_ids: list[int]) -> list[Result]:
    """The action stays on record, and its undoing is a change of its own."""
    results = []
    with recording(queue, actor) as recorder:
        undoable = Action.objects.filter(queue=queue.name).exclude(kind=UNDO)
        actions = _within_reach(queue, actor, undoable.filter(pk__in=action_ids[:MOST_AT_ONCE]))
        if not actions:
            raise Refusal("There is no such action to undo.")
        for action in actions:
            item = queue.schema.items.get(pk=action.item)
            try:
                results.append(Result(item.reference, recorder.take_back(item, action)))
            except Refusal as refusal:
                results.append(Result(item.reference, None, str(refusal)))
                continue
            if action.kind in (TAKE_OVER.key, HAND_OVER.key):
                passed_with_it = undoable.filter(kind=ASSIGN.key, item=action.item, at=action.at)
                for assignment in passed_with_it:
                    with suppress(Refusal):
                        recorder.take_back(item, assignment)
    return results


def _pass_the_assignment(
    queue: Queue, recorder: Recorder, item: Item, holder: User, snapshot: Snapshot
) -> None:
    """Or the item would fall back to the colleague who had it, once the claim lapses."""
    assigned_to = claims.person_assigned(queue, effects.assignee_of(queue, item))
    if assigned_to and canonical(holder.assignee) not in ("", canonical(assigned_to.assignee)):
        recorder.perform(ASSIGN, item, Answer(holder.assignee), snapshot)


def _within_reach(queue: Queue, actor: User, actions: Iterable[Action]) -> list[Action]:
    """Somebody who has assigned an item out of their own team can still take that back."""
    scope = scope_of(actor, queue)
    visible = set(scope.visible(action.item for action in actions))
    reached = []
    for action in actions:
        sent_it_away = action.actor_id == actor.pk and action.column in scope.attributes
        if action.item in visible or sent_it_away:
            reached.append(action)
    return reached


def _check(what: Act, actor: User, keys: list[int], answer: Answer) -> None:
    longest = limits.NAME_LENGTH if what.sets else LONGEST_NOTE
    if not 0 < len(keys) <= MOST_AT_ONCE:
        raise Refusal(f"Choose from 1 to {MOST_AT_ONCE} at a time.")
    if what.asks == "text" and not 0 < len(answer.text) <= longest:
        raise Refusal(f"{what.prompt}: enter from 1 to {longest:,} characters.")
    if len(answer.text) > longest:
        raise Refusal(f"A note can have up to {longest:,} characters.")
    if what.asks == "colleague" and answer.to in (None, actor):
        raise Refusal("Choose a colleague.")
    times = [time for time in (answer.until, answer.hours, answer.days) if time is not None]
    if what.asks == "time" and len(times) != 1:
        raise Refusal("Give either a number of hours or a time.")
    if answer.until and answer.until.year > LAST_YEAR:
        raise Refusal(f"Give a time before {LAST_YEAR + 1}.")


def _warning(queue: Queue, what: Act, item: Item, action: Action) -> str:
    """The action stands, as a call cannot be unmade.

    The person is told that they may have doubled somebody's work.
    """
    if what in (NOTE, DISAGREE, *SHARING):
        return ""
    claim = claims.claim_at(action)
    if claim and claim.holder != action.actor:
        return f"Note that {claim.holder} is on {queue.noun} {item.reference}."
    return queue.warning(item, action)
