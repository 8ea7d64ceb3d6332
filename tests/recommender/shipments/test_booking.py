from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.utils import timezone

from accounts.models import AuditEntry
from background.models import Message
from core.refusal import Refusal
from recommender.models import Reaction, Shipment
from recommender.shipments import services
from tests.helpers import at_once, hours
from tests.recommender.freight import cards, carrier, driver_of, enrol, matches, post, shipment, stored


def test_twenty_simultaneous_bookings_give_one_winner(transactional_db):
    post(shipment("prize"))
    rivals = [enrol(f"C{number}") for number in range(20)]
    results = at_once(*(partial(services.book, driver_of(own.reference), own, stored("prize").pk) for own in rivals))
    winners = [result.carrier for result in results if isinstance(result, Shipment)]
    assert winners == [stored("prize").carrier]
    assert [str(result) for result in results if isinstance(result, Refusal)] == [
        "This load has already been booked."
    ] * 19
    assert AuditEntry.objects.filter(action="Booked a load").count() == 1


def test_a_booked_load_disappears_for_everyone_and_returns_when_released(acme, dispatcher):
    services.book(acme, carrier("Acme"), stored("usual").pk)
    assert "usual" not in matches("Acme") | matches("Zenith")
    services.release(dispatcher, stored("usual").pk)
    assert "usual" in matches("Acme").keys() & matches("Zenith").keys()


def test_booking_twice_is_booking_once(acme):
    for _ in range(2):
        assert services.book(acme, carrier("Acme"), stored("usual").pk).carrier == "Acme"
    assert AuditEntry.objects.filter(action="Booked a load").count() == 1


def test_an_expired_cancelled_or_unposted_load_cannot_be_booked(acme, dispatcher):
    post(shipment("expired", posted=-9, pickup=-1), shipment("not been posted", posted=5), shipment("cancelled"))
    services.cancel(dispatcher, stored("cancelled").pk)
    for name in ("expired", "not been posted", "cancelled"):
        with pytest.raises(Refusal, match=name):
            services.book(acme, carrier("Acme"), stored(name).pk)


def test_nobody_books_at_a_rate_that_they_have_not_seen(acme):
    seen = cards("Acme")["usual"].terms
    post({"id": "usual", "rate": 700})
    with pytest.raises(Refusal, match="has changed"):
        services.book(acme, carrier("Acme"), stored("usual").pk, seen)


def test_a_stale_page_does_not_release_the_next_carriers_booking(zenith, dispatcher):
    services.book(zenith, carrier("Zenith"), stored("usual").pk)
    with pytest.raises(Refusal, match="Another carrier"):
        services.release(dispatcher, stored("usual").pk, "Acme")


def test_a_carrier_is_told_of_a_cancellation_and_the_load_comes_back_unbooked(acme, dispatcher, settings):
    settings.EMAIL_URL = "smtp://localhost"
    services.book(acme, enrol("Acme", email="desk@example.com"), stored("usual").pk)
    services.cancel(dispatcher, stored("usual").pk)
    assert (Message.objects.get().address, "cancelled" in Message.objects.get().body) == ("desk@example.com", True)
    assert services.reinstate(dispatcher, stored("usual").pk).is_on_offer


def test_a_carrier_is_told_of_a_cancellation_long_after_the_offer_closed(acme, dispatcher, settings):
    settings.EMAIL_URL = "smtp://localhost"
    enrol("Acme", email="desk@example.com")
    post(shipment("tendered", posted=-99, expires_at=hours(-72), carrier="Acme"))
    services.cancel(dispatcher, stored("tendered").pk)
    booking, cancellation = Message.objects.order_by("pk")
    assert ("booked for you" in booking.body, "has been cancelled" in cancellation.body) == (True, True)


def test_old_reactions_are_forgotten(market):
    services.react(carrier("Acme"), stored("usual").pk, "saved")
    for later, left in ((timedelta(days=89), 1), (timedelta(days=91), 0)):
        with time_machine.travel(timezone.now() + later):
            services.forget_old_reactions()
            assert Reaction.objects.count() == left
