"""Feeds the simulated editing business in through the same loader as real files."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone

from intake.simulated import load
from queueing.engine.models import Rule
from queueing.engine.rules import rulebook
from queueing.orders.demo.simulation import roster, simulate
from queueing.orders.models import Order
from queueing.orders.queue import orders
from scoring.registry import configuration

HISTORY = timedelta(days=240)
LONGEST_ORDER = timedelta(days=21)
TIMES = ["placed_at", "accepted_at", "completed_at", "cancelled_at"]
EXAMPLE_RULES = [
    ("Hard format", 6, "format", "PDF, LaTeX"),
    ("Internal order", -15, "internal", "yes"),
]


@transaction.atomic
def set_up() -> None:
    with rulebook.changing(orders, actor=None):
        for name, weight, attribute, value in EXAMPLE_RULES:
            rule = Rule.objects.create(queue=orders.name, name=name, weight=weight)
            rule.conditions.create(attribute=attribute, operator="is", value=value)
    load("assignees", roster())
    configuration.configure(
        orders,
        {"notice_hours": "3", "row_attributes": "document type, format, words"},
    )


def load_history() -> bool:
    """Says whether anything was new, as `catch_up` does."""
    start = timezone.now() - HISTORY
    first_placed = Order.objects.aggregate(first=Min("placed_at", default=start))["first"]
    return _load_since(min(start, first_placed))


def catch_up() -> bool:
    """Loads whatever has happened since the last order was placed.

    The first time, that is only enough to fill the board, which takes a moment.
    """
    start = timezone.now() - min(HISTORY, LONGEST_ORDER)
    return _load_since(Order.objects.aggregate(last=Max("placed_at", default=start))["last"])


def _load_since(since: datetime) -> bool:
    unfinished = Order.objects.filter(completed_at=None, cancelled_at=None, unknown_at=None)
    open_ids = list(unfinished.values_list("reference", flat=True))
    first_day = timezone.localdate(since - LONGEST_ORDER if open_ids else since)
    placed, events = simulate(first_day, timezone.localdate(), settings.TIME_ZONE)
    # Orders from before the history began are neither placed nor updated.
    placed = placed[(placed["placed_at"] >= since.timestamp()) | placed["id"].isin(open_ids)]

    now = timezone.now().timestamp()
    placed[TIMES] = placed[TIMES].where(placed[TIMES] <= now)
    placed["assignee"] = placed["assignee"].where(placed["accepted_at"].notna())
    placed = placed.dropna(subset="placed_at")
    events = events[events["order_id"].isin(placed["id"]) & (events["at"] <= now)]
    tallies = [load("orders", placed), load("order_events", events)]
    return any(tally.changes_anything for tally in tallies)
