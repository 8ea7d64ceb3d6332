from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from accounts.models import AuditEntry
from background import services as background
from background.models import Run
from core.refusal import Refusal
from scoring.registry import services as registry
from scoring.registry.models import ModelVersion
from tests.helpers import command, form_of, perform_waiting_runs
from tests.triage.helpers import (
    COSTS,
    SURE,
    configure,
    decisions,
    history,
    load_items,
    scanned,
    train,
)
from triage import selectors, tasks
from triage.models import Thresholds, TriageSettings
from triage.thresholds import tuning

FORM = COSTS | {"audit_share": 2}


def retune():
    tasks.retune_when_due()
    perform_waiting_runs()


def test_workers_retune_as_verdicts_arrive(scanner):
    before = selectors.in_force()
    load_items(history(prefix="N", worse_by=0.04))
    retune()
    after = selectors.in_force()
    assert (after.cause, after.high > before.high, selectors.waiting()) == ("retuned", True, None)


def test_with_nothing_new_there_is_no_retuning(scanner):
    tasks.retune_when_due()
    assert not Run.objects.filter(work="retune").exists()


def test_a_large_shift_waits_for_approval(scanner, admin, client_of):
    scanned(A=SURE)
    load_items(history(1800, "N", worse_by=0.4))
    retune()
    assert decisions() == {"A": "sell"}
    client, address = client_of(admin), f"/triage/tuning/proposals/{selectors.waiting().pk}/"
    assert "A large change waits for your approval" in client.get("/triage/tuning/").text
    client.post(address, {"answer": "approve"})
    assert (decisions(), selectors.in_force().actor) == ({"A": "check"}, admin)
    assert "answered, or replaced" in client.post(address, {"answer": "approve"}, follow=True).text


def test_a_declined_shift_is_not_proposed_again_for_a_day(scanner, admin):
    load_items(history(1800, "N", worse_by=0.4))
    tuning.retune()
    tuning.settle(admin, selectors.waiting().pk, approved=False)
    tuning.retune()
    assert selectors.waiting() is None
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        tuning.retune()
    assert selectors.waiting()


def test_small_shifts_that_add_up_wait_too(scanner):
    for step in range(1, 9):
        load_items(history(150, f"N{step}-", worse_by=0.04 * step))
        tuning.retune()
    assert Thresholds.objects.filter(cause="retuned", state="applied").count() > 1
    assert selectors.waiting()


def test_the_first_nightly_model_does_not_begin_selling_unasked(db, admin, client_of):
    load_items(history())
    scanned(A=SURE)
    configure(**COSTS)
    background.start_nightly("train", "triage")
    perform_waiting_runs()
    assert (ModelVersion.objects.count(), decisions()) == (1, {"A": "check"})
    assert "wait for your approval" in client_of(admin).get("/triage/items/").text
    tuning.settle(admin, selectors.waiting().pk, approved=True)
    assert decisions() == {"A": "sell"}
    perform_waiting_runs()
    assert selectors.to_release(selectors.in_force(), "sell").count() == 1


def train_as_after_an_upload(admin):
    background.start("train", "triage", actor=admin)
    perform_waiting_runs()


@pytest.mark.parametrize("costs_come_first", [True, False])
def test_an_uploaded_history_and_costs_give_working_thresholds(db, admin, client_of, costs_come_first):
    client = client_of(admin)
    load_items(history())
    scanned(A=SURE)
    assert "enter your costs" in client.get("/triage/items/").text
    steps = [lambda: train_as_after_an_upload(admin), lambda: client.post("/triage/tuning/", FORM)]
    for step in reversed(steps) if costs_come_first else steps:
        step()
    assert (decisions(), selectors.waiting()) == ({"A": "sell"}, None)


def test_the_tuning_page_says_why_training_gave_no_model(db, admin, client_of):
    load_items(history(20))
    train_as_after_an_upload(admin)
    assert "too few verdicts" in client_of(admin).get("/triage/tuning/").text


def test_a_later_upload_does_not_bring_a_large_shift_in_unapproved(scanner, admin):
    before = selectors.in_force()
    load_items(history(1800, "N", worse_by=0.4))
    train_as_after_an_upload(admin)
    assert (selectors.in_force(), selectors.waiting().version) == (before, selectors.publication().version)


