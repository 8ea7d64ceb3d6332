"""Roles, from a file to the catalogue, the models and the exports."""

from importlib import import_module

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.apps import apps

from core.refusal import Refusal
from intake import attributes
from intake.models import Attribute, Source
from intake.selectors import attribute_roles, catalogue
from intake.storing import revisions
from queueing.leads.models import Lead
from queueing.orders.queue import orders
from tests.helpers import command, csv_rows, form_of, history, hours, load_orders, order, train
from tests.intake.imports.conftest import Wizard

LEADS = """id,created_at,First name,Last name,Tel,Size
A,2026-06-01,Ana,Hale,07700900123,"1,200.50"
B,2026-06-01,,Berg,+34 612 345 678,300
C,2026-06-01,Cy,Lin,+447700900124,
D,2026-06-01,Di,Rao,612.345.678,
"""
ROLES = ["--role=customer=First name", "--role=customer=Last name", "--role=phone=Tel", "--role=value=Size"]
PHONES = ["07700900123", "+34 612 345 678", "+447700900124", "612.345.678"]


def stored(name):
    return [row[name] for row in csv_rows(command("export", "leads"))]


def test_roles_are_saved_with_the_mapping_and_two_columns_are_joined(load):
    load(LEADS, *ROLES, "--mapping=CRM", "--not-for-models=Last name", kind="leads")
    assert Attribute.objects.get(role="customer").known == "unused"
    assert attribute_roles("leads") == {"customer": "First name + Last name", "phone": "Tel", "value": "Size"}
    load(LEADS + "E,2026-06-02,Ed,Eze,,\n", "--mapping=CRM", kind="leads")
    assert stored("First name + Last name") == ["Ana Hale", "Berg", "Cy Lin", "Di Rao", "Ed Eze"]
    assert "First name" not in catalogue("leads")


def test_a_phone_number_stays_as_it_is_written_through_exports_and_spreadsheets(load, api):
    load(LEADS, *ROLES, kind="leads")
    assert [lead.attributes["Tel"] for lead in Lead.objects.order_by("pk")] == PHONES
    assert stored("Tel")[:2] == ["'07700900123", "'+34 612 345 678"]
    for address in ("/api/v1/leads/?format=csv", "/api/v1/queues/leads/?format=csv"):
        assert csv_rows(api.get(address))[0]["Tel"] == "'07700900123"
    assert "0 changed" in load(command("export", "leads"), kind="leads")

    saved_again = LEADS.replace(",07700900123", ",7700900123").replace("+447700900124", "4.47701E+11")
    assert "0 changed" in load(saved_again, *ROLES, kind="leads")


def test_a_column_with_a_roles_own_name_has_it_unless_it_is_taken_or_denied(load):
    load([order("A", Title="x", Mail="a@example.com", link="y")], "--role=email=Mail", "--role=link=")
    load([order("B", email="b@example.com")])
    assert catalogue("orders") == {"Title": "title", "Mail": "email", "link": "", "email": "detail"}


def test_a_daily_file_leaves_an_admins_choice_alone_and_an_option_does_not(load):
    rows = [order("A", Subject="x", Gist="y")]
    load(rows, "--role=title=Subject", "--mapping=Shop")
    attributes.give_roles("orders", {"Gist": "title"})
    load(rows, "--mapping=Shop")
    assert attribute_roles("orders") == {"title": "Gist"}
    load(rows, "--mapping=Shop", "--role=title=Subject")
    assert catalogue("orders") == {"Subject": "title", "Gist": "detail"}


def test_a_renamed_column_keeps_its_role(load):
    load([order("A", Subject="x")], "--role=title=Subject", "--mapping=Shop")
    load([order("A", Topic="x")], "--mapping=Shop", "--rename=Subject=Topic")
    assert attribute_roles("orders") == {"title": "Topic"}


def test_a_request_by_a_saved_mapping_may_leave_a_role_out(load, api):
    load(LEADS, *ROLES, "--mapping=CRM", kind="leads")
    api.post("/api/v1/leads/", {"id": "A"})
    Source.objects.exclude(api_key=None).update(saved_mapping=Source.objects.get(name="CRM"))
    row = {"id": "E", "created_at": "2026-06-02", "First name": "Ed", "Last name": "Eze", "new": "1"}
    assert api.post("/api/v1/leads/", row).json()["attributes"] == {"First name + Last name": "Ed Eze", "new": "1"}


@pytest.mark.parametrize(
    ("kind", "option", "words"),
    [
        ("orders", "title", "should look like title=Subject"),
        ("orders", "colour=Subject", "There is no role 'colour'"),
        ("orders", "title=Subjet", "no column 'Subjet'"),
        ("orders", "title=id", "id holds id, so it cannot be the title too"),
        ("items", "title=Subject", "Only orders, tickets and leads"),
    ],
)
def test_a_wrong_role_is_refused_with_its_cause(load, kind, option, words):
    with pytest.raises(Refusal, match=words):
        load([order("A", Subject="x")], f"--role={option}", kind=kind)
    assert not Attribute.objects.exists()


def test_undoing_an_import_puts_roles_back_unless_an_admin_has_chosen_since(load):
    load([order("A", Subject="x", Note="n", Other="o")], "--role=title=Subject", "--role=text=Note")
    load([order("B", Gist="y", Note="n", More="m")], "--role=title=Gist", "--role=text=More")
    attributes.give_roles("orders", {"Other": "text"})
    assert "the roles of Subject." in command("undo_import", "last")
    assert catalogue("orders") == {"Subject": "title", "Note": "detail", "Other": "text"}


