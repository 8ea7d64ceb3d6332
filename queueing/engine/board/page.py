"""Everything that one request for the board shows, worked out for its template."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import isnan
from urllib.parse import urlencode

import numpy as np
from django.core import signing
from django.core.paginator import Page, Paginator
from django.db.models import Max, Min
from django.http import QueryDict
from django.utils import timezone

from background.models import Run, RunState
from core.arrays import Flags, Integers
from core.caching import cached
from intake.selectors import Arrivals, arrivals
from queueing.engine.board import narrowing
from queueing.engine.board.detail import Detail, detail
from queueing.engine.board.forms import SEEN_SALT, BoardForm
from queueing.engine.board.rows import PlacedRow, rows_of
from queueing.engine.live.owner import Stamp
from queueing.engine.live.snapshot import SNOOZED
from queueing.engine.models import Item
from queueing.engine.queue import Queue
from queueing.engine.ranking import filters
from queueing.engine.ranking.lists import OpenItems
from queueing.engine.teams.scope import Scope
from scoring.registry import studies

PAGE_SIZE = 50
MOVED = "moved"
TAKEN = "taken"
ATTRIBUTES_ON_A_ROW = 3


@dataclass(frozen=True)
class Facet:
    field: str
    title: str
    values: list[str]
    chosen: str


class Board:
    def __init__(
        self, queue: Queue, scope: Scope, query: QueryDict, stamp: Stamp | None = None
    ) -> None:
        self.queue = queue
        self.scope = scope
        self._query = query
        self.form = BoardForm(query)
        self.form.is_valid()
        asked = self.form.cleaned_data
        self.past: datetime | None = asked.get("at")
        if self.past:
            self.snapshot = queue.live.past(self.past.timestamp()).within(scope)
        else:
            self.snapshot = queue.live.current(stamp).within(scope)
        self.search: str = asked.get("q", "")
        self.view: str = asked.get("view", "")
        self.chosen = narrowing.chosen_values(query)
        self.bands = narrowing.bands(query)
        self.due = narrowing.deadlines(asked) if queue.schema.deadlines else None
        self.tab: str = asked.get("tab", "")
        if self.tab not in self.snapshot.rankings:
            self.tab = self._usual_tab
        self.ranking = self.snapshot.rankings[self.tab]

    # Tabs and filters

    @property
    def tabs(self) -> list[tuple[str, str, int]]:
        """The rarer ones show only while they have items."""
        titles = {tab.key: tab.title for tab in self.queue.tabs} | {SNOOZED: "Snoozed"}
        rare = [SNOOZED, *(tab.key for tab in self.queue.tabs if tab.hides_when_empty)]
        tabs = []
        for key, ranking in self.snapshot.rankings.items():
            if len(ranking) or key not in rare or key == self.tab:
                tabs.append((key, titles[key], len(ranking)))
        return tabs

    @property
    def notice_template(self) -> str:
        return next((tab.notice_template for tab in self.queue.tabs if tab.key == self.tab), "")

    @property
    def _usual_tab(self) -> str:
        if self.counts_every_tab and self._matches_by_tab:
            return next(iter(self._matches_by_tab))
        rankings = self.snapshot.rankings
        first, *others = self.queue.tabs
        candidates = [first, *(tab for tab in others if tab.stands_in)]
        return next((tab.key for tab in candidates if len(rankings[tab.key])), first.key)

    @property
    def views(self) -> dict[str, str]:
        titles = {key: view.title for key, view in self.queue.views.items()}
        return titles | {TAKEN: "Somebody is on it", MOVED: "Moved by hand"}

    @property
    def facets(self) -> list[Facet]:
        """A value chosen in the address stays on offer, even when no open item has it."""
        facets = []
        for name in dict.fromkeys([*self.snapshot.facets, *self.chosen]):
            values = self.snapshot.facets.get(name, [])
            chosen = self.chosen[name][0] if name in self.chosen else ""
            if chosen and chosen not in values:
                values = [*values, chosen]
            facets.append(Facet(narrowing.IS + name, name.replace("_", " "), values, chosen))
        return facets

    @property
    def is_filtered(self) -> bool:
        return bool(self.search or self.view in self.views or self.chosen or self.spans_in_words)

    @cached
    def spans_in_words(self) -> str:
        """The filters that no control shows, because only links set them."""
        return narrowing.in_words(self.due, self.bands)

    @property
    def counts_every_tab(self) -> bool:
        """A figure on another page takes no notice of tabs, so its link leads to their total."""
        return bool(self.spans_in_words or narrowing.EVERY_TAB in self._query)

    @property
    def matches(self) -> list[tuple[str, str, int]]:
        """Like `tabs`, with the rows that pass the filters."""
        counts = self._matches_by_tab
        return [(key, title, counts[key]) for key, title, _ in self.tabs if key in counts]

    @property
    def matches_in_all(self) -> int:
        return sum(self._matches_by_tab.values())

    @property
    def unfiltered(self) -> str:
        kept = {key: self._query[key] for key in ("tab", "at", "team") if key in self._query}
        return "?" + urlencode(kept)

    @cached
    def positions(self) -> Integers:
        """In the ranking, of the rows that pass the filters."""
        return self._positions_in(self.tab)

    def _positions_in(self, tab: str) -> Integers:
        ranking = self.snapshot.rankings[tab]
        keep = np.ones(len(ranking), dtype=bool)
        if self.search or self.chosen or self.spans_in_words:
            keep &= ranking.pick(self._passing)
        if self.view == MOVED:
            keep &= np.isin(ranking.keys, self.snapshot.interventions.moved_in(tab))
        elif self.view == TAKEN:
            keep &= np.isin(ranking.keys, list(self.snapshot.interventions.claims))
        elif self.view in self.queue.views:
            keep &= ranking.where(self.queue.views[self.view].holds)
        return np.flatnonzero(keep)

    @cached
    def _passing(self) -> Flags:
        """For each row of the pool, which all tabs share."""

        def passes(items: OpenItems) -> Flags:
            is_within = filters.within(items, self.due, self.bands)
            return is_within & filters.matching(items, self.search, self.chosen)

        return self.snapshot.pool.column(passes)

    @cached
    def _matches_by_tab(self) -> dict[str, int]:
        counts = {tab: len(self._positions_in(tab)) for tab in self.snapshot.rankings}
        return {tab: count for tab, count in counts.items() if count}

    @cached
    def finished_matches(self) -> list[Item]:
        """The finished items whose id is what was searched for. No list has them."""
        if not self.search or self.past:
            return []
        schema = self.queue.schema
        # Only an exact id can be found by its index.
        spellings = {self.search, self.search.upper(), self.search.lower(), f"#{self.search}"}
        keys = schema.items.filter(reference__in=spellings).values_list("pk", flat=True)
        found = schema.items.filter(pk__in=self.scope.visible(keys))
        return [item for item in found if schema.endings_of(item, timezone.now())]

    # The list

    @cached
    def page(self) -> Page[int]:
        return Paginator(self.positions, PAGE_SIZE).get_page(self._query.get("page"))

    @cached
    def rows(self) -> list[PlacedRow]:
        first = (self.page.number - 1) * PAGE_SIZE
        before = self._key_at(first - 1)
        after = self._key_at(first + PAGE_SIZE)
        names = self._summary_names
        return rows_of(self.queue, self.snapshot, self.tab, self._shown, names, before, after)

    @property
    def drawn_rows(self) -> Sequence[str]:
        address = self.item_address
        open_item = self.open_item
        drawn = []
        for placed in self.rows:
            is_open = placed.row.item == open_item
            heading = self.queue.risk_heading
            drawn.append(placed.as_html(address, heading, is_live=not self.past, is_open=is_open))
        return drawn

    @property
    def seen(self) -> str:
        """What this page shows, signed. A move sends it back, to be stored with the move."""
        rows = []
        shown = self.queue.schema.as_shown(self._shown.state)
        for row in shown.only(["reference", "rank", "priority", "probability"]).rows():
            probability = None if isnan(row.probability) else round(row.probability, 4)
            priority = round(row.priority, 4)
            place = {"rank": row.rank, "priority": priority, "probability": probability}
            rows.append({"reference": row.reference} | place)
        version = self.snapshot.version
        attributes = {name: ", ".join(values) for name, values in self.chosen.items()}
        filtered_by = {"search": self.search, "view": self.view, "attributes": attributes}
        if self.spans_in_words:
            filtered_by["spans"] = self.spans_in_words
        seen: dict[str, object] = {
            "at": round(self.snapshot.known_at),
            "version": version.number if version else None,
            "filters": filtered_by,
            "rows": rows,
        }
        if not self.scope.is_whole:
            seen["team"] = self.scope.ids
        return signing.dumps(seen, salt=SEEN_SALT, compress=True)

    @cached
    def history(self) -> dict[str, datetime | None]:
        """For an empty board to point to: the first and last openings, and a late, busy moment."""
        opened = self.queue.schema.opened
        items = self.queue.schema.items
        latest_first = items.order_by(f"-{opened}").values_list(opened, flat=True)
        busy = latest_first[items.count() // 10 :].first()
        return items.aggregate(first=Min(opened), last=Max(opened)) | {"busy": busy}

    # The open item

    @cached
    def detail(self) -> Detail | None:
        item = self.form.cleaned_data.get("item")
        if not item:
            return None
        return detail(self.queue, self.snapshot, item, self.past or timezone.now())

    @property
    def open_item(self) -> str:
        return str(self.detail.item) if self.detail else ""

    @property
    def item_address(self) -> str:
        """The board's address, ready for an item's key to be added."""
        query = [(key, values) for key, values in self._query.lists() if key != "item"]
        return "?" + urlencode([*query, ("item", [""])], doseq=True)

    # Notices

    @cached
    def arrivals(self) -> Arrivals:
        return arrivals(self.queue.name)

    @cached
    def staleness(self) -> list[str]:
        if self.past or not self.snapshot.version:
            return []
        study = studies.latest(self.queue, "health", self.snapshot.version)
        return study.result["warnings"] if study else []

    @property
    def scoring_failed(self) -> bool:
        runs = Run.objects.filter(work__in=["rescore", "refresh"], subject=self.queue.name)
        runs = runs.filter(finished_at__isnull=False)
        failed = runs.values_list("state", flat=True).first() == RunState.FAILED
        return failed and (self.queue.evolves or self.queue.has_stale_scores())

    # The past

    @property
    def has_hindsight(self) -> bool:
        """Whether the model has learned from what happened after the moment on show."""
        version = self.snapshot.version
        return bool(self.past and version and version.learned_until > self.past)

    @property
    def day_before(self) -> str:
        return self._days_later(-1)

    @property
    def day_after(self) -> str:
        return self._days_later(1)

    def _days_later(self, days: int) -> str:
        """Blank if that would be in the future."""
        moment = timezone.localtime(self.past) + timedelta(days=days)
        return f"{moment:%Y-%m-%dT%H:%M}" if moment <= timezone.now() else ""

    @cached
    def _shown(self) -> OpenItems:
        return self.ranking.at(np.asarray(self.page.object_list))

    def _key_at(self, place: int) -> str:
        if 0 <= place < len(self.positions):
            return str(self.ranking.keys[self.positions[place]])
        return ""

    @property
    def _summary_names(self) -> list[str]:
        chosen = self.snapshot.method.settings.row_attribute_names
        return chosen or list(self.snapshot.facets)[:ATTRIBUTES_ON_A_ROW]
