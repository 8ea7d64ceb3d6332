import json

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone

from accounts.models import Role, User
from background.catalogue import silently
from core.refusal import Refusal
from core.units import DAY
from recommender.demo import loading
from recommender.job import shipments
from recommender.matching.learning import judging, replay, training
from recommender.matching.learning.screening import screen
from recommender.matching.learning.trials import Trials, rounds, trials
from recommender.matching.model import MatchModel
from recommender.matching.points import by_topic
from recommender.matching.terms import FacetLayout
from recommender.models import Carrier, Shipment
from recommender.shipments import matchers, selectors
from tests.helpers import command, csv_rows, perform_waiting_runs, trained
from tests.recommender.freight import hauled, matches, post, shipment, simulated_loads, simulated_market

pytestmark = pytest.mark.django_db


def test_with_little_history_training_is_refused_and_matching_goes_on(market):
    with pytest.raises(Refusal, match=r"too little to learn from.*there are 34 bookings"):
        trained(shipments)
    assert next(iter(matches("Acme"))) == "usual"


def test_the_demo_trains_a_model_that_beats_both_baselines_with_true_percentages(admin, client_of):
    driver = User.objects.create_user("carrier", roles=[Role.CARRIER])
    loading.prepare(silently)
    perform_waiting_runs()
    assert "You hauled Reno to" in client_of(driver).get("/shipments/").text
    assert "higher than simply sorting by similarity" in client_of(admin).get("/models/shipments/").text
    page = client_of(admin).get("/shipments/replay/")
    result = page.context["result"]
    assert "put booked loads higher than either simple rule" in page.text
    assert result["by_lane"]["new"]["match"]["hit_rate"] > result["by_lane"]["new"]["tfidf"]["hit_rate"]
    assert all(abs(band["predicted"] - band["actual"]) < 0.12 for band in result["bands"])
    assert result["bands"][-1]["predicted"] < result["bands"][-1]["actual"] + 0.06
    exported = csv_rows(client_of(admin).get("/shipments/replay/?format=csv"))
    assert {"All bookings", "Past loads: 10 to 99", "Known lane", "New lane"} <= {row["group"] for row in exported}


def test_training_is_blind_to_the_future_and_leaves_out_what_is_filled_in_afterwards():
    loads, cut = simulated_loads(12), timezone.now() - pd.Timedelta(days=3)
    loads["driver"] = loads["carrier"] + " driver"
    known = loads[loads["posted_at"] <= cut.timestamp()]
    simulated_market(
        known.mask(
            (known["booked_at"] > cut.timestamp()).to_numpy()[:, None]
            & known.columns.isin(["carrier", "booked_at", "driver"])
        )
    )
    blind = shipments.fit(cut, silently)
    simulated_market(loads)
    full = shipments.fit(cut, silently)
    assert full.parameters == blind.parameters
    assert (full.figures["used"], list(full.figures["leaks"])) == (["commodity"], ["driver"])

    assert full.objection(rival=(full.parameters, full.learned_until)) == ""
    own, useless = full.contest(
        full.parameters | {"facets": {}, "loads": dict.fromkeys(full.parameters["loads"], 0)}, 0
    )
    assert own < 0.7 * useless
    assert "its rank score was" in command("train", "shipments")
    assert json.loads(command("backtest", "shipments", "--json", "--days", 2))["all"]["bookings"] > 50


def test_a_booking_is_never_in_the_history_that_ranks_it():
    """Every lane is hauled once, so only a leak could find it."""
    post(
        *(
            row | {"booked_at": row["posted_at"][:10], "posted_at": row["posted_at"][:10]}
            for day in range(4)
            for number in range(20)
            for row in hauled(f"C{number % 4}", 1, f"From {day}{number}", f"To {day}{number}", days_ago=day + 2)
        )
    )
    matcher, now = matchers.matcher(), timezone.now().timestamp()
    index = matcher.snapshot.index
    found = trials(index, {}, rounds(index, now - 9 * DAY, now, "Europe/Berlin"), most=100, rivals=9)
    assert sorted(set(found.history)) == [0, 5, 10, 15]
    # Ten loads that all tie.
    assert judging.figures(found, found.totals(matcher.model)) == {"hit_rate": 1, "mrr": pytest.approx(0.2929)}


