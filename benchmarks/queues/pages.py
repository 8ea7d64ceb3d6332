"""Whole requests, from the middleware to the last byte of HTML."""

import io
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

from django.contrib import admin
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from accounts.models import Role, User
from background.catalogue import silently
from queueing.engine import selectors
from queueing.engine.actions import acting
from queueing.engine.actions.acts import Answer
from queueing.orders.models import Order
from queueing.orders.queue import orders
from scoring.registry import services

ROUNDS = 31


@admin.register(Order)
class PlainList(admin.ModelAdmin):
    list_display = ["reference", "placed_at", "due_at", "assignee", "probability"]


def prepare(path: Path) -> None:
    call_command("load", "orders", str(path), stdout=io.StringIO(), stderr=io.StringIO())
    user = User.objects.create_user("admin", role=Role.ADMIN)
    # Generated orders hold nothing to learn, so training would not publish their model.
    services.publish(services.train(orders, timezone.now(), silently).version, user)
    orders.rescore()


def compare() -> dict[str, float]:
    """Median seconds. The cases take turns, so that a slow spell of the machine falls on all alike."""
    user, client = User.objects.get(), Client(SERVER_NAME="localhost")
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")

    def extend_the_first() -> None:
        first = int(orders.live.current().rankings["open"].keys[0])
        assert acting.act(orders, user, orders.act("extend"), [first], Answer(hours=48))[0].action

    cases: dict[str, tuple[str, Callable[[], object]]] = {
        "admin": ("/admin/orders/order/", lambda: None),
        "unchanged": ("/orders/", orders.live.current),
        "re-ranked after a write": ("/orders/", extend_the_first),
        "at its refresh every 15 s": ("/orders/", selectors.forget),
    }
    seconds = defaultdict(list)
    for _ in range(ROUNDS):
        for case, (url, beforehand) in cases.items():
            beforehand()
            start = time.perf_counter()
            page = client.get(url)
            seconds[case].append(time.perf_counter() - start)
            assert "SO-" in page.text
    return {case: median(own) for case, own in seconds.items()}
