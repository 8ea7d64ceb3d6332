from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from queueing.engine.board.personal.models import SavedFilter
from tests.helpers import act, finish, key

pytestmark = pytest.mark.usefixtures("six_orders")


@pytest.fixture
def desk(editor, client_of):
    return client_of(editor)


@pytest.fixture
def wait(time_machine):
    return lambda hours: time_machine.move_to(timezone.now() + timedelta(hours=hours))


def panel(desk):
    return BeautifulSoup(desk.get("/orders/news/").text, "html.parser").find(id="news")


def news(desk):
    parts = panel(desk).select("section section")
    return {part.h3.contents[0].strip(): [(line.a.text, line.small.text) for line in part("li")] for part in parts}


def test_somebody_who_comes_back_learns_what_they_missed(desk, editor, other_editor, wait):
    act(other_editor, "note", "F", text="Before they left")
    wait(11)
    desk.post("/orders/news/")
    wait(12)
    act(other_editor, "hand_over", "C", to=editor, text="Ring them")
    act(other_editor, "note", "D", "E", text="First")
    act(other_editor, "note", "D", text="Second")
    act(other_editor, "note", "B", text="Gone")
    act(editor, "note", "F", text="My own")
    missed = {
        "Handed to you": [("C", "From Night editor: Ring them")],
        "Became overdue": [("B", "Due 3 h ago")],
        "New notes": [("B", "Night editor: Gone"), ("D", "Night editor: Second"), ("E", "Night editor: First")],
    }
    assert news(desk) == missed
    assert panel(desk).select("li a")[1]["href"] == f"?tab=overdue&page=1&item={key('B')}"
    desk.post("/orders/news/")
    assert news(desk) == missed
    finish("B")
    assert "Became overdue" not in news(desk)


def test_once_read_only_a_handover_counts_until_it_is_picked_up(desk, editor, other_editor, wait):
    desk.post("/orders/news/")
    wait(11)
    act(other_editor, "hand_over", "C", to=editor)

    def state():
        found = panel(desk)
        return found["data-count"], found["data-mine"], found.has_attr("hidden")

    assert state() == ("2", "1", False)
    desk.post("/orders/news/", {"is_read": "true"})
    assert state() == ("1", "1", True)
    act(editor, "take", "C")
    assert state() == ("0", "1", True)


def test_a_short_break_is_no_absence_and_an_open_page_is_no_presence(desk, other_editor, wait):
    desk.post("/orders/news/")
    wait(0.6)
    act(other_editor, "note", "A", text="Hello")
    assert news(desk) == {}
    desk.get("/orders/")
    wait(0.6)
    assert list(news(desk)) == ["New notes"]


def test_a_saved_filter_is_its_owners_alone(desk, other_editor, client_of):
    for query in ("q=word", "who=mine&is.format=PDF&page=3&item=4&at=2020-01-01"):
        response = desk.post("/orders/filters/", {"name": "PDFs", "query": query})
    saved = SavedFilter.objects.get()
    assert response.url == "/orders/?who=mine&is.format=PDF" == f"/orders/?{saved.query}"
    theirs = client_of(other_editor)
    theirs.post(f"/orders/filters/{saved.pk}/delete/")
    assert ["PDFs" in client.get("/orders/").text for client in (desk, theirs)] == [True, False]
    desk.post(f"/orders/filters/{saved.pk}/delete/")
    assert not SavedFilter.objects.exists()


def test_there_is_nothing_to_save_until_the_list_is_filtered(desk):
    response = desk.post("/orders/filters/", {"name": "All", "query": "page=2"}, follow=True)
    assert ("Search or filter the list first" in response.text, SavedFilter.objects.count()) == (True, 0)


def test_a_handover_that_lapsed_over_a_weekend_is_listed_unless_somebody_took_it(desk, editor, other_editor, wait):
    desk.post("/orders/news/")
    wait(2)
    act(other_editor, "hand_over", "E", "F", to=editor, text="Ring on Monday")
    wait(60)
    act(other_editor, "take", "E")
    assert news(desk)["Handed to you"] == [("F", "From Night editor: Ring on Monday")]


def test_people_are_told_when_a_colleague_gives_or_takes_their_work(desk, editor, other_editor, wait):
    def notice():
        return panel(desk)["data-notice-words"]

    act(editor, "take", "A")
    assert notice() == ""
    act(other_editor, "take_over", "A")
    assert notice() == "Order A was taken over by Night editor."
    act(other_editor, "assign", "B", text="Day editor")
    assert notice() == "Order B was assigned to you by Night editor."
    act(other_editor, "hand_over", "C", "D", to=editor)
    assert notice() == "2 orders were handed to you by Night editor."
    wait(0.1)
    assert notice() == ""
