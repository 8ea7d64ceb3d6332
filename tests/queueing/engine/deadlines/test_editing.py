import re
from datetime import datetime

import pytest
from django.core.management import call_command

from accounts.models import AuditEntry
from core.refusal import Refusal
from queueing.engine.deadlines.models import Calendar, Target
from tests.helpers import (
    act,
    command,
    form_of,
    listed,
    program,
)
from tests.queueing.engine.deadlines.conftest import ORDERS, late_ones, standing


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
    assert "Apply to finished orders" in client.get("/admin/engine/target/").text
    client.post("/admin/engine/target/judge-again/", {"queue": "orders"})
    assert late_ones() == {"A": True}


def test_targets_that_cannot_apply_are_pointed_out(office, load, admin, client_of):
    load(ORDERS + "A,2026-06-10 09:00,Low,")
    load("id,hours,attribute,value\ncritical,4,Priorty,Critical\nlow,8,Priority,Low", kind="targets")
    page = client_of(admin).get("/admin/engine/target/").text
    assert "no order has an attribute named Priorty" in page
    assert "The target low never applies" in page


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
    assert "That name is taken" in client.post("/admin/engine/target/add/", typed).text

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


def test_a_change_of_the_sites_zone_changes_no_verdict(office, load, settings):
    load(ORDERS + "A,2026-06-01 06:00,Critical,2026-06-01 12:30\nlast,2026-06-10 10:00,Low,")
    assert late_ones() == {"A": True}
    settings.TIME_ZONE = "Europe/London"
    load("id,hours\nrest,30", kind="targets")
    load("id,hours\ncritical,4", "--correct", kind="targets")
    assert late_ones() == {"A": True}
    assert Calendar.objects.get().zone == "Europe/Berlin"


@pytest.mark.parametrize("queue", ["orders", "tickets"])
def test_a_form_that_its_link_has_filled_in_saves_what_it_shows(admin, client_of, queue):
    client, address = client_of(admin), "/admin/engine/target/add/?queue=orders"
    form = form_of(client.get(address), "#target_form") | {"reference": "All", "hours": "24", "queue": queue}
    client.post(address, form)
    assert Target.objects.get().queue == queue
