from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import Role, User
from background.models import Message
from queueing.engine import alerts
from queueing.engine.models import Alert
from queueing.leads.models import Lead
from queueing.leads.queue import leads
from tests.helpers import PASSWORD, board_of, command, hours, load_orders


@pytest.fixture(autouse=True)
def three_leads(db):
    load_orders([{"id": name, "created_at": hours(-1 - age)} for age, name in enumerate("ABC")], "leads")


@pytest.fixture
def sales(client_of):
    return lambda name: client_of(User.objects.create_user(name, PASSWORD, roles=[Role.SALES], name=name.title()))


def act(client, what, name, **answer):
    return client.post("/leads/actions/", {"act": what, "items": Lead.objects.get(reference=name).pk} | answer).json()


def log(names, hours_ago=0):
    calls = [{"lead_id": name, "at": hours(-hours_ago), "kind": "call", "answered": 1} for name in names]
    load_orders(calls, "lead_events")


def to_call():
    return "".join(board_of(leads).index)


def test_a_called_lead_rests_for_as_long_as_an_admin_says_and_shows_who_called(sales, time_machine):
    day = sales("day")
    act(day, "unanswered", "A")
    assert to_call() == "BC"
    assert "Day called Wed 10 Jun, 11:00" in day.get("/leads/?tab=resting").text
    time_machine.move_to(timezone.now() + timedelta(hours=3))
    assert to_call() == "BC"
    command("configure", "leads", "rest_hours=2")
    assert to_call() == "ABC"


def test_a_lead_waits_for_its_callback_and_then_comes_first_until_it_is_called(sales, time_machine):
    day = sales("day")
    assert "to be called back on 11 Jun 2026, 11:00" in act(day, "callback", "C", hours=24)["message"]
    time_machine.move_to(timezone.now() + timedelta(hours=23))
    assert to_call() == "AB"
    time_machine.move_to(timezone.now() + timedelta(hours=2))
    assert to_call() == "CAB"
    act(day, "answered", "C")
    time_machine.move_to(timezone.now() + timedelta(hours=5))
    assert to_call() == "ABC"


def test_undoing_a_call_brings_the_lead_back(sales):
    day = sales("day")
    called = act(day, "answered", "A")
    assert to_call() == "BC"
    day.post("/leads/actions/undo/", {"actions": called["actions"]})
    assert (to_call(), "Day called" in day.get("/leads/").text) == ("ABC", False)


def test_a_call_on_a_colleagues_lead_is_logged_with_a_warning(sales):
    day, night = sales("day"), sales("night")
    act(day, "take", "A")
    act(day, "answered", "B")
    assert act(night, "answered", "A")["message"] == "Lead A. Called, and answered. Note that Day is on lead A."
    assert "Day called lead B too" in act(night, "unanswered", "B")["message"]
    assert act(night, "answered", "C")["message"] == "Lead C. Called, and answered."


def test_a_lead_that_a_dialler_has_called_rests_too(time_machine):
    log("A")
    log("B", hours_ago=0.5)
    assert to_call() == "C"
    time_machine.move_to(timezone.now() + timedelta(hours=3.75))
    assert to_call() == "BC"


def test_a_diallers_log_of_the_same_calls_ends_no_rest_and_no_callback(sales, time_machine):
    day = sales("day")
    act(day, "answered", "A")
    act(day, "callback", "C", hours=24)
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    log("AC")
    assert to_call() == "B"
    time_machine.move_to(timezone.now() + timedelta(hours=25))
    assert to_call() == "CAB"
    log("C")
    assert to_call() == "AB"
    time_machine.move_to(timezone.now() + timedelta(hours=5))
    assert to_call() == "ABC"


def test_an_alert_tells_of_a_resting_lead_at_once_and_not_again_when_it_is_back(sales, time_machine):
    act(sales("day"), "answered", "A")
    Alert.objects.create(name="Hot", queue="leads", threshold=0, emails="desk@example.com")
    alerts.check_all()
    assert "Lead A" in " ".join(Message.objects.values_list("body", flat=True))
    sent = Message.objects.count()
    time_machine.move_to(timezone.now() + timedelta(hours=5))
    alerts.check_all()
    assert Message.objects.count() == sent


def test_a_snooze_outlasts_a_rest(sales, time_machine):
    day = sales("day")
    act(day, "answered", "A")
    act(day, "snooze", "A", hours=72)
    time_machine.move_to(timezone.now() + timedelta(hours=5))
    assert to_call() == "BC"
