from datetime import datetime

import pandas as pd
import pytest
from django.utils import timezone

from intake.models import Attribute
from queueing.leads.models import Lead
from queueing.tickets.models import Ticket, TicketEvent
from queueing.tickets.queue import tickets
from tests.helpers import board_of, hours

MAPPING = ["--map=ticket_id=No", "--map=at=Updated", "--map=customer=Caller", "--when=State=Resolved:closed_at"]
MAPPING += ["--when=State=Closed:closed_at", "--when=Hand-offs=>0:escalated_at"]
LOG = pd.DataFrame(
    [
        ("A", "2026-06-01 09:00", "New", 0),
        ("A", "2026-06-03 09:00", "Active", 2),
        ("A", "2026-06-04 09:00", "Resolved", 2),
        ("A", "2026-06-08 09:00", "Closed", 2),
        ("B", "2026-06-01 10:00", "New", 0),
        ("B", "2026-06-02 10:00", "Resolved", 0),
        ("B", "2026-06-05 10:00", "Active", 0),
    ],
    columns=["No", "Updated", "State", "Hand-offs"],
).assign(Caller="Acme", closed_at="2026-06-09 12:00")


def days():
    rows = Ticket.objects.order_by("reference").values_list("opened_at", "escalated_at", "closed_at", "customer")
    return [[getattr(cell, "day", cell) for cell in row] for row in rows]


def open_on(day):
    at = timezone.make_aware(datetime.fromisoformat(f"2026-06-{day:02} 12:00"))
    return "".join(sorted([*board_of(tickets, at=at).index, *board_of(tickets, "escalated", at).index.str.lower()]))


@pytest.mark.parametrize(
    "files",
    [
        [LOG],
        [LOG[::-1]],
        [LOG[LOG.Updated < "2026-06-04"], LOG],
        [own for _, own in LOG.groupby("Updated")],
        [own for _, own in LOG.groupby("Updated")][::-1],
    ],
    ids=["one file", "newest first", "growing", "row by row", "row by row, backwards"],
)
def test_a_log_creates_closes_escalates_and_reopens_its_tickets(load, files):
    for rows in files:
        load(rows, *MAPPING, kind="ticket_events")
    assert days() == [[1, 3, 4, "Acme"], [1, None, None, "Acme"]]
    assert [open_on(day) for day in (1, 2, 3, 4, 5)] == ["AB", "A", "a", "", "B"]
    assert Attribute.objects.get(name="State").known == ""


def test_loading_a_log_again_changes_nothing_and_undoes_no_work(load):
    load(LOG, *MAPPING, kind="ticket_events")
    Ticket.objects.filter(reference="B").update(closed_at=timezone.now())
    before = days(), TicketEvent.objects.count()
    assert load(LOG, *MAPPING, kind="ticket_events") == "0 added, 0 changed, 7 unchanged."
    assert (days(), TicketEvent.objects.count()) == before


def test_a_comment_after_closing_reopens_nothing_and_a_reopening_does(api):
    api.post("/api/v1/tickets/", {"id": "A", "opened_at": hours(-9), "closed_at": hours(-5)})
    events = [
        {"ticket_id": "A", "at": hours(-4 + place), "kind": kind} for place, kind in enumerate(["comment", "Reopened"])
    ]
    assert [api.post("/api/v1/ticket_events/", event).json()["tab"] for event in events] == [None, "open"]


def test_a_lead_is_decided_by_its_first_deciding_row_and_stays_so(load):
    steps = ["Submitted", "Declined", "Called", "Declined"]
    log = [{"lead_id": "A", "at": f"2026-06-0{day}", "kind": kind} for day, kind in enumerate(steps, start=1)]
    load(log, "--when=kind=declined:lost_at", kind="lead_events")
    assert timezone.localtime(Lead.objects.get().lost_at).day == 2


def test_a_mapping_that_was_incomplete_is_mended_by_loading_again(load):
    load(LOG, *MAPPING[:2], "--ignore=closed_at", kind="ticket_events")
    assert load(LOG, *MAPPING, "--map=kind=State", kind="ticket_events") == "0 added, 2 changed, 7 unchanged."
    assert (days(), open_on(3), open_on(5)) == ([[1, 3, 4, "Acme"], [1, None, None, "Acme"]], "a", "B")


def test_a_reopening_and_a_closing_in_one_minute_stay_closed(load):
    again = LOG.tail(1).assign(State="Resolved")
    for rows in (pd.concat([LOG, again]), again.assign(State="Closed", Updated="2026-06-08 10:00")):
        load(rows, *MAPPING, kind="ticket_events")
        assert days()[1] == [1, None, 5, "Acme"]


def test_closing_and_reopening_add_no_updates(load):
    load(LOG, *MAPPING, kind="ticket_events")
    assert board_of(tickets).updates["B"] == 3


def test_a_row_that_a_later_export_fills_in_is_not_added_again(load):
    load(LOG.drop(columns="closed_at"), *MAPPING, kind="ticket_events")
    logged = TicketEvent.objects.filter(origin="log")
    in_the_same_second = pd.DataFrame([{"No": "B", "Updated": "2026-06-05 10:00", "State": "Waiting"}])
    later = pd.concat([LOG.drop(columns="closed_at"), in_the_same_second]).assign(Rating="Good")
    assert load(later, *MAPPING, kind="ticket_events").startswith("1 added, 0 changed, 7 unchanged")
    assert (logged.count(), logged.filter(attributes__Rating="Good").count()) == (8, 1)


def test_a_log_that_comes_again_reopens_nothing_that_closed_within_a_minute(load):
    log = LOG[:3].assign(Updated=["2026-06-01 09:00", "2026-06-04 09:00", "2026-06-04 09:00"])
    for _ in range(2):
        load(log, *MAPPING, kind="ticket_events")
    assert (TicketEvent.objects.count(), Ticket.objects.get().closed_at.day) == (3, 4)
