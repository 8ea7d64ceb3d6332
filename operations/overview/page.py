"""Everything that the Overview says, for its page and for its email."""

from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from django.urls import reverse
from django.utils import timezone

from accounts import jobs as site
from core.caching import cached
from core.spelling import plain_name
from intake.selectors import Arrivals, arrivals, names_for_filters
from operations.overview.ahead import parts
from operations.overview.ahead.outlook import Outlook, caveat_about
from operations.overview.ahead.parts import Breakdown, Part
from operations.overview.ahead.workload import Desk, Finished, Workload
from operations.overview.models import OLD_DATA
from operations.overview.past import forecasts
from operations.overview.past.records import TrackRecord, Trend
from queueing.engine import naming, wording
from queueing.engine.live.reading import as_moment
from queueing.engine.teams.scope import Scope
from queueing.orders.queue import orders
from queueing.orders.risk.forecast import Forecast

ROWS_AT_FIRST = 8
MOST_ROWS = 200
ATTRIBUTES_ON_A_ROW = 2


@dataclass(frozen=True)
class RiskyOrder:
    name: naming.Name
    summary: str
    assignee: str
    due: datetime
    chance: str
    url: str


class Overview:
    def __init__(self, scope: Scope, by: str = "", in_full: str = "") -> None:
        """`by` names the attribute to break the week down by, and `in_full` a table to lengthen."""
        self.scope = scope
        self._snapshot = orders.live.current().within(scope)
        self._roles = naming.roles_of(orders)
        self._in_full = in_full
        self.attributes = list(dict.fromkeys([*names_for_filters(orders.name), "assignee"]))
        self.by = by if by in self.attributes else [*self._row_attributes, "assignee"][0]
        shown = [self.by, "assignee", *self._row_attributes, *self._roles.values()]
        self.outlook = Outlook.of(self._snapshot, shown)
        self.week = Part.of("This week", self.outlook, self.outlook.next_days(), scope.query)
        self.overdue = Part.of("Overdue", self.outlook, self.outlook.gone_by, scope.query)

    # The answer

    @property
    def headline(self) -> str:
        week = self.week.outlook
        is_one_held_out = len(week) == 1 and week.hides_risk[0]
        return headline(len(week), None if is_one_held_out else week.headline_forecast)

    @cached
    def on_hold(self) -> Part:
        rows = np.flatnonzero(self.week.outlook.orders.state.is_set_aside)
        return self.week.some("On hold", rows, {"view": "held"})

    @property
    def at(self) -> datetime:
        return as_moment(self.outlook.at)

    @property
    def until(self) -> datetime:
        return as_moment(self.week.due.end - 1)

    @cached
    def has_orders(self) -> bool:
        if site.is_hidden(orders.name):
            return False
        return bool(self.outlook) or orders.schema.items.exists()

    @property
    def has_model(self) -> bool:
        return self._snapshot.version is not None

    @property
    def caveat(self) -> str:
        version = self._snapshot.version
        return caveat_about(version.parameters) if version else ""

    @property
    def some_lack_a_deadline(self) -> bool:
        return bool(np.isnan(self.outlook.orders.state.due_at).any())

    @property
    def next_deadline(self) -> datetime | None:
        due = self.outlook.orders.state.due_at
        later = due[due >= self.week.due.end]
        return as_moment(later.min()) if later.size else None

    @cached
    def arrivals(self) -> Arrivals:
        return arrivals(orders.name)

    @cached
    def old_data_until(self) -> datetime | None:
        """How far the data reaches, if that is too long ago or an export is overdue."""
        until = forecasts.data_until()
        is_old = until and (timezone.now() - until > OLD_DATA or self.arrivals.overdue)
        return until if is_old else None

    # Its parts

    @cached
    def days(self) -> dict[date, Part]:
        return parts.by_day(self.week)

    @cached
    def breakdown(self) -> Breakdown:
        return parts.by_attribute(self.week, self.by, self._rows_of("by"))

    @cached
    def riskiest(self) -> list[RiskyOrder]:
        items = self.week.outlook.riskiest(ROWS_AT_FIRST).orders
        found = []
        names = naming.names_in(items.state, items.attributes, self._roles)
        rows = zip(items.state.rows(), items.attributes.filled(), names, strict=True)
        for row, values, called in rows:
            shown = [name for name in self._row_attributes if name in values]
            place = {**self.scope.query, "tab": self._snapshot.tab_of(row.key), "item": row.key}
            order = RiskyOrder(
                name=called,
                summary=" · ".join(wording.attribute(name, values[name]) for name in shown),
                assignee=values.get("assignee", ""),
                due=as_moment(row.due_at),
                chance=wording.chance(row.risk_now),
                url=reverse("orders:board", query=place),
            )
            found.append(order)
        return found

    @cached
    def workload(self) -> Workload:
        context = self._snapshot.method.context
        finished = Finished.among(orders.live.recent_facts(), self.outlook.at, self.scope)
        everybodys = self.outlook
        if not self.scope.is_whole:
            everybodys = Outlook.of(self._snapshot.whole, ["assignee"])
        staff = context.staff
        return Workload(self.outlook, self.week, context.roster, staff, finished, everybodys)

    @cached
    def desks(self) -> list[Desk]:
        return self.workload.desks(self._rows_of("people"))

    # The past

    @cached
    def trend(self) -> Trend:
        return Trend(self.scope)

    @cached
    def track_record(self) -> TrackRecord:
        return TrackRecord(self.scope)

    @cached
    def _row_attributes(self) -> list[str]:
        chosen = self._snapshot.method.settings.row_attribute_names
        # A team's own attribute would be the same on every row.
        own = set(map(plain_name, self.scope.attributes))
        facets = [name for name in self._snapshot.facets if plain_name(name) not in own]
        return (chosen or facets)[:ATTRIBUTES_ON_A_ROW]

    def _rows_of(self, table: str) -> int:
        return MOST_ROWS if self._in_full == table else ROWS_AT_FIRST


def headline(due: int, said: Forecast | None) -> str:
    noun = orders.noun
    if not due:
        return f"No open {noun} is due this week."
    if due == 1:
        one = f"One {noun} is due this week."
        if said is None:
            return one
        return f"{one} Its chance of being late is {wording.chance(said.expected_late)}."
    if said is None:
        return f"{due:,} {orders.plural} are due this week."
    of_all = f"of the {due:,} {orders.plural} due this week"
    late = round(said.expected_late)
    if late:
        return f"About {late:,} {of_all} will be late ({said.low:,} to {said.high:,})."
    perhaps = f" (perhaps up to {said.high:,})" if said.high else ""
    return f"Probably none {of_all} will be late{perhaps}."
