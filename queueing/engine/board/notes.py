"""What people have written about items: their own notes, and the comments in a log."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet
from django.template.defaultfilters import capfirst
from django.utils.text import Truncator

from queueing.engine.actions.acts import DISAGREE, HAND_OVER, NOTES, TAKE_OVER
from queueing.engine.models import Action, Event, Item
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import TAKEN_BACK

LONGEST_ON_A_ROW = 240


class Note(NamedTuple):
    """On one line: `by`, and then `text`."""

    by: str
    text: str


@dataclass(frozen=True)
class Entry:
    at: datetime
    text: str
    by: str = ""
    deed: str = ""
    kind: str = ""
    """For a comment, the kind of its event."""


def written(queue: Queue, until: datetime) -> QuerySet[Action]:
    """Oldest first."""
    return Action.objects.filter(queue=queue.name, kind__in=NOTES, at__lte=until, undone_by=None)


def latest_of(notes: QuerySet[Action]) -> dict[int, Note]:
    """By item."""
    latest = {note.item: note for note in notes.select_related("actor", "colleague")}
    return {item: _on_one_line(note) for item, note in latest.items()}


def description(item: Item, events: Iterable[Event], attribute: str) -> str:
    """The text that it came with, or what a later export has made of that."""
    text = item.attributes.get(attribute, "")
    for event in events:
        if event.origin == Event.Origin.RELOAD:
            text = event.attributes.get(attribute, text)
    return "" if text == TAKEN_BACK else text


def thread(
    item: Item, events: Iterable[Event], actions: Iterable[Action], attribute: str
) -> list[Entry]:
    """Oldest first. A log that repeats the text on each of its rows says it once."""
    entries = []
    said = item.attributes.get(attribute, "")
    for event in events:
        text = event.attributes.get(attribute, said)
        if event.origin == Event.Origin.LOG and text not in (said, TAKEN_BACK):
            entries.append(Entry(event.at, text, kind=capfirst(event.kind) or "Comment"))
        said = text
    actions = list(actions)
    undone = {action.undoes_id for action in actions}
    for action in actions:
        if action.kind in NOTES and action.pk not in undone:
            entries.append(Entry(action.at, action.value, str(action.actor), _deed(action)))
    return sorted(entries, key=lambda entry: entry.at)


def _deed(note: Action) -> str:
    if note.kind == HAND_OVER.key:
        return f"handed it to {note.colleague}"
    if note.kind == TAKE_OVER.key:
        return f"took it over from {note.colleague}" if note.colleague else "took it over"
    return "disagrees with the score" if note.kind == DISAGREE.key else ""


def _on_one_line(note: Action) -> Note:
    text = Truncator(" ".join(note.value.split())).chars(LONGEST_ON_A_ROW)
    deed = _deed(note)
    if not deed:
        return Note(f"{note.actor}:", text)
    return Note(str(note.actor), f"{deed}: {text}" if text else deed)
