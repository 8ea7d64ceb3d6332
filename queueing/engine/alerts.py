"""Telling people when an item crosses a threshold, once for each item."""

from collections.abc import Iterator

import numpy as np
from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils.text import capfirst

from background import messaging, webhooks
from background.models import Message
from core.arrays import Flags, Integers
from core.columns import Columns
from intake.storing.merge import only
from queueing.engine import wording
from queueing.engine.api import listing
from queueing.engine.api.listing import Entry
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Alert
from queueing.engine.queue import Queue, queues
from queueing.engine.teams.scope import Scope, TeamData, scope_of_address

MOST_DESCRIBED = 20

Recipient = tuple[str, str]
"""A channel and an address."""


def check_all() -> None:
    for alert in Alert.objects.filter(enabled=True).select_related("team"):
        check(queues()[alert.queue], alert)


def check(queue: Queue, alert: Alert) -> None:
    """Items that are only resting from the main list count as on it.

    Those that a trial holds out raise no alert of any kind.
    """
    teams = (TeamData.of(alert.team),) if alert.team else ()
    snapshot = queue.live.current().within(Scope(queue, teams))
    main = queue.tabs[0].key
    for tab in queue.tabs:
        if main in (tab.key, tab.returns_to):
            _check_tab(queue, alert, snapshot, tab.key)


def send_a_test(queue: Queue, alert: Alert) -> None:
    for channel, address in alert.recipients:
        words = f"This is a test of the alert “{alert}” for {queue.name}."
        data = {"alert": alert.name, "items": []}
        messaging.send(channel, address, f"{alert}: test", words, data, alert.secret)


def _check_tab(queue: Queue, alert: Alert, snapshot: Snapshot, tab: str) -> None:
    def is_over(state: Columns) -> Flags:
        measures = {
            Alert.Measure.PRIORITY.value: state.priority,
            Alert.Measure.RISK.value: 100 * state[queue.schema.risk],
            Alert.Measure.PROBABILITY.value: 100 * state.probability,
        }
        # An item is told of only once, so that must wait until its score is in.
        is_ready = ~np.isnan(state.scored_by) if snapshot.version else True
        return (measures[alert.measure] >= alert.threshold) & is_ready & ~state.in_holdout

    ranking = snapshot.rankings[tab]
    over = ranking.keys[ranking.where(is_over)].tolist()
    if not _untold(alert, over):
        return
    with transaction.atomic():
        # Two schedulers take turns here, and the second finds nothing left to tell.
        Alert.objects.select_for_update().get(pk=alert.pk)
        new = _untold(alert, over)
        if new:
            alert.told.bulk_create(alert.told.model(alert=alert, item=item) for item in new)
            _tell(queue, alert, snapshot, tab, np.array(new))


def _tell(queue: Queue, alert: Alert, snapshot: Snapshot, tab: str, items: Integers) -> None:
    """A team's member hears only of the items that they could see, by their own ranks."""
    audiences: dict[Scope, list[Recipient]] = {}
    for channel, address in alert.recipients:
        scope = snapshot.scope
        if channel == Message.Channel.EMAIL:
            own = scope_of_address(address, queue)
            scope = scope if own.is_whole else own
        audiences.setdefault(scope, []).append((channel, address))
    for scope, recipients in audiences.items():
        theirs = snapshot.within(scope)
        positions = theirs.rankings[tab].positions_of(items)
        if positions.size:
            _send(queue, alert, scope, recipients, listing.entries(theirs, tab, positions))


def _untold(alert: Alert, items: list[int]) -> list[int]:
    told = set(alert.told.filter(item__gte=min(items, default=0)).values_list("item", flat=True))
    return [item for item in items if item not in told]


def _send(
    queue: Queue, alert: Alert, scope: Scope, recipients: list[Recipient], entries: list[Entry]
) -> None:
    """Items that cross together share a message, so that switching an alert on is not a flood."""
    count = len(entries)
    subject = f"{alert}: {count:,} {queue.name}"
    if count == 1:
        subject = f"{alert}: {capfirst(queue.noun)} {entries[0]['id']}"
    parts = list(_parts(queue, entries))
    for number, (in_full, by_id) in enumerate(parts, start=1):
        lines = [_in_full(queue, entry) for entry in in_full]
        if by_id:
            lines.append(f"Also: {', '.join(entry['id'] for entry in by_id)}.")
        if settings.SITE_URL:
            lines.append(settings.SITE_URL + reverse(f"{queue.name}:board", query=scope.query))
        names = ["id", *listing.place_names(queue.schema)]
        items = [only(entry, names) for entry in [*in_full, *by_id]]
        data = {"alert": alert.name, "queue": queue.name, "count": count, "items": items}
        heading = subject if len(parts) == 1 else f"{subject} ({number} of {len(parts)})"
        for channel, address in recipients:
            messaging.send(channel, address, heading, "\n".join(lines), data, alert.secret)


def _parts(queue: Queue, entries: list[Entry]) -> Iterator[tuple[list[Entry], list[Entry]]]:
    """For each message, the items that it describes and those that it only names.

    Chats take only so much.
    """
    in_full: list[Entry] = []
    by_id: list[Entry] = []
    size = 0
    for place, entry in enumerate(entries):
        is_described = place < MOST_DESCRIBED
        words = _in_full(queue, entry) if is_described else f"{entry['id']}, "
        length = len(words.encode())
        if size and size + length > webhooks.LONGEST_BODY:
            yield in_full, by_id
            in_full = []
            by_id = []
            size = 0
        if is_described:
            in_full.append(entry)
        else:
            by_id.append(entry)
        size += length
    yield in_full, by_id


def _in_full(queue: Queue, entry: Entry) -> str:
    chance = wording.chance(entry[queue.schema.risk] or np.nan).lower()
    return (
        f"{capfirst(queue.noun)} {entry['id']}: priority {entry['priority']:.0f}, "
        f"{queue.risk_heading.lower()} {chance}. {'; '.join(entry['reasons'])}."
    )
