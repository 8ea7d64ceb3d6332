from datetime import timedelta

import numpy as np
import pytest
import time_machine
from django.utils import timezone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from core.refusal import Refusal
from recommender.carriers.listing import Listing
from recommender.dispatch import prospects
from recommender.job import shipments
from recommender.models import Match
from recommender.shipments import matchers, refreshing, services
from tests.helpers import command, csv_rows, hours
from tests.recommender.freight import cards, carrier, enrol, hauled, matches, post, shipment, stored

pytestmark = pytest.mark.django_db


def test_a_carriers_usual_lane_comes_first_and_says_why(market):
    found = cards("Acme")
    assert list(found) == ["usual", "nearby", "back", "texan"]
    assert found["usual"].reasons[0] == "You hauled Reno to Boise 14 times"
    assert found["usual"].match > 70 > 10 > found["texan"].match
    assert next(iter(cards("Zenith"))) == "texan"


def test_a_new_lane_near_a_known_one_beats_a_far_one_in_the_same_states(db):
    post(
        *hauled("Acme", 8),
        shipment("far", "Las Vegas, NV", "Sandpoint, ID"),
        shipment("near", "Truckee, CA", "Ontario, OR"),
    )
    found = cards("Acme")
    assert list(found) == ["near", "far"]
    assert found["near"].reasons[0] == "Picks up 24 mi from Reno, where you have loaded"


def test_coordinates_give_nearness_outside_the_us(db):
    def at(lat):
        return {"origin_lat": lat, "origin_lon": 77}

    post(
        *hauled("Acme", 5, "A", "Z", **at(12)),
        shipment("far", "B", "Y", **at(20)),
        shipment("near", "C", "Y", **at(12.2)),
    )
    assert list(matches("Acme")) == ["near", "far"]


def test_recent_bookings_count_for_more_than_old_ones(db):
    old, new = ("Dallas, TX", "Houston, TX"), ("Reno, NV", "Boise, ID")
    post(
        *hauled("Acme", 12, *old, days_ago=100), *hauled("Acme", 8, *new), shipment("old", *old), shipment("new", *new)
    )
    assert list(matches("Acme")) == ["new", "old"]


@pytest.mark.parametrize(
    ("column", "usual", "other"),
    [
        ("mode", "LTL", "FTL"),
        ("length", 53, 48),
        ("weight", 9000, 40_000),
        ("rate", 900, 2000),
        ("cargo", "Hay", "Ore"),
    ],
)
def test_every_column_and_attribute_counts(db, column, usual, other):
    def having(value):
        return {column: value, "equipment": "Van"}

    post(*hauled("Acme", 12, **having(usual)), *hauled("Zenith", 12, **having(other)))
    post(shipment("other", **having(other)), shipment("usual", **having(usual)))
    assert (list(matches("Acme")), list(matches("Zenith"))) == (["usual", "other"], ["other", "usual"])


def test_a_zero_for_an_amount_that_is_not_known_is_no_likeness(db):
    post(*hauled("Acme", 3, rate=0, weight=0), shipment("zeros", rate=0, weight=0), shipment("blanks"))
    assert cards("Acme")["zeros"].reasons == cards("Acme")["blanks"].reasons
    assert matches("Acme")["zeros"] == matches("Acme")["blanks"]


def test_the_cosine_is_the_mean_of_scikit_learns_full_matrix(market):
    post(*hauled("Acme", 3, "Sparks, NV", "Nampa, ID", equipment="Reefer"))
    scores = Listing(carrier("Acme")).scores
    index = scores.profile.index

    def documents(terms):
        return [[str(term) for term in row if term] for row in terms.tolist()]

    vectoriser = TfidfVectorizer(analyzer=list, vocabulary=list(map(str, range(len(index.vocabulary.labels)))))
    vectoriser.fit(documents(index.terms[~np.isnan(index.booked_at)]))
    vectors = (vectoriser.transform(documents(terms)) for terms in (scores.offer.loads.terms, scores.profile.terms))
    assert scores.signals.cosine == pytest.approx(cosine_similarity(*vectors).mean(axis=1), abs=1e-5)


