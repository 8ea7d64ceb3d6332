"""Writing each carrier's best loads back, for staff's lists and for programs."""

from datetime import timedelta

import numpy as np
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
COLUMNS = ["carrier", "shipment", "rank", "match"]


def is_due() -> bool:
    """At once for a new model, soon after any change, and now and then because loads expire."""
    revision, last = revisions.current(JOB), Refresh.objects.first()
    if last is None:
        return Carrier.objects.exists()
    if last.version != registry.published_id(jobs[JOB]):
        return True
    return timezone.now() - last.at >= (LEAST_PAUSE if revision != last.revision else LONGEST_PAUSE)


def refresh() -> int:
    """Returns how many carriers' lists changed."""
    revision, changed = revisions.current(JOB), 0
    matcher = matchers.matcher()
    for carriers in _in_groups():
        stated = directory.stated_by(carriers)
        found = [row for own in carriers for row in _best(matcher, own, stated[own.reference])]
        changed += _store([own.pk for own in carriers], found)
    done = {"revision": revision, "version": matcher.version, "at": timezone.now()}
    Refresh.objects.update_or_create(pk=1, defaults=done)
    return changed


def _in_groups() -> list[list[Carrier]]:
    carriers = list(Carrier.objects.defer("attributes", "given").order_by("pk"))
    return [carriers[start : start + CARRIERS_AT_ONCE] for start in range(0, len(carriers), CARRIERS_AT_ONCE)]


def _best(matcher: matchers.Matcher, carrier: Carrier, stated: Stated) -> list[tuple[int, ...]]:
    if not len(matcher.snapshot.offer):
        return []
    scores = matcher.scores(carrier.reference, stated)
    if not (scores.profile.depth or carrier.has_preferences):
        return []
    best = scores.best_first(Filters(least_match=matcher.settings.min_match).passed_by(scores), KEPT_FOR_EACH)
    ranks = np.arange(1, len(best) + 1)
    columns = np.full(len(best), carrier.pk), scores.offer.loads.key[best], ranks, whole_percent(scores.match[best])
    return list(map(tuple, np.column_stack(columns).tolist()))


def _store(carriers: list[int], found: list[tuple[int, ...]]) -> int:
    stored = Match.objects.filter(carrier__in=carriers).values_list(*COLUMNS)
    changed = {row[0] for row in set(stored).symmetric_difference(found)}
    if changed:
        with transaction.atomic():
            # A command and a worker can refresh together, and would otherwise both insert.
            list(Carrier.objects.select_for_update(no_key=True).filter(pk__in=changed).order_by("pk").values("pk"))
            Match.objects.filter(carrier__in=changed).delete()
            bulk.insert(Match, pd.DataFrame([row for row in found if row[0] in changed], columns=COLUMNS))
    return len(changed)
