import json
import re
import time
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from django.core.management import call_command

from accounts.models import AuditEntry
from core.refusal import Refusal
from queueing.engine.deadlines.models import Calendar, Target
from queueing.engine.reports.results import Results
from queueing.orders.ml import timing
from queueing.orders.ml.model import LateModel
from queueing.orders.models import Order
from queueing.orders.queue import orders
from queueing.tickets.queue import tickets
from tests.helpers import (
    act,
    all_facts,
    board,
    command,
    csv_rows,
    form_of,
    history,
    key,
    listed,
    load_orders,
    order,
    program,
    reasons,
    train,
)
from tests.queueing.engine.deadlines.conftest import OFFICE, TARGETS, standing

ORDERS = "id,placed_at,Priority,completed_at\n"


def late_ones():
    items = orders.as_judged(all_facts(orders), time.time())
    outcomes = orders.outcomes(items.frame, time.time())
    return {Order.objects.get(pk=pk).reference: bool(late) for pk, late in outcomes.items()}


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
        "Priority is Critical: 4 working hours from Thu 16:00, "
        "without Good Friday, the weekend, Easter Monday and 2 h on hold."
    )
    assert explanation(client_of(editor), "B", "2026-05-01T11:00") == "20 working hours from Wed 8 Apr 09:00."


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


def test_a_change_moves_open_orders_and_never_whether_a_finished_one_was_late(office, load):
    load(ORDERS + "late,2026-06-01 09:00,Critical,2026-06-01 14:00\nopen,2026-06-10 09:00,Critical,")
    load(ORDERS + "punctual,2026-06-01 17:00,Critical,2026-06-02 10:00\nquick,2026-06-02 09:00,Low,2026-06-02 10:00")
    load(ORDERS + "last,2026-06-10 10:00,Low,2026-06-10 10:30")
    before = late_ones()
    assert before == {"late": True, "punctual": False, "quick": False}

    load("id,hours\ncritical,8", kind="targets")
    assert standing()["open"] == ("open", "06-10T17:00", 6)
    load("id,hours\noffice,Mon-Sun", kind="calendars")
    command("configure", "orders", "calendar=")
    assert late_ones() == before
    assert standing("2026-06-01T10:00")["late"] == ("open", "06-01T13:00", 3)

    # History that comes afterwards never knew the old targets.
    load(ORDERS + "found,2026-05-04 09:00,Critical,2026-05-04 14:00")
    assert late_ones() == before | {"found": False}
    load("id,hours\ncritical,8", "--correct", kind="targets")
    assert late_ones() == {"late": False, "punctual": True, "quick": False, "found": False}


def test_a_status_with_no_time_is_no_outcome_if_a_targets_deadline_lies_between_two_exports(office, load):
    header = "id,placed_at,Priority,Status\n"
    first = "known,2026-06-08 09:00,Critical,Open\nslow,2026-06-08 09:00,Low,Open\n"
    second = first.replace("Open", "Done") + "new,2026-06-08 11:00,Critical,Done\nlow,2026-06-08 11:00,Low,Done"
    for rows, taken_at in [(first, "08T10:00"), (second, "09T10:00")]:
        load(header + rows, "--mapping=desk", "--when=Status=Done:completed_at", f"--taken-at=2026-06-{taken_at}")
    assert sorted(Order.objects.exclude(unknown_at=None).values_list("reference", flat=True)) == ["known", "new"]
    assert sorted(Order.objects.exclude(completed_at=None).values_list("reference", flat=True)) == ["low", "slow"]


def test_a_deadline_that_comes_later_than_its_order_is_its_own_and_no_new_target_overrides_it(
    load, editor, time_machine
):
    time_machine.move_to(datetime.fromisoformat("2026-06-02T09:00+02:00"))
    load("id,placed_at\ngiven,2026-06-01 09:00\nextended,2026-06-01 09:00")
    load("id,due_at\ngiven,2026-06-05 17:00")
    act(editor, "extend", "extended", days=3)
    time_machine.move_to(datetime.fromisoformat("2026-06-10T09:00+02:00"))
    load("id,completed_at\ngiven,2026-06-04 12:00\nextended,2026-06-04 12:00")
    load("id,placed_at\nlast,2026-06-10 08:00")
    load("id,hours\nall,8", kind="targets")
    assert late_ones() == {"given": False, "extended": False}
    load("id,hours\nall,8", "--correct", kind="targets")
    assert late_ones() == {"given": False, "extended": True}


