"""Scoring carriers against the stored loads, with the model that serves."""

import time
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

import pandas as pd
from django.db.models import Max
from django.utils import timezone

from core import bulk
from intake.selectors import attribute_names, attributes_known, kept_from_models
from recommender.carriers import directory
from recommender.matching.learning.screening import Screened, screen
from recommender.matching.model import MatchModel, MatchScores
from recommender.matching.offer import Offer
from recommender.matching.profiles import Profile, Stated
from recommender.matching.terms import FacetLayout
from recommender.models import JOB, Carrier, Shipment, ShipmentSettings
from recommender.shipments import selectors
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
    model: MatchModel
    snapshot: Snapshot

    def scores(self, carrier: str, stated: Stated, offer: Offer | None = None) -> MatchScores:
        snapshot = self.snapshot
        profile = Profile(snapshot.index, snapshot.offer.market, carrier, stated, snapshot.moment)
        return self.model.score(profile, snapshot.offer if offer is None else offer)

    def scores_of(self, carrier: Carrier) -> MatchScores:
        stated = directory.stated_by([carrier])[carrier.reference]
        return self.scores(carrier.reference, stated)


def matcher(at: float | None = None) -> Matcher:
    settings = ShipmentSettings.current()
    version = registry.published_id(jobs[JOB])
    if version:
        model = _published(version, settings.distance_unit, settings.is_in_the_us)
    elif at:
        model = MatchModel.usual(screened(at).layout)
    else:
        model = MatchModel.usual(_layout_so_far(_circumstances(settings)))
    if at is None:
        return Matcher(settings, version, model, mirror.live(model.layout, time.time()))
    return Matcher(settings, version, model, mirror.past(model.layout, at))


def screened(at: float | None = None) -> Screened:
    """Judged on the loads that were posted last.

    Attributes are not dated, so a load that was booked after `at` shows nothing of what was known
    before its booking.
    """
    until = timezone.now() if at is None else datetime.fromtimestamp(at, UTC)
    latest = Shipment.objects.filter(posted_at__lte=until).order_by("-posted_at", "-pk")
    count = LOADS_SCREENED if attribute_names(JOB) else 1
    loads = bulk.read(latest[:count], ["carrier", "attributes"])
    attributes = pd.DataFrame(loads["attributes"].tolist(), index=loads.index, dtype=object)
    settings = ShipmentSettings.current()
    return screen(
        attributes,
        loads["carrier"],
        attributes_known(JOB),
        kept_from_models(JOB),
        settings.distance_unit,
        settings.is_in_the_us,
    )


def forget() -> None:
    mirror.forget()
    _published.cache_clear()
    _layout_so_far.cache_clear()


@lru_cache(maxsize=2)
def _published(version: int, unit: str, in_the_us: bool) -> MatchModel:
    stored = ModelVersion.objects.get(pk=version).parameters
    layout = stored["layout"] | {"unit": unit, "in_the_us": in_the_us}
    return MatchModel.from_json(stored | {"layout": layout})


@lru_cache(maxsize=1)
def _layout_so_far(circumstances: Hashable) -> FacetLayout:
    """With no model to name the attributes, they are screened whenever the circumstances change."""
    return screened().layout


def _circumstances(settings: ShipmentSettings) -> Hashable:
    last_key = Shipment.objects.aggregate(last=Max("pk", default=0))["last"]
    return (
        # This changes whenever the loads have doubled.
        last_key.bit_length(),
        selectors.on_offer().exists(),
        tuple(attribute_names(JOB)),
        tuple(attributes_known(JOB).items()),
        settings.distance_unit,
        settings.is_in_the_us,
    )
