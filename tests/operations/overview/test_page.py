import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from accounts.models import Role, User
from operations.overview.ahead.workload import working_hours
from operations.overview.page import Overview, headline
from queueing.engine.ranking.filters import Span
from queueing.engine.teams.scope import Scope
from queueing.engine.worktime.calendars import calendar_of
from queueing.orders.queue import orders
from queueing.orders.risk.forecast import Forecast
from queueing.orders.staffing.staff import Person
from tests.helpers import act, command, csv_rows, hours, load_orders, order
from tests.operations.overview.conftest import set_risks, words

pytestmark = pytest.mark.django_db


def listed_by(read, address):
    """The ids in every tab of a board, and the count that it states."""
    board = read(address)
    tabs = [f"/orders/{tab['href']}" for tab in board.select("#tabs > a")]
    ids = [words(link) for tab in tabs for link in read(tab).select("#rows .reference")]
    stated = board.select_one("#spans strong")
    assert board.select("#rows > tr")
    return ids, int(words(stated).split()[0])


def rows_of(page, selector):
    return [[words(cell) for cell in row.select("th, td:not(.bars)")] for row in page.select(f"{selector} tbody tr")]


@pytest.mark.parametrize(
    ("due", "said", "expected"),
    [
        (520, (41.3, 30, 55), "About 41 of the 520 orders due this week will be late (30 to 55)."),
        (9, (0.4, 0, 2), "Probably none of the 9 orders due this week will be late (perhaps up to 2)."),
        (9, (0.04, 0, 0), "Probably none of the 9 orders due this week will be late."),
        (1, (0.3, 0, 1), "One order is due this week. Its chance of being late is 30%."),
        (1200, None, "1,200 orders are due this week."),
        (0, (0, 0, 0), "No open order is due this week."),
    ],
)
def test_the_headline(due, said, expected):
    assert headline(due, said and Forecast(due, *said)) == expected


def test_it_leads_with_what_the_command_says(model, read):
    load_orders(order(f"N{n}", due=n * 3, **{"kind of job": "slow"}) for n in range(1, 70))
    [said] = csv_rows(command("forecast", "orders"))
    late = round(float(said["expected_late"]))
    expected = f"About {late} of the 56 orders due this week will be late ({said['low']} to {said['high']})."
    assert words(read().h1) == expected


def test_every_figure_links_to_a_board_with_just_its_orders(model, read, editor, time_machine):
    time_machine.move_to(timezone.now().replace(microsecond=0), tick=False)
    formats = ["PDF", "pdf", "Word & more", "", "(None)"]
    people = ["E1", "Ann", "", "Stranger"]
    load_orders([{"id": "E1", "name": "Ann"}], kind="assignees")
    load_orders(
        order(f"N{n}", placed=-30, due=n * 7 - 14, format=formats[n % 5], assignee=people[n % 4], pages=n or "many")
        for n in range(30)
    )
    act(editor, "snooze", "N0", "N5", "N6", hours=2)
    act(editor, "hold", "N20", text="No stock")

    page = read("/overview/?by=format")
    ids, stated = listed_by(read, page.select_one("#due")["href"])
    assert (sorted(ids), stated) == (sorted(f"N{n}" for n in range(2, 27)), 25)
    assert words(page.select_one("#overdue")) == "2"
    assert listed_by(read, page.select_one("#overdue")["href"]) == (["N0", "N1"], 2)

    figures = [(day["href"], int(re.search(r"(\d+) due", words(day))[1])) for day in page.select("#days a[href]")]
    assert sum(count for _, count in figures) == 25
    tables = [page.select("#parts tbody tr"), read("/overview/?by=pages").select("#parts tbody tr")]
    for rows in [*tables, page.select("#people tbody tr")]:
        figures += [(row.a["href"], int(words(row.select_one(".number")))) for row in rows]
    assert words(page.select_one("#on-hold")) == "1"
    assert listed_by(read, page.select_one("#on-hold")["href"]) == (["N20"], 1)
    figures.append((page.select_one("#unassigned")["href"], 7))
    assert [len(rows) for rows in tables] == [3, 5]
    for address, count in figures:
        ids, stated = listed_by(read, address)
        assert len(ids) == stated == count, address

    ann = next(row for row in page.select("#people tbody tr") if row.a.text == "Ann").select("a")[-1]
    ids, stated = listed_by(read, ann["href"])
    assert len(ids) == stated == int(ann.text) == 16


