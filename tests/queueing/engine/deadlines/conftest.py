import time

import pytest

from queueing.orders.models import Order
from queueing.orders.queue import orders
from tests.helpers import all_facts, command, csv_rows

ORDERS = "id,placed_at,Priority,completed_at\n"
OFFICE = 'id,hours,holidays\noffice,Mon-Fri 08:00-18:00,"GB-ENG, 2026-12-24"\n'
TARGETS = "id,hours,attribute,value\ncritical,4,Priority,Critical\nrest,20,,\n"


@pytest.fixture
def office(load):
    """Open from 08:00 to 18:00 on weekdays. Critical orders have 4 hours, and the others 20."""
    load(OFFICE, kind="calendars")
    command("configure", "orders", "calendar=office")
    load(TARGETS, kind="targets")


def standing(at=None, queue="orders"):
    """By id: the tab, the deadline by the site's clock, and the hours left. Now is Wed 10 June 2026, 11:00."""
    rows = csv_rows(command("rank", queue, *([f"--at={at}"] if at else [])))
    return {
        row["id"]: (row["tab"], row["due_at"][5:16], round(float(row["hours_left"]), 1) if row["hours_left"] else None)
        for row in rows
    }


def late_ones():
    items = orders.as_judged(all_facts(orders), time.time())
    outcomes = orders.outcomes(items.frame, time.time())
    return {Order.objects.get(pk=pk).reference: bool(late) for pk, late in outcomes.items()}
