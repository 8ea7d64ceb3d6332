"""The short cuts that busy installations rely on give the same results as the long way."""

from datetime import timedelta

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from intake.kinds import kinds
from intake.selectors import source_named
from intake.storing.rows import check_rows, write_rows
from queueing.engine import selectors
from queueing.orders.models import Order
from queueing.orders.queue import orders
from scoring.registry.selectors import published
from tests.helpers import act, finish, history, hours, load_orders, move, order, train

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("placed", [-1, -24 * 20])
def test_a_new_order_gets_the_score_that_the_whole_history_gives(placed):
    past = history(3000, days=500)
    # Finished long ago, but judged only lately.
    past.loc[::5, "due_at"] = (pd.to_datetime(past["due_at"][::5]) + pd.Timedelta(days=150)).map(pd.Timestamp.isoformat)
    load_orders(past)
    train()
    del orders.history
    load_orders([order("new", placed=placed, due=40, **{"kind of job": "slow"})])
    assert ("history" in vars(orders)) == (placed < -48)
    new = Order.objects.get(reference="new")
    [scores] = orders.score(orders.history.facts(), published(orders).parameters, [timezone.now().timestamp()])
    assert new.probability == pytest.approx(scores.probability[new.pk], rel=1e-9)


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
    desk, first = client_of(editor), selectors.stamp(orders)
    finish("A")
    assert poll(first) == "BCDEF"
    move(editor, "F", "above", "B")
    assert poll(selectors.stamp(orders)) == ""
    assert poll(first) == "BCDEF"
    time_machine.move_to(timezone.now() + timedelta(seconds=1), tick=False)
    assert poll(first) == "FBCDE"
    finish("B")
    assert poll("none") == "FCDE"
