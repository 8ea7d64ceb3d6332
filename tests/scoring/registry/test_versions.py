import threading
import time
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from accounts.models import AuditEntry
from background import services as background
from background import worker
from background.models import Run
from background.tasks import tick
from core.refusal import Refusal
from intake.storing import revisions
from queueing.orders.models import Order
from queueing.orders.queue import orders
from scoring.registry import selectors
from scoring.registry.models import ModelVersion
from tests.helpers import at_once, board, history, load_orders, order, perform_waiting_runs, train

pytestmark = pytest.mark.django_db


@pytest.fixture
def two_versions():
    load_orders(history())
    return train(timezone.now() - timedelta(days=10)).version, train().version


def test_the_same_facts_give_the_same_version():
    load_orders(history())
    first, second = train(), train()
    assert (first.is_new, second.is_new, ModelVersion.objects.count()) == (True, False, 1)


def test_a_refused_training_leaves_the_old_model_serving(two_versions):
    with pytest.raises(Refusal):
        train(timezone.now() - timedelta(days=95))
    assert selectors.published(orders) == two_versions[1]


def test_a_model_that_does_worse_on_days_that_neither_has_seen_is_kept_but_not_published():
    rows = history(late_rate=0.35)
    load_orders(rows)
    good = train(timezone.now() - timedelta(days=20)).version
    # A column that tells all but for the latest days, as one does that is filled in a few weeks afterwards.
    filled_in = (rows["completed_at"] > rows["due_at"]) & (rows.index < 1200) | (rows.index % 9 == 0)
    load_orders(rows[["id"]].assign(complaint=filled_in.astype(str)))
    trained = train()
    assert "above that of the published model" in str(trained)
    assert (trained.version.number, selectors.published(orders)) == (2, good)


def noise(seed):
    rows = history(seed=seed)
    return rows.assign(**{"kind of job": np.random.default_rng(seed + 100).permutation(rows["kind of job"])})


@pytest.mark.parametrize("seed", range(4))
def test_a_first_model_that_has_learned_pure_noise_is_not_published(seed):
    rows = noise(seed).drop(columns="accepted_at")
    # Nothing is finished early, so being still open says nothing either.
    load_orders(rows.assign(completed_at=rows[["completed_at", "due_at"]].max(axis="columns")))
    assert "not clearly better than guessing" in str(train())
    assert selectors.published(orders) is None


@pytest.mark.parametrize("seed", range(4, 8))
def test_where_only_the_clock_tells_anything_every_order_starts_at_the_usual_risk(seed, admin, client_of):
    load_orders(noise(seed))
    load_orders([order("fresh", placed=0, due=48), order("behind", placed=-44, due=4)])
    version = train().version
    assert board()["probability"].to_numpy() == pytest.approx(version.figures["rate"])
    assert board()["risk_now"]["behind"] > 3 * board()["risk_now"]["fresh"]
    assert "every order starts at the usual risk" in orders.summary(version.figures)
    assert "gives no warning of lateness" in client_of(admin).get("/models/orders/").text
    details = client_of(admin).get("/orders/", {"item": Order.objects.get(reference="behind").pk}).text
    assert ("Every order starts at this" in details, "differs because" in details) == (True, False)


def test_a_rollback_stays_through_new_facts_until_a_person_lifts_it(two_versions, admin, client_of):
    client = client_of(admin)
    client.post("/models/orders/1/publish/")
    load_orders(history(100, seed=5))
    background.start("train", "orders")
    perform_waiting_runs()
    assert (ModelVersion.objects.count(), selectors.published(orders)) == (3, two_versions[0])
    assert "An admin had rolled back to version 1" in client.get("/models/orders/").text

    client.post("/models/orders/lift-rollback/")
    assert str(train()) == "These facts give the same model as version 3, which is published."
    load_orders(history(100, seed=6))
    assert str(train()) == "Version 4 is published."


def test_after_a_rollback_no_page_says_that_the_later_version_is_published(two_versions, admin, client_of):
    client = client_of(admin)
    load_orders(history(100, seed=5))
    client.post("/models/orders/retrain/")
    perform_waiting_runs()
    assert "Version 3 is published" in client.get("/status/").text
    client.post("/models/orders/1/publish/")
    assert not any("Version 3 is published" in client.get(page).text for page in ("/models/orders/", "/status/"))


def test_rolling_back_restores_the_old_scores_and_outlasts_a_retrain(two_versions, admin, client_of):
    newer = board()["probability"]
    client_of(admin).post("/models/orders/1/publish/")
    perform_waiting_runs()
    train()
    assert selectors.published(orders) == two_versions[0]
    assert (board()["probability"][newer.index] != newer).all()
    assert AuditEntry.objects.filter(actor=admin, action="Rolled a model back").exists()


def test_the_page_shows_each_version_beside_the_obvious_rule(two_versions, admin, client_of):
    page = client_of(admin).get("/models/orders/1/").text
    assert f"{two_versions[0].figures['held_out']['auc']:.2f}" in page
    assert "Shortest lead time first" in page
    assert "Roll back to version 1" in page


def test_training_on_demand_with_too_little_history_says_what_it_needs(admin, client_of):
    client = client_of(admin)
    client.post("/models/orders/retrain/")
    assert "Waiting for a worker" in client.get("/models/orders/").text
    perform_waiting_runs()
    assert "needs 40 late and 40 on-time orders" in client.get("/models/orders/").text


def test_the_scheduler_scores_an_order_that_nothing_else_did(two_versions):
    load_orders([order("new")])
    tick()
    perform_waiting_runs()
    assert Order.objects.get(reference="new").scored_by == two_versions[1]


@pytest.mark.django_db(transaction=True)
def test_a_training_delivered_twice_at_once_gives_one_version():
    load_orders(history())
    background.start("train", "orders")
    run_id = Run.objects.get().pk
    assert at_once(*[lambda: worker.perform(run_id)] * 2) == [None, None]
    assert (ModelVersion.objects.count(), Run.objects.get().attempts) == (1, 1)


def test_training_waits_for_a_file_that_is_being_loaded(db, monkeypatch):
    steps = []
    has_begun = threading.Event()

    def load_slowly():
        with revisions.turn_for_a_file("orders"):
            has_begun.set()
            time.sleep(0.3)
            steps.append("loaded")

    def fit(at, progress):
        steps.append("fitted")
        raise Refusal("There is too little history.")

    monkeypatch.setattr(orders, "fit", fit)
    loading = threading.Thread(target=load_slowly)
    loading.start()
    has_begun.wait()
    with pytest.raises(Refusal):
        train()
    loading.join()
    assert steps == ["loaded", "fitted"]
