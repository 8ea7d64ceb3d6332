"""Reading the marketplace. Whatever a carrier is shown comes through a function here that takes that carrier."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from math import nan

import pandas as pd
from django.db.models import Max, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.models import Role, User
from core import bulk
from core.refusal import Refusal
from intake.models import Attribute
from intake.selectors import attribute_names, attributes_known
from recommender.carriers import naming
from recommender.matching.learning.screening import Screened, screen
from recommender.matching.model import Model, Scores
from recommender.matching.offer import Offer
from recommender.matching.profiles import Profile, Stated
from recommender.matching.terms import Layout
from recommender.models import JOB, Carrier, Reaction, Shipment, ShipmentSettings, State
from recommender.shipments.mirror import Snapshot, mirror
from scoring.registry import selectors as registry
from scoring.registry.jobs import jobs
from scoring.registry.models import ModelVersion

LOADS_SCREENED = 10_000


@dataclass(frozen=True)
class Matcher:
    """Scores carriers against one snapshot, with the model that serves."""

    settings: ShipmentSettings
    version: int | None
    model: Model
    snapshot: Snapshot

    def scores(self, carrier: str, stated: Stated, offer: Offer | None = None) -> Scores:
        snapshot = self.snapshot
        profile = Profile(snapshot.index, snapshot.offer.market, carrier, stated, snapshot.moment)
        return self.model.score(profile, snapshot.offer if offer is None else offer)

    def scores_of(self, carrier: Carrier) -> Scores:
        return self.scores(carrier.reference, stated_by([carrier])[carrier.reference])


def matcher(at: float | None = None) -> Matcher:
    settings, version = ShipmentSettings.current(), registry.published_id(jobs[JOB])
    if version:
        model = _published(version, settings.distance_unit, settings.is_in_the_us)
    else:
        size = Shipment.objects.aggregate(last=Max("pk", default=0))["last"].bit_length(), on_offer().exists()
        said = tuple(attribute_names(JOB)), tuple(attributes_known(JOB).items())
        where = settings.distance_unit, settings.is_in_the_us
        model = Model.usual(screened(at).layout if at else _layout_so_far(size, said, where))
    snapshot = mirror.live(model.layout, time.time()) if at is None else mirror.past(model.layout, at)
    return Matcher(settings, version, model, snapshot)


def screened(at: float | None = None) -> Screened:
    """Judged on the loads that were posted last.

    Attributes are not dated, so a load that was booked after `at` shows nothing of what was known before its booking.
    """
    until = timezone.now() if at is None else datetime.fromtimestamp(at, UTC)
    latest = Shipment.objects.filter(posted_at__lte=until).order_by("-posted_at", "-pk")
    loads = bulk.read(latest[: LOADS_SCREENED if attribute_names(JOB) else 1], ["carrier", "attributes"])
    said = {name: known == Attribute.Known.AT_THE_START for name, known in attributes_known(JOB).items()}
    attributes = pd.DataFrame(loads["attributes"].tolist(), index=loads.index, dtype=object)
    settings = ShipmentSettings.current()
    return screen(attributes, loads["carrier"], said, settings.distance_unit, settings.is_in_the_us)


def stated_by(carriers: Iterable[Carrier] | None = None) -> dict[str, Stated]:
    """By the carrier's id. All carriers, unless some are given."""
    reactions = Reaction.objects.all()
    if carriers is None:
        carriers = Carrier.objects.defer("attributes", "given").order_by("pk")
    else:
        reactions = reactions.filter(carrier__among=[carrier.pk for carrier in carriers])
    times: dict[tuple[int, str], dict[int, float]] = defaultdict(dict)
    for key, kind, shipment, at in reactions.order_by("pk").values_list("carrier", "kind", "shipment", "at"):
        times[key, kind][shipment] = at.timestamp()
    return {
        carrier.reference: Stated(
            carrier.equipment,
            carrier.home,
            nan if carrier.radius is None else carrier.radius,
            carrier.destinations,
            since=carrier.preferences_at.timestamp() if carrier.preferences_at else 0,
            saved=times[carrier.pk, Reaction.Kind.SAVED],
            dismissed=times[carrier.pk, Reaction.Kind.DISMISSED],
        )
        for carrier in carriers
    }


def carrier_of(user: User) -> Carrier | None:
    return Carrier.objects.filter(members__user=user).first() if user.role == Role.CARRIER else None


def carrier_named(name: str) -> Carrier:
    """By its id, or by a name that no other has."""
    found = naming.ids_meant([name], or_names=True)[name]
    if len(found) != 1:
        raise Refusal(
            f"Several carriers are named {name!r}. Give an id." if found else f"There is no carrier {name!r}."
        )
    return Carrier.objects.get(reference=found[0])


def carrier_names(references: Iterable[str]) -> dict[str, Carrier]:
    return {own.reference: own for own in Carrier.objects.filter(reference__among=list(set(references)))}


def in_state(state: str) -> QuerySet[Shipment]:
    """The latest first."""
    now = timezone.now()
    if state == State.CANCELLED:
        return Shipment.objects.filter(cancelled_at__lte=now).order_by("-pk")
    standing = Shipment.objects.exclude(cancelled_at__lte=now)
    if state == State.BOOKED:
        return standing.filter(booked_at__isnull=False).order_by("-booked_at", "-pk")
    lapses = Q(lapses_at__gt=now) if state == State.OPEN else Q(lapses_at__lte=now)
    return standing.filter(lapses, booked_at=None).order_by("-pk")


def on_offer() -> QuerySet[Shipment]:
    return in_state(State.OPEN).filter(posted_at__lte=timezone.now())


def bookings_of(carrier: Carrier) -> QuerySet[Shipment]:
    """With those that were cancelled afterwards, which the carrier needs to hear of."""
    return Shipment.objects.filter(carrier=carrier.reference).order_by("-booked_at", "-pk")


def visible_or_404(carrier: Carrier, **lookup: object) -> Shipment:
    """A load that is on offer, or the carrier's own. Of any other, it learns nothing."""
    return get_object_or_404(on_offer() | bookings_of(carrier), **lookup)


def forget() -> None:
    mirror.forget()
    _published.cache_clear()
    _layout_so_far.cache_clear()


@lru_cache(maxsize=2)
def _published(version: int, unit: str, in_the_us: bool) -> Model:
    stored = ModelVersion.objects.get(pk=version).parameters
    return Model.from_json(stored | {"layout": stored["layout"] | {"unit": unit, "in_the_us": in_the_us}})


@lru_cache(maxsize=1)
def _layout_so_far(*occasion: object) -> Layout:
    """With no model to name the attributes, they are screened again whenever they or the loads change much."""
    return screened().layout
