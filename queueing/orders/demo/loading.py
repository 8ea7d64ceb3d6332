"""Feeds the simulated editing business in through the same loader as real files."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone

from intake import attributes
from intake.simulated import load
from queueing.engine.models import Rule
from queueing.engine.rules import rulebook
from queueing.orders.demo import duty_editors, records
from queueing.orders.demo.simulation import roster, simulate
from queueing.orders.demo.teams import TEAMS
from queueing.orders.models import Order, Trial
from queueing.orders.queue import orders
from queueing.orders.trial.services import designs
from scoring.registry import configuration

HISTORY = timedelta(days=240)
LONGEST_ORDER = timedelta(days=21)
FILLS_THE_BOARD = timedelta(days=10)
HOLDOUT_SHARE = 0.2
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
    load("teams", TEAMS)
    choices = {
        "notice_hours": "3",
        "row_attributes": "document type, format, words",
        "link_pattern": "https://shop.example.com/orders/{id}",
        "holdout_share": str(HOLDOUT_SHARE),
    }
    configuration.configure(orders, choices)
    started = timezone.now() - HISTORY / 2
    Trial.objects.update(shares=[[started.timestamp(), HOLDOUT_SHARE]], salt=1)


def load_history() -> bool:
    """Says whether anything was new, as `catch_up` does."""
    start = timezone.now() - HISTORY
    first_placed = Order.objects.aggregate(first=Min("placed_at", default=start))["first"]
    has_news = _load_since(min(start, first_placed))
    # They are drawn by lot, so there is nothing to learn from them.
    attributes.keep_from_models(orders.name, ["customer"])
    return has_news


def catch_up() -> bool:
    """Loads whatever has happened since the last order was placed.

    The first time, that is only enough to fill the board, which takes a moment.
    """
    start = timezone.now() - min(HISTORY, FILLS_THE_BOARD)
    return _load_since(Order.objects.aggregate(last=Max("placed_at", default=start))["last"])


def _load_since(since: datetime) -> bool:
    unfinished = Order.objects.filter(completed_at=None, cancelled_at=None, unknown_at=None)
    open_ids = list(unfinished.values_list("reference", flat=True))
    first = since - LONGEST_ORDER if open_ids else since
    first_day = timezone.localdate(first - timedelta(seconds=duty_editors.BETWEEN_ROUNDS))
    now = timezone.now().timestamp()
    placed, events = simulate(first_day, timezone.localdate(), settings.TIME_ZONE)
    placed = duty_editors.with_help(placed, designs(), now)
    # Orders from before the history began are neither placed nor updated.
    placed = placed[(placed["placed_at"] >= since.timestamp()) | placed["id"].isin(open_ids)]

    placed[TIMES] = placed[TIMES].where(placed[TIMES] <= now)
    placed["assignee"] = placed["assignee"].where(placed["accepted_at"].notna())
    placed = placed.dropna(subset="placed_at")
    # Nobody declines an order once an editor has been found for it.
    on_offer_until = events["order_id"].map(placed.set_index("id")["accepted_at"].fillna(now))
    tallies = [
        load("orders", placed.drop(columns=["flagged_at", "helped_at"])),
        load("order_events", events[events["at"] <= on_offer_until]),
    ]
    records.note_attention(placed)
    return any(tally.changes_anything for tally in tallies)
