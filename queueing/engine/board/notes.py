"""What people have written about items: their own notes, and the comments in a log."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet
from django.template.defaultfilters import capfirst
from django.utils.text import Truncator

from queueing.engine.actions.acts import DISAGREE, HAND_OVER, NOTES, TAKE_OVER
from queueing.engine.models import Action, Event, Item, done_by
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
    return Action.objects.filter(done_by(until), queue=queue.name, kind__in=NOTES, undone_by=None)


def latest_of(notes: QuerySet[Action]) -> dict[int, Note]:
    """By item. A handover with no words of its own doesn't hide the note before it."""
    wordless_first = sorted(notes.select_related("actor", "colleague"), key=_has_words)
    latest = {note.item: note for note in wordless_first}
    return {item: _on_one_line(note) for item, note in latest.items()}


def texts(item: Item, events: Iterable[Event], attribute: str) -> tuple[str, list[Entry]]:
    """An item's first text, and the comments that a log has added since.

    A log that repeats a text on each of its rows says it once. An export that changes it edits it.
    """
    first = said = item.attributes.get(attribute, "")
    comments = []
    for event in events:
        text = event.attributes.get(attribute, said)
        if text == said:
            continue
        said = text
        if event.origin == Event.Origin.RELOAD or not first:
            first = "" if text == TAKEN_BACK else text
        elif text != TAKEN_BACK:
            comments.append(Entry(event.at, text, kind=capfirst(event.kind) or "Comment"))
    return first, comments


def thread(comments: list[Entry], actions: list[Action]) -> list[Entry]:
    """Oldest first."""
    entries = list(comments)
    undone = {action.undoes_id for action in actions}
    for action in actions:
        if action.kind in NOTES and action.pk not in undone:
            entries.append(Entry(action.at, action.value, str(action.actor), _deed(action)))
    return sorted(entries, key=lambda entry: entry.at)


def _has_words(note: Action) -> bool:
    return bool(note.value)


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
