"""An item as a person or a thing: its name, its links, and what has been written about it."""

import pytest
from bs4 import BeautifulSoup

from accounts.models import Role
from queueing.engine.board.contacts import contacts
from queueing.leads.models import Lead
from queueing.tickets.models import Ticket
from tests.helpers import act, command, hours, key, load_orders, person

pytestmark = pytest.mark.django_db


def page(client, queue, **query):
    return BeautifulSoup(client.get(f"/{queue}/", query).text, "html.parser")


def words(element):
    return " ".join(element.text.split())


def test_a_lead_leads_with_who_it_is_and_how_to_reach_them(admin, client_of):
    about = {"customer": "Ana Silva", "phone": "+44 20 7946 0018", "email": "ana@example.com", "value": "12400"}
    load_orders([{"id": "17/b", "created_at": hours(-1), "source": "Fair"} | about], "leads")
    command("configure", "leads", "link_pattern=https://www.example.com/leads/{id}")
    found = page(client_of(admin), "leads", item=Lead.objects.get().pk)
    assert words(found.select_one("#rows .item")) == "Ana Silva 17/b · +44 20 7946 0018 · Fair"
    assert "12,400" in found.select_one("#rows .risk").text
    assert [(link.text, link["href"]) for link in found.select("#contacts a")] == [
        ("+44 20 7946 0018", "tel:+442079460018"),
        ("ana@example.com", "mailto:ana@example.com"),
        ("Open in example.com", "https://www.example.com/leads/17%2Fb"),
    ]
    assert [name.text for name in found.select("#attributes dt")] == ["Source"]


@pytest.mark.parametrize(
    ("role", "value", "address"),
    [
        ("phone", "+44 (0)20 7946 0018", "tel:+442079460018"),
        ("phone", "(020) 7946-0018 ext. 12", "tel:02079460018;ext=12"),
        ("phone", "030/23125000", "tel:03023125000"),
        ("phone", "020 7946 0018 / 020 7946 0019", ""),
        ("phone", "ask for Ana", ""),
        ("email", "a?cc=b@example.com", "mailto:a%3Fcc%3Db@example.com"),
        ("email", "none", ""),
        ("link", "javascript:alert(1)", ""),
        ("link", "//example.com", ""),
        ("link", "https://one.example\\@two.example/", ""),
        ("link", "https://[", ""),
    ],
)
def test_only_a_value_that_is_what_it_should_be_becomes_a_link(role, value, address):
    [contact] = contacts({role: value}, usual_link="")
    assert (contact.words, contact.address) == (value, address)


def test_comments_and_notes_are_one_thread_and_a_repeated_text_is_said_once(admin, client_of):
    ticket = {"id": "7", "opened_at": hours(-5), "title": "Printer jam", "text": "It is stuck.", "customer": "Acme"}
    load_orders([ticket], "tickets")
    comments = [(-4, "It is stuck."), (-3, "Have you tried tray 2?"), (-2, "Have you tried tray 2?")]
    rows = [{"ticket_id": "7", "at": hours(ago), "kind": "reply", "text": text} for ago, text in comments]
    load_orders(rows, "ticket_events")
    desk, item = client_of(admin), Ticket.objects.get().pk
    said = desk.post("/tickets/actions/", {"act": "note", "items": item, "text": "Send <b>Bo</b>."}).json()
    found = page(desk, "tickets", item=item)
    assert said["message"] == "Printer jam (ticket 7). Note added."
    assert [words(found.select_one(part)) for part in ("#detail-title", ".customer", "#detail > .text")] == [
        "Printer jam",
        "Acme",
        "It is stuck.",
    ]
    assert [entry.text for entry in found.select("#thread .text")] == ["Have you tried tray 2?", "Send <b>Bo</b>."]


def test_a_row_shows_its_latest_note(six_orders, editor, other_editor, client_of):
    act(editor, "note", "A", text="First")
    act(other_editor, "note", "A", text="Second,\non two lines")
    assert [words(note) for note in page(client_of(editor), "orders").select(".note")] == [
        "Night editor: Second, on two lines"
    ]


def test_a_manager_sees_the_board_with_no_controls_even_just_after_an_editor(six_orders, editor, client_of):
    act(editor, "take", "A")
    controls = "[data-act], [data-nudge], [data-undo-actions], .tick, .composer, #take-next"
    manager = client_of(person("manager", Role.MANAGER))
    assert page(client_of(editor), "orders", item=key("A")).select(controls)
    assert not page(manager, "orders", item=key("A")).select(controls)
    polls = [desk.get("/orders/", headers={"Board-Stamp": "0-0-0"}).text for desk in (client_of(editor), manager)]
    assert [("data-nudge" in poll, "Day editor is on it" in poll) for poll in polls] == [(True, True), (False, True)]
