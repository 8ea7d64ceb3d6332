"""Colleagues dividing one list between them."""

from datetime import timedelta

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from accounts.models import Role
from core.refusal import Refusal
from queueing.engine.actions import acting
from queueing.orders.models import Order
from queueing.orders.queue import orders
from tests.helpers import (
    act,
    at_once,
    board,
    finish,
    hours,
    key,
    load_events,
    load_orders,
    order,
    person,
    program,
    team,
)

pytestmark = pytest.mark.usefixtures("six_orders")


def holders():
    references = dict(Order.objects.values_list("pk", "reference"))
    return {references[item]: claim.holder for item, claim in orders.live.current().interventions.claims.items()}


def undo(actor, results):
    return acting.undo(orders, actor, [result.action.pk for result in results])


def linked(user, assignee):
    user.assignee = assignee
    user.save()


def press_next(client, query=""):
    answer = client.post(f"/orders/next/?{query}").json()
    return Order.objects.get(pk=answer["items"][0]).reference if "items" in answer else answer["message"]


def page(client, **query):
    return BeautifulSoup(client.get("/orders/", query).text, "html.parser")


def shown(client, **query):
    return "".join(cell.text for cell in page(client, **query).select("#rows .reference"))


def test_next_passes_over_whatever_a_colleague_is_on_or_is_assigned(editor, other_editor, client_of):
    linked(editor, "Day")
    linked(other_editor, "Night")
    act(other_editor, "take", "A")
    for name, assignee in zip("BCD", ["NIGHT", "A supplier", "Day"], strict=True):
        act(editor, "assign", name, text=assignee)
    desk = client_of(editor)
    given = {press_next(desk) for _ in range(4)}
    assert given == set("CDEF")
    assert press_next(desk) == "Nothing is free. Every order here is taken or assigned."


def test_next_keeps_to_the_filters_and_says_which_page_the_order_is_on(editor, client_of):
    desk = client_of(editor)
    assert [press_next(desk, query) for query in ("is.format=PDF", "q=nothing")] == [
        "B",
        "There is nothing in this list.",
    ]
    load_orders(order(f"N{number:02}", due=100 + number) for number in range(50))
    act(editor, "take", *"ACDEF", *(f"N{number:02}" for number in range(44)))
    answer = desk.post("/orders/next/").json()
    assert (answer["message"], answer["page"]) == ("Order N44 is yours.", 2)


def test_next_passes_over_whatever_has_changed_since_it_read_the_list(editor, other_editor):
    load_orders([order("G", format="PDF")])
    team("ours", "format", "PDF, Word", editor)
    known_until, keys = acting.latest_action(), np.array([key(name) for name in "ABCDEFG"])
    act(other_editor, "take", "A")
    finish("B")
    act(other_editor, "snooze", "C", hours=2)
    act(other_editor, "hold", "D", text="Files")
    load_orders([{"id": "E", "assignee": "Night editor"}, {"id": "F", "format": "LaTeX"}])
    assert acting.take_first(orders, editor, keys, known_until).item == key("G")


@pytest.mark.django_db(transaction=True)
def test_twenty_people_pressing_next_together_get_the_top_twenty(client_of):
    load_orders(order(f"N{number:02}", due=100 + number) for number in range(24))
    top = set(board().index[:20])
    desks = [client_of(person(f"editor{number}", Role.DUTY_EDITOR)) for number in range(20)]
    given = at_once(*(lambda desk=desk: press_next(desk) for desk in desks))
    assert (set(given), len(set(holders().values()))) == (top, 20)


def test_a_handover_leaves_a_note_and_waits_for_the_colleague(editor, other_editor, admin, client_of, time_machine):
    act(editor, "take", "A")
    act(editor, "hand_over", "A", to=other_editor, text="The client rang.")
    row = page(client_of(admin)).select_one("#rows > tr").text
    assert "Handed to Night editor" in row
    assert "Day editor handed it to Night editor: The client rang." in row
    time_machine.move_to(timezone.now() + timedelta(hours=9.5))
    assert act(admin, "take", "A")[0].refusal == "It has been handed to Night editor."
    assert [press_next(client_of(user)) for user in (editor, other_editor)] == ["B", "A"]
    assert "Night editor is on it" in page(client_of(admin)).select_one("#rows > tr").text


