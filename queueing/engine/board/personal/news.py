"""What one person has missed: what was handed to them, what became overdue, and new notes."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import neg
from urllib.parse import urlencode

import numpy as np
from django.db.models import F
from django.utils import timezone

from accounts.models import User
from core.arrays import Integers
from core.caching import cached
from queueing.engine import naming, wording
from queueing.engine.board import holding, notes
from queueing.engine.board.page import PAGE_SIZE
from queueing.engine.board.personal.models import Visit
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Action
from queueing.engine.queue import Queue

ABSENCE = timedelta(hours=1)
"""Anything shorter is a break."""
MOST_LINES = 30


@dataclass(frozen=True)
class Line:
    key: int
    name: naming.Name
    words: str
    address: str


@dataclass(frozen=True)
class Part:
    title: str
    count: int
    lines: list[Line]

    @property
    def more(self) -> int:
        return self.count - len(self.lines)


def note_presence(queue: Queue, person: User, *, has_read: bool) -> None:
    now = timezone.now()
    Visit.objects.get_or_create(person=person, queue=queue.name, defaults={"seen_at": now})
    visit = Visit.objects.filter(person=person, queue=queue.name)
    after_an_absence = visit.filter(seen_at__lte=now - ABSENCE)
    after_an_absence.update(left_at=F("seen_at"), seen_at=now, is_read=False)
    visit.update(seen_at=now)
    if has_read:
        visit.update(is_read=True)


class News:
    """Only of the items that are open, and in the snapshot's teams."""

    def __init__(self, queue: Queue, snapshot: Snapshot, person: User, team: str) -> None:
        self._queue = queue
        self._snapshot = snapshot
        self._person = person
        self._team = team
        self._now = timezone.now()
        visit = Visit.objects.filter(person=person, queue=queue.name).first()
        visit = visit or Visit(seen_at=self._now)
        self.is_away = visit.seen_at <= self._now - ABSENCE
        self.since: datetime | None = visit.seen_at if self.is_away else visit.left_at
        self._is_read = visit.is_read and not self.is_away

    @cached
    def parts(self) -> list[Part]:
        parts = [self._handed_over, self._overdue, self._noted]
        return [part for part in parts if part.count]

    @property
    def is_unread(self) -> bool:
        return bool(self.parts) and not self._is_read

    @property
    def count(self) -> int:
        """A handover counts until it is picked up."""
        if self._is_read:
            return self._handed_over.count
        return sum(part.count for part in self.parts)

    @cached
    def mine(self) -> int:
        claims = self._snapshot.interventions.claims
        by_row = self._snapshot.pool.column(
            lambda items: holding.are_held_by(self._person, items, claims)
        )
        return sum(int(ranking.pick(by_row).sum()) for ranking in self._snapshot.rankings.values())

    @cached
    def handovers(self) -> list[Action]:
        """Latest first."""
        handovers = holding.handed_to(self._person, self._snapshot.interventions.claims)
        listed = self._listed_among([handover.item for handover in handovers])
        return [handover for handover in handovers if handover.item in listed]

    @property
    def handover_words(self) -> str:
        if not self.handovers:
            return ""
        name = self._handed_over.lines[0].name.in_a_sentence(self._queue.noun)
        return f"{name} was handed to you by {self.handovers[0].actor}."

    @cached
    def _handed_over(self) -> Part:
        words = {}
        for handover in self.handovers:
            words[handover.item] = f"From {handover.actor}: {handover.value}".removesuffix(": ")
        return self._part("Handed to you", words, len(words))

    @property
    def _overdue(self) -> Part:
        """The latest first."""
        title = "Became overdue"
        if self.since is None:
            return Part(title, 0, [])
        by_row = self._snapshot.pool.column(lambda items: self._queue.overdue_since(items.state))
        rankings = self._snapshot.rankings.values()
        keys = np.concatenate([ranking.keys for ranking in rankings])
        times = np.concatenate([ranking.pick(by_row) for ranking in rankings])
        missed = np.flatnonzero(times > self.since.timestamp())
        words = {}
        for row in missed[np.argsort(-times[missed], kind="stable")][:MOST_LINES]:
            ago = wording.duration(self._now.timestamp() - times[row])
            words[int(keys[row])] = f"Due {ago} ago"
        return self._part(title, words, len(missed))

    @property
    def _noted(self) -> Part:
        """Each item once, by its latest note."""
        title = "New notes"
        if self.since is None:
            return Part(title, 0, [])
        written = notes.written(self._queue, self._now).filter(at__gt=self.since)
        by_others = written.exclude(actor=self._person).exclude(pk__in=self._handover_keys)
        latest = dict(by_others.values_list("item", "pk"))
        newest_first = sorted((latest[item] for item in self._listed_among(list(latest))), key=neg)
        shown = notes.latest_of(written.filter(pk__in=newest_first[:MOST_LINES]))
        words = {item: f"{note.by} {note.text}" for item, note in reversed(shown.items())}
        return self._part(title, words, len(newest_first))

    @property
    def _handover_keys(self) -> list[int]:
        return [handover.pk for handover in self.handovers]

    def _listed_among(self, keys: list[int]) -> set[int]:
        listed: set[int] = set()
        if keys:
            for ranking in self._snapshot.rankings.values():
                listed.update(ranking.keys[ranking.positions_of(_as_array(keys))].tolist())
        return listed

    def _part(self, title: str, words: Mapping[int, str], count: int) -> Part:
        keys = list(words)[:MOST_LINES]
        if not keys:
            return Part(title, 0, [])
        lines = {}
        for tab, ranking in self._snapshot.rankings.items():
            items = ranking.at(ranking.positions_of(_as_array(keys)))
            names = naming.names_in(items.state, items.attributes, self._roles)
            for row, name in zip(items.state.only(["rank"]).rows(), names, strict=True):
                address = self._address(tab, row.rank, row.key)
                lines[row.key] = Line(row.key, name, words[row.key], address)
        return Part(title, count, [lines[key] for key in keys])

    @cached
    def _roles(self) -> naming.Roles:
        return naming.roles_of(self._queue)

    def _address(self, tab: str, rank: int, key: int) -> str:
        query = {"team": self._team, "tab": tab, "page": (rank - 1) // PAGE_SIZE + 1, "item": key}
        return "?" + urlencode({name: value for name, value in query.items() if value})


def _as_array(keys: list[int]) -> Integers:
    return np.array(keys, dtype=np.int64)
