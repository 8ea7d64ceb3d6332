"""The week's orders in parts, by day or by an attribute. Each part can be found on the board."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from math import inf
from typing import Any

import numpy as np
from django.urls import reverse
from django.utils import timezone

from core.arrays import Floats, Integers
from core.spelling import canonical
from core.text import Text
from intake.parsing.column_types import holds_numbers
from operations.overview.ahead.outlook import Outlook
from queueing.engine.board import narrowing
from queueing.engine.ranking.filters import NO_VALUE, Span
from queueing.orders.risk.forecast import Forecast

MOST_NUMBERS_LISTED = 10
BANDS = 5


@dataclass(frozen=True)
class Part:
    title: str
    outlook: Outlook
    due: Span
    query: narrowing.Query = field(default_factory=dict)
    """What picks its orders out on the board, besides their deadlines."""

    @classmethod
    def of(cls, title: str, outlook: Outlook, due: Span, query: Mapping[str, Any]) -> "Part":
        return cls(title, outlook.due_in(due), due, dict(query))

    @property
    def count(self) -> int:
        return len(self.outlook)

    @property
    def forecast(self) -> Forecast | None:
        return self.outlook.shown_forecast

    @property
    def late_share(self) -> float:
        return self.forecast.expected_late / self.count if self.forecast and self.count else 0

    @property
    def url(self) -> str:
        return reverse("orders:board", query=narrowing.for_deadlines(self.due) | self.query)

    def some(self, title: str, rows: Integers, query: narrowing.Query) -> "Part":
        return Part(title, self.outlook.only(rows), self.due, self.query | query)


@dataclass(frozen=True)
class Breakdown:
    parts: list[Part]
    left_out: int
    """How many smaller parts there are."""


def by_day(week: Part) -> dict[date, Part]:
    """The week begins and ends within a day. Its last is left out if nothing is due by then."""
    first = _day_of(week.due.start)
    last = _day_of(week.due.end - 1)
    parts = {}
    for number in range((last - first).days + 1):
        day = first + timedelta(days=number)
        start = max(_midnight_before(day), week.due.start)
        end = min(_midnight_before(day + timedelta(days=1)), week.due.end)
        parts[day] = Part.of(f"{day:%a} {day.day}", week.outlook, Span(start, end), week.query)
    if not parts[last].count:
        del parts[last]
    return parts


def by_attribute(week: Part, name: str, most: int) -> Breakdown:
    """A quantity goes in bands, from the lowest. Other values go by their late orders."""
    column = week.outlook.orders.attributes.text(name)
    if len(column.values_in_use) <= MOST_NUMBERS_LISTED or not holds_numbers(column):
        return _by_value(week, name, most)
    numbers = column.numbers
    rest = _by_value(week.some("", np.flatnonzero(np.isnan(numbers)), {}), name, most)
    return Breakdown([*_in_bands(week, name, numbers), *rest.parts], rest.left_out)


def heaviest_first(outlook: Outlook, groups: Integers) -> Integers:
    """The groups that have orders, by how many will be late. With no model, by their size."""
    sizes = np.bincount(groups)
    # As in `shown_forecast`, or a place in the list would tell a held-out order's risk.
    is_shown = ~outlook.hides_risk
    risks_shown = np.bincount(groups, np.nan_to_num(outlook.risks) * is_shown)
    late = risks_shown * sizes / np.maximum(np.bincount(groups, is_shown), 1)
    in_order = np.lexsort([-sizes, -late])
    return in_order[sizes[in_order] > 0]


def value_groups(column: Text) -> Integers:
    """The same number for values that the board takes to be the same, and 0 for none."""
    merged = column.in_one_spelling()
    return merged.blanked(merged.is_one_of([canonical(NO_VALUE)])).codes + 1


def _by_value(week: Part, name: str, most: int) -> Breakdown:
    if not week.count:
        return Breakdown([], 0)
    column = week.outlook.orders.attributes.text(name)
    groups = value_groups(column)
    in_order = heaviest_first(week.outlook, groups)
    parts = []
    for group in in_order[:most]:
        rows = np.flatnonzero(groups == group)
        value = column[rows[:1]].tolist()[0] or NO_VALUE
        parts.append(week.some(value, rows, {narrowing.IS + name: value}))
    return Breakdown(parts, len(in_order) - len(parts))


def _in_bands(week: Part, name: str, numbers: Floats) -> list[Part]:
    """Of about equal size, between round numbers."""
    quantiles = np.nanquantile(numbers, np.arange(1, BANDS) / BANDS)
    edges = sorted({float(f"{edge:.2g}") for edge in quantiles})
    if len(edges) < len(set(quantiles)):
        edges = sorted({float(f"{edge:.12g}") for edge in quantiles})
    parts = []
    for start, end in pairwise([-inf, *edges, inf]):
        band = Span(start, end)
        rows = np.flatnonzero(band.holds(numbers))
        if rows.size:
            title = narrowing.band_in_words(band).capitalize()
            parts.append(week.some(title, rows, narrowing.for_band(name, band)))
    return parts


def _day_of(seconds: float) -> date:
    return timezone.localdate(datetime.fromtimestamp(seconds, UTC))


def _midnight_before(day: date) -> float:
    return datetime.combine(day, time.min, timezone.get_current_timezone()).timestamp()
