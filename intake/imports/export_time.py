"""Placing a file in time: when it was taken, and whether a newer one has been loaded already."""

import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import inf

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from core.arrays import Floats
from intake.kinds import Kind, Type
from intake.models import Import, Source
from intake.parsing.batch import Batch
from intake.parsing.columns import UNDATED
from intake.parsing.mapping import Lists
from intake.parsing.times import END_OF_DAY
from intake.storing.delivery import Choices, Delivery

# A file with this many new times in it was taken very soon after the last of them.
ENOUGH_NEWS = 10
CLOCKS_DIFFER_BY = timedelta(minutes=1)


def delivery_of(
    file: Import,
    kind: Kind,
    source: Source,
    batch: Batch,
    lists: Lists | None,
) -> Delivery:
    choices = Choices(**file.choices)
    newest = _loaded(source).filter(is_older=False).order_by("-loaded_at", "-pk").first()
    known_until = _latest_time(newest)
    times = _times_so_far(kind, batch)
    latest = float(times.max(initial=-inf))
    news = np.count_nonzero(times > known_until)
    taken_at = choices.taken_at or _when_taken(int(news), latest, file.saved_at.timestamp())
    taken_at = float(int(min(taken_at, time.time())))
    delivery = Delivery(
        source,
        choices,
        taken_at,
        is_a_file=True,
        latest_time=latest,
        lists=lists,
        newest=newest,
    )

    if _is_older(file, kind, batch, delivery):
        return replace(delivery, is_older=True, taken_at=min(taken_at, delivery.previous))
    if newest and file.digest == newest.digest and not choices.taken_at:
        return replace(delivery, taken_at=delivery.previous, latest_time=known_until)
    # A few amended rows have no recent times, and must not make the next old export look new.
    latest = max(latest, known_until)
    return replace(delivery, taken_at=max(taken_at, delivery.previous), latest_time=latest)


def _loaded(source: Source) -> QuerySet[Import]:
    return Import.objects.filter(source=source.pk or 0, state=Import.State.LOADED).defer("report")


def _latest_time(file: Import | None) -> float:
    if file is None or file.latest_time is None:
        return -inf
    return file.latest_time


def _is_older(file: Import, kind: Kind, batch: Batch, delivery: Delivery) -> bool:
    newest = delivery.newest
    if newest is None or delivery.choices.correct:
        return False
    if delivery.choices.taken_at:
        return delivery.taken_at < delivery.previous
    if _loaded(delivery.source).filter(digest=file.digest).exists():
        return file.digest != newest.digest
    if delivery.latest_time > _latest_time(newest):
        return False
    if file.saved_at < newest.saved_at - CLOCKS_DIFFER_BY:
        return True
    stops_earlier = -inf < delivery.latest_time < _latest_time(newest)
    return stops_earlier and kind.shows_an_earlier_day(batch, delivery)


def _times_so_far(kind: Kind, batch: Batch) -> Floats:
    now = time.time()
    found = [np.empty(0)]
    for column in kind.columns:
        if column.type is Type.TIME:
            times = batch.typed[column.name]
            found.append(times[(times <= now) & (times != UNDATED)])
    return np.concatenate(found)


def _when_taken(news: int, latest: float, saved_at: float) -> float:
    """In doubt it is when the file was saved: too early a date would show a replay the future."""
    if news < ENOUGH_NEWS:
        return max(latest, saved_at)
    clock = timezone.localtime(datetime.fromtimestamp(latest, UTC))
    is_a_bare_date = clock.hour == clock.minute == clock.second == 0
    if is_a_bare_date:
        return float(np.clip(saved_at, latest, latest + END_OF_DAY))
    return latest
