"""What Results says of alerts, as soon as something happens."""

from datetime import timedelta

import pytest
from django.utils import timezone

from background.tasks import tick
from queueing.engine.actions import acting
from queueing.engine.actions.acts import Answer
from queueing.engine.reports.results import Results
from queueing.tickets import simulation
from queueing.tickets.models import Ticket
from queueing.tickets.queue import tickets
from tests.helpers import board_of, command, hours, load_orders, load_simulated, perform_waiting_runs, trained


@pytest.fixture
def watchlist(db):
    """Tickets that were open before Ordersite started, and that are old enough to count."""
    load_simulated(tickets, simulation.day_of, days=60)
    command("configure", "tickets", "retrain_nightly=false")
    trained(tickets)
    return board_of(tickets).query("age > 2 * 86400")


def escalate(actor, *names):
    keys = list(Ticket.objects.filter(reference__in=names).values_list("pk", flat=True))
    acting.act(tickets, actor, tickets.act("escalate"), keys, Answer())


def caught_and_missed():
    counts = Results(tickets).outcome_counts
    return counts and (counts.flagged_in_time, counts.missed)


def test_an_alerted_ticket_that_is_escalated_on_the_board_is_caught_at_once(watchlist, admin, time_machine):
    tick()
    perform_waiting_runs()
    time_machine.move_to(timezone.now() + timedelta(minutes=5))
    escalate(admin, *watchlist.index[watchlist.alert][:2], watchlist.index[~watchlist.alert][-1])
    assert caught_and_missed() == (2, 1)


def test_so_is_one_whose_alert_came_with_its_last_event(watchlist, api, time_machine):
    command("configure", "tickets", "min_recall=1")
    api.post("/api/v1/tickets/", {"id": "New", "opened_at": hours(-72)})
    for update in range(12):
        api.post("/api/v1/ticket_events/", {"ticket_id": "New", "at": hours(-update), "kind": "Customer chased"})
    assert board_of(tickets).alert["New"]
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    api.post("/api/v1/tickets/", {"id": "New", "escalated_at": hours(0)})
    assert caught_and_missed() == (1, 0)


def test_a_ticket_is_not_caught_by_the_score_that_its_own_escalation_gives_it(watchlist, api):
    tick()
    perform_waiting_runs()
    for name in watchlist.index[~watchlist.alert][:10]:
        api.post("/api/v1/tickets/", {"id": name, "escalated_at": hours(0)})
    assert caught_and_missed() == (0, 10)


def test_an_alert_that_came_after_the_escalation_caught_nothing(watchlist, time_machine):
    name = watchlist.index[~watchlist.alert][0]
    time_machine.move_to(timezone.now() + timedelta(hours=2))
    command("configure", "tickets", "min_recall=1")
    perform_waiting_runs()
    assert board_of(tickets).alert[name]
    load_orders([{"id": name, "escalated_at": hours(-1)}], "tickets")
    assert caught_and_missed() == (0, 1)


def test_an_event_that_is_dated_ahead_is_scored_when_its_time_comes(watchlist, api, time_machine):
    tick()
    perform_waiting_runs()
    name = watchlist.index[-1]
    event = {"ticket_id": name, "at": hours(5 / 3600), "kind": "severity raised", "severity": "1"}
    before = api.post("/api/v1/ticket_events/", event).json()["probability"]
    time_machine.move_to(timezone.now() + timedelta(seconds=6))
    tick()
    perform_waiting_runs()
    now = api.get(f"/api/v1/tickets/{name}/").json()["probability"]
    assert now != pytest.approx(before, rel=0.05)
    assert now == pytest.approx(board_of(tickets, at=timezone.now()).probability[name], rel=0.01)
    assert not tickets.has_stale_scores()