def test_a_cap_of_nothing_leaves_no_band_for_new_items_to_fall_into(db):
    load_items(history(60))
    configure(**COSTS, max_checked=0)
    train()
    assert 0 < selectors.in_force().low == selectors.in_force().high < 1


def test_a_model_that_a_person_trains_or_rolls_back_to_applies_at_once(scanner, admin):
    first = selectors.publication().version
    load_items(history(1800, "N", worse_by=0.4))
    assert train().version.pk == selectors.in_force().version_id != first.pk
    registry.publish(first, admin)
    perform_waiting_runs()
    assert selectors.in_force().version_id == first.pk


def test_trying_changes_nothing_and_applying_is_audited(scanner, admin, client_of):
    client, before = client_of(admin), selectors.in_force()
    assert float(client.get("/triage/tuning/preview/", FORM | {"check": 20}).json()["cuts"]["low"]) == pytest.approx(
        40, abs=2
    )
    assert selectors.in_force() == before
    client.post("/triage/tuning/", FORM | {"check": 20})
    assert (selectors.in_force().low, TriageSettings.current().check) == (pytest.approx(0.4, abs=0.02), 20)
    assert [entry.action for entry in AuditEntry.objects.filter(actor=admin)] == [
        "Applied thresholds",
        "Changed settings",
    ]
    assert "check=20\n" in command("configure", "triage")


def test_thresholds_set_by_hand_stay_until_a_cost_changes(scanner, admin, client_of):
    client_of(admin).post("/triage/tuning/", FORM | {"by_hand": "on", "low": 10, "high": 95})
    load_items(history(prefix="N", worse_by=0.04))
    tuning.retune()
    configure(audit_share=0.03)
    assert str(selectors.in_force()) == "Recycle below 10%, sell from 95%"
    configure(check=13)
    assert not selectors.in_force().is_by_hand


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"by_hand": "on", "low": 10, "high": 95, "max_checked": 10}, "more items than your limit"),
        ({"by_hand": "on", "low": 90, "high": 10}, "cannot be above"),
        ({"by_hand": "on", "low": 90}, "Enter both"),
        ({"check": "nan"}, "Enter a number"),
        ({"bad_sold": -1}, "greater than or equal to 0"),
    ],
)
def test_what_cannot_be_applied_is_refused_with_the_reason(scanner, admin, client_of, change, words):
    client, before = client_of(admin), selectors.in_force()
    assert not client.get("/triage/tuning/preview/", FORM | change).json()["canApply"]
    assert words in client.post("/triage/tuning/", FORM | change).text
    assert (selectors.in_force(), TriageSettings.current().terms) == (before, before.terms)


@pytest.mark.parametrize(
    "change", [dict.fromkeys(COSTS, 0), {"max_checked": 0}, {"check": "", "max_checked": 100}, {"bad_sold": 10**9}]
)
def test_extreme_terms_are_still_drawn(scanner, admin, client_of, change):
    answer = client_of(admin).get("/triage/tuning/preview/", FORM | change)
    assert (len(answer.json()["charts"]), "NaN" in answer.text, "Infinity" in answer.text) == (5, False, False)


def test_checking_everything_is_recommended_when_it_is_cheapest(scanner, admin, client_of):
    answer = client_of(admin).get("/triage/tuning/preview/", FORM | {"check": 0.001}).json()
    assert "Checking everything is cheapest" in answer["parts"]["quote"]


@pytest.mark.parametrize(
    "pair", ["check=-1", "max_checked=10", "audit_share=0.00001", "defect_reasons=a,b,c,d,e,f,g,h,i,j"]
)
def test_configure_refuses_what_makes_no_sense(db, pair):
    with pytest.raises(Refusal, match=pair.partition("=")[0]):
        command("configure", "triage", pair)


def test_applying_a_page_that_was_left_open_keeps_a_colleagues_costs(scanner, admin, client_of):
    client = client_of(admin)
    mine = form_of(client.get("/triage/tuning/"), "#terms")
    configure(bad_sold=300)
    client.post("/triage/tuning/", mine | {"check": 20})
    assert (selectors.in_force().bad_sold, selectors.in_force().check) == (300, 20)
    assert "changed this to “300”. Yours is “150”" in client.post("/triage/tuning/", mine | {"bad_sold": 150}).text
