"""Keeping each morning's forecast as it was said."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import partial
from math import isfinite

import numpy as np
from django.db import transaction
from django.utils import timezone

from background.catalogue import Progress
from core.columns import Columns
from core.refusal import Refusal
from intake.selectors import reach
from operations.overview.ahead.outlook import Outlook
from operations.overview.models import DailyForecast
from operations.overview.past.packing import packed
from queueing.engine.live.reading import as_moment
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.teams.scope import Scope, scopes_in_use
from queueing.orders.queue import orders

MORNING = time(7)
"""After the night's training, and before most people start."""
DAYS_RECONSTRUCTED = 35


def record() -> DailyForecast | None:
    """The day's first stands. There is none with no model, or with nothing due."""
    forecasts = _for_each(scopes_in_use(orders), partial(_outlook_within, orders.live.current()))
    until = data_until()
    for said in forecasts:
        said.data_until = until
    DailyForecast.objects.bulk_create(forecasts, ignore_conflicts=True)
    return forecasts[0] if forecasts else None


def reconstruct(progress: Progress, days: int = DAYS_RECONSTRUCTED) -> int:
    """Forecasts from past mornings that have none, by a model that is trained before the first.

    The published one has learned how those weeks ended, so it would look better than it is.
    """
    said_then = DailyForecast.objects.filter(teams="", is_reconstructed=False)
    recorded = said_then.values_list("day", flat=True)
    earlier = {timezone.localdate() - timedelta(days=back) for back in range(1, days + 1)}
    record_ends = orders.record_ends(timezone.now().timestamp())
    mornings = [_morning_of(day) for day in sorted(earlier - set(recorded))]
    moments = [morning.timestamp() for morning in mornings if morning.timestamp() <= record_ends]
    if not moments:
        raise Refusal(f"The data covers none of the last {days} mornings that lack a forecast.")

    try:
        parameters = orders.fit(mornings[0], progress).parameters
    except Refusal as refusal:
        raise Refusal(
            f"This needs a model that has learned only from before {mornings[0]:%d %B}, "
            f"and too few {orders.plural} were finished by then. "
            "Load a longer history, or wait a week."
        ) from refusal
    facts = orders.facts_since(moments[0])
    settings = orders.settings_model.current()
    scopes = scopes_in_use(orders)
    forecasts = []
    for at, scores in zip(moments, orders.score(facts, parameters, moments), strict=True):
        progress("Forecasting from past mornings", moments.index(at) / len(moments))
        context = orders.context(facts, at, parameters)
        open_orders = orders.open_items(facts, at, context, scores, parameters, settings)
        for said in _for_each(scopes, partial(_share_of, Outlook(open_orders, at, parameters))):
            said.is_reconstructed = True
            forecasts.append(said)
    with transaction.atomic():
        DailyForecast.objects.filter(is_reconstructed=True, day__in=earlier).delete()
        DailyForecast.objects.bulk_create(forecasts, ignore_conflicts=True)
    return sum(not said.teams for said in forecasts)


def data_until() -> datetime | None:
    until = reach(orders.name)
    return as_moment(until) if isfinite(until) else None


def _for_each(scopes: list[Scope], outlook_of: Callable[[Scope], Outlook]) -> list[DailyForecast]:
    forecasts = [_as_said(outlook_of(scope), scope) for scope in scopes]
    return [said for said in forecasts if said]


def _outlook_within(snapshot: Snapshot, scope: Scope) -> Outlook:
    return Outlook.of(snapshot.within(scope))


def _share_of(outlook: Outlook, scope: Scope) -> Outlook:
    share = outlook.only(scope.holds(outlook.orders.attributes))
    return replace(share, is_of_a_team=not scope.is_whole)


def _as_said(outlook: Outlook, scope: Scope) -> DailyForecast | None:
    week = outlook.due_in(outlook.next_days())
    said = week.headline_forecast
    if not (said and said.due):
        return None
    state = week.orders.state
    # A hold rightly moves a target's deadline, so that kind is looked up when it is judged.
    promises = np.where(state.is_promised, state.due_at, np.nan)
    at = as_moment(outlook.at)
    return DailyForecast(
        day=timezone.localdate(at),
        teams=scope.ids,
        at=at,
        due=said.due,
        expected_late=said.expected_late,
        low=said.low,
        high=said.high,
        orders=packed(Columns(state.keys, {"due_at": promises})),
    )


def _morning_of(day: date) -> datetime:
    return datetime.combine(day, MORNING, timezone.get_current_timezone())
