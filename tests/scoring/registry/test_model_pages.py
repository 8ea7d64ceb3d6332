from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from background.tasks import tick
from queueing.orders.ml.model import LateModel
from queueing.orders.queue import orders
from tests.helpers import all_facts, history, load_orders, perform_waiting_runs, train


@pytest.fixture
def client(admin, client_of):
    return client_of(admin)


def study(client, kind):
    client.post(f"/models/orders/1/study/{kind}/")
    perform_waiting_runs()
    return client.get("/models/orders/").context[kind].study.result


def test_it_finds_what_really_raises_and_lowers_the_risk(client):
    load_orders(history(4000))
    effects = train().version.figures["effects"]
    assert (effects[0]["words"], effects[-1]["words"]) == ("kind of job: slow", "kind of job: quick")
    assert 2.5 < effects[0]["odds"] / effects[-1]["odds"] < 6
    said = f"kind of job: slow: {effects[0]['odds']:.2f} times the odds"
    assert said in client.get("/models/orders/").text


def test_the_page_leads_with_what_the_top_tenth_held(client):
    assert "No model yet" in client.get("/models/orders/").text
    load_orders(history(4000))
    found = train().version.figures["held_out"]["top_recall"]
    assert f"{found:.0%} of late orders were in the tenth that" in client.get("/models/orders/").text


def test_the_downloaded_formula_gives_the_served_probabilities(client):
    load_orders(history())
    train()
    facts, formula = all_facts(orders), client.get("/models/orders/1/formula.json").json()
    is_served = ~np.isnan(facts.items.probability)
    assert is_served.any()
    scores = LateModel.from_json(formula).score_among(facts, is_served)
    assert np.allclose(scores.columns.probability, facts.items.probability[is_served])


def test_alternatives_are_judged_on_the_versions_own_days(client):
    load_orders(history())
    held_out = train().version.figures["held_out"]
    serving, *others = study(client, "alternatives")["rows"]
    assert (serving["auc"], len(others)) == (pytest.approx(held_out["auc"]), 5)
    assert all(row["rate"] == held_out["rate"] and 0.04 < row["mean_probability"] < 0.16 for row in others)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda: history(600, 25, seed=2), ""),
        (lambda: history(600, 25, late_rate=0.25, seed=2), "Lately it expected"),
        (lambda: history(600, 25, seed=2).assign(words="5000"), "The column “words” has changed: it is over"),
    ],
    ids=["nothing", "more are late", "other inputs"],
)
def test_a_stale_model_is_noticed_overnight_and_the_board_warns(client, change, warning, time_machine):
    load_orders(history(2400, until=-25 * 24))
    train()
    load_orders(change())
    orders.settings_model(pk=1, retrain_nightly=False).save()
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    tick()
    perform_waiting_runs()
    page = client.get("/orders/").text
    assert ("may be out of date" in page, warning in page) == (bool(warning), True)
    assert client.get("/models/orders/").context["health"].study.result["calibration"]["rows"] > 500


def test_alternatives_keep_the_versions_days_and_say_so_when_orders_have_been_added_to_them(client):
    load_orders(history())
    held_out = train().version.figures["held_out"]
    load_orders(history(1500, days=50, seed=3, until=-24 * 60))
    assert {row["rate"] for row in study(client, "alternatives")["rows"]} == {held_out["rate"]}
    assert "The history has changed since this version was trained" in client.get("/models/orders/1/").text
