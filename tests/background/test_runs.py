import time
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from background import services, worker
from background.catalogue import SLOW, Work, works
from background.models import Run, RunState
from background.tasks import tick
from core.refusal import Refusal
from queueing.orders.queue import orders
from tests.helpers import command, perform_waiting_runs

pytestmark = pytest.mark.django_db


@pytest.fixture
def sent(monkeypatch):
    ids = []
    for module in (services, worker):
        monkeypatch.setattr(module, "send", ids.append)
    return ids


@pytest.fixture
def work(monkeypatch):
    def define(perform, name="test", *, slow=False):
        monkeypatch.setitem(works, name, Work(perform, SLOW * slow))
        services.start(name)
        return Run.objects.first()

    return define


def raising(error):
    def perform(run, progress):
        raise error

    return perform


def test_a_refusal_is_told_from_a_crash(work):
    work(raising(Refusal("Not enough.")), "refuses")
    work(raising(KeyError("secret")), "crashes")
    perform_waiting_runs()
    crashed, refused = Run.objects.all()
    assert (refused.state, refused.message) == (RunState.REFUSED, "Not enough.")
    assert (crashed.state, "secret" in crashed.message) == (RunState.FAILED, False)


def test_asking_again_while_it_waits_adds_nothing_but_while_it_runs_does(work):
    run = work(lambda run, progress: services.start("test") or "Done.")
    services.start("test")
    assert Run.objects.count() == 1
    worker.perform(run.pk)
    assert [run.state for run in Run.objects.all()] == [RunState.QUEUED, RunState.DONE]


def test_slow_work_takes_turns_while_quick_work_goes_ahead(work, sent):
    def first(run, progress):
        worker.perform(slow.pk)
        worker.perform(quick.pk)
        sent.clear()
        return "Done."

    earlier = work(first, "first", slow=True)
    slow = work(lambda run, progress: "Done.", "second", slow=True)
    quick = work(lambda run, progress: "Done.", "quick")
    worker.perform(slow.pk)
    worker.perform(earlier.pk)
    assert dict(Run.objects.values_list("work", "state")) == {"first": "done", "quick": "done", "second": "queued"}
    assert sent == [slow.pk]


def test_a_lost_message_is_sent_again(work, sent, time_machine):
    run = work(lambda run, progress: "Done.")
    services.sweep()
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    services.sweep()
    assert sent == [run.pk, run.pk]


def test_work_that_keeps_killing_its_worker_is_given_up_after_three_tries(work, time_machine):
    run, states = work(raising(SystemExit())), []
    for _ in range(3):
        with pytest.raises(SystemExit):
            worker.perform(run.pk)
        time_machine.move_to(timezone.now() + timedelta(minutes=2))
        services.sweep()
        states.append(Run.objects.get().state)
    assert states == [RunState.QUEUED, RunState.QUEUED, RunState.FAILED]


@pytest.mark.django_db(transaction=True)
def test_a_long_run_keeps_renewing_its_lease(work, monkeypatch):
    def wait_for_a_renewal(run, progress):
        while Run.objects.get().lease_until == run.lease_until:
            assert timezone.now() < run.lease_until + timedelta(seconds=30)
            time.sleep(0.02)
        return "Renewed."

    monkeypatch.setattr(worker, "LEASE", timedelta(seconds=0.4))
    worker.perform(work(wait_for_a_renewal).pk)
    assert Run.objects.get().message == "Renewed."


@pytest.mark.parametrize("eve", [datetime(2026, 3, 28, 12, tzinfo=UTC), datetime(2026, 10, 24, 12, tzinfo=UTC)])
def test_through_a_clock_change_scoring_has_no_gap_and_the_retrain_runs_once(eve, time_machine, monkeypatch):
    monkeypatch.setattr(orders, "has_stale_scores", lambda: True)
    for step in range(48):
        time_machine.move_to(eve + timedelta(minutes=30 * step))
        tick()
        perform_waiting_runs()
    nights = Run.objects.filter(work="train", subject="orders").order_by("pk").values_list("occasion", flat=True)
    assert list(nights) == [f"{eve:%Y-%m-%d}", f"{eve + timedelta(days=1):%Y-%m-%d}"]
    assert Run.objects.filter(work="rescore").count() == 48


def test_nightly_training_can_be_switched_off(time_machine):
    time_machine.move_to(datetime(2026, 5, 1, 12, tzinfo=UTC))
    command("configure", "orders", "retrain_nightly=false")
    tick()
    assert not Run.objects.filter(work="train", subject="orders").exists()