def test_a_list_is_scored_with_the_signals_that_training_sees(market):
    enrol("Acme", home="Reno, NV", equipment="Van", destinations="ID")
    services.react(carrier("Acme"), stored("back").pk, "dismissed")
    scores = Listing(carrier("Acme")).scores
    assert scores.total == pytest.approx([sum(own.values()) for own in scores.adds(np.arange(4))], abs=1e-4)


def test_the_points_add_up_to_the_match(market):
    own = Listing(carrier("Acme"))
    assert {name: sum(points for _, points in own.points(stored(name))) for name in matches("Acme")} == matches("Acme")


def test_a_match_does_not_depend_on_what_else_is_on_offer_or_on_the_day(market):
    before = matches("Acme")
    post(*(shipment(f"more {number}", equipment="Dry van", shipper="Mill") for number in range(30)))
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert matches("Acme").items() >= before.items()


def test_with_nothing_known_every_load_is_one_in_ten(market):
    enrol("New")
    assert set(matches("New").values()) == {10}


def test_stated_preferences_alone_give_a_useful_list(market):
    enrol("New", equipment="van", home="Carson City, NV", radius=50, destinations="ID")
    post(shipment("flat", equipment="Flatbed"))
    found = cards("New")
    assert (set(list(found)[:2]), list(found)[-1]) == ({"usual", "nearby"}, "texan")
    assert found["usual"].reasons == [
        "Picks up near your home, Carson City",
        "Fits your equipment",
        "Goes where you want to go",
    ]
    assert found["usual"].match > 70 > found["flat"].match
    assert found["flat"].reasons[-1] == "Needs equipment that you have not listed"


def test_history_takes_over_from_preferences(market):
    enrol("New", home="Reno, NV", equipment="Dry van")
    post(*hauled("New", 1, "Dallas, TX", "Waco, TX"))
    assert matches("New")["usual"] > matches("New")["texan"]
    post(*hauled("New", 15, "Dallas, TX", "Waco, TX"))
    assert matches("New")["usual"] < matches("New")["texan"]


@pytest.mark.parametrize(("what", "direction"), [("book", 1), ("saved", 1), ("dismissed", -1)])
def test_each_reaction_feeds_the_profile_at_once(acme, what, direction):
    post(shipment("one", "Fresno, CA", "Reno, NV"), shipment("twin", "Fresno, CA", "Reno, NV"))
    before, key = matches("Acme")["twin"], stored("one").pk
    services.book(acme, carrier("Acme"), key) if what == "book" else services.react(carrier("Acme"), key, what)
    assert np.sign(matches("Acme")["twin"] - before) == direction
    assert ("one" in matches("Acme")) == (what == "saved")


def test_dismissing_many_on_a_usual_lane_does_not_bury_it(market):
    post(*(shipment(f"more {number}") for number in range(40)))
    for number in range(40):
        services.react(carrier("Acme"), stored(f"more {number}").pk, "dismissed")
    assert matches("Acme")["usual"] > matches("Acme")["texan"]


def test_a_load_leaves_at_its_expiry_or_else_its_pickup_or_else_after_a_week(db):
    enrol("Acme")
    post(
        shipment("expiry", pickup=90, expires_at=hours(5)), shipment("pickup", pickup=30), shipment("week", pickup=None)
    )
    post(shipment("later", posted=100, pickup=500))
    left = []
    for later in (0, 6, 31, 168):
        with time_machine.travel(timezone.now() + timedelta(hours=later)):
            left.append(list(matches("Acme")))
    assert left == [["expiry", "pickup", "week"], ["pickup", "week"], ["week"], ["later"]]