def test_taking_over_says_from_whom_and_undoing_it_gives_it_back(editor, other_editor, client_of):
    act(editor, "take", "A")
    taken = act(other_editor, "take_over", "A")
    assert holders() == {"A": other_editor}
    assert "Night editor took it over from Day editor" in page(client_of(editor)).select_one(".note").text
    undo(other_editor, taken)
    assert holders() == {"A": editor}
    assert page(client_of(editor), item=key("A")).select(".note, #thread li") == []


def test_the_assignment_follows_between_colleagues_and_stays_with_an_outsider(editor, other_editor):
    linked(editor, "Day")
    linked(other_editor, "Night")
    act(editor, "assign", "A", text="Day")
    act(editor, "assign", "B", text="A supplier")
    handed = act(editor, "hand_over", "A", "B", to=other_editor)
    assert board().assignee[["A", "B"]].tolist() == ["Night", "A supplier"]
    assert holders() == {"A": other_editor, "B": other_editor}
    undo(editor, handed)
    assert (board().assignee["A"], holders()) == ("Day", {})


@pytest.mark.parametrize(("what", "answer"), [("snooze", {"hours": 1}), ("hold", {"text": "Files"}), ("let_go", {})])
def test_whoever_is_done_for_now_lets_go_until_they_undo_that(editor, other_editor, what, answer):
    act(editor, "take", "A")
    act(other_editor, "take", "B")
    assert len(holders()) == 2
    done = act(editor, what, "A", **answer)
    act(editor, what, "B", **answer)
    assert holders() == {"B": other_editor}
    undo(editor, done)
    assert holders() == {"A": editor, "B": other_editor}


def test_undoing_takes_nothing_from_a_colleague_who_has_taken_it_since(editor, other_editor):
    act(editor, "take", "A")
    let_go = act(editor, "let_go", "A")
    act(other_editor, "take", "A")
    assert undo(editor, let_go)[0].refusal == "Somebody has taken it since, or it is too late."
    assert holders() == {"A": other_editor}


def test_an_order_is_handed_only_to_staff_who_can_see_it(editor, other_editor, admin, client_of):
    team("pdf", "format", "PDF", other_editor)
    manager = person("manager", Role.MANAGER)
    desk = client_of(editor)

    def offered(name):
        answers = desk.get("/orders/actions/answers/", {"act": "hand_over", "items": key(name)}).json()["answers"]
        return [words for _, words in answers]

    assert (offered("A"), offered("B")) == (["admin"], ["admin", "Night editor"])
    assert "another team" in act(editor, "hand_over", "A", to=other_editor)[0].refusal
    refused = desk.post("/orders/actions/", {"act": "hand_over", "items": key("A"), "to": manager.pk})
    with pytest.raises(Refusal, match="Choose a colleague"):
        act(editor, "hand_over", "A", to=editor)
    assert (refused.status_code, holders()) == (409, {})


def test_mine_is_what_i_am_on_or_assigned_and_unassigned_is_what_has_nobody(editor, other_editor, client_of):
    linked(editor, "Day")
    act(editor, "take", "A")
    act(editor, "assign", "B", "C", text="day")
    act(other_editor, "take", "C")
    act(other_editor, "hand_over", "D", to=editor)
    desk = client_of(editor)
    assert [shown(desk, who=who) for who in ("mine", "unassigned")] == ["ABD", "EF"]
    assert shown(desk, who="unassigned", item=key("A")) == "AEF"
    act(editor, "unassign", "B")
    assert shown(desk, who="unassigned") == "BEF"


@pytest.mark.parametrize("query", ["who=mine", "item={A}"])
def test_a_poll_never_shows_one_person_what_was_drawn_for_another(editor, other_editor, client_of, query):
    act(editor, "take", "A")
    address = f"/orders/?{query.format(A=key('A'))}"
    mine, theirs = (
        client_of(user).get(address, headers={"Board-Stamp": "0-0-0"}).text for user in (editor, other_editor)
    )
    own_words = 'title="A"' if "mine" in query else "<span>You are on it"
    assert (own_words in mine, own_words in theirs) == (True, False)


