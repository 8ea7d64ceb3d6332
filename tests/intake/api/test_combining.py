"""Requests that are written together get the answers that they would get alone."""

import time
from functools import partial
from unittest.mock import Mock

import pytest

from intake.api import combining
from queueing.engine import selectors
from queueing.orders.models import Order, OrderEvent
from tests.helpers import at_once, hours, order

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def together(api, monkeypatch):
    """Sends requests so that all are waiting when the first is written. It returns answers and group sizes."""

    def post(row):
        return api.post(f"/api/v1/{'order_events' if 'order_id' in row else 'orders'}/", row)

    def send(*rows, waiting=None):
        def when_all_wait(line, own):
            deadline = time.monotonic() + 20
            while not sizes and len(line.waiting) < (waiting or len(rows)) and not line.is_busy:
                assert time.monotonic() < deadline
                time.sleep(0.01)
            group = next_group(line, own)
            sizes.extend([len(group)] * bool(group))
            return group

        sizes = []
        monkeypatch.setattr(combining, "_next_group", when_all_wait)
        return at_once(*(partial(post, row) for row in rows)), sizes

    next_group = combining._next_group
    return send


def test_each_gets_its_own_answer_and_status(six_orders, together):
    answers, sizes = together(order("G", colour="red"), {"id": "A", "completed_at": hours(0)}, order("H"))
    assert sizes == [3]
    assert [(own.status_code, own.json()["id"]) for own in answers] == [(201, "G"), (200, "A"), (201, "H")]
    assert [own.json()["attributes"].get("colour") for own in answers] == ["red", None, None]
    assert [own.json()["rank"] is None for own in answers] == [False, True, False]


def test_orders_and_events_share_one_ranking(six_orders, together, monkeypatch):
    rankings = Mock(wraps=selectors.stand)
    monkeypatch.setattr(selectors, "stand", rankings)
    (new, event), sizes = together(order("G"), {"order_id": "A", "at": hours(0), "kind": "declined"})
    assert (sizes, rankings.call_count) == ([2], 1)
    assert (new.status_code, new.json()["id"], event.status_code, event.json()["order_id"]) == (201, "G", 201, "A")
    assert new.json()["rank"] != event.json()["rank"]


def test_a_bad_event_keeps_no_order_out(six_orders, together):
    answers, _ = together({"order_id": "Z", "at": hours(0), "kind": "declined"}, order("G"))
    assert [own.status_code for own in answers] == [400, 201]


def test_a_bad_request_takes_no_other_with_it(together):
    answers, _ = together(order("G"), order("H", due=-5))
    assert [own.status_code for own in answers] == [201, 400]
    assert (answers[1].json()["problems"][0]["row"], Order.objects.get().reference) == (1, "G")


def test_two_changes_to_one_order_both_count(six_orders, together):
    _, sizes = together({"id": "A", "accepted_at": hours(-2)}, {"id": "A", "completed_at": hours(-1)})
    stored = Order.objects.get(reference="A")
    assert (sizes, stored.accepted_at < stored.completed_at) == ([1, 1], True)


def test_an_event_that_is_sent_twice_is_stored_once(six_orders, together):
    event = {"order_id": "A", "at": hours(0), "kind": "declined"}
    answers, _ = together(event, event, event | {"order_id": "B"})
    assert (sorted(own.status_code for own in answers), OrderEvent.objects.count()) == ([200, 201, 201], 2)


def test_one_requests_date_never_settles_anothers(together):
    rows = [order("G") | {"placed_at": "25/03/2026"}, order("H") | {"placed_at": "04/03/2026"}, order("I")]
    answers, sizes = together(*rows, waiting=1)
    assert ([own.status_code for own in answers], sizes) == ([201, 400, 201], [1])
