import re
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from accounts.models import AuditEntry
from core.refusal import Refusal
from queueing.engine.actions import moving
from queueing.engine.models import Move
from queueing.engine.ranking.moves import Arrangement
from queueing.orders.queue import orders
from tests.helpers import (
    at_once,
    board,
    finish,
    forget,
    history,
    hours,
    key,
    listed,
    load_events,
    load_orders,
    move,
    order,
    train,
)


def extend(name, due):
    load_events({"order_id": name, "at": hours(0), "due_at": hours(due)})


ITEMS = np.arange(1, 11)
drags = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(lambda drag: drag[0] != drag[1]), min_size=1)


def arranged(ranked, placements):
    ranked = np.array(ranked)
    return ranked[Arrangement(ranked, placements).order(ranked)].tolist()


def dragged(drags):
    """The list as the person saw it after each drag from one position to another, and the moves stored."""
    seen, placements = ITEMS.tolist(), []
    for here, there in drags:
        placement, position = Arrangement(ITEMS, placements).drop(ITEMS, seen[here], seen[there], above=there < here)
        assert position == there
        placements.append(placement)
        seen.insert(there, seen.pop(here))
    return seen, placements


@given(drags)
def test_any_series_of_drags_replays_to_what_the_person_saw(drags):
    seen, placements = dragged(drags)
    assert arranged(ITEMS, placements) == seen


@given(drags, st.permutations(ITEMS.tolist()))
def test_however_the_ranking_changes_the_last_item_moved_keeps_its_side(drags, new_ranking):
    *earlier, last = dragged(drags)[1]
    before, after = arranged(new_ranking, earlier), arranged(new_ranking, [*earlier, last])
    neighbour = (last.ahead_of if last.above else last.behind)[0]
    assert (after.index(last.item) < after.index(neighbour)) == last.above
    assert [item for item in after if item != last.item] == [item for item in before if item != last.item]


@given(drags, st.permutations(range(1, 16)), st.sets(st.integers(1, 15)))
def test_an_arrangement_holds_when_only_items_that_it_never_consulted_come_or_go(drags, ranking, absent):
    placements = dragged(drags)[1]
    whole = np.array(ranking)
    arrangement = Arrangement(whole, placements)
    fewer = whole[~np.isin(whole, list(absent - arrangement.consulted))]
    assert fewer[arrangement.order(fewer)].tolist() == arranged(fewer, placements)
    assert whole[Arrangement(fewer, placements).order(whole)].tolist() == arranged(whole, placements)


def test_hundreds_of_moves_to_one_spot_keep_their_order():
    seen, placements = dragged([(9, 0)] * 203)
    assert arranged(ITEMS, placements) == seen


def test_a_new_order_or_the_passing_of_an_hour_does_not_undo_a_drag(six_orders, editor, time_machine):
    move(editor, "F", "above", "B")
    load_orders([order("N", placed=-20, due=5)])
    time_machine.move_to(timezone.now() + timedelta(hours=1))
    assert listed() == "NAFBCDE"


def test_a_retrain_does_not_undo_a_drag(six_orders, editor):
    move(editor, "F", "above", "A")
    load_orders(history())
    train()
    assert board()["probability"].notna().all()
    assert board()["rank"]["F"] < board()["rank"]["A"]


@pytest.mark.parametrize(("finished", "expected"), [("B", "AFCDE"), ("BCD", "AFE")])
def test_when_the_neighbour_finishes_the_moved_item_does_not_fall_back(six_orders, editor, finished, expected):
    move(editor, "F", "above", "B")
    finish(*finished)
    assert listed() == expected


def test_an_item_moved_down_does_not_bounce_back_when_its_neighbour_finishes(six_orders, editor):
    move(editor, "A", "below", "E")
    finish("E")
    assert listed() == "BCDAF"


