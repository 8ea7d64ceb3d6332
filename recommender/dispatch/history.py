"""What has happened to one load, as its page tells it."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from recommender.carriers import directory
from recommender.models import Shipment


class Entry(NamedTuple):
    at: datetime
    words: str


def history_of(load: Shipment) -> list[Entry]:
    """The latest first."""
    # Bookings are timed to the second, so within one the order in which they are listed decides.
    oldest_first = sorted(_entries(load), key=lambda entry: entry.at.replace(microsecond=0))
    return oldest_first[::-1]


def _entries(load: Shipment) -> Iterator[Entry]:
    releases = list(load.releases.select_related("actor").order_by("pk"))
    notices = list(load.notices.order_by("pk"))
    mentioned = [release.carrier for release in releases] + [notice.carrier for notice in notices]
    carriers = directory.carrier_names([load.carrier, *mentioned])

    def name(reference: str) -> str:
        return str(carriers.get(reference) or reference or "an unnamed carrier")

    yield Entry(load.posted_at, "Posted")
    for release in releases:
        yield Entry(release.booked_at, f"Booked for {name(release.carrier)}")
        yield Entry(release.at, f"{release.actor or 'Your other system'} released the booking")
    if load.booked_at:
        by_whom = f", by {load.booked_by}" if load.booked_by else ""
        yield Entry(load.booked_at, f"Booked for {name(load.carrier)}{by_whom}")
    if load.cancelled_at:
        yield Entry(load.cancelled_at, "Cancelled")
    for notice in notices:
        cause = ", after a change in your other system" if notice.is_from_a_source else ""
        yield Entry(notice.at, f"Notice to {name(notice.carrier)}{cause}: “{notice}”")
