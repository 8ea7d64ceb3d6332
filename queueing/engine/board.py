"""Everything that one request for the board shows, worked out for its template."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from django.core import signing
from django.core.paginator import Page, Paginator
from django.db.models import Max, Min
from django.http import QueryDict
from django.utils import timezone

from intake.selectors import Arrivals, arrivals, attribute_names
from queueing.engine import filtering, selectors, wording
from queueing.engine.detail import Detail, detail
from queueing.engine.forms import SEEN_SALT, BoardForm
from queueing.engine.models import Move
from queueing.engine.queue import Clock, Queue

PAGE_SIZE = 50
FACET_PREFIX = "is."
MOVED = "moved"
ATTRIBUTES_ON_A_ROW = 3


@dataclass(frozen=True)
class Row:
    item: int
    rank: int
    reference: str
    summary: list[str]
    clock: Clock
    chance: str
    high_risk: bool
    reasons: list[str]
    priority: float
    move: Move | None
    previous: int | None
    """The row before it under the same filters, even if that is on another page."""
    next: int | None


@dataclass(frozen=True)
class Facet:
    field: str
    title: str
    values: list[str]
    chosen: str


class Board:
    def __init__(self, queue: Queue, query: QueryDict) -> None:
        self.queue, self._query = queue, query
        self.form = BoardForm(query)
        self.form.is_valid()
        self._asked = self.form.cleaned_data
        self.past: datetime | None = self._asked.get("at")
        self.standing = selectors.past_moment(queue, self.past.timestamp()) if self.past else selectors.live(queue)
        self.tab = next((tab for tab in queue.tabs if tab.key == self._asked.get("tab")), queue.tabs[0])
        self.ranking = self.standing.rankings[self.tab.key]
        self.search: str = self._asked.get("q", "")
        self.view: str = self._asked.get("view", "")
        self.chosen = {
            key.removeprefix(FACET_PREFIX): value
            for key, value in query.dict().items()
            if key.startswith(FACET_PREFIX) and isinstance(value, str) and value
        }

    @property
    def tabs(self) -> list[tuple[str, str, int]]:
        return [(tab.key, tab.title, len(self.standing.rankings[tab.key].state)) for tab in self.queue.tabs]

    @property
    def views(self) -> dict[str, str]:
        return {key: view.title for key, view in self.queue.views.items()} | {MOVED: "Moved by hand"}

    @property
    def facets(self) -> list[Facet]:
        """A value chosen in the address stays on offer, even when no open item has it."""
        offered = {name: list(values) for name, values in self._facets.items()}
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
        return Paginator(self.positions, PAGE_SIZE).get_page(self._query.get("page"))

    @cached_property
    def rows(self) -> list[Row]:
        positions = list(self.page)
        state = self.ranking.state.iloc[positions]
        summaries = self.ranking.attributes.iloc[positions].reindex(columns=self._summary_names).to_dict("records")
        first = (self.page.number - 1) * PAGE_SIZE
        return [
            Row(
                item=row.Index,
                rank=row.rank,
                reference=row.reference,
                summary=[wording.attribute(name, value) for name, value in summary.items() if pd.notna(value)],
                clock=self.queue.clock(row),
                chance=wording.chance(row.probability),
                high_risk=row.probability >= wording.HIGH * row.usual_rate,
                reasons=reasons,
                priority=row.priority,
                move=self.standing.moves.get(row.Index),
                previous=self._item_at(place - 1),
                next=self._item_at(place + 1),
            )
            for place, (row, summary, reasons) in enumerate(
                zip(state.itertuples(), summaries, self.ranking.reasons(positions), strict=True), start=first
            )
        ]

    @cached_property
    def detail(self) -> Detail | None:
        item = self._asked.get("item")
        return detail(self.queue, self.standing, item) if item else None

    @property
    def seen(self) -> str:
        """What this page shows, signed. A move sends it back, to be stored with the move."""
        state = self.ranking.state.iloc[list(self.page)]
        rows = state[["reference", "rank", "priority", "probability"]].round(4).replace(np.nan, None)
        seen = {
            "at": round(self.standing.at),
            "version": self.standing.version.number if self.standing.version else None,
            "filters": {"search": self.search, "view": self.view, "attributes": self.chosen},
            "rows": rows.to_dict("records"),
        }
        return signing.dumps(seen, salt=SEEN_SALT, compress=True)

    @cached_property
    def history(self) -> dict[str, Any]:
        """When the first and the last item opened, for an empty board to point to."""
        opened = self.queue.schema.opened
        return self.queue.schema.items.aggregate(first=Min(opened), last=Max(opened))

    @cached_property
    def positions(self) -> list[int]:
        """In the ranking, of the rows that pass the filters."""
        keep = filtering.matching(self.ranking, self.search, self.chosen)
        if self.view == MOVED:
            keep &= self.ranking.state.index.isin(list(self.standing.moves))
        elif self.view in self.queue.views:
            keep &= self.queue.views[self.view].holds(self.ranking.state).to_numpy()
        return list(np.flatnonzero(keep).tolist())

    def _days_later(self, days: int) -> str:
        """Blank if that would be in the future."""
        moment = timezone.localtime(self.past) + timedelta(days=days)
        return f"{moment:%Y-%m-%dT%H:%M}" if moment <= timezone.now() else ""

    def _item_at(self, place: int) -> int | None:
        return int(self.ranking.state.index[self.positions[place]]) if 0 <= place < len(self.positions) else None

    @cached_property
    def _facets(self) -> dict[str, list[str]]:
        attributes = pd.concat([ranking.attributes for ranking in self.standing.rankings.values()])
        return filtering.facets(attributes, attribute_names(self.queue.name))

    @property
    def _summary_names(self) -> list[str]:
        return self.queue.settings_model.current().row_attribute_names or list(self._facets)[:ATTRIBUTES_ON_A_ROW]