def test_a_title_is_no_input_and_no_filter_until_an_admin_lets_it_in(db):
    rows = history()
    load_orders(rows.rename(columns={"kind of job": "title"}).assign(customer=np.resize(["Ana", "Ben"], len(rows))))
    load_orders([order("A", title="slow", customer="Ana")])
    figures = train().version.figures
    assert (figures["used"], list(figures["left_out"])) == (["customer", "words"], ["title"])
    assert list(orders.live.current().facets) == ["customer"]

    attributes.say_when_known("orders", "title", Attribute.Known.AT_THE_START)
    revisions.announce("orders")
    assert "title" in train().version.figures["used"]
    assert "title" in orders.live.current().facets


def test_the_preview_shows_the_guess_and_takes_a_correction(admin, client_of):
    wizard = Wizard(client_of(admin))
    page = wizard.upload(LEADS.replace("Size", "Amount"), kind="leads")
    shown = BeautifulSoup(page.text, "html.parser").select_one("#roles").text.split()
    assert " ".join(shown).startswith("Customer First name + Last name Ana Hale Phone Tel 07700900123 Value Amount")
    wizard.submit(role_2="", role_5="title")
    wizard.submit(load="")
    assert catalogue("leads") == {"First name": "", "Last name": "customer", "Tel": "phone", "Amount": "title"}


def test_an_admin_moves_a_role_and_boards_are_told(load, admin, client_of):
    load([order("A", title="x", Gist="y", Other="z")])
    client = client_of(admin)
    _, gist, other = Attribute.objects.values_list("pk", flat=True)
    form = form_of(client.get("/data/attributes/"), "#attributes")
    both = client.post("/data/attributes/", form | {f"role_{gist}": "title", f"role_{other}": "title"})
    assert "Gist is the title too" in both.text

    before = revisions.current("orders")
    client.post("/data/attributes/", form | {f"role_{gist}": "title"})
    assert revisions.current("orders") > before
    # A colleague's page has been open all along.
    client.post("/data/attributes/", form | {f"known_{other}": "unused"})
    assert list(Attribute.objects.values_list("role", "known")) == [("detail", ""), ("title", ""), ("", "unused")]


NUMBERS = {"Phone": "020 7946 0001", "Mobile": "07700 900001", "Fax": "020 7946 0002"}


@pytest.mark.parametrize("options", [["--guess", "--mapping=Other"], ["--role=detail=Home phone"]])
def test_one_more_detail_leaves_the_others_as_they_are(load, options):
    load([order("A", **NUMBERS)], "--guess")
    load([order("B", **NUMBERS, **{"Home phone": "0161 496 0001"})], *options)
    assert catalogue("orders") == {"Phone": "phone", "Mobile": "detail", "Fax": "detail", "Home phone": "detail"}


def test_a_displaced_number_stays_a_detail_and_a_displaced_value_is_ordinary(load):
    rows = [order("A", Tel="020 7946 0001", Mobile="07700 900001", Net="5", Gross="6")]
    load(rows, "--role=phone=Tel", "--role=value=Net")
    load(rows, "--role=phone=Mobile", "--role=value=Gross")
    assert catalogue("orders") == {"Tel": "detail", "Mobile": "phone", "Net": "", "Gross": "value"}
    command("undo_import", "last")
    assert catalogue("orders") == {"Tel": "phone", "Mobile": "", "Net": "value", "Gross": ""}


def test_the_preview_can_make_one_detail_ordinary(load, admin, client_of):
    rows = "id,created_at,Phone,Mobile,Fax\nA,2026-06-01," + ",".join(NUMBERS.values())
    load(rows, "--guess", kind="leads")
    wizard = Wizard(client_of(admin))
    wizard.upload(rows, kind="leads")
    wizard.submit(role_4="")
    wizard.submit(load="")
    assert catalogue("leads") == {"Phone": "phone", "Mobile": "detail", "Fax": ""}


@pytest.mark.parametrize(
    ("beside", "role"), [(["First name", "Last name"], ""), (["full_name"], ""), (["Company"], "title")]
)
def test_a_leads_title_is_judged_alike_in_a_request_and_in_an_upgrade(db, api, beside, role):
    api.post("/api/v1/leads/", {"id": "A", "created_at": hours(-1), "Title": "CEO"} | dict.fromkeys(beside, "Hale"))
    assert catalogue("leads")["Title"] == role

    Attribute.objects.update(role="")
    import_module("intake.migrations.0010_roles_by_name").give_roles(apps, None)
    assert catalogue("leads")["Title"] == role


def test_a_job_title_may_come_after_the_name(load):
    load(LEADS, *ROLES, kind="leads")
    load([{"id": "A", "title": "CEO"}], kind="leads")
    assert catalogue("leads")["title"] == ""


def test_a_long_code_keeps_its_zeros_as_a_phone_number_does(load):
    load([{"id": "A", "created_at": hours(-1), "Account": "0012345678", "Floor": "007"}], kind="leads")
    load([{"id": "A", "Account": "12345678", "Floor": "7"}], kind="leads")
    assert (stored("Account"), stored("Floor")) == (["0012345678"], ["7"])
