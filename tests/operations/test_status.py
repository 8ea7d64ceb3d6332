from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.refusal import Refusal
from background import pulses, services
from background.catalogue import Work, works
from background.models import Pulse
from background.tasks import tick
from queueing.orders.models import Order
from tests.helpers import command, history, load_orders, perform_waiting_runs, train

pytestmark = pytest.mark.django_db


@pytest.fixture
def running():
    def beat():
        pulses.note(Pulse.Part.WORKER, "far-away 1")
        pulses.note(Pulse.Part.SCHEDULER, "far-away 2")

    beat()
    pulses.note(Pulse.Part.TICK)
    return beat


@pytest.fixture
def fails(monkeypatch):
    def once(work, subject):
        with monkeypatch.context() as patch:
            patch.setitem(works, work, Work(lambda run, progress: 1 / 0))
            services.start(work, subject)
            perform_waiting_runs()

    return once


def test_health_gives_counts_and_ages_to_anybody_and_no_names(running, client, time_machine):
    load_orders(history())
    train()
    time_machine.move_to(timezone.now() + timedelta(hours=1))
    running()
    tick()
    answer = client.get("/health/?all")
    assert (answer.status_code, answer.json()["workers"], answer.json()["schedulers"]) == (200, 1, 1)
    assert answer.json()["model_age_seconds"]["orders"] == pytest.approx(3600, abs=60)
    assert answer.json()["model_age_seconds"]["leads"] is None
    assert "far-away" not in answer.text


def test_silent_processes_are_a_problem_but_do_not_fail_the_web_servers_own_check(running, client, time_machine):
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    assert client.get("/health/").json()["problems"] == ["No worker is running.", "No scheduler is running."]
    assert (client.get("/health/").status_code, client.get("/health/?all").status_code) == (200, 503)
    with pytest.raises(Refusal, match="No worker"):
        command("status")


def test_a_containers_check_looks_for_its_own_process(running):
    with pytest.raises(Refusal, match="on this host"):
        command("status", "worker")
    pulses.note(Pulse.Part.WORKER, pulses._own_name())
    assert command("status", "worker") == ""


def test_a_failed_run_shows_until_the_same_work_goes_well(running, fails, admin, client_of):
    fails("rescore", "orders")
    assert "ZeroDivisionError" in client_of(admin).get("/status/").text
    services.start("rescore", "orders")
    perform_waiting_runs()
    assert "All is well" in client_of(admin).get("/status/").text


def test_a_board_warns_while_background_work_has_stopped(running, six_orders, editor, client_of, time_machine):
    def warns():
        return "Scores may be out of date" in client_of(editor).get("/orders/", headers={"Board-Stamp": "none"}).text

    assert not warns()
    time_machine.move_to(timezone.now() + timedelta(minutes=3))
    assert warns()
    tick()
    assert not warns()


def test_a_board_warns_while_a_failed_scoring_leaves_it_stale(fails, six_orders, editor, client_of):
    load_orders(history())
    train()
    fails("rescore", "orders")
    assert "scoring failed" not in client_of(editor).get("/orders/").text
    Order.objects.update(scored_by=None)
    assert "scoring failed" in client_of(editor).get("/orders/").text


def test_expired_sessions_and_long_dead_processes_are_cleared_overnight(running, editor, client_of, time_machine):
    client_of(editor)
    time_machine.move_to(timezone.now() + timedelta(days=15))
    client_of(editor)
    tick()
    perform_waiting_runs()
    assert (Session.objects.count(), [pulse.part for pulse in Pulse.objects.all()]) == (1, ["tick"])
