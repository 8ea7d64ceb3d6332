import time
from datetime import datetime

import pytest
from bs4 import BeautifulSoup
from django.core.management import call_command

from core.refusal import Refusal
from queueing.engine.reports.results import Results
from queueing.orders.models import Order
from queueing.orders.queue import orders
from queueing.tickets.queue import tickets
from tests.helpers import (
    act,
    all_facts,
    board,
    csv_rows,
    key,
    load_orders,
    order,
    reasons,
    train,
)
from tests.queueing.engine.deadlines.conftest import OFFICE, ORDERS, TARGETS, late_ones, standing


def explanation(client, name, at):
    page = client.get("/orders/", {"item": key(name), "at": at})
    return BeautifulSoup(page.text, "html.parser").select_one("#deadline").text


def test_four_hours_from_monday_at_five_is_tuesday_at_eleven(office, load):
    load(ORDERS + "A,2026-06-08 17:00,critical,\nB,2026-06-08 14:00,Critical,\nC,2026-06-06 12:00,Low,")
    assert standing("2026-06-08T17:30") == {
        "A": ("open", "06-09T11:00", 3.5),
        "B": ("open", "06-08T18:00", 0.5),
        "C": ("open", "06-09T18:00", 10.5),
    }
    assert standing("2026-06-08T23:00")["B"] == ("overdue", "06-08T18:00", 0)


def test_an_hour_worked_two_days_held_and_then_a_four_hour_target_leaves_three(office, load):
    load(ORDERS + "A,2026-06-01 09:00,Low,")
    events = "A,2026-06-01 10:00,held,\nA,2026-06-03 10:00,resumed,\nA,2026-06-03 10:00,updated,Critical"
    load("order_id,at,kind,Priority\n" + events, kind="order_events")
    assert standing("2026-06-01T09:30")["A"] == ("open", "06-03T09:00", 19.5)
    assert standing("2026-06-02T12:00")["A"] == ("waiting", "06-04T11:00", 19)
    assert standing("2026-06-03T10:00")["A"] == ("open", "06-03T13:00", 3)


def test_a_deadline_explains_itself(office, load, editor, client_of):
    load(ORDERS + "A,2026-04-02 16:00,Critical,\nB,2026-04-08 09:00,Low,")
    load("order_id,at,kind\nA,2026-04-07 08:00,held\nA,2026-04-07 10:00,resumed", kind="order_events")
    assert explanation(client_of(editor), "A", "2026-04-07T11:00") == (
        "It gets 4 working hours because its Priority is Critical. The time runs from Thu 16:00, "
        "not counting Good Friday, the weekend, Easter Monday and 2 h on hold."
    )
    assert explanation(client_of(editor), "B", "2026-05-01T11:00") == (
        "It gets 20 working hours. The time runs from Wed 8 Apr 09:00."
    )


def test_a_promise_on_a_holiday_has_no_working_time_left(office, load, time_machine):
    load("id,placed_at,due_at\nA,2025-12-31 09:00,2026-01-01 17:00\nB,2025-12-31 09:00,2026-01-05 09:00")
    time_machine.move_to(datetime.fromisoformat("2026-01-01T10:00+01:00"), tick=False)
    assert standing() == {"A": ("open", "01-01T17:00", 0), "B": ("open", "01-05T09:00", 11)}
    assert "No working time left" in reasons("A")
    assert board().used.tolist() == [1, 9 / 20]


def test_orders_with_no_deadline_are_listed_oldest_first_and_are_in_no_late_rate(load, admin, client_of):
    load(ORDERS + "new,2026-06-09 09:00,,\nold,2026-06-01 09:00,,\ndone,2026-05-01 09:00,,2026-06-01 09:00")
    assert list(standing().items()) == [("old", ("no_deadline", "", None)), ("new", ("no_deadline", "", None))]
    assert late_ones() == {}
    assert Results(orders).weeks.empty
    page = client_of(admin).get("/orders/", {"item": key("old")}).text
    assert "Set a target" in page
    assert "Placed 9 days ago" in page
    with pytest.raises(Refusal, match="No order has a deadline"):
        train()

    load(TARGETS, kind="targets")
    assert late_ones() == {"done": True, "old": True}


def test_a_status_with_no_time_is_no_outcome_if_a_targets_deadline_lies_between_two_exports(office, load):
    header = "id,placed_at,Priority,Status\n"
    first = "known,2026-06-08 09:00,Critical,Open\nslow,2026-06-08 09:00,Low,Open\n"
    second = first.replace("Open", "Done") + "new,2026-06-08 11:00,Critical,Done\nlow,2026-06-08 11:00,Low,Done"
    for rows, taken_at in [(first, "08T10:00"), (second, "09T10:00")]:
        load(header + rows, "--mapping=desk", "--when=Status=Done:completed_at", f"--taken-at=2026-06-{taken_at}")
    assert sorted(Order.objects.exclude(unknown_at=None).values_list("reference", flat=True)) == ["known", "new"]
    assert sorted(Order.objects.exclude(completed_at=None).values_list("reference", flat=True)) == ["low", "slow"]


