import pytest

from accounts.models import Ability
from recommender.job import shipments
from tests.helpers import csv_rows, program
from tests.recommender.freight import carrier, matches, shipment, stored

API = "/api/v1/matching/"


def ids(response):
    return [row["id"] for row in response.json()["results"]]


def test_a_load_posted_by_a_program_is_matched_by_the_next_request(acme, api):
    program(acme).get(f"{API}matches/")
    assert api.post("/api/v1/shipments/", shipment("new", "Elko, NV")).status_code == 201
    assert ids(program(acme).get(f"{API}matches/", {"origin": "Elko"})) == ["new"]


def test_a_carriers_key_finds_saves_books_and_gets_return_loads(acme):
    own = program(acme)
    best = own.get(f"{API}matches/").json()["results"][0]
    assert (best["id"], best["match"], best["rate_per_distance"]) == ("usual", matches("Acme")["usual"], 2.5)
    assert own.post(f"{API}reactions/", {"id": "texan", "reaction": "dismissed"}).status_code == 204
    assert ids(own.get(f"{API}reactions/")) == ["texan"]
    assert own.post(f"{API}bookings/", {"id": "usual", "terms": best["terms"]}).json()["state"] == "booked"
    assert ids(own.get(f"{API}bookings/"))[0] == "usual"
    assert [(row["id"], row["heads_back"]) for row in own.get(f"{API}return-loads/usual/").json()["results"]] == [
        ("back", True)
    ]
    assert {row["id"] for row in csv_rows(own.get(f"{API}matches/?format=csv"))} == {"nearby", "back"}
    assert own.patch(f"{API}preferences/", {"radius": 75}).json()["radius"] == carrier("Acme").radius == 75


def test_a_carriers_key_reaches_nothing_of_anothers(acme, zenith):
    program(zenith).post(f"{API}bookings/", {"id": "texan"})
    own = program(acme)
    theirs = [f"{API}{tail}/?carrier=Zenith" for tail in ("matches", "bookings", "reactions", "preferences")]
    staffs = [f"{API}top-matches/", f"{API}best-carriers/usual/", "/api/v1/shipments/", "/api/v1/carriers/Zenith/"]
    assert {own.get(url).status_code for url in theirs + staffs} == {403}
    assert {
        own.post(f"{API}{tail}/", {"id": "texan"}).status_code for tail in ("releases", "cancellations", "invitations")
    } == {403}
    assert own.get(f"{API}return-loads/texan/").status_code == 404
    lost = own.post(f"{API}bookings/", {"id": "texan"})
    assert (lost.status_code, lost.json()) == (409, {"detail": "This load has already been booked."})


def test_staffs_key_does_all_that_a_dispatcher_does(market, dispatcher):
    staff = program(dispatcher)
    assert staff.get(f"{API}matches/").status_code == 400
    assert staff.get(f"{API}best-carriers/texan/").json()["results"][0]["carrier"] == "Zenith"
    shipments.rescore()
    staff.post(f"{API}bookings/?carrier=Acme", {"id": "usual"})
    assert (stored("usual").carrier, set(ids(staff.get(f"{API}top-matches/")))) == ("Acme", {"nearby", "back", "texan"})
    assert staff.post(f"{API}releases/", {"id": "usual"}).json()["state"] == "open"
    assert staff.post(f"{API}cancellations/", {"id": "usual"}).json()["state"] == "cancelled"
    assert staff.delete(f"{API}cancellations/usual/").json()["state"] == "open"
    assert "/shipments/join/" in staff.post(f"{API}invitations/", {"carrier": "Acme"}).json()["link"]


def test_a_key_that_may_only_read_cannot_book(acme):
    assert program(acme, abilities=[Ability.READ]).post(f"{API}bookings/", {"id": "usual"}).status_code == 403


@pytest.mark.parametrize(
    "body", [[], {"radius": "nan"}, {"radius": "inf"}, {"radius": -1}, {"home": "x" * 201}, {"home": {}}]
)
def test_bad_preferences_are_refused(acme, body):
    assert program(acme).patch(f"{API}preferences/", body).status_code == 400
