"""Lists of ids and keys in a query."""

import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from core import bulk
from queueing.engine.live import reading
from queueing.orders.models import Order
from queueing.tickets.models import Ticket, TicketEvent
from queueing.tickets.queue import tickets
from tests.helpers import hours, load_orders, order

pytestmark = pytest.mark.django_db


def test_ids_are_matched_whole_whatever_they_hold():
    odd = ["a,b", "{c}", 'd"e', "f\\g", "h'i", "NULL", "50%s", "Größe", "007"]
    load_orders(order(name) for name in [*odd, "a", "c", "7"])
    found = Order.objects.filter(reference__among=odd).values_list("reference", flat=True)
    assert sorted(found) == sorted(odd)


def test_a_list_can_be_empty_or_very_long(six_orders):
    last = Order.objects.latest("pk").pk
    assert not Order.objects.filter(pk__among=[]).exists()
    assert Order.objects.filter(pk__among=list(range(last, last + 100_000))).count() == 1


def rows_handled(plan):
    removed = sum(count for name, count in plan.items() if name.startswith("Rows Removed"))
    below = sum(map(rows_handled, plan.get("Plans", [])))
    return (plan["Actual Rows"] + removed) * plan["Actual Loops"] + below


def test_each_row_is_read_a_few_times_when_the_statistics_say_that_the_tables_are_empty(api):
    events = [{"ticket_id": f"T{number}", "at": hours(-age), "kind": "note"} for number in range(100) for age in (1, 2)]
    load_orders(events, "ticket_events")
    keys = pd.Index(Ticket.objects.values_list("pk", flat=True))
    is_postgresql = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        if is_postgresql:
            tables = [Ticket._meta.db_table, TicketEvent._meta.db_table]
            cursor.execute("UPDATE pg_class SET reltuples = 0, relpages = 1 WHERE relname = ANY(%s)", [tables])
        with CaptureQueriesContext(connection) as queries:
            facts = reading.facts_among(tickets.schema, "pk", keys.tolist())
            listed = api.get("/api/v1/tickets/T7/").json()
        assert listed["id"] == "T7"
        assert (len(facts.items), len(facts.events)) == (100, 200)
        if is_postgresql:
            for sql in [query["sql"] for query in queries if "tickets_" in query["sql"]]:
                cursor.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}")
                assert rows_handled(cursor.fetchone()[0][0]["Plan"]) < 5 * len(events)


def test_postgresql_knows_the_size_of_a_large_load_at_once(monkeypatch):
    monkeypatch.setattr(bulk, "CHUNK", 100)
    events = [{"ticket_id": f"T{number}", "at": hours(-age), "kind": "note"} for number in range(70) for age in (1, 2)]
    load_orders(events, "ticket_events")
    assert TicketEvent.objects.count() == 140
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for model, rows in [(Ticket, 70), (TicketEvent, 140)]:
                cursor.execute("SELECT reltuples FROM pg_class WHERE relname = %s", [model._meta.db_table])
                assert cursor.fetchone() == (rows,)
