from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import AuditEntry, Role, User
from core.refusal import Refusal
from queueing.engine.actions import acting
from queueing.orders.models import Order
from queueing.orders.queue import orders
from tests.helpers import act, at_once, board, csv_rows, finish, hours, key, listed, load_events, load_orders, order

pytestmark = pytest.mark.usefixtures("six_orders")


def undo(actor, *results):
    return acting.undo(orders, actor, [result.action.pk for result in results])


def holders():
    return {item: claim.actor for item, claim in orders.live.current().interventions.claims.items()}


def later(time_machine, **span):
    time_machine.move_to(timezone.now() + timedelta(**span))


def test_a_claim_shows_to_everybody_and_lapses(editor, other_editor, client_of, time_machine):
    act(editor, "take", "A")
    assert "Day editor is on it" in client_of(other_editor).get("/orders/").text
    later(time_machine, hours=9)
    assert act(other_editor, "take", "A")[0].action


@pytest.mark.django_db(transaction=True)
def test_twenty_simultaneous_claims_have_one_winner_and_the_others_learn_who():
    people = [User.objects.create_user(f"editor{number}", roles=[Role.DUTY_EDITOR]) for number in range(20)]
    results = at_once(*(lambda person=person: act(person, "take", "A")[0] for person in people))
    [winner] = [result.action.actor for result in results if result.action]
    assert {result.refusal for result in results} == {"", f"{winner} is already on it."}


def test_a_bulk_action_reports_each_row_as_a_reload_shows_it(editor, other_editor, client_of):
    act(other_editor, "take", "C")
    finish("E")
    items = ",".join(str(key(name)) for name in "ABCDE")
    answer = client_of(editor).post("/orders/actions/", {"act": "take", "items": items}).json()
    assert (
        answer["message"]
        == "3 orders. Taken. Order C: Night editor is already on it. Order E: It is already completed."
    )
    assert holders() == {key("A"): editor, key("B"): editor, key("C"): other_editor, key("D"): editor}
    client_of(editor).post("/orders/actions/undo/", {"actions": answer["actions"]})
    assert holders() == {key("C"): other_editor}


@pytest.mark.parametrize(
    ("what", "column"), [("complete", "completed_at"), ("cancel", "cancelled_at"), ("close", "unknown_at")]
)
def test_an_ending_takes_it_off_the_board_and_can_be_undone_once(editor, what, column):
    [done] = act(editor, what, "B")
    assert (listed(), Order.objects.filter(**{f"{column}__isnull": False}).count()) == ("ACDEF", 1)
    assert [undo(editor, done)[0].refusal for _ in range(2)] == ["", "That has already been undone."]
    assert (listed(), AuditEntry.objects.count()) == ("ABCDEF", 2)


def test_an_extension_reranks_keeps_the_first_deadline_and_can_be_undone(editor):
    first = Order.objects.get(reference="A").due_at
    [extended] = act(editor, "extend", "A", hours=100)
    assert (listed(), Order.objects.get(reference="A").due_at) == ("BCDEFA", first)
    undo(editor, extended)
    assert listed() == "ABCDEF"


def test_an_overdue_order_is_extended_from_now_and_returns_to_the_queue(editor):
    load_orders([order("Z", placed=-99, due=-50)])
    act(editor, "extend", "Z", hours=2)
    assert round(board().left["Z"] / 3600) == 2


def test_undo_does_not_overwrite_a_later_change(editor):
    [first], [second] = act(editor, "assign", "A", text="Desk 1"), act(editor, "assign", "A", text="Desk 2")
    assert undo(editor, first)[0].refusal == "It has been changed again since."
    undo(editor, second)
    assert board().assignee["A"] == "Desk 1"


