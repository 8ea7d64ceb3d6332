from datetime import timedelta

import pytest
from django.utils import timezone

from core.refusal import Refusal
from queueing.engine.actions import acting, moving
from queueing.engine.teams.scope import scope_of, teams_of
from queueing.orders.models import Order
from queueing.orders.queue import orders
from tests.helpers import act, csv_rows, finish, hours, key, listed, load_events, load_orders, move, order, team

pytestmark = pytest.mark.usefixtures("six_orders")


def seen_by(user, chosen=""):
    ranking = orders.live.current().within(scope_of(user, orders, chosen)).main
    items = ranking.at(range(len(ranking))).state
    assert items.rank.tolist() == list(range(1, len(ranking) + 1))
    return "".join(items.reference)


def test_who_sees_what(editor, other_editor, admin):
    team("pdf", "format", "pdf", editor, admin)
    team("word", "format", "Word")
    team("desk", "queue", "billing", other_editor, queue="tickets")
    assert (seen_by(editor), seen_by(other_editor), seen_by(admin)) == ("BDF", "ABCDEF", "ABCDEF")
    assert (seen_by(editor, "word"), seen_by(other_editor, "word"), seen_by(admin, "word")) == ("BDF", "ACE", "ACE")
    assert [choice.id for choice in teams_of(editor, orders)] == ["pdf"]
    assert [choice.id for choice in teams_of(other_editor, orders)] == ["pdf", "word"]


def test_somebody_in_two_teams_sees_both_and_can_choose_one(editor):
    load_orders([order("G", placed=-20, due=70, format="TeX"), order("H", placed=-20, due=80)])
    team("pdf", "format", "PDF", editor, name="PDFs")
    team("tex", "format", "LaTeX, TeX", editor)
    assert (seen_by(editor), seen_by(editor, "tex")) == ("BDFG", "G")
    assert scope_of(editor, orders).title == "PDFs + tex"


def test_a_team_of_assignees_follows_each_assignment(editor, other_editor):
    team("ann", "assignee", "Ann", editor)
    assert seen_by(editor) == ""
    act(other_editor, "assign", "C", "E", text="Ann")
    assert seen_by(editor) == "CE"
    [sent_away] = act(editor, "assign", "C", text="Bob")
    assert seen_by(editor) == "E"
    assert scope_of(editor, orders).visible([key("C"), key("E")]) == [key("E")]
    acting.undo(orders, editor, [sent_away.action.pk])
    assert seen_by(editor) == "CE"


def test_finished_items_are_visible_by_their_latest_values(editor):
    team("pdf", "format", "PDF", editor)
    load_orders([{"id": "A", "format": "PDF"}, {"id": "B", "format": "Word"}])
    finish("A", "B")
    keys = list(Order.objects.order_by("-reference").values_list("pk", flat=True))
    assert scope_of(editor, orders).visible([*keys, 10**9]) == [key("F"), key("D"), key("A")]


@pytest.mark.parametrize(
    ("written", "seen"),
    [("1.1", "A"), ("1.10", "B"), ('"acme, INC."', "C"), ("Acme", "D"), ('1.1, "Acme, Inc." , 12" pipe', "ACE")],
)
def test_values_are_compared_as_text_in_any_letter_case(editor, written, seen):
    desks = ["1.1", "1.10", "Acme, Inc.", "Acme", '12" pipe', "01.1"]
    load_orders({"id": name, "desk": desk} for name, desk in zip("ABCDEF", desks, strict=True))
    team("desk", "desk", written, editor)
    assert seen_everywhere(editor) == {seen}


def seen_everywhere(user):
    """On the board, among the items that a request names, and in the lists of all items."""
    scope = scope_of(user, orders)
    names = dict(Order.objects.order_by("pk").values_list("pk", "reference"))
    found = [scope.visible(names), orders.live.keys_within(scope).tolist()]
    return {seen_by(user), *("".join(names[item] for item in keys) for keys in found)}


@pytest.mark.parametrize(("column", "ours", "theirs"), [("format", "PDF", "Word"), ("assignee", "Ann", "Bob")])
def test_an_event_dated_ahead_changes_the_team_when_its_time_comes(editor, time_machine, column, ours, theirs):
    team("ours", column, ours, editor)
    load_orders({"id": name, column: ours} for name in "BDF")
    load_events(
        {"order_id": "B", "at": hours(1 / 60), "kind": "moved", column: theirs},
        {"order_id": "B", "at": hours(3 / 60), "kind": "moved", column: ours},
    )
    for expected in ("BDF", "DF", "BDF"):
        assert seen_everywhere(editor) == {expected}
        time_machine.move_to(timezone.now() + timedelta(seconds=100))


def test_a_team_finds_its_column_however_later_items_spell_it(editor):
    team("north", "sales_region", "North", editor)
    assert seen_everywhere(editor) == {""}
    load_orders([{"id": "A", "Sales Region": "North"}, {"id": "B", "Sales Region": "South"}])
    assert seen_everywhere(editor) == {"A"}


def test_another_teams_item_is_as_one_that_does_not_exist(editor, other_editor):
    team("pdf", "format", "PDF", editor)
    [noted] = act(other_editor, "note", "A", text="Theirs")
    moved = move(other_editor, "E", "above", "A")
    assert act(editor, "note", "A", text="Mine") == []
    with pytest.raises(Refusal, match="no such action"):
        acting.undo(orders, editor, [noted.action.pk])
    with pytest.raises(Refusal, match="already been undone"):
        moving.undo(orders, editor, moved.pk)
    with pytest.raises(Refusal, match="just left the queue"):
        move(editor, "A", "above", "B")
    with pytest.raises(Refusal, match="just left this list"):
        move(editor, "F", "above", "A")


def test_a_rank_is_one_of_the_teams_own_list(editor, other_editor, client_of):
    team("pdf", "format", "PDF", editor)
    made = moving.move_to_rank(orders, editor, key("F"), 2, seen={})
    assert (made.from_rank, made.to_rank) == (3, 2)
    assert (seen_by(editor), listed()) == ("BFD", "ABCFDE")
    moving.move_to_rank(orders, other_editor, key("D"), 1, seen={"team": "pdf"})
    assert listed() == "ADBCFE"
    rows = csv_rows(client_of(editor).get("/orders/?format=csv"))
    assert [(row["rank"], row["id"]) for row in rows] == [("1", "D"), ("2", "B"), ("3", "F")]
