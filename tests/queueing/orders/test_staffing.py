import numpy as np
import pytest

from core.refusal import Refusal
from queueing.engine.live import owner
from queueing.orders.queue import orders
from queueing.orders.staffing.staff import Person, is_available
from tests.helpers import act, board, key, load_orders, order, reasons

pytestmark = pytest.mark.django_db


def roster(*people):
    load_orders(people, kind="assignees")


def suggested(name):
    snapshot = orders.live.current()
    row = snapshot.main.at(snapshot.main.positions_of(np.array([key(name)])))
    return [person.assignee for person in orders.about(snapshot, row)["suggestions"]]


def done_by(assignee, count, file_format, completed=-30):
    return [
        order(
            f"{assignee}{file_format}{n}",
            placed=-40,
            due=-20,
            completed=completed,
            assignee=assignee,
            format=file_format,
        )
        for n in range(count)
    ]


def test_only_people_who_are_available_have_room_and_have_the_skill_are_suggested():
    load_orders([order("A", format="PDF"), order("B", format="Word", assignee="Full Desk")])
    roster(
        {"id": "free", "skills": "pdf; LaTeX", "available_from": "9:00 AM", "available_until": "17:00"},
        {"id": "night", "skills": "PDF", "available_from": "22:00", "available_until": "06:00"},
        {"id": "full", "name": "Full Desk", "skills": "PDF", "capacity": "1"},
        {"id": "left", "skills": "PDF", "available_until": "2026-06-09"},
        {"id": "unskilled"},
    )
    assert (suggested("A"), set(suggested("B"))) == (["free"], {"free", "unskilled"})


def test_past_work_proves_a_skill_and_the_punctual_come_first():
    load_orders(
        [
            order("A", format="PDF"),
            *done_by("late", 5, "PDF", -10),
            *done_by("prompt", 5, "PDF"),
            *done_by("once", 1, "PDF"),
        ]
    )
    roster({"id": "late"}, {"id": "prompt"}, {"id": "once"}, {"id": "new", "skills": "PDF"})
    assert suggested("A") == ["prompt", "late", "new"]


def test_with_no_roster_it_suggests_from_the_record_and_raises_nothing():
    load_orders([order("A", format="PDF"), *done_by("words", 4, "Word"), *done_by("pdfs", 4, "PDF")])
    assert (suggested("A"), board().unstaffed.any()) == (["pdfs", "words"], False)


def test_nobody_suitable_being_free_is_a_live_signal(editor):
    load_orders([order("A", format="PDF"), order("B", format="PDF"), order("C", format="Word")])
    roster({"id": "one", "skills": "PDF", "capacity": "1"}, {"id": "other"})
    assert not board().unstaffed.any()
    act(editor, "assign", "A", text="one")
    assert (board().index[0], reasons("B")[0], board().unstaffed.sum()) == ("B", "Nobody suitable is free", 1)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("22:00", "06:00", True),
        ("06:00", "22:00", False),
        ("", "2025-03-31", True),
        ("2025-04-01", "", False),
        ("2025-03-31 09:00:00", "2025-03-31 23:00:00", False),
    ],
)
def test_hours_and_dates_of_availability(start, end, expected):
    assert is_available(Person("one", available_from=start, available_until=end), "2025-03-31 23:30:00") == expected


@pytest.mark.parametrize(
    ("column", "cell"), [("available_from", "mornings"), ("capacity", "a few"), ("capacity", "-1")]
)
def test_a_bad_cell_in_a_roster_is_named(column, cell):
    with pytest.raises(Refusal, match=f"Line 1, {column}"):
        roster({"id": "one", column: cell})


def test_an_admins_edit_outlasts_the_same_roster_loaded_again(admin, client_of):
    load_orders([order("A")])
    roster(person := {"id": "one", "capacity": "3"})
    [change] = client_of(admin).get("/admin/orders/assignee/").context["cl"].result_list
    client_of(admin).post(f"/admin/orders/assignee/{change.pk}/change/", {"reference": "one", "capacity": 0})
    roster(person)
    assert board().unstaffed["A"]


def test_a_person_who_has_just_been_given_an_order_is_not_suggested_for_the_next(editor, monkeypatch):
    monkeypatch.setattr(owner, "MOST_CHANGED_SHARE", 1)
    load_orders([order("A"), order("B")])
    roster({"id": "only", "capacity": "1"})
    assert suggested("B") == ["only"]
    act(editor, "assign", "A", text="only")
    assert suggested("B") == []