def test_a_priority_that_comes_with_the_completion_decides_the_target(office, load):
    load(ORDERS + "A,2026-06-01 09:00,Critical,", "--taken-at=2026-06-01T10:00")
    load(ORDERS + "A,2026-06-01 09:00,Low,2026-06-01 17:00\nlast,2026-06-10 09:00,Low,", "--taken-at=2026-06-10T10:00")
    assert late_ones() == {"A": False}
    load(ORDERS + "A,2026-06-01 09:00,Critical,2026-06-01 17:00", "--taken-at=2026-06-10T10:30")
    assert late_ones() == {"A": False}


def test_correcting_the_targets_of_tickets_leaves_finished_orders_alone(office, load):
    load(ORDERS + "A,2026-06-01 09:00,Critical,2026-06-01 14:00")
    load("id,hours\ncritical,8", kind="targets")
    load("id,hours,queue\ndesk,5,tickets", "--correct", kind="targets")
    assert late_ones() == {"A": True}


def test_the_settings_say_what_a_calendar_has_moved_and_an_admin_can_judge_again(office, load, admin, client_of):
    load(ORDERS + "A,2026-06-01 17:00,Critical,2026-06-02 10:00\nB,2026-06-09 17:00,Low,\nC,2026-06-10 09:00,Critical,")
    client, address = client_of(admin), "/admin/orders/ordersettings/1/change/"
    form = form_of(client.get(address), "#ordersettings_form") | {"calendar": ""}
    assert "This moves 1 of 2 open orders: 1 earlier." in client.post(address, form, follow=True).text
    assert late_ones() == {"A": False}
    assert "Judge finished orders again" in client.get("/admin/engine/target/").text
    client.post("/admin/engine/target/judge-again/", {"queue": "orders"})
    assert late_ones() == {"A": True}


def test_targets_that_cannot_apply_are_pointed_out(office, load, admin, client_of):
    load(ORDERS + "A,2026-06-10 09:00,Low,")
    load("id,hours,attribute,value\ncritical,4,Priorty,Critical\nlow,8,Priority,Low", kind="targets")
    page = client_of(admin).get("/admin/engine/target/").text
    assert "no order has an attribute named Priorty" in page
    assert "The target low never applies" in page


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


def test_an_order_that_fits_a_target_only_later_is_scored_by_that_and_no_later_one(load):
    load("id,hours,attribute,value\ncritical,4,Priority,Critical\nlow,40,Priority,Low", kind="targets")
    load(ORDERS + "A,2026-06-08 09:00,,\nB,2026-06-08 09:00,,\nC,2026-06-08 09:00,Critical,")
    events = "A,2026-06-08 09:30,\nA,2026-06-08 10:00,Low\nA,2026-06-09 10:00,Critical\nB,2026-06-08 10:00,None"
    load("order_id,at,Priority\n" + events + "\nC,2026-06-08 10:00,Low", kind="order_events")
    lead_time = timing.as_placed(all_facts(orders), in_working_time=True).lead_time
    np.testing.assert_array_equal(lead_time / 3600, [40, np.nan, 4])


def test_a_dry_run_says_how_many_would_move(office, load, tmp_path, capsys):
    load(ORDERS + "A,2026-06-10 09:00,Critical,\nB,2026-06-10 09:00,Low,\nC,2026-06-10 10:45,Critical,")
    (path := tmp_path / "t.csv").write_text("id,hours\ncritical,1")
    call_command("load", "targets", str(path), "--dry-run")
    assert "This moves 2 of 3 open orders: 2 earlier. It makes 1 overdue." in capsys.readouterr().err
    assert standing()["A"][2] == 2


def test_a_file_gives_the_targets_their_order_and_one_row_keeps_its_place(office, load):
    load(
        'id,hours,attribute,value\ncritical,4,Priority,Critical\nhigh,8,priority,"High, Urgent"\nrest,20,,',
        kind="targets",
    )
    load("id,hours\ncritical,3", kind="targets")
    assert [target.reference for target in Target.objects.all()] == ["critical", "high", "rest"]
    load(ORDERS + "A,2026-06-10 09:00,urgent,")
    assert standing()["A"][2] == 6


