"""A poll reuses a page's rows, and must show the same as a page that is drawn afresh."""

from datetime import timedelta
from unittest.mock import patch

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from queueing.engine.actions import acting, moving
from queueing.engine.board import page
from queueing.orders.queue import orders
from tests.helpers import act, finish, key, load_orders, order

pytestmark = pytest.mark.django_db


@pytest.fixture
def rows(editor, client_of, time_machine):
    """As a poll gives them a little later, and as the whole page does."""
    time_machine.move_to(timezone.now().replace(second=0), tick=False)
    load_orders(order(f"N{number:03}", due=100 + number) for number in range(400))
    desk = client_of(editor)

    def drawn(query="", **headers):
        return str(BeautifulSoup(desk.get(f"/orders/?{query}", headers=headers).text, "html.parser").find(id="rows"))

    def both(query=""):
        time_machine.shift(timedelta(seconds=1.1))
        return drawn(query, board_stamp="0-0-0"), drawn(query)

    return both


@pytest.mark.parametrize("query", ["", "page=2"])
def test_every_change_to_a_page_reaches_its_poll(rows, editor, query):
    name, other = ("N060", "N055") if query else ("N010", "N005")
    noted = []
    changes = [
        lambda: noted.extend(act(editor, "note", name, text="Chased")),
        lambda: acting.undo(orders, editor, [noted[0].action.pk]),
        lambda: act(editor, "take", name),
        lambda: act(editor, "assign", name, text="A supplier"),
        lambda: moving.move_beside(orders, editor, key(name), key(other), "above", seen={}),
        lambda: finish("N000"),
    ]
    before, _ = rows(query)
    for change in changes:
        change()
        polled, afresh = rows(query)
        assert polled == afresh != before
        before = polled


def test_a_change_further_down_draws_no_row_for_a_poll(rows):
    rows()
    finish("N300")
    with patch.object(page, "rows_of", wraps=page.rows_of) as drawing:
        polled, afresh = rows()
    assert (polled, drawing.call_count) == (afresh, 1)
