"""Carriers and dispatchers at work on the same loads, each with a page that was opened earlier."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from background.models import Message
from recommender.models import Notice
from recommender.shipments import services
from tests.helpers import form_of, hours, program
from tests.recommender.freight import cards, carrier, enrol, hauled, post, shipment, stored

PAGES = ["/shipments/", "/shipments/booked/", "/shipments/preferences/"]


@pytest.fixture
def booked(acme):
    services.book(acme, carrier("Acme"), stored("usual").pk)


def act(client, action, **fields):
    url = stored("usual").get_absolute_url()
    return client.post(f"{url}act/", form_of(client.get(url), "#changing") | {"action": action} | fields, follow=True)


@pytest.mark.parametrize(
    ("action", "words"), [("release", "the load is no longer yours"), ("cancel", "It has been cancelled")]
)
def test_a_release_or_a_cancellation_is_on_every_page_until_the_carrier_has_seen_it(
    booked, acme, zenith, dispatcher, client_of, action, words
):
    act(client_of(dispatcher), action)
    client = client_of(acme)
    assert all(words in client.get(page).text for page in PAGES)
    assert words not in client_of(zenith).get("/shipments/").text
    client.post("/shipments/notices/seen/", {"up_to": 2**40})
    assert [words in client.get(page).text for page in PAGES] == [False, True, False]


def test_a_booking_that_a_dispatcher_makes_is_news_and_ones_own_is_not(acme, dispatcher, client_of):
    services.book(acme, carrier("Acme"), stored("nearby").pk)
    assert "booked for you" not in client_of(acme).get("/shipments/").text
    act(client_of(dispatcher), "book", carrier="Acme")
    assert "Reno, NV to Boise, ID.</b> It has been booked for you." in client_of(acme).get("/shipments/").text


def test_a_load_that_arrives_booked_is_news_to_its_carrier_while_it_is_still_to_be_hauled(acme, dispatcher, client_of):
    rows = [
        shipment("coming", carrier="Acme"),
        shipment("past", posted=-48, pickup=-24, carrier="Acme"),
        shipment("off", carrier="Acme", cancelled_at=hours(0)),
        shipment("elsewhere", carrier="Has no sign-in"),
    ]
    post(*rows)
    post(*rows)
    assert list(Notice.objects.values_list("shipment__reference", "carrier")) == [("coming", "Acme")]
    assert "It has been booked for you." in client_of(acme).get("/shipments/").text
    assert "booked for you" not in client_of(dispatcher).get("/shipments/loads/").text


def test_a_file_that_cuts_a_booked_rate_is_told_to_both_sides_with_the_old_terms(booked, acme, dispatcher, client_of):
    post({"id": "usual", "rate": 500, "length": 48})
    words = "The trailer length has changed from blank to 48. The rate has changed from $1,000 to $500."
    desk = client_of(dispatcher)
    assert words in client_of(acme).get("/shipments/").text
    assert words in desk.get("/shipments/loads/").text
    desk.post("/shipments/loads/notices/seen/", {"up_to": 2**40})
    assert [words in desk.get(page).text for page in ("/shipments/loads/", stored("usual").get_absolute_url())] == [
        False,
        True,
    ]


def test_a_file_that_moves_a_booking_is_told_to_both_carriers_and_the_dispatchers(acme, zenith, dispatcher, client_of):
    post({"id": "usual", "carrier": "Acme"})
    assert "has changed" not in client_of(dispatcher).get("/shipments/loads/").text
    post({"id": "usual", "carrier": "Zenith"})
    assert "given to another carrier" in client_of(acme).get("/shipments/").text
    assert "Zenith" not in client_of(acme).get("/shipments/").text
    assert "It has been booked for you" in client_of(zenith).get("/shipments/").text
    assert "Notice to Acme: “It has been given to another" in client_of(dispatcher).get("/shipments/loads/").text


def test_a_cut_or_a_release_is_told_however_long_ago_the_pickup_was(booked, acme, dispatcher, client_of, time_machine):
    time_machine.move_to(timezone.now() + timedelta(days=60))
    post({"id": "usual", "rate": 500})
    act(client_of(dispatcher), "release")
    page = client_of(acme).get("/shipments/").text
    assert ("to $500" in page, "no longer yours" in page) == (True, True)


def test_filling_in_a_blank_is_no_news_to_the_dispatchers(market, dispatcher, client_of):
    post({"id": "nearby", "carrier": "Zenith"})
    post({"id": "nearby", "rate": 900})
    assert not Notice.objects.exists()
    post({"id": "nearby", "rate": 500})
    assert "from $900 to $500" in client_of(dispatcher).get("/shipments/loads/").text


def test_each_notice_is_emailed_once_where_that_is_set_up(booked, settings):
    settings.EMAIL_URL = "smtp://localhost"
    enrol("Acme", email="desk@example.com")
    for row in ({"id": "usual", "rate": 500}, {"id": "usual", "rate": 500}, {"id": "nearby", "rate": 1}):
        post(row)
    assert "from $1,000 to $500" in Message.objects.get().body


@pytest.mark.parametrize(
    "change", [{"length": 48}, {"mode": "Partial"}, {"distance": 900}, {"shipper": "Other"}], ids=str
)
def test_nobody_is_booked_on_terms_that_they_never_saw(acme, client_of, change):
    seen = cards("Acme")["usual"].terms
    post({"id": "usual"} | change)
    page = client_of(acme).post(f"/shipments/{stored('usual').pk}/book/", {"terms": seen}, follow=True)
    assert ("has changed since you looked" in page.text, stored("usual").state) == (True, "open")


def test_a_load_that_was_booked_since_the_page_opened_is_not_cancelled_without_the_warning(acme, dispatcher, client_of):
    desk, url = client_of(dispatcher), stored("usual").get_absolute_url()
    form = form_of(desk.get(url), "#changing")
    services.book(acme, carrier("Acme"), stored("usual").pk)
    page = desk.post(f"{url}act/", form | {"action": "cancel"}, follow=True)
    assert ("was not cancelled" in page.text, stored("usual").state) == (True, "booked")
    act(desk, "cancel")
    assert stored("usual").state == "cancelled"


def test_a_dispatchers_old_page_wipes_no_preferences_of_the_carriers(acme, dispatcher, client_of):
    desk, url = client_of(dispatcher), carrier("Acme").get_absolute_url()
    form = form_of(desk.get(url), "form:has(.fields)")
    client_of(acme).post("/shipments/preferences/", {"equipment": "Reefer", "home": "Reno, NV"})
    desk.post(url, form | {"action": "save", "email": "desk@example.com"})
    assert (carrier("Acme").equipment, carrier("Acme").email) == ("Reefer", "desk@example.com")


def edit(client, name="usual", meanwhile=lambda: None, **changes):
    url = f"{stored(name).get_absolute_url()}edit/"
    form = form_of(client.get(url), "main form")
    meanwhile()
    return client.post(url, form | changes, follow=True)


def test_editing_a_loads_weight_keeps_a_colleagues_new_rate_and_its_exact_pickup(market, dispatcher, client_of):
    desk, pickup_at = client_of(dispatcher), stored("usual").pickup_at
    edit(desk, meanwhile=lambda: edit(desk, rate=1400), weight=30_000)
    assert (stored("usual").rate, stored("usual").weight, stored("usual").pickup_at) == (1400, 30_000, pickup_at)


def test_a_new_route_does_not_keep_the_old_distance(market, dispatcher, client_of):
    edit(client_of(dispatcher), destination="Dallas, TX")
    assert (stored("usual").distance, round(cards("Acme")["usual"].distance, -2)) == (None, 1400)
    edit(client_of(dispatcher), destination="Houston, TX", distance=1900)
    assert stored("usual").distance == 1900
    post({"id": "usual", "destination": "Nampa, ID"})
    assert stored("usual").distance is None


def test_another_spelling_of_the_same_town_keeps_the_distance(market, dispatcher, client_of):
    post({"id": "usual", "origin": "Reno, NV 89501"})
    edit(client_of(dispatcher), destination="Boise, Idaho")
    assert stored("usual").distance == 400


def test_a_foreign_town_that_loads_name_is_accepted_as_a_destination(acme, client_of):
    post(*hauled("Acme", 10, "Reno, NV", "Toronto, ON"))
    assert client_of(acme).post("/shipments/preferences/", {"destinations": "Toronto, ON"}).url == "/shipments/"


def test_a_town_that_is_not_found_is_remarked_on_and_two_towns_are_not_taken_for_one(market, dispatcher, client_of):
    desk = client_of(dispatcher)
    assert "“Boize, ID” was not found" in edit(desk, destination="Boize, ID").text
    assert "was not found" not in edit(desk, destination="Boise, ID").text
    assert "names both Boise, ID and Portland, OR" in edit(desk, destination="Boise, ID, Portland, OR").text
    assert "names both" not in edit(desk, destination="NY, NY").text
    assert "has 1 place that could not be found on the map" in str(post(shipment("typo", "Rino, NV")).findings.notes)


def test_a_pickup_time_names_its_zone(acme, dispatcher, client_of):
    assert "Fri 12 Jun, 11:00 CEST" in client_of(acme).get("/shipments/").text
    assert "Pickup, Europe/Berlin time" in client_of(dispatcher).get("/shipments/loads/new/").text


def link_on(page):
    return page.context["link"]


def test_reloading_the_page_of_an_invitation_keeps_its_link_alive(market, dispatcher, client_of):
    desk, url = client_of(dispatcher), carrier("Acme").get_absolute_url()
    answer = desk.post(url, {"action": "invite"})
    assert answer.status_code == 302
    links = [link_on(desk.get(url)) for _ in range(2)]
    assert [Client().get(link).status_code for link in links] == [200, 200]


@pytest.mark.parametrize("by", ["dispatcher", "admin"])
def test_an_unused_invitation_ends_when_access_is_withdrawn(acme, dispatcher, admin, client_of, by):
    desk, url = client_of(dispatcher), carrier("Acme").get_absolute_url()
    link = link_on(desk.post(url, {"action": "invite"}, follow=True))
    if by == "dispatcher":
        desk.post(url, {"action": "deactivate", "person": "acme"})
    else:
        client_of(admin).post(f"/admin/accounts/user/{acme.pk}/change/", {"username": "acme", "roles": "carrier"})
    assert Client().get(link).status_code == 302


def test_a_key_that_may_only_write_cannot_tell_who_has_booked_a_load(booked, admin):
    api = program(admin, abilities=["write"])
    answers = [api.post("/api/v1/shipments/", [{"id": "usual", "carrier": name}]).json() for name in ("Acme", "Zenith")]
    assert answers[0] == answers[1]