def test_an_admin_sees_what_would_move_and_the_change_is_audited(office, load, admin, client_of):
    load(ORDERS + "A,2026-06-10 09:00,High,\nB,2026-06-10 09:00,Low,")
    client = client_of(admin)
    assert listed() == "AB"
    typed = {"reference": "low", "queue": "orders", "attribute": "Priority", "value": "Low", "hours": "3"}
    moves = "This moves 1 of 2 open orders: 1 earlier."
    assert moves in client.post("/admin/engine/target/preview/", typed).text
    assert not Target.objects.filter(reference="low").exists()

    assert moves in client.post("/admin/engine/target/add/", typed, follow=True).text
    assert [target.reference for target in Target.objects.all()] == ["critical", "low", "rest"]
    assert listed() == "BA"
    entry = AuditEntry.objects.get(action="Changed deadlines", actor=admin)
    assert entry.details["effect"] == moves
    assert "That id is taken" in client.post("/admin/engine/target/add/", typed).text

    address = f"/admin/engine/target/{Target.objects.get(reference='low').pk}/delete/"
    assert "This moves 1 of 2 open orders: 1 later." in client.get(address).text
    client.post(address, {"post": "yes"})
    assert listed() == "AB"

    address = f"/admin/engine/calendar/{Calendar.objects.get().pk}/"
    form = form_of(client.get(f"{address}change/"), "#calendar_form") | {"holidays": "2026-06-11"}
    assert "This moves 2 of 2 open orders: 2 later." in client.post(f"{address}change/", form, follow=True).text
    client.post(f"{address}delete/", {"post": "yes"})
    assert Calendar.objects.exists()


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("calendars", "id,hours\nx,Mon-Fry 08:00-18:00", "'Fry' is not a day of the week"),
        ("calendars", "id,hours\nx,08:00-18:00", "names no day"),
        ("calendars", "id,hours\nx,Mon 8-18", "'8-18' is not a span of time"),
        ("calendars", "id,hours\nx,Mon 08:00-25:00", "is not a span of time"),
        ("calendars", "id,hours\nx,Mon 09:00-09:00", "has no length"),
        ("calendars", "id,hours\nx,Mon-Fri 9:00-5:00", "Use the 24-hour clock"),
        ("calendars", "id,zone\nx,Europe/Lundon", "is not a time zone"),
        ("calendars", "id,zone\nx,../../etc/passwd", "is not a time zone"),
        ("calendars", "id,holidays\nx,XX", "No holidays are known for 'XX'"),
        ("calendars", "id,holidays\nx,utils", "No holidays are known"),
        ("calendars", "id,holidays\nx,GB-XYZ", "There are: GB-ENG"),
        ("calendars", "id,holidays\nx,2026-02-30", "does not exist"),
        ("calendars", "id,holidays\nx,24/12/2026", "is not a date"),
        ("targets", "id,hours\nx,0", "from 0.01 to 10,000 hours"),
        ("targets", "id,hours,calendar\nx,4,nowhere", "There is no calendar 'nowhere'"),
        ("targets", "id,hours,queue\nx,4,leads", "must be orders or tickets"),
        ("targets", "id,hours,attribute\nx,4,Priority", "Say which value of Priority"),
        ("assignees", "id,calendar\nx,nowhere", "There is no calendar 'nowhere'"),
    ],
)
def test_what_cannot_be_understood_is_refused_with_its_cause(load, kind, content, cause):
    with pytest.raises(Refusal, match=re.escape(cause)):
        load(content, kind=kind)
    assert not Calendar.objects.exists()
    assert not Target.objects.exists()


def test_a_queue_cannot_be_given_a_calendar_that_does_not_exist(office):
    with pytest.raises(Refusal, match=r"There is no calendar 'ofice'.* There are: office"):
        command("configure", "orders", "calendar=ofice")


@pytest.mark.parametrize(
    "hours",
    [
        "mon–fri 8:00–12:00, 13:00–17:00",
        "Monday,Tuesday,Wed-Fri 08:00-12:00;Mon-Fri 13:00-17:00;",
        "Mon-Fri 08:00-12:00, 13:00-17:00, Sat 09:00-12:00",
        "Sun-Fri 08:00-12:00\nMon-Fri 13:00-17:00",
    ],
)
def test_hours_can_be_written_as_people_write_them(load, hours):
    many_days = ", ".join(f"2026-01-{day:02}" for day in range(1, 29))
    load(
        [{"id": "x", "hours": hours, "holidays": f"de-by, 2026-02-02 00:00:00, {many_days}, 2026-06-11 to 2026-06-12"}],
        kind="calendars",
    )
    load("id,hours,calendar\nall,6,x", kind="targets")
    load(ORDERS + "A,2026-06-09 11:00,,")
    assert standing()["A"] == ("overdue", "06-10T09:00", -2)


