import pytest

from tests.intake.guessing.helpers import fields, guessed

NAMES = ["Ana", "Ben", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy"]


def roles(kind, columns, *options):
    """Each column is a pattern, or a list of values that repeat."""
    opened = {"orders": "placed_at", "tickets": "opened_at", "leads": "created_at"}[kind]
    lines = ["|".join(["id", opened, *columns])]
    for n, name in enumerate(NAMES):
        cells = [c.format(n=n, name=name) if isinstance(c, str) else c[n % len(c)] for c in columns.values()]
        lines.append("|".join([f"X{n}", "2026-03-01 10:00", *cells]))
    return guessed(kind, "\n".join(lines), *options).mapping.roles


@pytest.mark.parametrize(
    ("kind", "column", "cells", "role"),
    [
        ("tickets", "Subject", ["Cannot sign in"], "title"),
        ("tickets", "Summary", "Printer {n} jams", "title"),
        ("tickets", "short_description", "Printer {n} jams", "title"),
        ("tickets", "Description", "It began on day {n}", "text"),
        ("orders", "Customer name", "{name} Hale", "customer"),
        ("orders", "Account", ["Acme"], "customer"),
        ("leads", "Company", "{name} Ltd", "customer"),
        ("leads", "Phone", "0770090012{n}", "phone"),
        ("leads", "Mobile", "(202) 555-010{n}", "phone"),
        ("leads", "Reach them on", "+44 7700 90012{n}", "phone"),
        ("leads", "E-mail", "{name}@example.com", "email"),
        ("leads", "Login", "{name}@example.com", "email"),
        ("tickets", "URL", "https://desk.example.com/{n}", "link"),
        ("leads", "Deal value", "$1,20{n}.00", "value"),
        ("leads", "Amount", ["100", "250", "tbc"], "value"),
        ("orders", "price", "{n}.50", "value"),
        ("leads", "Amount", "{n}000", "value"),
    ],
)
def test_a_column_gets_its_role_by_its_name_and_its_values(kind, column, cells, role):
    assert roles(kind, {column: cells}) == {role: [column]}


@pytest.mark.parametrize(
    ("kind", "column", "cells"),
    [
        ("orders", "Subject", ["Biology", "Law"]),
        ("orders", "Description", ["Box of ten", "Single"]),
        ("orders", "customer_id", "1234567{n}"),
        ("orders", "customer_state", ["SP", "RJ"]),
        ("orders", "freight_value", "{n}.50"),
        ("orders", "Mobile", ["yes", "no"]),
        ("orders", "Change", "+1234.567{n}"),
        ("leads", "Do Not Email", ["Yes", "No"]),
        ("leads", "contact", ["cellular", "telephone"]),
        ("leads", "Phone calls", "{n}"),
        ("leads", "URL", ["https://example.com/pricing", "https://example.com/"]),
        ("leads", "Total Time Spent on Website", "{n}00"),
        ("tickets", "Opened by", "{name}@example.com"),
    ],
)
def test_a_useful_input_is_not_taken_for_one(kind, column, cells):
    assert roles(kind, {column: cells}) == {}


def test_a_first_and_a_last_name_are_joined_unless_there_is_a_whole_one():
    parts = {"Last Name": "Hale{name}", "First Name": "{name}", "Company": "{name} Ltd"}
    assert roles("leads", parts) == {"customer": ["First Name", "Last Name"]}
    whole = roles("leads", parts | {"Full name": "{name} Hale"})
    assert whole == {"customer": ["Full name"], "detail": ["First Name", "Last Name"]}


def test_a_second_number_is_kept_from_models_too():
    found = roles("leads", {"Mobile": "0770090012{n}", "Phone": "0207946012{n}"})
    assert found == {"phone": ["Phone"], "detail": ["Mobile"]}


def test_a_leads_job_title_is_not_its_title():
    assert roles("leads", {"Name": "{name} Hale", "Title": "Head of {name}"}) == {"customer": ["Name"]}
    assert roles("leads", {"Name": "{name} Hale", "Title": "CEO", "Topic": "{n} seats"})["title"] == ["Topic"]
    assert roles("leads", {"Company": "{name} Ltd", "Title": "Ten seats"})["title"] == ["Title"]


def test_a_roles_own_name_outranks_any_guess():
    assert roles("orders", {"Subject": "Jam {n}", "title": "Paper {n}"}) == {"title": ["title"], "detail": ["Subject"]}


def test_what_has_been_said_stands():
    found = roles("tickets", {"Subject": "Jam {n}", "Gist": "Paper {n}"}, ("role", "title=Gist"))
    assert found == {"title": ["Gist"], "detail": ["Subject"]}


def test_a_leads_owner_is_its_assignee():
    assert fields(guessed("leads", "id|created_at|Lead Owner\nA|2026-03-01|Ana"))["assignee"] == "Lead Owner"


def test_a_tickets_requester_is_named_beside_their_company():
    assert roles("tickets", {"Requester": "{name} Hale", "Organization": ["Acme"]}) == {"customer": ["Requester"]}
    assert roles("tickets", {"Requester": "{name} Hale"}) == {}
    assert "customer" not in roles("tickets", {"Requester": "{name}@example.com", "Organization": ["Acme"]})