def test_a_day_runs_from_midnight_to_midnight_in_the_sites_zone_when_the_clocks_change(time_machine):
    time_machine.move_to(datetime(2026, 10, 23, 12, tzinfo=UTC))
    due = ["2026-10-24T23:59:59+02:00", "2026-10-25T00:00:00+02:00", "2026-10-25T23:59:59+01:00", "2026-10-26"]
    load_orders(order(f"N{n}") | {"due_at": at} for n, at in enumerate(due))
    counts = {day.day: part.count for day, part in Overview(Scope(orders)).days.items()}
    assert counts == {23: 0, 24: 1, 25: 2, 26: 1, 27: 0, 28: 0, 29: 0}


@pytest.mark.parametrize("query", ["due_from=soon", "due_before=0001-01-01", "from.words=nan", "under.=x"])
def test_the_board_leaves_out_a_span_that_makes_no_sense(six_orders, read, query):
    board = read(f"/orders/?{query}")
    assert (len(board.select("#rows > tr")), board.select("#spans")) == (6, [])


def test_the_riskiest_come_first_and_open_on_the_board(model, read, monkeypatch):
    set_risks(monkeypatch, {"B": 0.9, "C": 0.5, "later": 0.95})
    load_orders([order("A", team="x"), order("B", team="y"), order("C", team="x"), order("later", due=200)])
    page = read("/overview/?by=team")
    assert [(row[0][0], row[2]) for row in rows_of(page, "#riskiest")] == [("B", "90%"), ("C", "50%"), ("A", "10%")]
    assert [(row[0], row[1], row[2][:3], row[3]) for row in rows_of(page, "#parts")] == [
        ("y", "1", "0.9", "90%"),
        ("x", "2", "0.6", "30%"),
    ]
    assert words(read(page.select_one("#riskiest a")["href"]).select_one("#rows .chosen .reference")) == "B"


def test_orders_that_the_trial_holds_out_count_and_show_no_risk(model, read, monkeypatch, time_machine):
    command("configure", "orders", "holdout_share=0.5")
    time_machine.shift(timedelta(hours=2))
    load_orders(order(f"N{n}", code=f"code {n}") for n in range(20))
    set_risks(monkeypatch, {f"N{n}": 0.5 for n in range(20)})
    page = read("/overview/?by=code&all=by")
    state = Overview(Scope(orders)).outlook.orders.state
    held_out = set(state.reference[state.in_holdout])
    assert 3 < len(held_out) < 17
    assert words(page.h1).startswith("About 10 of the 20")
    assert held_out.isdisjoint(link.text for link in page.select("#riskiest a"))
    hidden = {f"N{row[0].split()[1]}" for row in rows_of(page, "#parts") if row[2:] == ["In the trial", ""]}
    assert hidden == held_out

    load_orders([{"id": f"N{n}", "kind": "all"} for n in range(20)])
    set_risks(monkeypatch, {f"N{n}": 0.9 if f"N{n}" in held_out else 0.2 for n in range(20)})
    assert rows_of(read("/overview/?by=kind"), "#parts")[0][-1] == "20%"


