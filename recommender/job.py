"""Shipments as the registry knows them: training, the replay, and stored matches."""

import time
from datetime import datetime
from typing import Any

from django.conf import settings
from django.urls import reverse

from background import services as background
from background.catalogue import Progress
from core.units import DAY
from core.words import counted
from recommender.carriers import directory
from recommender.matching.learning import replay, training
from recommender.models import JOB, LoadState, Refresh, Shipment, ShipmentSettings
from recommender.shipments import matchers, refreshing, selectors
from recommender.shipments.mirror import as_it_stood, mirror
from scoring.ml.fitting.candidate import Candidate
from scoring.ml.judging.replays import ReplayPeriod
from scoring.registry.jobs import Figure, Job
from scoring.registry.models import Study


def replay_study(job: Job, study: Study, progress: Progress) -> dict[str, Any]:
    now = time.time()
    zone = settings.TIME_ZONE
    period = ReplayPeriod.from_json(study.asked)
    progress("Reading the loads")
    if period.cut:
        cut = period.cut.timestamp()
    else:
        live = matchers.matcher().snapshot.index
        cut = replay.usual_cut(live, now, zone)
    index = mirror.kept_or_read(matchers.screened(cut).layout)
    until = min(cut + period.days * DAY, now)
    return replay.replay(index, directory.stated_by(), cut, until, zone, progress)


class Shipments(Job):
    name = JOB
    title = "Shipments"
    settings_model = ShipmentSettings
    figures_template = "recommender/_figures.html"
    without_a_model = "loads are matched by built-in rules"
    studies = {"replay": replay_study}

    def warm_up(self) -> None:
        matchers.matcher()

    def fit(self, at: datetime, progress: Progress) -> Candidate:
        progress("Reading the loads")
        until = at.timestamp()
        screened = matchers.screened(until)
        index = as_it_stood(mirror.kept_or_read(screened.layout), until)
        stated = directory.stated_by()
        return training.train(index, screened, stated, until, settings.TIME_ZONE, progress)

    def rescore(self, *, only_stale: bool = False) -> int:
        if only_stale and not refreshing.is_due():
            return 0
        return refreshing.refresh()

    def has_stale_scores(self) -> bool:
        return refreshing.is_due()

    def settings_changed(self) -> None:
        Refresh.objects.all().delete()
        background.start("rescore", JOB)

    def at_a_glance(self) -> list[Figure]:
        if not Shipment.objects.exists():
            return []
        loads = counted(selectors.in_state(LoadState.OPEN).count(), "load")
        return [Figure(f"{loads} waiting for a carrier", reverse("shipments:loads"))]

    def key_figures(self, figures: dict[str, Any]) -> dict[str, str]:
        held_out = figures["held_out"]
        return {
            "Rank score": f"{held_out['mrr']:.3f}",
            "Similarity alone": f"{held_out['mrr_of_tfidf']:.3f}",
        }

    def summary(self, figures: dict[str, Any]) -> str:
        held_out = figures["held_out"]
        return (
            f"Tested on {held_out['rows']:,} bookings, its rank score was {held_out['mrr']:.3f}, "
            "where 1 means that the booked load always came first. "
            f"Sorting by similarity scored {held_out['mrr_of_tfidf']:.3f}, "
            f"and by popularity {held_out['mrr_of_popularity']:.3f}."
        )


shipments = Shipments()
