"""Writing each carrier's best loads back, for staff's lists and for programs."""

from datetime import timedelta
from typing import NamedTuple

import pandas as pd
from django.db import transaction
from django.utils import timezone

from core import bulk
from intake.storing import revisions
from recommender.carriers import directory
from recommender.matching.filters import Filters
from recommender.matching.model import whole_percent
from recommender.matching.profiles import Stated
from recommender.models import JOB, Carrier, Match, Refresh
from recommender.shipments import matchers
from scoring.registry import selectors as registry
from scoring.registry.jobs import jobs

KEPT_FOR_EACH = 20
CARRIERS_AT_ONCE = 100
LEAST_PAUSE = timedelta(minutes=2)
LONGEST_PAUSE = timedelta(minutes=30)


class MatchRow(NamedTuple):
    carrier: int
    shipment: int
    rank: int
    match: int


def is_due() -> bool:
    """At once for a new model, soon after any change, and now and then because loads expire."""
    last = Refresh.objects.first()
    if last is None:
        return Carrier.objects.exists()
    if last.version != registry.published_id(jobs[JOB]):
        return True
    has_changed = revisions.current(JOB) != last.revision
    return timezone.now() - last.at >= (LEAST_PAUSE if has_changed else LONGEST_PAUSE)


def refresh() -> int:
    """Returns how many carriers' lists changed."""
    revision = revisions.current(JOB)
    matcher = matchers.matcher()
    everybody = list(Carrier.objects.defer("attributes", "given").order_by("pk"))
    changed = 0
    for start in range(0, len(everybody), CARRIERS_AT_ONCE):
        carriers = everybody[start : start + CARRIERS_AT_ONCE]
        stated = directory.stated_by(carriers)
        found = []
        for carrier in carriers:
            found += _best(matcher, carrier, stated[carrier.reference])
        changed += _store(carriers, found)
    done = {"revision": revision, "version": matcher.version, "at": timezone.now()}
    Refresh.objects.update_or_create(pk=1, defaults=done)
    return changed


def _best(matcher: matchers.Matcher, carrier: Carrier, stated: Stated) -> list[MatchRow]:
    if not len(matcher.snapshot.offer):
        return []
    scores = matcher.scores(carrier.reference, stated)
    if not (scores.profile.depth or carrier.has_preferences):
        return []
    good_enough = Filters(least_match=matcher.settings.min_match).passed_by(scores)
    best = scores.best_first(good_enough, KEPT_FOR_EACH)
    keys = scores.offer.loads.key[best].tolist()
    percentages = whole_percent(scores.match[best]).tolist()
    ranked = enumerate(zip(keys, percentages, strict=True), start=1)
    return [MatchRow(carrier.pk, key, rank, match) for rank, (key, match) in ranked]


def _store(carriers: list[Carrier], found: list[MatchRow]) -> int:
    stored = Match.objects.filter(carrier__in=carriers).values_list(*MatchRow._fields)
    changed = {carrier for carrier, *_ in set(stored).symmetric_difference(found)}
    if not changed:
        return 0
    with transaction.atomic():
        # A command and a worker can refresh together, and would otherwise both insert.
        locked = Carrier.objects.select_for_update(no_key=True).filter(pk__in=changed)
        list(locked.order_by("pk").values("pk"))
        Match.objects.filter(carrier__in=changed).delete()
        bulk.insert(Match, pd.DataFrame([row for row in found if row.carrier in changed]))
    return len(changed)
