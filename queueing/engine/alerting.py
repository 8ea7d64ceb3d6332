"""Telling people when an item crosses a threshold, once for each item."""

from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.urls import reverse

from background import messaging
from queueing.engine import listing, selectors, wording
from queueing.engine.models import Alert
from queueing.engine.queue import Queue, queues

MOST_LISTED = 20


def check_all() -> None:
    for alert in Alert.objects.filter(enabled=True):
        check(queues()[alert.queue], alert)


def check(queue: Queue, alert: Alert) -> None:
    standing, tab = selectors.live(queue), queue.tabs[0].key
    state = standing.rankings[tab].state
    measured = state["priority"] if alert.measure == Alert.Measure.PRIORITY else 100 * state["probability"]
    over = np.flatnonzero(measured >= alert.threshold)
    if not _untold(alert, state.index[over].tolist()):
        return
    with transaction.atomic():
        # Two schedulers take turns here, and the second finds nothing left to tell.
        Alert.objects.select_for_update().get(pk=alert.pk)
        if new := _untold(alert, state.index[over].tolist()):
            alert.told.bulk_create(alert.told.model(alert=alert, item=item) for item in new)
            positions = np.flatnonzero(state.index.isin(new))[:MOST_LISTED].tolist()
            entries = list(listing.entries(queue, standing, tab, positions))
            _send(queue, alert, entries, len(new))


def send_a_test(queue: Queue, alert: Alert) -> None:
    for channel, address in alert.recipients:
        words = f"This is a test of the alert “{alert}” for {queue.name}."
        messaging.send(channel, address, f"{alert}: test", words, {"alert": alert.name, "items": []}, alert.secret)


def _untold(alert: Alert, items: list[int]) -> list[int]:
    told = set(alert.told.filter(item__gte=min(items, default=0)).values_list("item", flat=True))
    return [item for item in items if item not in told]


def _send(queue: Queue, alert: Alert, entries: list[dict[str, Any]], count: int) -> None:
    """Items that cross together share a message, so that switching an alert on is not a flood."""
    noun = queue.noun.capitalize()
    subject = f"{alert}: {noun} {entries[0]['id']}" if count == 1 else f"{alert}: {count:,} {queue.name}"
    lines = [
        f"{noun} {entry['id']}: priority {entry['priority']:.0f}, {queue.risk_heading.lower()} "
        f"{wording.chance(entry['probability'] or np.nan).lower()}. {'; '.join(entry['reasons'])}."
        for entry in entries
    ]
    lines += [f"And {count - len(entries):,} more."] * (count > len(entries))
    lines += [settings.SITE_URL + reverse(f"{queue.name}:board")] * bool(settings.SITE_URL)
    items = [{name: entry[name] for name in ("id", *listing.PLACE)} for entry in entries]
    data = {"alert": alert.name, "queue": queue.name, "count": count, "items": items}
    for channel, address in alert.recipients:
        messaging.send(channel, address, subject, "\n".join(lines), data, alert.secret)