def test_an_index_that_was_kept_up_to_date_equals_a_fresh_one(acme, dispatcher):
    matches("Acme")
    post({"id": "nearby", "origin": "Fresno, CA"}, shipment("new", "Elko, NV"), *hauled("Acme", 2, "Elko, NV"))
    services.book(acme, carrier("Acme"), stored("usual").pk)
    services.cancel(dispatcher, stored("back").pk)
    kept = matches("Acme")
    matchers.forget()
    assert (kept, set(kept)) == (matches("Acme"), {"nearby", "new", "texan"})


def test_match_at_a_past_moment_ignores_everything_since(acme, dispatcher):
    services.book(acme, carrier("Acme"), stored("nearby").pk)
    then = hours(0.5)
    before = command("match", "--at", then)
    with time_machine.travel(timezone.now() + timedelta(hours=3)):
        services.release(dispatcher, stored("nearby").pk)
        services.book(acme, carrier("Acme"), stored("texan").pk)
        services.react(carrier("Acme"), stored("back").pk, "dismissed")
        services.cancel(dispatcher, stored("usual").pk)
        post(shipment("new", posted=0))
        assert command("match", "--at", then) == before != command("match")


def test_match_at_a_past_moment_takes_no_coordinates_from_later_loads():
    enrol("Acme", home="Ulm, BW")
    post(shipment("A", "Neu-Ulm, BY", "Kiel, SH", posted=-9, origin_lat=48.39, origin_lon=10.01))
    before = command("match", "--at", hours(-5))
    post(shipment("B", "Ulm, BW", "Kiel, SH", origin_lat=48.4, origin_lon=9.99))
    assert command("match", "--at", hours(-5)) == before
    assert cards("Acme")["A"].reasons == ["Picks up near your home, Ulm"]


def test_the_command_keeps_to_the_least_match_unless_asked_for_all(market):
    command("configure", "shipments", "min_match=20")
    enrol("Acme", name="Acme Haulage")
    some, every = (csv_rows(command("match", "--carrier", "acme haulage", *more)) for more in ([], ["--all"]))
    assert [row["id"] for row in some] == ["usual", "nearby"]
    assert [(row["carrier"], row["rank"]) for row in every] == [("Acme", rank) for rank in "1234"]
    with pytest.raises(Refusal, match="There is no carrier 'Nobody'"):
        command("match", "--carrier", "Nobody")


def test_return_loads_start_near_the_delivery_after_the_truck_arrives(acme):
    post(
        shipment("too soon", "Boise, ID", "Reno, NV", pickup=50),
        shipment("onward", "Boise, ID", "Butte, MT", pickup=90),
    )
    post(shipment("cold", "Boise, ID", "Reno, NV", pickup=90, equipment="Reefer"))
    load = services.book(acme, carrier("Acme"), stored("usual").pk)
    back, onward, start = Listing(carrier("Acme")).return_loads(load)
    assert (list(back), list(onward), start.name) == ([stored("back").pk], [stored("onward").pk], "Boise")


def test_return_loads_allow_for_the_miles_already_driven():
    post(shipment("under way", posted=-30, pickup=-20, distance=1000, carrier="Acme"))
    post(shipment("too soon", "Boise, ID", "Reno, NV", pickup=1), shipment("back", "Boise, ID", "Reno, NV", pickup=5))
    assert list(Listing(carrier("Acme")).return_loads(stored("under way"))[0]) == [stored("back").pk]


def test_a_short_haul_with_no_time_of_day_leaves_room_for_a_return_that_day():
    day = {"pickup_at": timezone.localdate() + timedelta(days=1)}
    post(
        shipment("out", "Reno, NV", "Fallon, NV", carrier="Acme") | day,
        shipment("back", "Fallon, NV", "Reno, NV") | day,
    )
    assert list(Listing(carrier("Acme")).return_loads(stored("out"))[0]) == [stored("back").pk]