def test_a_key_for_orders_cannot_change_the_deadlines_of_tickets(admin):
    api = program(admin, jobs=["orders"])
    assert api.post("/api/v1/targets/", {"id": "x", "hours": 4, "queue": "tickets"}).status_code == 400
    assert api.post("/api/v1/targets/", {"id": "x", "hours": 4}).status_code == 201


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


def without_deadlines():
    rows = history(1500, late_rate=0.3).drop(columns="due_at")
    return rows.assign(Priority=np.where(np.arange(len(rows)) % 3, "Low", "Critical"))


def test_the_model_and_the_replay_go_by_working_time(office, load, api):
    load_orders(without_deadlines())
    version = train().version
    assert version.parameters["plan"]["in_working_time"]
    assert version.figures["held_out"]["auc"] > 0.6

    written = api.post("/api/v1/orders/", {"id": "A", "placed_at": "2026-06-10 10:00", "Priority": "Critical"}).json()
    facts = all_facts(orders)
    [scores] = orders.score(facts, version.parameters, [time.time()])
    assert written["probability"] == pytest.approx(scores.of(np.array([key("A")]), "probability")[0])

    replay = json.loads(command("backtest", "orders", "--at=2026-05-18T00:00", "--days=14", "--json"))
    # Monday 25 May is a bank holiday.
    assert [day[8:] for day in replay["dates"]] == ["18", "19", "20", "21", "22", "26", "27", "28", "29"]


def test_the_model_can_see_that_a_deadline_follows_a_holiday(office):
    random = np.random.default_rng(0)
    placed = pd.Series(pd.date_range("2025-04-01 09:00", "2026-06-01 09:00", freq="B").repeat(6))
    due = placed + pd.offsets.BDay(1)
    holidays = pd.to_datetime(["2025-04-21", "2025-05-05", "2025-05-26", "2025-08-25", "2025-12-26", "2026-01-01"])
    holidays = holidays.append(pd.to_datetime(["2026-04-06", "2026-05-04", "2026-05-25"]))
    follows_one = due.map(lambda day: any(0 <= (day - holiday).days < 5 for holiday in holidays))
    is_late = random.random(len(due)) < np.where(follows_one, 0.7, 0.1)
    completed = due + pd.to_timedelta(np.where(is_late, 1, -0.5), unit="h")
    load_orders(pd.DataFrame({"id": range(len(due)), "placed_at": placed, "due_at": due, "completed_at": completed}))
    model = LateModel.from_json(train().version.parameters)
    facts = all_facts(orders)
    scores = model.score_among(facts, np.ones(len(facts), bool))
    assert scores.columns.probability[follows_one].mean() > 2 * scores.columns.probability[~follows_one].mean()
    [factors] = scores.explain(facts.keys[follows_one][-1:])
    assert factors[0][0] == "Whether its deadline is just after a holiday"


def test_later_holds_and_priorities_do_not_change_an_earlier_ranking(office, load):
    rows = without_deadlines()
    load_orders(rows)
    train()
    at = "2026-06-03T12:00+02:00"
    before = command("rank", "orders", f"--at={at}")
    names = rows["id"][(rows["placed_at"] < "2026-06-03") & (rows["completed_at"] > "2026-06-03T12")]
    assert len(names) > 10
    later = {"at": "2026-06-03T12:30+02:00", "kind": "held", "Priority": "Low"}
    load_orders([{"order_id": name} | later for name in names], kind="order_events")
    assert command("rank", "orders", f"--at={at}") == before


def test_a_model_from_before_the_calendar_scores_as_it_did(load):
    load_orders(history())
    train()
    before = board().probability.sort_index()
    load(OFFICE, kind="calendars")
    command("configure", "orders", "calendar=office")
    assert orders.rescore() == 0
    pd.testing.assert_series_equal(board().probability.sort_index(), before)


def test_an_order_gets_its_first_score_with_its_first_deadline(load, api, editor):
    load_orders(history())
    train()
    for name in "ABC":
        assert api.post("/api/v1/orders/", {"id": name, "placed_at": "2026-06-10 10:00"}).json()["probability"] is None
    assert not orders.has_stale_scores()
    assert api.post("/api/v1/orders/", {"id": "A", "due_at": "2026-06-12"}).json()["probability"] > 0
    act(editor, "extend", "B", hours=48)
    assert board().probability["B"] > 0
    load("id,hours\nall,48", kind="targets")
    assert board().probability["C"] > 0
