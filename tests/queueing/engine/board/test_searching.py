import pytest
from bs4 import BeautifulSoup

from queueing.engine.actions import acting
from queueing.orders.queue import orders
from tests.helpers import act, finish, hours, load_events, load_orders, order, team

pytestmark = pytest.mark.usefixtures("six_orders")


@pytest.fixture
def search(editor, client_of):
    """The open orders that some words find, and the finished ones."""
    desk = client_of(editor)

    def texts(url, words, selector):
        return [found.text for found in BeautifulSoup(desk.get(url, {"q": words}).text, "html.parser").select(selector)]

    return lambda words: (texts("/orders/", words, "#rows .name"), texts("/orders/finished/", words, "li a"))


def test_notes_are_searched_in_any_letter_case_until_they_are_undone(search, editor):
    act(editor, "note", "A", "B", "D", text="Ждём файлы, 100% sure")
    [slip] = act(editor, "note", "C", text="ждём")
    acting.undo(orders, editor, [slip.action.pk])
    finish("D")
    assert search("ЖДЁМ") == search("100%") == (["A", "B"], ["D"])
    assert search("pdf SURE") == (["B"], ["D"])
    assert search("1_0") == ([], [])


@pytest.mark.parametrize(
    ("words", "is_found"),
    [('"big"', True), ("MÜLLER thesis", True), ("desk", True), ("title", False), ("draft", False), ("\0", False)],
)
def test_a_finished_order_is_found_by_what_an_open_one_is_found_by(search, words, is_found):
    load_orders([order("N", placed=-3, title="Draft", customer='Müller "Big" AG')])
    load_events({"order_id": "N", "at": hours(-2), "title": "Thesis", "assignee": "Desk 4"})
    while_open = search(words)[0] == ["Thesis"]
    finish("N")
    assert (while_open, search(words)[1] == ["Thesis"]) == (is_found, is_found)


def test_an_exact_id_comes_first_and_then_the_newest_twenty(search):
    load_orders(order(f"7{number or ''}", placed=-3, completed=-1) for number in range(30))
    assert search("7")[1] == ["7", *(f"7{number}" for number in range(29, 10, -1))]


def test_a_teams_finished_order_is_found_beneath_many_of_other_teams(search, editor):
    team("pdf", "format", "PDF", editor)
    finish("B")
    load_orders(order(f"B{number}", placed=-3, completed=-1, format="Word") for number in range(60))
    assert search("b")[1] == search("pdf")[1] == ["B"]


@pytest.mark.parametrize("typed", ["jose muller", "JOSÉ", "02079460095", "020 7946 0095", "+44 20 7946 0095"])
def test_names_and_numbers_are_found_as_people_type_them(search, typed):
    load_orders({"id": name, "client": "José Müller", "tel": "+44 20 7946 0095"} for name in "AB")
    load_orders([{"id": "C", "client": "Josh Miller", "tel": "+44 20 7946 0096"}])
    finish("B")
    assert search(typed) == (["A"], ["B"])