def test_tomorrows_export_undoes_none_of_it(editor, load):
    rows = [order(name, assignee="Desk 1", completed_at=None) for name in "XYZ"]
    load(rows, "--lists=everything")
    act(editor, "assign", "X", text="Desk 2")
    act(editor, "extend", "X", hours=90)
    act(editor, "complete", "Y")
    act(editor, "close", "Z")
    load([row | {"format": "PDF"} for row in rows], "--lists=everything")
    assert (board().assignee["X"], round(board().left["X"] / 3600), {"Y", "Z"} & set(listed())) == (
        "Desk 2",
        100,
        set(),
    )


def test_a_snoozed_order_waits_on_its_own_tab_and_comes_back_on_time(editor, time_machine):
    act(editor, "snooze", "D", hours=2)
    later(time_machine, hours=1)
    assert (listed(), listed("snoozed")) == ("ABCEF", "D")
    later(time_machine, hours=1.1)
    assert listed() == "ABCDEF"


@pytest.mark.parametrize(("due", "tab"), [(1, "open"), (-1, "overdue")])
def test_a_snoozed_order_comes_back_early_if_it_gets_much_worse(editor, client_of, due, tab):
    act(editor, "snooze", "F", hours=24)
    load_events({"order_id": "F", "at": hours(0), "due_at": hours(due)})
    assert listed(tab)[0] == "F"
    assert "Back early" in client_of(editor).get("/orders/", {"tab": tab}).text


def test_the_timeline_tells_it_once_each_and_keeps_notes_as_text(editor, client_of):
    act(editor, "note", "A", text="<b>Rang</b> them")
    act(editor, "assign", "A", text="Desk 1")
    act(editor, "accept", "A")
    page = client_of(editor).get("/orders/", {"item": key("A")})
    words = [happening.words for happening in page.context["board"].detail.happenings]
    assert words == ["Placed", "Note: <b>Rang</b> them", "Assigned to Desk 1", "Accepted"]
    assert "<b>Rang" not in page.text


@pytest.mark.parametrize(
    ("what", "answer", "cause"),
    [
        ("note", {}, "enter from 1 to 2,000"),
        ("assign", {"text": "x" * 201}, "to 200"),
        ("snooze", {}, "hours or a time"),
    ],
)
def test_an_action_without_its_answer_is_refused(editor, what, answer, cause):
    with pytest.raises(Refusal, match=cause):
        act(editor, what, "A", **answer)


def test_changes_since_a_time_export_with_their_undoings(editor, api, client_of, time_machine):
    act(editor, "note", "A", text="Earlier")
    later(time_machine, hours=1)
    undo(editor, *act(editor, "assign", "B", text="=Desk"))
    asked = {"since": hours(-0.5), "format": "csv"}
    for download in (
        client_of(editor).get("/orders/changes/", asked),
        api.get("/api/v1/queues/orders/changes/", asked),
    ):
        rows = [(row["id"], row["action"], row["column"], row["value"]) for row in csv_rows(download)]
        assert rows == [("B", "assign", "assignee", "'=Desk"), ("B", "undo", "assignee", "")]
    assert "Undone: Assigned to =Desk" in client_of(editor).get("/orders/changes/").text


def test_a_program_acts_and_undoes(api):
    url = "/api/v1/queues/orders/changes/"
    [done] = api.post(url, {"action": "complete", "ids": ["A"]}).json()["results"]
    assert api.post(url, {"action": "take", "ids": ["A"]}).json()["results"][0]["refusal"] == "It is already completed."
    assert [api.delete(f"{url}{done['change']}/").status_code for _ in range(2)] == [204, 409]
    assert api.post(url, {"action": "eat", "ids": ["A"]}).status_code == 400


def test_undoing_a_second_snooze_brings_back_the_first(editor, time_machine):
    act(editor, "snooze", "F", hours=8)
    undo(editor, *act(editor, "snooze", "F", hours=1))
    later(time_machine, hours=2)
    assert listed("snoozed") == "F"


def test_a_value_that_was_changed_and_changed_back_still_counts_as_changed(editor):
    done = [act(editor, "assign", "A", text=name)[0] for name in ("Desk 1", "Desk 2", "Desk 1")]
    assert undo(editor, done[0])[0].refusal == "It has been changed again since."
