"""Judging earlier weeks and forecasts. It reads months of orders, so no page waits for it."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from core.arrays import is_among
from core.clock import local_times
from core.columns import Columns
from intake.models import Source
from intake.selectors import reported_until
from intake.storing import revisions
from operations.overview.ahead.outlook import DAYS_AHEAD
from operations.overview.models import DailyForecast, Review, Week
from operations.overview.past.packing import packed, unpacked
from queueing.engine.live import reading
from queueing.engine.reports.results import WEEKS
from queueing.engine.teams.scope import Scope, scopes_in_use
from queueing.orders.models import Trial
from queueing.orders.queue import orders
from queueing.orders.trial.reports import Outcomes, TrialReport

STILL_JUDGED = timedelta(weeks=9)
"""Until then, a forecast keeps its orders, and news of them counts. Then only its figures stay."""
OUTCOME = ["late", "cancelled", "postponed", "unknown", "waiting", "late_orders"]


def review() -> None:
    now = timezone.now()
    revision = revisions.current(orders.name)
    record_ends = orders.record_ends(now.timestamp())
    since = record_ends - timedelta(weeks=WEEKS).total_seconds() - orders.lookback
    trial = Trial.objects.last()
    facts = reading.facts_between(orders.schema, min(since, trial.design.start) if trial else since)
    verdict = TrialReport(trial, Outcomes(facts, record_ends)).verdict if trial else ""
    judged = _judged(orders.as_judged(facts, record_ends), record_ends)
    weeks = []
    for scope in scopes_in_use(orders):
        weeks += _weeks(judged[judged.index.isin(facts.keys[scope.covers(facts)])], scope)

    forecasts = DailyForecast.objects.filter(at__gt=now - STILL_JUDGED)
    ended = list(forecasts.filter(at__lte=now - timedelta(days=DAYS_AHEAD)).defer("late_orders"))
    known = _with_reach(orders.as_judged(facts, now.timestamp()), record_ends)
    for forecast in ended:
        _judge(forecast, known, now)

    with transaction.atomic():
        # The demo reviews from a process of its own, perhaps while the server does.
        revisions.lock(orders.name)
        Week.objects.all().delete()
        Week.objects.bulk_create(weeks)
        for forecast in ended:
            outcome = {name: getattr(forecast, name) for name in OUTCOME}
            forecasts.filter(pk=forecast.pk).update(**outcome)
        old = DailyForecast.objects.filter(at__lte=now - STILL_JUDGED).exclude(orders=b"")
        old.update(orders=b"", late_orders=b"")
        Review(pk=1, at=now, revision=revision, trial_verdict=verdict).save()


def is_outdated() -> bool:
    last = Review.objects.first()
    if last is None or last.revision != revisions.current(orders.name):
        return True
    # A file that changes nothing still says that its open orders were open for longer.
    has_news = Source.objects.filter(kind=orders.name, arrived_at__gt=last.at).exists()
    return has_news or timezone.localdate(last.at) != timezone.localdate()


def _judged(items: Columns, until: float) -> pd.DataFrame:
    """By the same outcomes as Results has."""
    is_late = orders.outcomes(items.frame, until).astype(bool)
    return pd.DataFrame({"due_at": items.frame["due_at"][is_late.index], "is_late": is_late})


def _weeks(judged: pd.DataFrame, scope: Scope) -> list[Week]:
    times = local_times(judged["due_at"].to_numpy(), settings.TIME_ZONE)
    weeks = []
    for monday, due_then in judged.groupby(times.to_period("W").start_time):
        if monday > times.max() - timedelta(weeks=WEEKS):
            late = Columns.from_frame(due_then[due_then["is_late"]])
            week = Week(monday=monday.date(), judged=len(due_then), late=len(late))
            week.teams = scope.ids
            week.late_orders = packed(late)
            weeks.append(week)
    return weeks


def _with_reach(items: Columns, record_ends: float) -> Columns:
    """With `reported_until`: Monday's export says nothing of Tuesday's deadlines."""
    by_source = pd.Series(items.source).map(reported_until(orders.name)).to_numpy(float)
    return items.adding({"reported_until": np.fmin(by_source, record_ends)})


def _judge(forecast: DailyForecast, known: Columns, now: datetime) -> None:
    """Each order by the deadline that it had that morning, so a later extension is no excuse."""
    said = unpacked(forecast.orders)
    # An order is gone if its import was undone.
    said = said.take(is_among(said.keys, known.keys))
    items = known.take(np.searchsorted(known.keys, said.keys))
    due = np.where(np.isnan(said.due_at), items.due_at, said.due_at)
    by_then = np.fmin(due, now.timestamp())

    was_on_time = items.completed_at <= by_then
    was_cancelled = ~was_on_time & (items.cancelled_at <= by_then)
    could_be_late = ~was_on_time & ~was_cancelled & np.isnan(items.unknown_at)
    has_ended = np.fmin(items.completed_at, items.cancelled_at) <= now.timestamp()
    is_late = could_be_late & ~np.isnan(due) & (has_ended | (due <= items.reported_until))
    week_ends = (forecast.at + timedelta(days=DAYS_AHEAD)).timestamp()
    is_postponed = could_be_late & ~is_late & (items.reported_until >= week_ends)

    forecast.late = int(is_late.sum())
    forecast.cancelled = int(was_cancelled.sum())
    forecast.postponed = int(is_postponed.sum())
    forecast.waiting = int((could_be_late & ~is_late & ~is_postponed).sum())
    forecast.unknown = forecast.due - int((was_on_time | was_cancelled | could_be_late).sum())
    forecast.late_orders = packed(Columns(said.keys, {"due_at": due}).take(is_late))
