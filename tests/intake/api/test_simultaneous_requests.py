"""Requests that arrive together each get the answer that they would get alone, and none is lost."""

from functools import partial

import pytest

from queueing.orders.models import Order, OrderEvent
from queueing.tickets.models import Ticket, TicketEvent
from tests.helpers import at_once, hours, order

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def together(api):
    def send(kind, *rows):
        return at_once(*(partial(api.post, f"/api/v1/{kind}/", row) for row in rows))

    return send


def statuses(answers):
    return [answer.status_code for answer in answers]


def test_each_gets_its_own_answer_and_status(six_orders, together):
    rows = [order("G", colour="red"), {"id": "A", "completed_at": hours(0)}, order("H", size="XL")]
    answers = together("orders", *rows)
    assert statuses(answers) == [201, 200, 201]
    bodies = [answer.json() for answer in answers]
    assert [body["id"] for body in bodies] == ["G", "A", "H"]
    assert [body["attributes"].get("colour") for body in bodies] == ["red", None, None]
    assert [body["rank"] is None for body in bodies] == [False, True, False]


def test_a_bad_request_takes_no_other_with_it(together):
    assert statuses(together("orders", order("G"), order("H", due=-5))) == [201, 400]
    assert Order.objects.get().reference == "G"


def test_an_order_that_is_sent_several_times_is_added_once(together):
    assert sorted(statuses(together("orders", *[order("G")] * 4))) == [200, 200, 200, 201]


def test_changes_to_one_order_all_count(six_orders, together, api):
    changes = [{"accepted_at": hours(-2)}, {"completed_at": hours(-1)}, {"format": "LaTeX"}, {"size": "XL"}]
    assert statuses(together("orders", *({"id": "A"} | change for change in changes))) == [200] * 4
    stored = Order.objects.get(reference="A")
    assert stored.accepted_at < stored.completed_at
    assert api.get("/api/v1/orders/A/").json()["attributes"] == {"format": "LaTeX", "size": "XL"}


def test_an_event_that_is_sent_twice_is_stored_once(six_orders, together):
    event = {"order_id": "A", "at": hours(0), "kind": "declined"}
    answers = together("order_events", event, event, event | {"order_id": "B"})
    assert sorted(statuses(answers)) == [200, 201, 201]
    assert OrderEvent.objects.count() == 2


def test_the_first_events_of_a_ticket_make_one_ticket(together):
    events = [{"ticket_id": "T", "at": hours(-1), "kind": kind} for kind in ("opened", "note", "call")]
    assert statuses(together("ticket_events", *events)) == [201] * 3
    assert Ticket.objects.count() == 1
    assert TicketEvent.objects.count() == 3
