"""Which of a queue's rows an address asks for. Pages, exports, the API and Next all start here."""

from datetime import datetime

import numpy as np
from django.http import QueryDict
from django.utils import timezone

from accounts.models import User
from core.arrays import Flags, Integers
from core.caching import cached
from queueing.engine.board import holding, narrowing
from queueing.engine.board.forms import BoardForm
from queueing.engine.board.searching import Search
from queueing.engine.live.owner import Stamp
from queueing.engine.queue import Queue
from queueing.engine.ranking import filters
from queueing.engine.ranking.lists import OpenItems
from queueing.engine.teams.scope import Scope

MOVED = "moved"
TAKEN = "taken"


class FilteredList:
    def __init__(
        self, queue: Queue, person: User, scope: Scope, query: QueryDict, stamp: Stamp | None = None
    ) -> None:
        self.queue = queue
        self.person = person
        self.scope = scope
        self.query = query
        self.form = BoardForm(query)
        self.form.is_valid()
        asked = self.form.cleaned_data
        self.past: datetime | None = asked.get("at")
        self.moment = self.past or timezone.now()
        if self.past:
            self.snapshot = queue.live.past(self.past.timestamp()).within(scope)
        else:
            self.snapshot = queue.live.current(stamp).within(scope)
        self.holders = holding.Holders(queue, self.snapshot)
        self.item: int | None = asked.get("item")
        self.search: str = asked.get("q", "")
        self.who: str = asked.get("who", "")
        self.view: str = asked["view"] if asked.get("view") in self.views else ""
        self.chosen = narrowing.chosen_values(query)
        self.bands = narrowing.bands(query)
        self.due = narrowing.deadlines(asked) if queue.schema.deadlines else None
        self.tab: str = asked.get("tab", "")
        if self.tab not in self.snapshot.rankings:
            self.tab = self._usual_tab
        self.ranking = self.snapshot.rankings[self.tab]

    @property
    def views(self) -> dict[str, str]:
        titles = {key: view.title for key, view in self.queue.views.items()}
        return titles | {TAKEN: "Somebody is on it", MOVED: "Moved by hand"}

    @cached
    def colleague(self) -> User | None:
        """The one whose items are asked for."""
        if not self.who.startswith(holding.COLLEAGUE):
            return None
        by_username = {person.username: person for person in self.holders.staff.people}
        return by_username.get(self.who.removeprefix(holding.COLLEAGUE))

    @property
    def is_narrowed(self) -> bool:
        """By anything besides whose the items are."""
        return bool(self.search or self.view or self.chosen or self.spans_in_words)

    @property
    def is_filtered(self) -> bool:
        return bool(self.who) or self.is_narrowed

    @cached
    def spans_in_words(self) -> str:
        """The filters that no control shows, because only links set them."""
        return narrowing.in_words(self.due, self.bands)

    @property
    def counts_every_tab(self) -> bool:
        """A figure on another page takes no notice of tabs, so its link leads to their total."""
        return bool(self.spans_in_words or narrowing.EVERY_TAB in self.query)

    @cached
    def positions(self) -> Integers:
        """In the ranking, of the rows that pass the filters."""
        return np.flatnonzero(self._passing_in(self.tab))

    @cached
    def counts(self) -> dict[str, int]:
        """By tab, of the rows that pass the filters."""
        if not self.is_filtered:
            return {tab: len(ranking) for tab, ranking in self.snapshot.rankings.items()}
        return {tab: int(self._passing_in(tab).sum()) for tab in self.snapshot.rankings}

    @property
    def _usual_tab(self) -> str:
        if self.counts_every_tab and any(self.counts.values()):
            return next(tab for tab, count in self.counts.items() if count)
        rankings = self.snapshot.rankings
        first, *others = self.queue.tabs
        candidates = [first, *(tab for tab in others if tab.stands_in)]
        return next((tab.key for tab in candidates if len(rankings[tab.key])), first.key)

    def _passing_in(self, tab: str) -> Flags:
        ranking = self.snapshot.rankings[tab]
        if not self.is_filtered:
            return np.ones(len(ranking), dtype=bool)
        passing = ranking.pick(self._passing)
        if self.view == MOVED:
            passing &= np.isin(ranking.keys, self.snapshot.interventions.moved_in(tab))
        return passing

    @cached
    def _passing(self) -> Flags:
        """For each row of the pool, which all tabs share."""
        search = Search(self.queue, self.search, self.moment)

        def passes(items: OpenItems) -> Flags:
            keep = filters.within(items, self.due, self.bands)
            keep &= filters.matching(items, self.chosen)
            keep &= search.finds(items)
            keep &= self._are_in_view(items)
            keep &= self._are_theirs(items)
            return keep

        return self.snapshot.pool.column(passes)

    def _are_in_view(self, items: OpenItems) -> Flags | bool:
        if self.view == TAKEN:
            return self.holders.people_on(items) != holding.NOBODY
        if self.view in self.queue.views:
            return self.queue.views[self.view].holds(items.state)
        return True

    def _are_theirs(self, items: OpenItems) -> Flags | bool:
        """The open item keeps its row, or taking it would whisk it away."""
        if not self.who:
            return True
        is_open = items.keys == self.item
        if self.who == holding.UNASSIGNED:
            return self.holders.are_unassigned(items) | is_open
        person = self.person if self.who == holding.MINE else self.colleague
        return (self.holders.of(items) == person.pk) | is_open if person else is_open
