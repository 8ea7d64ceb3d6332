"""Placing a file in time: when it was taken, and whether a newer one has been loaded already."""

import time
from dataclasses import dataclass, field, replace
from datetime import timedelta
from statistics import median

import numpy as np

from intake.kinds import UNDATED, Batch, Kind, Type
from intake.mapping import Lists
from intake.models import Import, Source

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
    latest_time: float = -np.inf
    lists: Lists | None = "everything"
    newest: Import | None = None
    """The newest file that the source had delivered before."""
    is_older: bool = False

    @property
    def previous(self) -> float:
        return (self.newest and self.newest.taken_at) or -np.inf

    @property
    def usual_absent_share(self) -> float | None:
        loaded = Import.objects.filter(source=self.source.pk or 0, absent_share__isnull=False)
        shares = [share or 0.0 for share in loaded.values_list("absent_share", flat=True)[:RECENT_FILES]]
        return median(shares) if shares else None


def of_this_moment(source: Source) -> Delivery:
    return Delivery(source, Choices(), taken_at=float(int(time.time())))


def of_file(kind: Kind, source: Source, batch: Batch, file: Import, choices: Choices, lists: Lists | None) -> Delivery:
    loaded = Import.objects.filter(source=source.pk or 0, state=Import.State.LOADED).defer("report")
    newest = loaded.filter(is_older=False).order_by("-loaded_at", "-pk").first()
    known_until = -np.inf if newest is None or newest.latest_time is None else newest.latest_time
    now, latest, news = time.time(), -np.inf, 0
    for column in kind.columns:
        if column.type is Type.TIME:
            times = batch.typed[column.name]
            times = times[(times <= now) & (times != UNDATED)].to_numpy()
            latest, news = times.max(initial=latest), news + int((times > known_until).sum())

    # Dating a change too early would let a replay see the future, so a sparse file goes by when it was saved.
    taken_at = choices.taken_at or (latest if news >= ENOUGH_NEWS else max(latest, file.saved_at.timestamp()))
    delivery = Delivery(source, choices, float(int(min(taken_at, now))), latest, lists, newest)
    if newest is None or choices.correct:
        is_older = False
    elif choices.taken_at:
        is_older = delivery.taken_at < delivery.previous
    elif file.digest == newest.digest or latest > known_until:
        is_older = False
    else:
        is_older = (
            loaded.filter(digest=file.digest).exists()
            or file.saved_at < newest.saved_at - CLOCKS_DIFFER_BY
            or (-np.inf < latest < known_until and kind.shows_an_earlier_day(batch, delivery))
        )
    if is_older:
        return replace(delivery, is_older=True, taken_at=min(delivery.taken_at, delivery.previous))
    # A file of a few amended rows has no recent times, and must not make the next old export look new.
    return replace(delivery, taken_at=max(delivery.taken_at, delivery.previous), latest_time=max(latest, known_until))
