"""Which loads a file of open ones should have listed. One that it leaves out lapses."""

from django.db.models import F

from intake.storing import absences
from intake.storing.absences import Transition
from intake.storing.changeset import Changeset
from intake.storing.delivery import Delivery
from recommender.models import EXPIRY, Shipment


def add_to(changeset: Changeset, delivery: Delivery) -> None:
    if delivery.lists != "open" or delivery.is_older or delivery.source.pk is None:
        return
    at = delivery.moment
    unbooked = Shipment.objects.filter(booked_at=None, cancelled_at=None)
    unexpired = unbooked.alias(expiry=EXPIRY).filter(expiry__gt=at)

    on_offer = absences.ever_listed(unexpired.filter(posted_at__lte=at, lapses_at__gt=at), delivery)
    leaving = Transition(unbooked, {"lapses_at": at})
    absences.take_off(changeset, delivery, on_offer, leaving, "load")

    gone = absences.ever_listed(unexpired.filter(lapses_at__lt=F("expiry")), delivery)
    returned = sorted(set(gone).intersection(changeset.batch.filled("id")))
    absences.bring_back(changeset, returned, Transition(unbooked, {"lapses_at": EXPIRY}))
