from datetime import timedelta

import pytest
from django.utils import timezone

from queueing.engine import tasks
from queueing.engine.reports.results import Results
from queueing.orders.queue import orders
from tests.helpers import act, command, csv_rows, hours, load_orders, move, order, perform_waiting_runs

pytestmark = pytest.mark.django_db


def end(time_machine, **completions):
    """Three days on, with each order completed that many hours from now."""
    rows = [{"id": name, "completed_at": hours(after)} for name, after in completions.items()]
    time_machine.move_to(timezone.now() + timedelta(days=3))
    load_orders([*rows, order("Later", placed=0)])


def test_the_weekly_rate_is_given_against_both_deadlines(editor, client_of, time_machine):
    load_orders(order(name) for name in "ABCD")
    act(editor, "extend", "A", "B", hours=10)
    end(time_machine, A=15, B=25, C=15, D=5)
    [week] = csv_rows(client_of(editor).get("/orders/results/?format=csv"))
    assert list(week.values()) == ["2026-06-08", "0.75", "0.5", "4"]


def test_a_rescue_is_not_a_false_alarm(editor, client_of, time_machine):
    command("configure", "orders", "flagged_rows=3", "notice_hours=2")
    load_orders([order("First", placed=-1, due=1)])
    load_orders([order("Earlier", placed=-1, due=999)])
    tasks.flag_when_due()
    perform_waiting_runs()
    time_machine.move_to(timezone.now() + timedelta(hours=2))
    load_orders([order("NoNotice", due=1), *(order(name, due=5 + place) for place, name in enumerate("ABCD"))])
    tasks.flag_when_due()
    perform_waiting_runs()
    act(editor, "take", "B")
    act(editor, "note", "C", text="Looks fine")
    end(time_machine, A=20, B=2, C=2, D=20, NoNotice=20)
    counts = client_of(editor).get("/orders/results/").context["results"].outcome_counts
    assert (counts.flagged_in_time, counts.missed, counts.rescued, counts.false_alarms) == (1, 2, 1, 1)


def test_moves_are_judged_against_the_orders_that_they_passed_and_export_as_pairs(
    six_orders, editor, client_of, time_machine
):
    move(editor, "C", "above", "A")
    end(time_machine, A=5, B=25, C=40)
    judged = Results(orders).moves
    assert (judged.count, judged.moved_rate, judged.passed_rate, judged.is_clear) == (1, 1, 0.5, False)
    pairs = csv_rows(client_of(editor).get("/orders/results/?format=moves"))
    assert [(pair["first_id"], pair["second_id"], pair["second_outcome"]) for pair in pairs] == [
        ("C", "A", "0"),
        ("C", "B", "1"),
    ]


@pytest.mark.parametrize("page", ["results", "changes", "replay"])
def test_an_empty_installation_has_empty_pages(admin, client_of, page):
    assert client_of(admin).get(f"/orders/{page}/").status_code == 200
