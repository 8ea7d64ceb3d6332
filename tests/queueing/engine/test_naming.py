import pytest

from queueing.engine import naming
from queueing.orders.queue import orders
from queueing.tickets.queue import tickets
from tests.helpers import hours, load_events, load_orders, order

pytestmark = pytest.mark.django_db


def sentences(queue):
    names = naming.names_of(queue, queue.schema.items.values_list("pk", flat=True))
    return [name.in_a_sentence(queue.noun) for name in names.values()]


def test_an_item_goes_by_its_latest_title_or_else_its_customer_or_else_its_id():
    load_orders([order("A", title="Draft", customer="Acme"), order("B", customer="Acme"), order("C")])
    load_events({"order_id": "A", "at": hours(-0.5), "title": "Thesis"})
    assert sentences(orders) == ["Thesis (order A)", "Acme (order B)", "Order C"]


def test_a_tickets_own_column_names_its_customer():
    load_orders([{"id": "7", "opened_at": hours(-1), "customer": "Acme"}], "tickets")
    assert sentences(tickets) == ["Acme (ticket 7)"]