def test_a_priority_that_comes_with_the_completion_decides_the_target(office, load):
    load(ORDERS + "A,2026-06-01 09:00,Critical,", "--taken-at=2026-06-01T10:00")
    load(ORDERS + "A,2026-06-01 09:00,Low,2026-06-01 17:00\nlast,2026-06-10 09:00,Low,", "--taken-at=2026-06-10T10:00")
    assert late_ones() == {"A": False}
    load(ORDERS + "A,2026-06-01 09:00,Critical,2026-06-01 17:00", "--taken-at=2026-06-10T10:30")
    assert late_ones() == {"A": False}


def test_a_list_exports_with_and_without_deadlines(load, admin, client_of):
    load("id,placed_at,due_at\nA,2026-06-08 09:00,\nB,2026-06-08 09:00,2026-07-01 12:00")
    act(admin, "hold", "A", "B", text="Parts")
    rows = csv_rows(client_of(admin).get("/orders/?tab=waiting&format=csv"))
    assert {row["id"]: row["due_at"] for row in rows} == {"A": "", "B": "2026-07-01T12:00:00+02:00"}


def test_a_reopened_tickets_target_leaves_out_the_time_that_it_was_closed(load):
    log = "ticket_id,at,Status\nT,2026-06-01 09:00,New\nT,2026-06-01 10:00,Closed\nT,2026-06-10 09:00,Open"
    load(log, "--when=Status=Closed:closed_at", kind="ticket_events")
    assert tickets.live.current().main.at([0]).state.age[0] > 9 * 86_400
    load("id,hours,queue\ndesk,8,tickets", kind="targets")
    assert standing(queue="tickets") == {"T": ("open", "06-10T16:00", 5)}


def test_a_program_is_told_the_deadline_and_sending_it_all_back_makes_no_promise(office, api):
    answer = api.post("/api/v1/orders/", {"id": "A", "placed_at": "2026-06-10 10:00", "Priority": "Critical"}).json()
    assert (answer["due_at"], answer["deadline_at"]) == (None, "2026-06-10T14:00:00+02:00")
    assert answer["hours_left"] == pytest.approx(3, abs=0.05)
    assert api.post("/api/v1/orders/", answer).status_code == 200
    assert (
        api.post("/api/v1/orders/", {"id": "A", "Priority": "Low"}).json()["deadline_at"] == "2026-06-12T10:00:00+02:00"
    )


def test_an_extension_is_in_working_hours_or_whole_days_and_is_no_excuse(office, load, editor, client_of):
    load(ORDERS + "A,2026-06-10 10:00,Critical,\nB,2026-06-12 10:00,Critical,")
    act(editor, "extend", "A", hours=6)
    assert standing()["A"] == ("open", "06-11T10:00", 9)
    act(editor, "extend", "A", days=1)
    assert standing()["A"] == ("open", "06-12T10:00", 19)
    assert "It was first due Wed 10 Jun 2026, 14:00" in explanation(client_of(editor), "A", "")
    assert (
        orders.as_judged(all_facts(orders), time.time()).due_at[0]
        == datetime.fromisoformat("2026-06-10T14:00+02:00").timestamp()
    )


def test_an_assignee_works_the_days_of_their_calendar(load, time_machine):
    load(OFFICE, kind="calendars")
    load("id,calendar\nann,office", kind="assignees")
    load_orders([order("A", due=200)])
    assert not board().unstaffed["A"]
    load("id,holidays\noffice,2026-06-10", kind="calendars")
    assert board().unstaffed["A"]
    time_machine.move_to(datetime.fromisoformat("2026-06-13T11:00+02:00"))
    assert board().unstaffed["A"]


def test_an_assignees_record_goes_by_the_deadlines_that_targets_gave(office, load, editor, client_of):
    rows = "A,2026-06-08 09:00,2026-06-08 10:00,ann\nB,2026-06-01 09:00,2026-06-08 10:00,ann\nC,2026-06-10 09:00,,"
    load("id,placed_at,completed_at,assignee\n" + rows)
    assert "2 done lately; 50% on time" in client_of(editor).get("/orders/", {"item": key("C")}).text


def test_a_column_that_looks_like_a_deadline_is_pointed_out(db, tmp_path, capsys):
    (path := tmp_path / "t.csv").write_text("id,placed_at,Promised for\nA,2026-06-10 09:00,2026-06-12")
    call_command("load", "orders", str(path))
    assert "Promised for looks like a deadline. If it is one, map it to due_at." in capsys.readouterr().err


def test_a_ticket_has_its_targets_deadline_on_its_row_and_as_a_signal(office, load, admin, client_of):
    load("id,hours,queue,calendar\ndesk,8,tickets,office", kind="targets")
    load("id,opened_at\nT,2026-06-09 17:00", kind="tickets")
    assert standing(queue="tickets") == {"T": ("open", "06-10T15:00", 4)}
    assert "Due in 4 working h" in client_of(admin).get("/tickets/").text
    state = tickets.live.current().main.at([0]).state
    assert tickets.signals["deadline"].values(state)[0] == pytest.approx(0.5, abs=0.01)
