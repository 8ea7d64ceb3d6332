"""Everything that has happened to one item, from its source system and from people here."""

from dataclasses import dataclass
from datetime import datetime

from django.template.defaultfilters import capfirst, date
from django.utils.timezone import localtime

from intake.storing.merge import differing
from queueing.engine.actions.acts import SNOOZE, UNDO
from queueing.engine.models import Action, Event, Item, Move
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import CLOSED, REOPENED
from queueing.engine.schema import UNKNOWN

MOST_HAPPENINGS = 60


@dataclass(frozen=True)
class Happening:
    at: datetime
    words: str
    by: object = None
    undoable: int | None = None
    """The action, while it can still be undone."""
    is_undone: bool = False


def of(queue: Queue, item: Item, events: list[Event], moment: datetime) -> list[Happening]:
    own = {"queue": queue.name, "item": item.pk, "at__lte": moment}
    actions = list(Action.objects.filter(**own).select_related("actor", "undoes"))
    undone = {action.undoes_id for action in actions}
    set_here = {
        (action.column, datetime.fromisoformat(action.value)) for action in actions if _sets_a_time(queue, action)
    }
    happenings = [
        Happening(
            at, "No longer listed in the export" if name == UNKNOWN.name and item.absent else queue.words_for(name)
        )
        for name in queue.schema.times
        if (at := getattr(item, name)) and at <= moment and (name, at) not in set_here
    ]
    before = dict(item.attributes)
    for event in events:
        if event.origin != Event.Origin.BOARD:
            happenings.append(Happening(event.at, _event_words(queue, event, differing(event.attributes, before))))
        before |= event.attributes
    for action in actions:
        stands = action.kind != UNDO and action.pk not in undone and (not action.ends_at or action.ends_at > moment)
        undoable = action.pk if stands else None
        happenings.append(Happening(action.at, in_words(queue, action), action.actor, undoable, action.pk in undone))
    for move in Move.objects.filter(**own).select_related("actor", "undone_by").defer("seen"):
        words = f"Moved from {move.from_rank:,} to {move.to_rank:,}"
        is_undone = move.undone_by is not None and move.ends_at <= moment
        happenings.append(Happening(move.at, words, move.actor, is_undone=is_undone))
        if is_undone:
            happenings.append(Happening(move.ends_at, f"Undone: {words}", move.undone_by))
    return sorted(happenings, key=lambda happening: happening.at)[-MOST_HAPPENINGS:]


def in_words(queue: Queue, action: Action) -> str:
    if action.undoes:
        return f"Undone: {in_words(queue, action.undoes)}"
    act = queue.act(action.kind)
    if act.logs_time_as:
        return f"{act.done} on {_shown(datetime.fromisoformat(action.value))}"
    if act.asks == "time":
        return f"{act.done} {'until' if act is SNOOZE else 'to'} {_shown(datetime.fromisoformat(action.value))}"
    if act.asks == "text":
        return f"{act.done} to {action.value}" if act.sets else f"{act.done}: {action.value}"
    return act.done


def _sets_a_time(queue: Queue, action: Action) -> bool:
    return action.kind != UNDO and action.column in queue.schema.times


def _event_words(queue: Queue, event: Event, changed: dict[str, str]) -> str:
    values = {name.removesuffix("_at"): getattr(event, name) for name in queue.schema.changing_names}
    values |= {c.name: {1: "yes", 0: "no"}.get(getattr(event, c.name)) for c in queue.schema.event_columns}
    changes = [f"{name} {_shown(value)}" for name, value in (values | changed).items() if value]
    kind = {CLOSED: queue.words_for(queue.schema.reopens), REOPENED: "reopened"}.get(event.kind, event.kind)
    return ": ".join(filter(None, [capfirst(kind or "updated"), ", ".join(changes)]))


def _shown(value: object) -> str:
    return date(localtime(value), "j M Y, H:i") if isinstance(value, datetime) else str(value)