def test_the_best_match_allows_for_other_loads_that_suit_as_well():
    """One rival in 18 suits too, so of the loads that suit, 1 in 1 + 9/18 is the one booked."""
    random = np.random.default_rng(0)
    usual, suits = MatchModel.usual(FacetLayout()), random.random((2000, 30)) < 1 / 18
    suits[:, 0] = True
    signals = np.zeros((*suits.shape, len(usual.weights)), dtype=np.float32)
    signals[..., 0] = suits * random.uniform(5, 50, suits.shape)
    flat = np.zeros(len(suits))
    is_stated = np.ones((*suits.shape, len(usual.layout.facets)), dtype=bool)
    bookings = Trials(
        signals, is_stated, is_stated[:, 0] * 1.0, np.ones_like(suits), flat, flat, flat, flat + 30, flat, flat, flat
    )
    model = training.fit(usual, bookings)
    assert model.chance(bookings.totals(model).max(), 30) == pytest.approx(2 / 3, abs=0.04)
    assert MatchModel.from_json(model.to_json()).ceiling == pytest.approx(model.ceiling, abs=1e-4)


def test_a_replay_needs_bookings():
    post(shipment("A"))
    with pytest.raises(Refusal, match="no bookings to replay"):
        command("backtest", "shipments")


def test_the_replay_says_so_when_a_baseline_wins():
    assert replay.verdict({"over": "tfidf", "low": -0.2, "high": -0.1}).startswith("Sorting by similarity put")


def test_influence_is_added_up_by_topic():
    influence = [("attribute: cargo", 0.375), ("lane", 0.25), ("near origins", 0.25), ("rate", 0.125)]
    assert by_topic(influence) == [("Route", 0.5), ("cargo", 0.375), ("Weight, distance and rate", 0.125)]


def test_attributes_are_screened():
    carriers = pd.Series(["A", "B"] * 20)
    attributes = pd.DataFrame(
        {
            "truck": carriers + " truck",
            "note": [f"Note {number}" for number in range(40)],
            "value": [str(37 * number) for number in range(40)],
            "cargo": ["Hay", "Hay", "Ore", "Ore"] * 10,
        }
    )
    found = screen(attributes, carriers, {}, {}, "mi", in_the_us=True)
    assert (found.layout.categories, found.layout.quantities) == (("cargo",), ("value",))
    assert (list(found.leaks), list(found.left_out)) == (["truck"], ["note"])
    said = {"truck": "start", "cargo": "afterwards"}
    assert screen(attributes, carriers, said, {}, "mi", in_the_us=True).layout.categories == ("truck",)


def test_the_demo_keeps_up_with_the_clock(monkeypatch, time_machine):
    monkeypatch.setattr(loading, "HISTORY_DAYS", 3)
    assert (loading.catch_up(), loading.catch_up()) == (True, False)
    before = Shipment.objects.count(), Shipment.objects.exclude(booked_at=None).count()
    time_machine.move_to(timezone.now() + pd.Timedelta(hours=6))
    assert loading.catch_up()
    assert Shipment.objects.count() > before[0]
    assert Shipment.objects.exclude(booked_at=None).count() > before[1]


def test_with_learned_weights_too_a_bare_route_is_matched_like_a_load_of_average_kind(db):
    simulated_market(simulated_loads(40))
    trained(shipments)
    full = list(selectors.on_offer()[:150])
    post(*(shipment(f"bare {load}", load.origin, load.destination) for load in full))
    pairs = []
    for own in Carrier.objects.all()[:20]:
        found = matches(own.reference)
        pairs += [(found[load.reference], found[f"bare {load}"]) for load in full if load.reference in found]
    with_details, bare = np.mean(pairs, axis=0)
    assert 0.5 < bare / with_details < 1.5
