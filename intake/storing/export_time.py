"""Placing a file in time: when it was taken, and whether a newer one has been loaded already."""

import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

import numpy as np
from django.utils import timezone

from intake.kinds import UNDATED, Batch, Kind, Type
from intake.models import Import, Source
from intake.parsing.mapping import Lists
from intake.parsing.times import END_OF_DAY

# A file with this many new times in it was taken very soon after the last of them.
ENOUGH_NEWS = 10
CLOCKS_DIFFER_BY = timedelta(minutes=1)
RECENT_FILES = 10


@dataclass(frozen=True)
class Choices:
    """What the person who loads one file has decided about it."""

    skip_bad_rows: bool = False
    correct: bool = False
    """Its values replace those that known items arrived with, instead of being later changes."""
    confirm_absences: bool = False
    taken_at: float | None = None
    known: dict[str, str] = field(default_factory=dict)
    """For some columns, a value of `Attribute.Known`."""


@dataclass(frozen=True)
class Delivery:
    source: Source
    choices: Choices
    taken_at: float
    """The changes that it brings are dated then."""
    is_a_file: bool = False
    latest_time: float = -np.inf
    lists: Lists | None = "everything"
    newest: Import | None = None
    """The newest file that the source had delivered before."""
    is_older: bool = False

    @property
    def previous(self) -> float:
        return (self.newest and self.newest.taken_at) or -np.inf

    @property
    def recent_absent_shares(self) -> list[float]:
        loaded = Import.objects.filter(source=self.source.pk or 0, absent_share__gt=0)
        return [share for share in loaded.values_list("absent_share", flat=True)[:RECENT_FILES] if share]


def of_this_moment(source: Source) -> Delivery:
    return Delivery(source, Choices(), taken_at=float(int(time.time())))


def of_file(kind: Kind, source: Source, batch: Batch, file: Import, choices: Choices, lists: Lists | None) -> Delivery:
    loaded = Import.objects.filter(source=source.pk or 0, state=Import.State.LOADED).defer("report")
    newest = loaded.filter(is_older=False).order_by("-loaded_at", "-pk").first()
    known_until = -np.inf if newest is None or newest.latest_time is None else newest.latest_time
    times = _times_so_far(kind, batch)
    latest = float(times.max(initial=-np.inf))
    taken_at = choices.taken_at or _when_taken(times[times > known_until], latest, file.saved_at.timestamp())
    delivery = Delivery(source, choices, float(int(min(taken_at, time.time()))), True, latest, lists, newest)

    if newest is None or choices.correct:
        is_older = False
    elif choices.taken_at:
        is_older = delivery.taken_at < delivery.previous
    elif loaded.filter(digest=file.digest).exists():
        is_older = file.digest != newest.digest
    else:
        was_saved_earlier = file.saved_at < newest.saved_at - CLOCKS_DIFFER_BY
        stops_earlier = -np.inf < latest < known_until
        is_older = latest <= known_until and (
            was_saved_earlier or (stops_earlier and kind.shows_an_earlier_day(batch, delivery))
        )
    if is_older:
        return replace(delivery, is_older=True, taken_at=min(delivery.taken_at, delivery.previous))
    if newest and file.digest == newest.digest and not choices.taken_at:
        return replace(delivery, taken_at=delivery.previous, latest_time=known_until)
    # A file of a few amended rows has no recent times, and must not make the next old export look new.
    return replace(delivery, taken_at=max(delivery.taken_at, delivery.previous), latest_time=max(latest, known_until))


def _times_so_far(kind: Kind, batch: Batch) -> np.ndarray:
    times = batch.typed[[column.name for column in kind.columns if column.type is Type.TIME]].to_numpy(float)
    return times[(times <= time.time()) & (times != UNDATED)]


def _when_taken(news: np.ndarray, latest: float, saved_at: float) -> float:
    """Dating a change too early would let a replay see the future, so in doubt it goes by when the file was saved."""
    if len(news) < ENOUGH_NEWS:
        return max(latest, saved_at)
    clock = timezone.localtime(datetime.fromtimestamp(latest, UTC))
    is_a_bare_date = clock.hour == clock.minute == clock.second == 0
    return float(np.clip(saved_at, latest, latest + END_OF_DAY.total_seconds())) if is_a_bare_date else latest
