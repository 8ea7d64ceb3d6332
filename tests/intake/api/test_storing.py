"""A request is one revision, which it stamps on all that it touches."""

import pytest

from intake.kinds import kinds
from intake.storing import revisions
from queueing.orders.models import Order
from queueing.tickets.models import Ticket
from tests.helpers import hours, order

pytestmark = pytest.mark.django_db


def test_a_request_that_changes_nothing_leaves_the_revision_alone(api):
    reopened = {"ticket_id": "T", "at": hours(-1), "kind": "reopened"}
    closed = {"ticket_id": "T", "at": hours(-2), "closed_at": hours(-2)}
    for kind, rows in [("orders", [order("A", colour="red")]), ("ticket_events", [closed, reopened])]:
        api.post(f"/api/v1/{kind}/", rows)
        before = revisions.current(kinds[kind].job)
        assert api.post(f"/api/v1/{kind}/", rows).status_code == 200
        assert revisions.current(kinds[kind].job) == before


def test_a_request_stamps_one_revision_on_all_that_it_touches(api, six_orders):
    before = revisions.current("orders")
    api.post("/api/v1/orders/", [order("G"), {"id": "A", "format": "LaTeX"}])
    assert {item.reference for item in Order.objects.filter(revision=before + 1)} == {"A", "G"}

    before = revisions.current("tickets")
    api.post("/api/v1/ticket_events/", {"ticket_id": "T", "at": hours(-1), "kind": "note"})
    assert Ticket.objects.get().revision == before + 1
