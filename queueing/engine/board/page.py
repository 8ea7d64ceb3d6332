"""Everything that one request for the board shows, worked out for its template."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from math import isnan
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from django.core import signing
from django.core.paginator import Page, Paginator
from django.db.models import Max, Min
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils import timezone

from background.models import Run, RunState
from core.arrays import Integers
from intake.selectors import Arrivals, arrivals
from queueing.engine import selectors, wording
from queueing.engine.board.detail import Detail, detail
from queueing.engine.board.forms import SEEN_SALT, BoardForm
from queueing.engine.live.snapshot import SNOOZED
from queueing.engine.queue import Clock, Queue
from queueing.engine.ranking import filters
from scoring.registry import studies

PAGE_SIZE = 50
FACET_PREFIX = "is."
MOVED, TAKEN = "moved", "taken"
ATTRIBUTES_ON_A_ROW = 3


class Moved(NamedTuple):
    pk: int
    side: str
    from_rank: int
    at: datetime
    ends_at: datetime
    actor: str


@dataclass(frozen=True)
class Row:
    """Its numbers are written out already, because a template is slow to format them."""

    item: str
    rank: str
    reference: str
    summary: str
    clock: Clock
    chance: str
    trend: str
    high_risk: bool
    reasons: tuple[str, ...]
    priority: str
    deadline: str
    move: Moved | None
    remarks: tuple[str, ...]
    """Who is on it, and whether it is snoozed."""
    previous: str
    """The row before it under the same filters, even if that is on another page."""
    next: str


@dataclass(frozen=True)
class Facet:
    field: str
    title: str
    values: list[str]
    chosen: str


class Board:
    def __init__(self, queue: Queue, query: QueryDict, stamp: selectors.Stamp | None = None) -> None:
        self.queue, self._query = queue, query
        self.form = BoardForm(query)
        self.form.is_valid()
        self._asked = self.form.cleaned_data
        self.past: datetime | None = self._asked.get("at")
        self.standing = (
            selectors.past_moment(queue, self.past.timestamp()) if self.past else selectors.live(queue, stamp)
        )
        self.tab: str = self._asked["tab"] if self._asked.get("tab") in self.standing.rankings else queue.tabs[0].key
        self.ranking = self.standing.rankings[self.tab]
        self.search: str = self._asked.get("q", "")
        self.view: str = self._asked.get("view", "")
        self.chosen = {
            key.removeprefix(FACET_PREFIX): value
            for key, value in query.dict().items()
            if key.startswith(FACET_PREFIX) and isinstance(value, str) and value
        }

    @property
    def tabs(self) -> list[tuple[str, str, int]]:
        """Snoozed items have a tab only while there are some."""
        titles = {tab.key: tab.title for tab in self.queue.tabs} | {SNOOZED: "Snoozed"}
        counts = {key: len(ranking) for key, ranking in self.standing.rankings.items()}
        return [
            (key, titles[key], count) for key, count in counts.items() if count or key != SNOOZED or key == self.tab
        ]

    @property
    def views(self) -> dict[str, str]:
        return {key: view.title for key, view in self.queue.views.items()} | {
            TAKEN: "Somebody is on it",
            MOVED: "Moved by hand",
        }

    @property
    def facets(self) -> list[Facet]:
        """A value chosen in the address stays on offer, even when no open item has it."""
        offered = {name: list(values) for name, values in self.standing.facets.items()}
        for name, value in self.chosen.items():
            if value not in offered.setdefault(name, []):
                offered[name].append(value)
        return [
            Facet(FACET_PREFIX + name, name.replace("_", " "), values, self.chosen.get(name, ""))
            for name, values in offered.items()
        ]

    @property
    def unfiltered(self) -> str:
        return "?" + urlencode({key: self._query[key] for key in ("tab", "at") if key in self._query})

    @property
    def day_before(self) -> str:
        return self._days_later(-1)

    @property
    def day_after(self) -> str:
        return self._days_later(1)

    @cached_property
    def arrivals(self) -> Arrivals:
        return arrivals(self.queue.name)

    @property
    def is_filtered(self) -> bool:
        return bool(self.search or self.view in self.views or self.chosen)

    @property
    def has_hindsight(self) -> bool:
        """Whether the model has learned from what happened after the moment on show."""
        version = self.standing.version
        return bool(self.past and version and version.learned_until > self.past)

    @cached_property
    def page(self) -> Page[int]:
        return Paginator(
            self.positions,
            PAGE_SIZE,
        ).get_page(self._query.get("page"))

    @cached_property
    def rows(self) -> list[Row]:
        state, attributes = self._shown
        summaries = [(name, attributes[name].tolist()) for name in self._summary_names if name in attributes]
        first, zone, rows = (self.page.number - 1) * PAGE_SIZE, timezone.get_current_timezone(), []
        remarks = self.standing.remarks(state.index.tolist(), self.tab)
        for place, (row, reasons) in enumerate(
            zip(state.itertuples(), self.standing.reasons(self.tab, state), strict=True)
        ):
            clock, move = self.queue.clock(row), self.standing.moves.get(row.Index)
            summary = [wording.attribute(name, own[place]) for name, own in summaries if isinstance(own[place], str)]
            rows.append(
                Row(
                    item=str(row.Index),
                    rank=str(row.rank),
                    reference=row.reference,
                    summary=" · ".join(summary),
                    clock=clock,
                    chance=wording.chance(row.probability),
                    trend=wording.trend(row.probability, getattr(row, "earlier_probability", np.nan)),
                    high_risk=row.probability >= wording.HIGH * row.usual_rate,
                    reasons=tuple(reasons),
                    priority=str(round(row.priority)),
                    deadline=f"{clock.caption} {clock.moment.astimezone(zone):%a %d %b %Y, %H:%M}",
                    move=Moved(move.pk, move.side, move.from_rank, move.at, move.ends_at, str(move.actor))
                    if move
                    else None,
                    remarks=tuple(remarks[place]),
                    previous=self._item_at(first + place - 1),
                    next=self._item_at(first + place + 1),
                )
            )
        return rows

    @property
    def drawn_rows(self) -> list[str]:
        address, heading = self.item_address, self.queue.risk_heading
        return [_drawn(row, address, heading, not self.past, row.item == self.open_item) for row in self.rows]

    @property
    def item_address(self) -> str:
        """The board's address, ready for an item's key to be added."""
        query = [(key, value) for key, value in self._query.dict().items() if key != "item"]
        return "?" + urlencode([*query, ("item", "")])

    @property
    def open_item(self) -> str:
        return str(self.detail.item) if self.detail else ""

    @cached_property
    def staleness(self) -> list[str]:
        study = (
            None
            if self.past or not self.standing.version
            else studies.latest(self.queue, "health", self.standing.version)
        )
        return study.result["warnings"] if study else []

    @property
    def scoring_failed(self) -> bool:
        runs = Run.objects.filter(work__in=["rescore", "refresh"], subject=self.queue.name, finished_at__isnull=False)
        failed = runs.values_list("state", flat=True).first() == RunState.FAILED
        return failed and (self.queue.evolves or self.queue.has_stale_scores())

    @cached_property
    def detail(self) -> Detail | None:
        item = self._asked.get("item")
        return detail(self.queue, self.standing, item) if item else None

    @property
    def seen(self) -> str:
        """What this page shows, signed. A move sends it back, to be stored with the move."""
        columns = [self._shown[0][name].tolist() for name in ("reference", "rank", "priority", "probability")]
        seen = {
            "at": round(self.standing.at),
            "version": self.standing.version.number if self.standing.version else None,
            "filters": {"search": self.search, "view": self.view, "attributes": self.chosen},
            "rows": [
                {
                    "reference": name,
                    "rank": rank,
                    "priority": round(points, 4),
                    "probability": None if isnan(p) else round(p, 4),
                }
                for name, rank, points, p in zip(*columns, strict=True)
            ],
        }
        return signing.dumps(seen, salt=SEEN_SALT, compress=True)

    @cached_property
    def history(self) -> dict[str, Any]:
        """When the first and the last item opened, and a busy moment near the end, for an empty board to point to."""
        opened, items = self.queue.schema.opened, self.queue.schema.items
        times = items.order_by(f"-{opened}").values_list(opened, flat=True)[items.count() // 10 :]
        return items.aggregate(first=Min(opened), last=Max(opened)) | {"busy": times.first()}

    @cached_property
    def positions(self) -> Integers:
        """In the ranking, of the rows that pass the filters."""
        keep = filters.matching(self.ranking, self.search, self.chosen)
        if self.view in (MOVED, TAKEN):
            keep &= np.isin(
                self.ranking.items, list(self.standing.moves if self.view == MOVED else self.standing.claims)
            )
        elif self.view in self.queue.views:
            keep &= self.queue.views[self.view].holds(self.ranking.unranked_state).to_numpy()[self.ranking.order]
        return np.flatnonzero(keep)

    @cached_property
    def _shown(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.ranking.rows(self.page.object_list)

    def _days_later(self, days: int) -> str:
        """Blank if that would be in the future."""
        moment = timezone.localtime(self.past) + timedelta(days=days)
        return f"{moment:%Y-%m-%dT%H:%M}" if moment <= timezone.now() else ""

    def _item_at(self, place: int) -> str:
        return str(self.ranking.items[self.positions[place]]) if 0 <= place < len(self.positions) else ""

    @property
    def _summary_names(self) -> list[str]:
        return (
            self.queue.settings_model.current().row_attribute_names or list(self.standing.facets)[:ATTRIBUTES_ON_A_ROW]
        )


@lru_cache(maxsize=5000)
def _drawn(row: Row, address: str, risk_heading: str, is_live: bool, is_open: bool) -> str:
    """Remembered, because few of a page's rows change from one second to the next."""
    context = {"row": row, "address": address, "risk_heading": risk_heading, "is_live": is_live, "is_open": is_open}
    return render_to_string("queueing/engine/board/_row.html", context)
