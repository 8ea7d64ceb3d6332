"""A file that lists open loads only: those that it leaves out have gone, and come back if it lists them again."""

from dataclasses import dataclass
from datetime import UTC, datetime

import pandas as pd
from django.db.models import F, QuerySet

from background.catalogue import Progress
from core import bulk
from core.words import counted
from intake.kinds import Batch, Plan, Tally, Writing
from intake.parsing.findings import Question
from intake.storing.export_time import Delivery
from recommender.models import EXPIRY, Shipment


@dataclass
class WithAbsences(Plan):
    rows: Plan
    tally: Tally
    absent: list[int]
    returned: list[int]
    at: datetime

    def write(self, progress: Progress, writing: Writing) -> None:
        self.rows.write(progress, writing)
        for keys, lapses_at in ((self.absent, self.at), (self.returned, EXPIRY)):
            for some in bulk.chunks(keys):
                with writing() as revision:
                    _unbooked().filter(pk__in=some).update(lapses_at=lapses_at, revision=revision)


def added_to(rows: Plan, batch: Batch, delivery: Delivery) -> Plan:
    if delivery.lists != "open" or delivery.is_older or delivery.source.pk is None:
        return rows
    at, listed = datetime.fromtimestamp(delivery.taken_at, UTC), batch.typed["id"]
    own = _unbooked().alias(expiry=EXPIRY).filter(expiry__gt=at)
    on_offer = _given_by(delivery, own.filter(posted_at__lte=at, lapses_at__gt=at))
    gone = _given_by(delivery, own.filter(lapses_at__lt=F("expiry")))
    absent, returned = on_offer.index[~on_offer.isin(listed)].tolist(), gone.index[gone.isin(listed)].tolist()
    rows.tally.absent, rows.tally.returned = len(absent), len(returned)
    if absent and listed.empty and not delivery.choices.confirm_absences:
        words = f"The file is empty, so {counted(len(absent), 'open load')} would no longer be offered."
        batch.findings.question = Question(words, "confirm-absences")
    return WithAbsences(rows, rows.tally, absent, returned, at)


def _unbooked() -> QuerySet[Shipment]:
    return Shipment.objects.filter(booked_at=None, cancelled_at=None)


def _given_by(delivery: Delivery, loads: QuerySet[Shipment]) -> pd.Series:
    """The ids of those that the file's source has ever listed, by key."""
    found, source = bulk.read(loads, ["reference", "given"]), str(delivery.source.pk)
    return found["reference"][found["given"].map(lambda given: source in given).astype(bool)]
