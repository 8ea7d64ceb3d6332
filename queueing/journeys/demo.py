"""Feeds a simulated log in through the same loader as real files."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

import pandas as pd
from django.conf import settings
from django.db.models import Max, Min
from django.utils import timezone

from intake.simulated import load
from queueing.engine.models import Event
from queueing.engine.queue import Queue

HISTORY = timedelta(days=110)
LONGEST_LIFE = timedelta(days=45)

DayOf = Callable[[date, str], pd.DataFrame]
"""Gives the whole log of the items that arrive on one day, in a time zone."""


def load_history(queue: Queue, day_of: DayOf) -> bool:
    """Says whether anything was new, as `catch_up` does."""
    return _load(queue, _log_since(_began(queue), day_of))


def catch_up(queue: Queue, day_of: DayOf) -> bool:
    events = queue.schema.events.filter(origin=Event.Origin.LOG)
    last_logged = events.aggregate(last=Max("at"))["last"]
    if last_logged is None:
        return load_history(queue, day_of)
    log = _log_since(max(_began(queue), last_logged - LONGEST_LIFE), day_of)
    return _load(queue, log[log["at"] > last_logged.timestamp()])


def _began(queue: Queue) -> datetime:
    first_opened = queue.schema.items.aggregate(first=Min(queue.schema.opened))["first"]
    return first_opened or timezone.now() - HISTORY


def _log_since(start: datetime, day_of: DayOf) -> pd.DataFrame:
    """Of the items that have arrived from that day on, up to now."""
    days = pd.date_range(timezone.localdate(start), timezone.localdate()).date
    log = pd.concat(day_of(day, settings.TIME_ZONE) for day in days)
    so_far = log[log["at"] <= timezone.now().timestamp()]
    return so_far.sort_values("at", kind="stable")


def _load(queue: Queue, log: pd.DataFrame) -> bool:
    return load(f"{queue.item_name}_events", log).changes_anything
