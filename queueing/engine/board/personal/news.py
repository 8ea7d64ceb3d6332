"""What one person has missed: what was handed to them, what became overdue, and new notes."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlencode

import numpy as np
from django.db.models import F
from django.utils import timezone

from accounts.models import User
from core.caching import cached
from queueing.engine import naming, wording
from queueing.engine.actions.acts import ASSIGN, CLAIMS, HAND_OVER, TAKE_OVER
from queueing.engine.board import notes
from queueing.engine.board.holding import Holders
from queueing.engine.board.page import PAGE_SIZE
from queueing.engine.board.personal.models import Visit
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Action
from queueing.engine.queue import Queue

ABSENCE = timedelta(hours=1)
"""Anything shorter is a break."""
MOST_LINES = 30
NOTICE_LASTS = timedelta(minutes=2)
DEEDS = {HAND_OVER.key: "handed to you", ASSIGN.key: "assigned to you", TAKE_OVER.key: "taken over"}


@dataclass(frozen=True)
class Notice:
    action: int
    words: str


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
        self._holders = Holders(queue, snapshot)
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
            return len(self._waiting)
        return sum(part.count for part in self.parts)

    @cached
    def mine(self) -> int:
        by_row = self._snapshot.pool.column(self._holders.of) == self._person.pk
        return sum(int(ranking.pick(by_row).sum()) for ranking in self._snapshot.rankings.values())

    @cached
    def notice(self) -> Notice | None:
        """What a colleague has just given to the person, or taken from them."""
        lately = Action.objects.filter(at__gt=self._now - NOTICE_LASTS, queue=self._queue.name)
        to_them = lately.filter(colleague=self._person, undone_by=None).exclude(actor=self._person)
        actions = list(to_them.select_related("actor"))
        if not actions:
            return None
        together = [action for action in actions if action.at == actions[-1].at]
        keys = self._snapshot.scope.visible({action.item for action in together})
        if not keys:
            return None
        subject = f"{self._queue.counted(len(keys))} were"
        if len(keys) == 1:
            name = naming.names_of(self._queue, keys)[keys[0]]
            subject = f"{name.in_a_sentence(self._queue.noun)} was"
        first = together[0]
        return Notice(first.pk, f"{subject} {DEEDS[first.kind]} by {first.actor}.")

    @cached
    def _waiting(self) -> list[Action]:
        return self._still_listed(self._holders.handed_to(self._person))

    @cached
    def _handovers(self) -> list[Action]:
        """Latest first. With those that lapsed while they were away, unless somebody took them."""
        handovers = set(self._waiting)
        if self.since is not None:
            since = Action.objects.filter(at__gt=self.since, queue=self._queue.name, undone_by=None)
            theirs = since.filter(colleague=self._person, kind=HAND_OVER.key)
            of_those = since.filter(item__among=[handover.item for handover in theirs])
            latest = {claim.item: claim for claim in of_those.filter(kind__in=CLAIMS)}
            handovers.update(self._still_listed([*set(theirs) & set(latest.values())]))
        return sorted(handovers, key=lambda handover: -handover.pk)

    @cached
    def _handed_over(self) -> Part:
        words = {}
        for handover in self._handovers:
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
        handovers = [handover.pk for handover in self._handovers]
        by_others = written.exclude(actor=self._person).exclude(pk__in=handovers)
        latest = dict(by_others.values_list("item", "pk"))
        listed = self._snapshot.listed_among(list(latest))
        newest_first = sorted(listed, key=lambda item: -latest[item])
        shown = notes.latest_of(by_others.filter(item__among=newest_first[:MOST_LINES]))
        words = {item: " ".join(shown[item]) for item in newest_first[:MOST_LINES]}
        return self._part(title, words, len(newest_first))

    def _still_listed(self, actions: list[Action]) -> list[Action]:
        listed = self._snapshot.listed_among([action.item for action in actions])
        return [action for action in actions if action.item in listed]

    def _part(self, title: str, words: Mapping[int, str], count: int) -> Part:
        keys = list(words)[:MOST_LINES]
        if not keys:
            return Part(title, 0, [])
        lines = {}
        for tab, ranking in self._snapshot.rankings.items():
            items = ranking.at(ranking.positions_of(np.array(keys)))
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
