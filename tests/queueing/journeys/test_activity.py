"""Changing who has an item is no activity."""

from types import SimpleNamespace

import pytest

from queueing.engine.actions import acting
from queueing.engine.actions.acts import ASSIGN, HAND_OVER, LET_GO, NOTE, TAKE, UNASSIGN, Answer
from queueing.engine.ranking.factors import FACT, Factor
from queueing.leads.queue import leads
from queueing.tickets.queue import tickets
from tests.helpers import board_of, hours, load_orders, person

pytestmark = pytest.mark.django_db


def activity(queue):
    row = board_of(queue).loc["A"]
    return row.updates, round(row.silence / 3600)


@pytest.mark.parametrize("queue", [tickets, leads])
def test_passing_an_item_around_on_the_board_ends_no_silence(queue, admin):
    load_orders([{"id": "A", queue.schema.opened: hours(-50)}], queue.name)
    key = queue.schema.items.get().pk
    colleague = person("ben", queue.role)
    for what, answer in [
        (ASSIGN, Answer(text="Ana")),
        (UNASSIGN, Answer()),
        (NOTE, Answer(text="Rang twice")),
        (TAKE, Answer()),
        (LET_GO, Answer()),
        (HAND_OVER, Answer(text="Yours", to=colleague)),
    ]:
        acting.act(queue, admin, what, [key], answer)
        assert activity(queue) == (0, 50), what.key


def test_nor_does_a_new_assignee_in_an_export(load):
    for assignee in ("Ana", "Ben"):
        load([{"id": "A", "opened_at": hours(-50), "assignee": assignee, "level": "1"}], kind="tickets")
    assert (board_of(tickets).assignee["A"], activity(tickets)) == ("Ben", (0, 50))


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ({"assignee": "Ben", "level": "1"}, (1, 20)),
        ({"assignee": "Ben", "kind": "Reassigned"}, (1, 20)),
        ({"assignee": "Ben", "level": "2"}, (2, 5)),
        ({"assignee": "Ben", "kind": "reply"}, (2, 5)),
        ({"assignee": "Ana", "level": "1"}, (2, 5)),
    ],
)
def test_a_row_of_a_log_counts_unless_the_assignee_is_all_that_it_changes(event, expected):
    load_orders([{"id": "A", "opened_at": hours(-50)}], "tickets")
    load_orders([{"ticket_id": "A", "at": hours(-20), "assignee": "Ana", "level": "1"}], "ticket_events")
    load_orders([{"ticket_id": "A", "at": hours(-5)} | event], "ticket_events")
    assert activity(tickets) == expected


def test_a_models_count_of_updates_is_no_reason_once_it_has_a_reassignment_in_it():
    factors = [Factor("1 update so far", 0.5, FACT, "updates/so far")]
    causes = tickets.signals["risk"].causes
    assert list(causes(SimpleNamespace(reassignments=0), factors)) == [("1 update so far", 0.5)]
    assert list(causes(SimpleNamespace(reassignments=1), factors)) == []
