"""Carrying out what people do to items, and undoing it, with a record of each."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.utils import timezone

from accounts import audit
from accounts.models import User
from core.refusal import Refusal
from intake import limits
from intake.parsing.times import LAST_YEAR
from intake.storing import revisions
from queueing.engine.actions import effects
from queueing.engine.actions.acts import DISAGREE, NOTE, REOPEN, SNOOZE, UNDO, Act, Answer
from queueing.engine.live import flags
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
    _check(what, keys, answer)
    # A snooze needs the exact priority.
    snapshot = queue.live.current() if what is SNOOZE else queue.live.recent()
    scope = scope_of(actor, queue)
    # Whatever the board points out is on record before anybody's action can take it away.
    flags.note_items(snapshot, keys)
    results = []
    # Writers take turns, so a claim has one winner.
    with revisions.writing(queue.name) as revision:
        now = timezone.now()
        items = queue.schema.items.in_bulk(scope.visible(keys))
        for key in dict.fromkeys(keys):
            if key not in items:
                continue
            item = items[key]
            action = Action(queue=queue.name, item=key, kind=what.key, actor=actor, at=now)
            action.column = what.sets
            try:
                effects.perform(queue, what, item, action, answer, snapshot)
            except Refusal as refusal:
                results.append(Result(item.reference, None, str(refusal)))
                continue
            _record(queue, item, action, what.done, revision)
            warning = _warning(queue, what, item, action)
            results.append(Result(item.reference, action, warning=warning))
        _score_again(queue, results, revision)
    return results


def undo(queue: Queue, actor: User, action_ids: list[int]) -> list[Result]:
    """The action stays on record, and its undoing is a change of its own."""
    results = []
    with revisions.writing(queue.name) as revision:
        now = timezone.now()
        undoable = Action.objects.filter(queue=queue.name).exclude(kind=UNDO)
        actions = _within_reach(queue, actor, undoable.filter(pk__in=action_ids[:MOST_AT_ONCE]))
        if not actions:
            raise Refusal("There is no such action to undo.")
        for action in actions:
            item = queue.schema.items.get(pk=action.item)
            undoing = Action(queue=queue.name, item=item.pk, kind=UNDO, actor=actor, at=now)
            undoing.column = action.column
            undoing.undoes = action
            try:
                effects.take_back(queue, item, action, undoing)
            except Refusal as refusal:
                results.append(Result(item.reference, None, str(refusal)))
                continue
            _record(queue, item, undoing, f"Undid: {queue.act(action.kind).done.lower()}", revision)
            results.append(Result(item.reference, undoing))
        _score_again(queue, results, revision)
        if any(action.ends_at for action in actions):
            # Boards look for claims and snoozes only after a revision that no item bears.
            revisions.announce(queue.name)
    return results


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


def _check(what: Act, keys: list[int], answer: Answer) -> None:
    longest = limits.NAME_LENGTH if what.sets else LONGEST_NOTE
    if not 0 < len(keys) <= MOST_AT_ONCE:
        raise Refusal(f"Choose from 1 to {MOST_AT_ONCE} at a time.")
    if what.asks == "text" and not 0 < len(answer.text) <= longest:
        raise Refusal(f"{what.prompt}: enter from 1 to {longest:,} characters.")
    times = [time for time in (answer.until, answer.hours, answer.days) if time is not None]
    if what.asks == "time" and len(times) != 1:
        raise Refusal("Give either a number of hours or a time.")
    if answer.until and answer.until.year > LAST_YEAR:
        raise Refusal(f"Give a time before {LAST_YEAR + 1}.")


def _warning(queue: Queue, what: Act, item: Item, action: Action) -> str:
    """The action stands, as a call cannot be unmade.

    The person is told that they may have doubled somebody's work.
    """
    if what in (NOTE, DISAGREE):
        return ""
    claim = effects.claim_at(action)
    if claim and claim.actor != action.actor:
        return f"Note that {claim.actor} is on {queue.noun} {item.reference}."
    return queue.warning(item, action)


def _record(queue: Queue, item: Item, action: Action, words: str, revision: int) -> None:
    action.save()
    if _changes_facts(action):
        item.revision = revision
        if queue.evolves:
            item.scored_by = None
        item.save(update_fields=["revision", "scored_by", "absent", *queue.schema.times])
    details = {action.column or "value": action.value} if action.value else {}
    audit.record(action.actor, words, f"{queue.noun.capitalize()} {item.reference}", **details)


def _score_again(queue: Queue, results: list[Result], revision: int) -> None:
    actions = [result.action for result in results if result.action]
    if not queue.evolves:
        actions = [action for action in actions if _may_lack_a_score(queue, action)]
    changed = [action.item for action in actions if _changes_facts(action)]
    if changed:
        queue.live.score_changed(changed, revision)


def _may_lack_a_score(queue: Queue, action: Action) -> bool:
    """An item has none if it arrived finished, or with no deadline."""
    is_a_first_deadline = action.column in queue.schema.deadlines and not action.previous
    return is_a_first_deadline or action.kind == REOPEN.key


def _changes_facts(action: Action) -> bool:
    return bool(action.column or action.event or (action.undoes and action.undoes.event))
