"""Feeds the simulated freight market in through the same loader as real files."""

import time

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from accounts.models import Role, User
from background.catalogue import Progress, silently
from core.units import DAY
from intake.storing.simulated import load
from recommender.demo import simulation
from recommender.job import shipments
from recommender.models import JOB, Carrier, Member, Shipment
from scoring.registry import configuration, selectors, services, studies

HISTORY_DAYS = 42
LONGEST_OFFER_DAYS = 6
NUMBERS = ["weight", "length", "distance", "rate"]


def prepare(say: Progress) -> None:
    say("Simulating the freight market up to now")
    if not Member.objects.exists():
        load("carriers", simulation.carriers().astype(str))
        with transaction.atomic():
            for user in User.objects.filter(role=Role.CARRIER):
                Member.objects.create(user=user, carrier=Carrier.objects.get(reference=simulation.IN_RENO))
            configuration.configure(shipments, {"shown_attributes": "commodity"})
    catch_up()
    if selectors.published_id(shipments) is None:
        say(str(services.train(shipments, timezone.now(), silently)))
        studies.request(shipments, "replay", actor=None)


def catch_up() -> bool:
    """Loads what has been posted and booked since the last time, and says whether that was anything."""
    now = time.time()
    last = Shipment.objects.filter(source__isnull=False).aggregate(last=Max("posted_at"))["last"]
    since = max(last.timestamp() if last else 0, now - HISTORY_DAYS * DAY)
    loads = simulation.loads_of(range(int(since // DAY) - LONGEST_OFFER_DAYS * bool(last), int(now // DAY) + 1))
    is_booked = loads["booked_at"] <= now
    if last:
        # From the first start on, whoever signs in as the carrier does its booking.
        is_booked &= loads["carrier"] != simulation.IN_RENO
    loads[["carrier", "booked_at"]] = loads[["carrier", "booked_at"]].where(is_booked, axis="index")
    is_news = (loads["posted_at"] > since) | (loads["booked_at"] > since)
    loads[NUMBERS] = loads[NUMBERS].astype(int).astype(str)
    return load(JOB, loads[(loads["posted_at"] <= now) & is_news]).changes_anything
