import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone
from sklearn.metrics import roc_auc_score

from core.refusal import Refusal
from queueing.leads import simulation
from queueing.leads.models import Lead
from queueing.leads.queue import leads
from scoring.ml import predictors
from scoring.ml.fitting.learners import Examples
from tests.helpers import all_facts, board_of, command, hours, load_orders, load_simulated, trained

pytestmark = pytest.mark.django_db


def test_leads_are_scored_at_any_age_until_they_are_decided(api, admin, client_of):
    load_simulated(leads, simulation.day_of, days=65)
    load_orders([{"id": "Old", "created_at": hours(-24 * 200)}], "leads")
    figures = trained(leads).figures
    assert (len(figures["trials"]), figures["held_out"]["auc"] > 0.7) == (4, True)
    assert board_of(leads).probability.between(0, 1, inclusive="neither").all()

    command("configure", "leads", "conversions_given_up=0.15")
    rows = [
        {
            "lead_id": source,
            "at": hours(-0.1),
            "created_at": hours(-0.2),
            "source": source,
            "trip": trip,
            "budget": budget,
        }
        for source, trip, budget in [("Returning", "Honeymoon", 4000), ("Social", "Weekend", 800)]
    ]
    api.post("/api/v1/lead_events/", rows)
    assert board_of(leads).workable[["Returning", "Social"]].tolist() == [True, False]
    page = client_of(admin).get("/leads/workable/")
    assert 0 < page.context["point"]["given_up"] <= 0.15 < page.context["point"]["set_aside"]

    api.post("/api/v1/leads/", {"id": "Returning", "converted_at": hours(0)})
    decided = Lead.objects.filter(reference="Returning").values("converted_at", "probability")
    before = decided.get()
    api.post("/api/v1/leads/", {"id": "Returning", "source": "Social"})
    leads.rescore()
    assert decided.get() == before
    assert "Returning" not in board_of(leads).index


def test_the_network_has_two_hidden_layers_learns_and_survives_as_json():
    random = np.random.default_rng(0)
    matrix, age = random.normal(size=(3000, 3)).astype(np.float32), random.uniform(0, 4, 3000)
    outcome = random.logistic(size=3000) < 2 * np.where(age < 1, matrix[:, 0], matrix[:, 1])
    examples = Examples(matrix, outcome, age, np.arange(3000) // 2).among(np.arange(3000) < 2000)
    network = examples.network(examples.staged([1]))
    stored = predictors.from_json(json.loads(json.dumps(network.to_json())))
    assert len(stored.layers) == 3
    assert np.array_equal(stored.log_odds(matrix, age), network.log_odds(matrix, age))
    assert roc_auc_score(outcome[2000:], stored.log_odds(matrix, age)[2000:]) > 0.75


def test_calls_show_the_best_hours_and_the_chance_of_an_answer_now():
    load_orders([{"id": name, "created_at": hours(-24 * 30)} for name in ("Many", "Eager", "Elusive")], "leads")
    now, calls = timezone.localtime(), []
    for week in (1, 2, 3):
        for number in range(20):
            for hour, answered in ((now.hour, number < 6), (18, number < 16)):
                calls.append(
                    {
                        "lead_id": "Many",
                        "at": (now - timedelta(weeks=week)).replace(hour=hour, minute=number),
                        "answered": answered,
                    }
                )
    calls += [
        {"lead_id": name, "at": hours(-5 - n), "answered": said}
        for name, said in (("Eager", "yes"), ("Elusive", "no"))
        for n in range(3)
    ]
    load_orders(calls, "lead_events")
    board, snapshot = board_of(leads), leads.live.current()
    assert board.answers["Elusive"] < board.answers["Many"] < 0.45 < board.answers["Eager"]
    assert max(snapshot.method.context.answering.best_hours(snapshot.at), key=lambda own: own[1])[0] == 18


def test_answered_is_yes_or_no():
    with pytest.raises(Refusal, match="'maybe' is neither yes nor no"):
        load_orders([{"lead_id": "A", "at": hours(0), "answered": "maybe"}], "lead_events")


def test_a_lead_that_was_lost_stays_lost():
    load_orders([{"id": "A", "created_at": hours(-999), "lost_at": hours(-990), "converted_at": hours(-980)}], "leads")
    assert leads.outcomes(all_facts(leads).items.frame, timezone.now().timestamp()).tolist() == [0]


@pytest.mark.parametrize("days", [65, 80, 95])
def test_workable_gives_figures_that_hold_for_the_model_that_serves(admin, client_of, days):
    load_simulated(leads, simulation.day_of, days=days)
    version = trained(leads)
    command("configure", "leads", "conversions_given_up=0.1")
    page = client_of(admin).get("/leads/workable/")
    point, facts = page.context["point"], leads.facts_since(0)

    created = pd.to_datetime(facts.items.frame["created_at"], unit="s", utc=True).dt.tz_convert("Europe/Berlin")
    tested = leads.outcomes(facts.items.frame, version.learned_until.timestamp())
    tested = tested[created[tested.index].dt.strftime("%Y-%m-%d") >= version.figures["days"]["test"][0]]
    moments = facts.items.frame["created_at"][tested.index] + 15 * 60
    scores = leads.score(facts.only(np.isin(facts.keys, tested.index)), version.parameters, moments.tolist())
    at_creation = pd.Series(
        [then.of(np.array([key]), "probability")[0] for key, then in zip(tested.index, scores, strict=True)]
    )
    is_set_aside = at_creation.dropna() < point["threshold"]
    assert is_set_aside.mean() == pytest.approx(point["set_aside"], abs=0.01)
    assert is_set_aside[tested.to_numpy()[is_set_aside.index] > 0].mean() <= point["given_up"] + 1e-9 <= 0.1 + 2e-9
    assert f"{point['conversions_lost']} of the {point['conversions']} that converted" in page.text
    assert point["given_up_high"] > point["given_up"] + 0.03

    board = board_of(leads)
    assert ((board.first_probability < point["threshold"]) & (board.probability > point["threshold"])).any()
    assert board.probability[~board.workable].max() < point["threshold"]
