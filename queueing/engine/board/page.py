"""Everything that one request for the board shows, worked out for its template."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import isnan
from urllib.parse import urlencode

import numpy as np
from django.core import signing
from django.core.paginator import Page, Paginator
from django.db.models import Max, Min
from django.utils import timezone

from accounts.access import has_role
from background.models import Run, RunState
from core.caching import cached
from intake.selectors import Arrivals, arrivals
from queueing.engine import naming
from queueing.engine.board import holding, narrowing
from queueing.engine.board.detail import Detail, detail
from queueing.engine.board.filtering import FilteredList
from queueing.engine.board.forms import SEEN_SALT
from queueing.engine.board.rows import RowStyle, rows_of
from queueing.engine.live.snapshot import SNOOZED
from queueing.engine.models import Action
from queueing.engine.ranking.lists import OpenItems
from scoring.registry import studies

PAGE_SIZE = 50


@dataclass(frozen=True)
class Facet:
    field: str
    title: str
    values: list[str]
    chosen: str


@dataclass(frozen=True)
class Sheet:
    """One page of rows."""

    rows: list[str]
    seen: str
    """What it shows, signed. A move sends it back, to be stored with the move."""


class Board(FilteredList):
    is_a_poll = False
    """If so, nobody is waiting to see their own change, and parts of it may be reused."""

    @cached
    def can_act(self) -> bool:
        return not self.past and has_role(self.person, self.queue.role)

    # Tabs and filters

    @cached
    def tabs(self) -> list[tuple[str, str, int]]:
        """With the rows that pass the filters. The rarer tabs show only while they have items."""
        titles = {tab.key: tab.title for tab in self.queue.tabs} | {SNOOZED: "Snoozed"}
        rare = [SNOOZED, *(tab.key for tab in self.queue.tabs if tab.hides_when_empty)]
        tabs = []
        for key, ranking in self.snapshot.rankings.items():
            if len(ranking) or key not in rare or key == self.tab:
                tabs.append((key, titles[key], self.counts[key]))
        return tabs

    @property
    def matches(self) -> list[tuple[str, str, int]]:
        return [(key, title, count) for key, title, count in self.tabs if count]

    @property
    def matches_in_all(self) -> int:
        return sum(self.counts.values())

    @property
    def has_open_items(self) -> bool:
        return any(map(len, self.snapshot.whole.rankings.values()))

    @property
    def is_only_mine(self) -> bool:
        return self.who == holding.MINE and not self.is_narrowed

    @property
    def notice_template(self) -> str:
        return next((tab.notice_template for tab in self.queue.tabs if tab.key == self.tab), "")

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
    def applied(self) -> list[tuple[str, str]]:
        """Each choice from the Filter menu, and the address without it."""
        applied = []
        if self.who.startswith(holding.COLLEAGUE):
            words = f"With {self.colleague or self.who}"
            applied.append((words, self._address_without("who", "page")))
        if self.view:
            applied.append((self.views[self.view], self._address_without("view", "page")))
        for name, values in self.chosen.items():
            words = f"{name.replace('_', ' ')}: {', '.join(values)}"
            applied.append((words, self._address_without(narrowing.IS + name, "page")))
        return applied

    @property
    def unfiltered(self) -> str:
        kept = {key: self.query[key] for key in ("tab", "at", "team", "who") if key in self.query}
        return "?" + urlencode(kept)

    def _address_without(self, *keys: str) -> str:
        query = [(key, values) for key, values in self.query.lists() if key not in keys]
        return "?" + urlencode(query, doseq=True)

    # The list

    @cached
    def page(self) -> Page[int]:
        return Paginator(self.positions, PAGE_SIZE).get_page(self.query.get("page"))

    @cached
    def sheet(self) -> Sheet:
        """Most writes change no row of a page, so a poll reuses the last drawing if it can."""
        if not self.is_a_poll:
            return Sheet(self._drawn_rows, self._seen)
        viewer = self.person.pk if self.who == holding.MINE else None
        view = (Sheet, self.scope.key, self.query.urlencode(), self.can_act, viewer)
        drawn = self.snapshot.pool.ranked.notes
        contents = self._contents
        contents_before, sheet = drawn.get(view, (None, None))
        if contents != contents_before:
            sheet = Sheet(self._drawn_rows, self._seen)
            drawn[view] = (contents, sheet)
        return sheet

    @property
    def _contents(self) -> list[object]:
        """All that its rows depend on until the next ranking. A changed item gets a new row."""
        positions = np.asarray(self.page.object_list)
        keys = self.ranking.keys[positions].tolist()
        interventions = self.snapshot.interventions
        actions = Action.objects.filter(queue=self.queue.name, item__among=keys)
        return [
            positions.tolist(),
            self.ranking.rows[positions].tolist(),
            self._beside,
            [interventions.claims.get(key) for key in keys],
            [interventions.snoozes.get(key) for key in keys],
            [interventions.latest_move(self.tab, key) for key in keys],
            actions.aggregate(Max("pk")),
        ]

    @property
    def _beside(self) -> tuple[str, str]:
        first = (self.page.number - 1) * PAGE_SIZE
        return self._key_at(first - 1), self._key_at(first + PAGE_SIZE)

    @property
    def _drawn_rows(self) -> list[str]:
        others = self._address_without("item")
        style = RowStyle(
            address="?item=" if others == "?" else f"{others}&item=",
            clock_heading=self.queue.clock_heading,
            risk_heading=self.queue.risk_heading,
            can_act=self.can_act,
        )
        open_item = str(self.item)
        rows = rows_of(self, self._shown, self._roles, self._beside)
        return [placed.as_html(style, is_open=placed.row.item == open_item) for placed in rows]

    @property
    def _seen(self) -> str:
        if not self.can_act:
            return ""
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
        if self.who:
            filtered_by["who"] = self.who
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

    @property
    def busy_moment(self) -> str:
        return f"{timezone.localtime(self.history['busy']):%Y-%m-%dT%H:%M}"

    # The open item

    @cached
    def detail(self) -> Detail | None:
        if not self.item:
            return None
        return detail(self, self.item, self._roles)

    @cached
    def others_taken(self) -> int:
        """How many the person is on, besides the open one. Each press of Next adds one."""
        taken = [key for key in self.holders.taken_by(self.person) if key != self.item]
        return len(self.snapshot.listed_among(taken))

    # Notices

    @cached
    def arrivals(self) -> Arrivals:
        return arrivals(self.queue.name)

    @cached
    def staleness(self) -> list[str]:
        """The warnings can name any team's values."""
        if not self.snapshot.version or not self.scope.is_whole:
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

    @cached
    def _roles(self) -> naming.Roles:
        return naming.roles_of(self.queue)
