"""The short cuts that busy installations rely on give the same results as the long way."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from intake.kinds import kinds
from intake.selectors import source_named
from intake.storing.rows import check_rows, write_rows
from queueing.orders.models import Order
from queueing.orders.queue import orders
from tests.helpers import act, finish, hours, move, order

pytestmark = pytest.mark.django_db


def test_a_request_is_compared_again_if_its_order_changed_after_the_check(six_orders, editor):
    kind = kinds["orders"]
    checked = check_rows(kind, source_named(kind, ""), [{"id": "A", "accepted_at": hours(-2)}])
    act(editor, "complete", "A")
    write_rows(checked)
    stored = Order.objects.get(reference="A")
    assert stored.accepted_at < stored.completed_at


def test_two_requests_that_both_found_an_order_new_store_it_once(six_orders):
    kind = kinds["orders"]
    row = {name: value for name, value in order("G").items() if value}
    for checked in [check_rows(kind, source_named(kind, ""), [row]) for _ in range(2)]:
        write_rows(checked)
    assert Order.objects.filter(reference="G").count() == 1


def test_a_shared_drawing_never_takes_anybody_back_and_lasts_a_second(six_orders, editor, client_of, time_machine):
    def poll(stamp):
        page = BeautifulSoup(desk.get("/orders/", headers={"Board-Stamp": str(stamp)}).text, "html.parser")
        return "".join(link.text for link in page.select(".reference"))

    time_machine.move_to(timezone.now(), tick=False)
    desk, first = client_of(editor), orders.live.stamp()
    finish("A")
    assert poll(first) == "BCDEF"
    move(editor, "F", "above", "B")
    assert poll(orders.live.stamp()) == ""
    assert poll(first) == "BCDEF"
    time_machine.move_to(timezone.now() + timedelta(seconds=1), tick=False)
    assert poll(first) == "FBCDE"
    finish("B")
    assert poll("none") == "FCDE"


def test_a_poll_is_empty_if_the_change_is_not_on_its_page(six_orders, editor, client_of, time_machine):
    def poll(last):
        time_machine.move_to(timezone.now() + timedelta(seconds=1), tick=False)
        return desk.get("/orders/?q=word", headers={name: last[name] for name in ("Board-Stamp", "Board-Digest")})

    time_machine.move_to(timezone.now() + timedelta(minutes=30), tick=False)
    desk = client_of(editor)
    shown = poll({"Board-Stamp": "none", "Board-Digest": ""})
    act(editor, "take", "B")
    unchanged = poll(shown)
    assert (unchanged.status_code, unchanged["Board-Stamp"]) == (204, str(orders.live.stamp()))
    act(editor, "take", "A")
    assert "Day editor is on it" in poll(unchanged).text
