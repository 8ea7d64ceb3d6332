from datetime import timedelta

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from queueing.engine import wording
from queueing.engine.board.detail import tenths_that_add_up
from queueing.engine.models import Move
from queueing.orders.queue import orders
from tests.helpers import (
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


@pytest.fixture
def desk(editor, client_of):
    return client_of(editor)


def page(desk, **query):
    response = desk.get("/orders/", query)
    assert response.status_code == 200
    return BeautifulSoup(response.text, "html.parser")


def shown(desk, **query):
    return [link.text for link in page(desk, **query).select("#rows .reference")]


def drop(desk, name, side, neighbour, **query):
    seen = page(desk, **query).select_one("#live")["data-seen"]
    return desk.post("/orders/moves/", {"item": key(name), "side": side, "neighbour": key(neighbour), "seen": seen})


def ago(count):
    return f"{timezone.localtime() - timedelta(hours=count):%Y-%m-%dT%H:%M%z}"


def test_a_drag_under_a_filter_holds_and_hidden_rows_keep_their_order(six_orders, desk):
    only_pdf = {"is.format": "PDF"}
    assert drop(desk, "F", "above", "D", **only_pdf).json()["message"] == "Order F is now number 4."
    assert (shown(desk, **only_pdf), listed()) == (["B", "F", "D"], "ABCFDE")


def test_a_move_is_stored_with_the_ranking_that_the_person_saw(six_orders, desk):
    drop(desk, "F", "above", "B", q="pdf")
    seen = Move.objects.get().seen
    assert [(row["reference"], row["rank"]) for row in seen["rows"]] == [("B", 2), ("D", 4), ("F", 6)]
    assert seen["filters"]["search"] == "pdf"


def test_a_moved_row_says_who_moved_it(six_orders, desk, other_editor):
    move(other_editor, "F", "above", "A")
    assert "Moved up by Night editor" in page(desk).select_one("#rows tr").text
    assert shown(desk, view="moved") == ["F"]


def test_a_drag_on_page_two_leaves_page_one_alone(desk):
    names = [f"{number:03}" for number in range(70)]
    load_orders(order(name, due=10 + int(name)) for name in names)
    drop(desk, "060", "above", "050", page=2)
    assert shown(desk) == names[:50]
    assert shown(desk, page=2) == ["060", *names[50:60], *names[61:]]


@pytest.mark.parametrize("fields", [{"seen": "forged"}, {"item": "9" * 30}, {"side": ""}, {"rank": 0}])
def test_a_malformed_move_is_refused_in_words(six_orders, desk, fields):
    good = {"item": key("F"), "neighbour": key("A"), "side": "above", "seen": page(desk).find(id="live")["data-seen"]}
    response = desk.post("/orders/moves/", good | fields)
    assert (response.status_code, Move.objects.count()) == (409, 0)
    assert response.json()["message"].endswith(".")


def test_search_finds_every_word_in_the_id_or_any_attribute(six_orders, desk):
    load_orders([order("X-17", format="PDF", assignee="Desk 4")])
    assert [shown(desk, q=words) for words in ("x-1", "pdf desk", "pdf word", "(")] == [["X-17"], ["X-17"], [], []]


def test_a_poll_gets_nothing_until_something_changes(six_orders, desk, time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    stamp = {"Board-Stamp": page(desk).find(id="live")["data-stamp"]}
    assert desk.get("/orders/", headers=stamp).status_code == 204
    finish("A")
    assert 'title="B"' in desk.get("/orders/", headers=stamp).text


def test_with_no_model_an_order_reads_not_scored(six_orders, desk):
    assert {cell.text for cell in page(desk).select("#rows .risk")} == {"Not scored"}
    assert "ranked by rules alone" in page(desk).text


@pytest.mark.parametrize(("probability", "words"), [(0, "<1%"), (0.026, "3%"), (0.99999, ">99%")])
def test_a_chance_is_never_shown_as_certain(probability, words):
    assert wording.chance(probability) == words


def test_the_listed_contributions_add_up_to_the_priority(desk):
    load_orders(history())
    load_orders([order("A", placed=-30, due=18)])
    train()
    *parts, total = (float(cell.text) for cell in page(desk, item=key("A")).select("#contributions .number"))
    assert len(parts) == 6
    assert sum(parts) == pytest.approx(total)
    assert total == pytest.approx(board().priority["A"], abs=0.1)


@given(st.lists(st.floats(-100, 100), max_size=12))
def test_rounded_parts_always_add_up_to_the_rounded_total(parts):
    rounded = tenths_that_add_up(np.array(parts))
    assert rounded.sum() == pytest.approx(sum(parts), abs=0.0501)
    assert rounded == pytest.approx(parts, abs=0.1001)


def test_the_past_is_read_only_and_shows_nothing_later(six_orders, desk):
    load_events({"order_id": "A", "at": hours(-1), "kind": "declined", "format": "LaTeX"})
    load_orders([order("N", placed=-1)])
    finish("A")
    then = page(desk, at=ago(2), item=key("A"))
    assert [link.text for link in then.select("#rows .reference")] == list("ABCDEF")
    assert not then.select("[data-nudge], [data-seen], .place")
    assert not any(word in then.find(id="detail").text for word in ("Declined", "LaTeX", "Completed"))


def test_the_past_says_when_the_model_has_hindsight(desk):
    load_orders(history())
    train(timezone.now() - timedelta(days=10))
    assert ["hindsight" in page(desk, at=ago(24 * days)).text for days in (5, 15)] == [False, True]


def test_an_order_that_has_left_still_has_its_details(six_orders, desk):
    finish("A")
    assert "Completed on" in page(desk, item=key("A")).find(id="detail").text


@pytest.mark.parametrize(
    "query",
    [{"page": "x"}, {"tab": "x"}, {"view": "x"}, {"item": "9" * 30}, {"at": "x"}, {"at": "9999-12-31"}, {"q": "\0"}],
)
def test_an_address_that_makes_no_sense_shows_the_live_board(six_orders, desk, query):
    assert shown(desk, **query) == list("ABCDEF")


def test_users_text_stays_text(desk):
    markup = '"><script>alert(1)</script>'
    load_orders([order(markup, assignee=markup, **{markup: markup})])
    found = page(desk, item=key(markup), q=markup)
    assert found.select_one(".reference").text == markup
    assert not [script for script in found.find_all("script") if script.text]


def test_an_empty_installation_tells_the_admin_what_to_do(admin, client_of):
    assert "Upload a file" in page(client_of(admin)).text


def test_queries_do_not_grow_with_orders_or_moves(six_orders, desk, editor):
    def queries():
        page(desk)
        forget(orders)
        with CaptureQueriesContext(connection) as captured:
            page(desk)
        return len(captured)

    move(editor, "B", "above", "A")
    few = queries()
    load_orders(order(f"N{number}") for number in range(60))
    for name in "CDEF":
        move(editor, name, "above", "A")
    assert queries() == few


def test_no_query_invites_sqlite_to_go_through_all_actions_so_far(six_orders, desk):
    with CaptureQueriesContext(connection) as captured:
        page(desk, item=key("A"))
    queries = [query["sql"] for query in captured if 'FROM "engine_action"' in query["sql"]]
    assert len(queries) >= 3
    assert [sql for sql in queries if '"engine_action"."at" <=' in sql] == []
