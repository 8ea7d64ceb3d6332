"""Finding the items that have every word of a search in their id, attributes or notes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Exists, OuterRef, Q, TextField
from django.db.models.functions import Cast

from core.arrays import Flags
from core.caching import cached
from queueing.engine import naming
from queueing.engine.board import notes
from queueing.engine.board.words import Word, words_of
from queueing.engine.live import reading
from queueing.engine.queue import Queue
from queueing.engine.ranking.lists import OpenItems
from queueing.engine.teams.scope import Scope

MOST_FINISHED = 20
BATCHES = [MOST_FINISHED + 1, 200, 2000, *[10_000] * 3]
"""They end, because a word that is an attribute's own name makes every item a candidate."""
AS_TEXT = Cast("attributes", TextField())


@dataclass(frozen=True)
class Finished:
    key: int
    name: naming.Name
    ending: str
    ended_at: datetime
    note: notes.Note | None


class Search:
    def __init__(self, queue: Queue, text: str, at: datetime) -> None:
        self._queue = queue
        self._text = text
        self._words = words_of(text)
        self._at = at

    def finds(self, items: OpenItems) -> Flags:
        found = np.ones(len(items), dtype=bool)
        for word in self._words:
            found &= _mention(items, word) | np.isin(items.keys, self._noted[word])
        return found

    def finished(self, scope: Scope) -> list[Finished]:
        """An exact id first, and then the newest. One more than is shown, if there are more."""
        keys: dict[int, None] = {}
        for candidates in self._candidates():
            facts = reading.facts_among(self._queue.schema, "pk", candidates)
            items = OpenItems(facts.items, facts.latest_values())
            is_found = self.finds(items) & scope.covers(facts)
            keys |= dict.fromkeys(reversed(facts.keys[is_found].tolist()))
            if len(keys) > MOST_FINISHED:
                break
        return self._described(list(keys)[: MOST_FINISHED + 1])

    @cached
    def _noted(self) -> dict[Word, list[int]]:
        """For each word, the items that have it in a note."""
        written = notes.written(self._queue, self._at).order_by().values_list("item", flat=True)
        return {word: list(written.filter(_has("value", word))) for word in self._words}

    def _candidates(self) -> Iterator[list[int]]:
        if not self._words:
            return
        finished = self._queue.schema.ended_by(self._at)
        spellings = {self._text, self._text.upper(), self._text.lower(), f"#{self._text}"}
        yield list(finished.filter(reference__in=spellings).values_list("pk", flat=True))
        remaining = finished.alias(as_text=AS_TEXT).order_by("-pk")
        for word in self._words:
            remaining = remaining.filter(self._might_have(word))
        for size in BATCHES:
            keys = list(remaining.values_list("pk", flat=True)[:size])
            yield keys
            if len(keys) < size:
                return
            remaining = remaining.filter(pk__lt=keys[-1])

    def _might_have(self, word: Word) -> Q:
        """The database looks through the attributes as text, with their names and past values."""
        schema = self._queue.schema
        events = schema.events.alias(as_text=AS_TEXT).filter(**{"item": OuterRef("pk")})
        as_in_json = Word(json.dumps(word.typed, ensure_ascii=False)[1:-1])
        in_events = in_attributes = _has("as_text", as_in_json)
        anywhere = _has("reference", word) | in_attributes | Q(pk__among=self._noted[word])
        for name in schema.text_names:
            anywhere |= _has(name, word)
        for name in schema.owners:
            in_events |= _has(name, word)
        return anywhere | Q(Exists(events.filter(in_events)))

    def _described(self, keys: list[int]) -> list[Finished]:
        schema = self._queue.schema
        items = schema.items.defer("attributes", "factors").in_bulk(keys)
        names = naming.names_of(self._queue, keys)
        latest_notes = notes.latest_of(notes.written(self._queue, self._at).filter(item__in=keys))
        described = []
        for key in keys:
            for ending, ended_at in list(schema.endings_of(items[key], self._at).items())[:1]:
                words = self._queue.words_for(ending)
                described.append(Finished(key, names[key], words, ended_at, latest_notes.get(key)))
        return described


def _mention(items: OpenItems, word: Word) -> Flags:
    """Which have it in their id or in an attribute."""
    found = word.is_in(items.state["reference"].tolist())
    for name in items.attributes:
        column = items.attributes.text(name)
        found |= column.pick(word.is_in(column.vocabulary.values), False, bool)
    return found


def _has(field: str, word: Word) -> Q:
    return Q(**{f"{field}__iregex": word.pattern})