def test_people_who_may_need_help_come_first(read):
    roster = [
        {"id": "fine", "capacity": 5, "available_from": "09:00", "available_until": "17:00"},
        {"id": "full", "capacity": 1},
        {"id": "gone", "capacity": 9, "available_until": "2026-06-09"},
        {"id": "free", "capacity": 4},
    ]
    load_orders(roster, kind="assignees")
    load_orders(order(f"D{n}", placed=-900, completed=-24 * 7 * n - 1, assignee="slow") for n in range(5))
    names = ["fine"] * 3 + ["full"] * 2 + ["gone"] + ["slow"] * 5
    load_orders(order(f"N{n}", assignee=name) for n, name in enumerate(names))
    page = read()
    assert rows_of(page, "#people") == [
        ["slow More than usual", "5", "1.0", "Any", "5"],
        ["full Over capacity", "2", "0", "Any", "2 of 1"],
        ["gone Not at work", "1", "0", "0", "1 of 9"],
        ["fine", "3", "0", "56", "3 of 5"],
    ]
    assert words(page.select_one("#people .lead")).startswith(
        "3 of 4 people with work due may need help. The whole staff has room for 6"
    )


@pytest.mark.parametrize(
    ("start", "end", "shifts", "expected"),
    [
        ("", "", "", None),
        ("", "", "Mon-Fri 09:00-17:00", 40),
        ("12:30", "24:00", "Mon-Fri 09:00-17:00", 22.5),
        ("22:00", "06:00", "", 56),
        ("2026-06-11", "2026-06-12", "Mon-Fri 09:00-17:00", 16),
        ("2026-06-14 20:15:00", "", "", 3.75),
    ],
)
def test_working_hours(start, end, shifts, expected):
    monday = datetime(2026, 6, 8, tzinfo=ZoneInfo("Europe/Berlin"))
    week = Span(monday.timestamp(), (monday + timedelta(weeks=1)).timestamp())
    person = Person("one", available_from=start, available_until=end, calendar=calendar_of("Europe/Berlin", shifts, ""))
    assert working_hours(person, week) == expected


def test_admins_land_on_it_and_duty_editors_may_read_it(admin, editor, client_of):
    assert "Start with a file from your own system" in client_of(admin).get("/").text
    load_orders([order("A")])
    load_orders([{"id": "T", "opened_at": hours(-1)}], kind="tickets")
    assert [client_of(user).get("/").url for user in (admin, editor)] == ["/overview/", "/orders/"]
    as_editor = client_of(editor).get("/overview/").text
    assert "One order is due this week." in as_editor
    assert not re.search("/tickets/|/overview/email/|/admin/", as_editor)
    assert "Overview" not in client_of(User.objects.create_user("s", roles=[Role.SALES])).get("/leads/").text


def test_each_empty_state_says_what_is_so(read, time_machine, load):
    assert words(read().h1) == "No orders yet"

    load_orders([{"id": "T", "opened_at": hours(-1)}], kind="tickets")
    load_orders([{"id": "I", "received_at": hours(-1)}], kind="items")
    page = read()
    assert words(page.h1) == "What is open now"
    lines = [link.text for link in page.select("#jobs a")]
    assert lines == ["1 on the watchlist", "0 over the threshold", "1 item waiting to be checked"]

    load([order("far", due=24 * 30), order("whenever", due=None)])
    page = read()
    assert words(page.h1) == "No open order is due this week."
    assert "The next deadline is on Friday 10 July 2026." in words(page.select_one(".answer"))
    assert "Orders with no deadline are left out." in words(page.select_one(".answer"))
    assert "Train one" in words(page.select_one("#no-model"))
    assert not page.select("#old-data")

    time_machine.shift(timedelta(days=4))
    assert words(read().select_one("#old-data")).startswith("The data stops on Wednesday 10 June 2026")


def test_what_files_say_stays_text(model, read):
    load_orders([order("<b>A</b>", assignee="<b>x</b>", **{"<b>name</b>": "<b>value</b>"})])
    page = read("/overview/?by=<b>name</b>")
    assert page.select("b") == []
    assert rows_of(page, "#parts")[0][0] == "<b>value</b>"