def test_a_load_booked_for_next_week_does_not_move_the_truck_today(market):
    enrol("Acme", home="Reno, NV")
    post(shipment("next week", pickup=168, carrier="Acme"), shipment("after", "Boise, ID", "Reno, NV", pickup=200))
    assert [cards("Acme")[name].empty_from for name in ("usual", "after")] == ["Reno", "Boise"]


def test_empty_distance_runs_from_home_or_from_the_load_in_hand(acme):
    assert cards("Acme")["back"].empty_distance is None
    enrol("Acme", home="Reno, NV")
    assert (cards("Acme")["back"].empty_from, cards("Acme")["back"].empty_distance) == (
        "Reno",
        pytest.approx(326, abs=5),
    )
    services.book(acme, carrier("Acme"), stored("usual").pk)
    assert (cards("Acme")["back"].empty_from, cards("Acme")["back"].empty_distance) == (
        "Boise",
        pytest.approx(18, abs=5),
    )


def test_the_best_carriers_for_a_load_show_the_match_that_each_sees(market):
    post(*(row for number in range(100) for row in hauled(f"Other {number}", 1, "Miami, FL", "Tampa, FL")))
    enrol("Local", home="Sparks, NV")
    best = prospects.best_carriers(stored("usual"))[:2]
    assert [(own.carrier.reference, own.match) for own in best] == [
        (name, matches(name)["usual"]) for name in ("Acme", "Local")
    ]
    assert best[0].reasons[0] == "They hauled Reno to Boise 14 times"


def test_workers_write_matches_back_and_then_rest_until_something_changes(market):
    assert (shipments.has_stale_scores(), shipments.rescore(only_stale=True), shipments.rescore()) == (True, 2, 0)
    assert dict(Match.objects.filter(carrier=carrier("Acme")).values_list("shipment__reference", "match")) == matches(
        "Acme"
    )
    with time_machine.travel(timezone.now() + refreshing.LEAST_PAUSE):
        assert not shipments.has_stale_scores()
        post(shipment("new"))
        assert shipments.has_stale_scores()


def test_what_a_load_does_not_say_counts_neither_for_nor_against_it(db):
    command("configure", "shipments", "distance_unit=km")
    details = {"equipment": "Container", "mode": "Full", "shipper": "Mill", "weight": 9000, "length": 32, "rate": 900}
    points = {"origin_lat": 18.5, "origin_lon": 73.9, "destination_lat": 13.1, "destination_lon": 80.3}
    others = details | {
        "equipment": "Tanker",
        "mode": "Part",
        "shipper": "Dairy",
        "weight": 500,
        "length": 9,
        "rate": 9,
    }
    route = "Shive, Pune, Maharashtra", "Padi, Chennai, Tamil Nadu"
    post(
        *hauled("Acme", 4, *route, **details, **points),
        *hauled("Zenith", 4, "Okhla, Delhi, Delhi", "Sanganer, Jaipur, Rajasthan", **others),
        shipment("full", *route, **details, **points),
        shipment("route only", *route),
        shipment("wrong for it", *route, **others),
    )
    found = matches("Acme")
    assert found["route only"] == pytest.approx(found["full"], abs=3)
    assert found["wrong for it"] < found["route only"] - 3
    assert matches("Zenith")["route only"] < 10


def test_a_market_outside_the_us_puts_no_load_there(db):
    post(shipment("A", "Milan, MI", "75001"))
    enrol("New")
    assert cards("New")["A"].distance
    for settings in (["distance_unit=km"], ["distance_unit=mi", "country=GB"]):
        command("configure", "shipments", *settings)
        assert cards("New")["A"].distance is None


def test_a_replay_does_not_know_preferences_that_were_entered_later(acme, client_of, time_machine):
    def best_then():
        return csv_rows(command("match", "--carrier=Acme", f"--at={then.isoformat()}", "--all"))

    then = timezone.now()
    before = best_then()
    time_machine.move_to(then + timedelta(hours=1))
    client_of(acme).post("/shipments/preferences/", {"equipment": "Reefer", "home": "Dallas, TX"})
    assert best_then() == before