def test_a_moved_item_does_not_follow_a_neighbour_that_sinks(six_orders, editor):
    move(editor, "F", "above", "A")
    extend("A", due=900)
    assert listed() == "FBCDEA"


def test_an_item_moved_down_does_not_follow_some_other_row_that_sinks(six_orders, editor):
    move(editor, "A", "below", "D")
    extend("B", due=900)
    assert listed() == "CDAEFB"


@pytest.mark.parametrize(("back_above", "expected"), [("B", "ABCEFD"), ("D", "BCAEFD")])
def test_an_item_moved_back_up_is_free_of_its_earlier_neighbour(six_orders, editor, back_above, expected):
    move(editor, "A", "below", "D")
    move(editor, "A", "above", back_above)
    extend("D", due=900)
    assert listed() == expected


def test_moving_an_item_up_never_holds_it_down(six_orders, editor):
    move(editor, "F", "above", "E")
    extend("F", due=1)
    assert listed() == "FABCDE"


def test_undo_takes_back_one_move_once(six_orders, editor, other_editor):
    move(editor, "F", "above", "D")
    second = move(editor, "F", "above", "A")
    moving.undo(orders, other_editor, second.pk)
    assert listed() == "ABCFDE"
    with pytest.raises(Refusal, match="already been undone"):
        moving.undo(orders, editor, second.pk)
    assert [entry.action for entry in AuditEntry.objects.all()] == ["Undid a move", "Moved", "Moved"]


def test_a_move_expires(editor, time_machine):
    load_orders([order("A", due=100), order("B", due=200)])
    move(editor, "B", "above", "A")
    time_machine.move_to(timezone.now() + timedelta(hours=23))
    assert listed() == "BA"
    time_machine.shift(timedelta(hours=2))
    assert listed() == "AB"


def test_the_past_shows_the_moves_that_were_in_force_then(six_orders, editor):
    before = timezone.now()
    made = move(editor, "F", "above", "A")
    during = timezone.now()
    moving.undo(orders, editor, made.pk)
    assert [listed(at=before), listed(at=during), listed()] == ["ABCDEF", "FABCDE", "ABCDEF"]


@pytest.mark.parametrize(("name", "rank", "expected"), [("E", 2, "AEBCDF"), ("A", 3, "BCADEF"), ("A", 99, "BCDEFA")])
def test_an_item_moves_to_a_given_rank(six_orders, editor, name, rank, expected):
    moving.move_to_rank(orders, editor, key(name), rank, seen={})
    assert listed() == expected


@pytest.mark.parametrize("finished", ["F", "B"])
def test_a_move_that_involves_a_finished_order_is_refused(six_orders, editor, finished):
    finish(finished)
    with pytest.raises(Refusal, match="just left"):
        move(editor, "F", "above", "B")


@pytest.mark.django_db(transaction=True)
def test_two_drops_at_once_and_a_hundred_more_into_one_gap_give_one_stable_order(editor, other_editor):
    names = [f"{number:03}" for number in range(104)]
    load_orders(order(name, placed=-20, due=10 + int(name)) for name in names)
    at_once(lambda: move(editor, "103", "above", "001"), lambda: move(other_editor, "102", "above", "001"))
    first_two = [name for made in Move.objects.all() for name in ("102", "103") if key(name) == made.item]
    for name in names[101:1:-1]:
        move(editor, name, "above", "001")
    expected = ["000", *first_two, *names[101:1:-1], "001"]
    assert board().index.tolist() == expected
    forget(orders)
    assert board(at=timezone.now()).index.tolist() == expected


def test_a_move_that_was_undone_is_marked_in_the_timeline(six_orders, editor, other_editor, client_of):
    moving.undo(orders, other_editor, move(editor, "E", "above", "B").pk)
    page = client_of(editor).get("/orders/", {"item": key("E")}).text
    assert "<del>Moved from 5 to 2</del>" in page
    assert re.search(r"Undone: Moved from 5 to 2\s+<small>[^<]*Night editor", page)
