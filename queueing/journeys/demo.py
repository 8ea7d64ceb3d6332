"""Feeds a simulated log in through the same loader as real files."""

from collections.abc import Callable
from datetime import date, timedelta

import pandas as pd
from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from intake.storing.simulated import load
from queueing.engine.models import Event
from queueing.engine.queue import Queue

HISTORY = timedelta(days=110)
LONGEST_LIFE = timedelta(days=45)


def catch_up(queue: Queue, day_of: Callable[[date, str], pd.DataFrame]) -> bool:
    """`day_of` gives the whole log of the items that arrive on one day."""
    now = timezone.localtime()
    logged = queue.schema.events.filter(origin=Event.Origin.LOG).aggregate(last=Max("at"))["last"]
    began = queue.schema.items.order_by("pk").values_list(queue.schema.opened, flat=True).first() or now - HISTORY
    first = timezone.localtime(max(began, logged - LONGEST_LIFE) if logged else began).date()
    log = pd.concat(
        day_of(first + timedelta(days=day), settings.TIME_ZONE) for day in range((now.date() - first).days + 1)
    )
    log = log[log["at"].between(logged.timestamp() + 1 if logged else 0, now.timestamp())].sort_values(
        "at", kind="stable"
    )
    return load(f"{queue.noun}_events", log).changes_anything