def test_a_program_hands_over_by_username_and_reads_its_owners_list(editor, other_editor):
    asked = {"action": "hand_over", "ids": ["C"], "to": "other", "text": "Yours"}
    program(editor).post("/api/v1/queues/orders/changes/", asked, format="json")
    theirs = program(other_editor)
    assert [row["id"] for row in theirs.get("/api/v1/queues/orders/?who=mine").json()["results"]] == ["C"]
    [change] = theirs.get("/api/v1/queues/orders/changes/").json()["results"]
    assert (change["action"], change["colleague"], change["value"]) == ("hand_over", "Night editor", "Yours")


def test_nobody_holds_an_order_that_they_cannot_see(editor, other_editor, admin, client_of):
    team("pdf", "format", "PDF", editor)
    team("word", "format", "Word", other_editor)
    [assigned] = act(editor, "assign", "B", text="Night editor")
    assert assigned.warning == "Note that Night editor is in another team, and cannot see order B."
    act(other_editor, "take", "A")
    load_events({"order_id": "A", "at": hours(0), "kind": "changed", "format": "PDF"})
    desk = client_of(editor)
    assert "Night editor is on it" not in page(desk).text
    assert shown(client_of(admin), who="@other") == ""
    assert [press_next(desk), press_next(desk)] == ["A", "B"]
    assert holders() == {"A": editor, "B": editor}


def test_assigning_to_a_colleague_lets_go_and_assigning_to_an_outsider_does_not(editor, other_editor, client_of):
    act(editor, "take", "A", "B")
    assigned = act(editor, "assign", "A", text="night editor")
    act(editor, "assign", "B", text="A supplier")
    assert (holders(), shown(client_of(other_editor), who="mine")) == ({"B": editor}, "A")
    undo(editor, assigned)
    assert holders() == {"A": editor, "B": editor}


def test_a_colleague_is_chosen_and_shown_by_name_and_stored_as_the_data_has_them(editor, other_editor, client_of):
    linked(other_editor, "nedit")
    act(editor, "assign", "A", text="Night Editor")
    desk = client_of(editor)
    offered = desk.get("/orders/actions/answers/", {"act": "assign", "items": key("A")}).json()["answers"]
    assert (board().assignee["A"], [name for name, _ in offered]) == ("nedit", ["Day editor", "Night editor"])
    assert "nedit" not in page(desk, item=key("A")).select_one("#live").text
    assert shown(desk, who="@other") == "A"
    assert act(editor, "take", "A")[0].warning == "Note that order A is assigned to Night editor."


def test_a_name_that_two_people_share_means_neither(editor, other_editor, client_of):
    person("twin", Role.DUTY_EDITOR, name="Night editor")
    act(editor, "assign", "A", text="Night editor")
    assert (shown(client_of(other_editor), who="mine"), press_next(client_of(editor))) == ("", "A")


def test_a_handover_never_assigns_an_order_out_of_its_new_holders_sight(editor, other_editor, client_of):
    act(editor, "assign", "A", text="Day editor")
    team("days", "assignee", "Day editor", editor, other_editor)
    act(editor, "hand_over", "A", to=other_editor)
    assert (board().assignee["A"], shown(client_of(other_editor), who="mine")) == ("Day editor", "A")


def test_sending_an_order_out_of_ones_team_can_be_undone_only_at_once(editor, other_editor, time_machine):
    act(editor, "assign", "A", "B", "C", text="Day editor")
    team("days", "assignee", "Day editor", editor)
    handed, touched, old = (act(editor, "hand_over", name, to=other_editor) for name in "ABC")
    undo(editor, handed)
    act(other_editor, "note", "B", text="Mine now")
    with pytest.raises(Refusal, match="no such action"):
        undo(editor, touched)
    time_machine.move_to(timezone.now() + timedelta(minutes=11))
    with pytest.raises(Refusal, match="no such action"):
        undo(editor, old)
    assert board().assignee[["A", "B", "C"]].tolist() == ["Day editor", "Night editor", "Night editor"]


def test_a_handover_with_no_words_leaves_the_last_note_on_the_row(editor, other_editor, client_of):
    act(editor, "note", "A", text="Do not ship")
    act(editor, "hand_over", "A", to=other_editor)
    assert page(client_of(other_editor)).select_one(".note").text == "Day editor: Do not ship"


def test_a_link_to_another_teams_order_says_as_much_as_one_to_no_order(editor, client_of):
    team("pdf", "format", "PDF", editor)
    theirs, absent = (page(client_of(editor), item=item).select_one("aside").text for item in (key("A"), 987654))
    assert theirs == absent
    assert "It may be another team's." in theirs
