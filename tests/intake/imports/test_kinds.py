"""What an upload is taken for, and what its preview calls it."""

from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import JobChoices
from intake.models import Import, Source
from queueing.tickets.models import Ticket
from tests.helpers import form_of, perform_waiting_runs

DESK = """id,Created at,Subject,Requester,Organization
T1,2026-06-01 09:00,Printer jam,Ana Hale,Acme
T2,2026-06-01 10:00,No sound,Ben Lin,Birch
"""


def words(page, selector):
    return " ".join(BeautifulSoup(page.text, "html.parser").select_one(selector).text.split())


def upload(client, **fields):
    client.post("/data/", {"file": SimpleUploadedFile("desk.csv", DESK.encode())} | fields)
    perform_waiting_runs()
    file = Import.objects.first()
    return file.kind, file.mapping_name


def test_the_form_starts_on_the_first_job_in_use(admin, client_of):
    JobChoices.objects.create(job="orders", is_hidden=True)
    client = client_of(admin)
    kinds = [form_of(client.get(f"/data/?kind={kind}"), "#upload")["kind"] for kind in ("", "orders", "leads")]
    assert kinds == ["tickets", "tickets", "leads"]


def test_a_saved_mapping_is_recognised_whichever_kind_the_form_shows(load, wizard):
    load(DESK, "--guess", "--mapping=Desk", kind="tickets")
    page = wizard.upload(DESK + "T3,2026-06-02 09:00,Slow,Cy Rao,Acme\n", kind="calendars")
    assert words(page, "#headline").startswith("3 tickets")
    assert "“Desk”, so it is read as Tickets and not as Calendars" in words(page, "#other-kind")
    wizard.submit(load="")
    assert (Ticket.objects.count(), Source.objects.get().name) == (3, "Desk")


def test_a_person_can_name_the_mapping_or_ask_for_a_new_one(load, admin, client_of):
    load(DESK, "--guess", "--mapping=Desk", kind="tickets")
    client = client_of(admin)
    assert upload(client, kind="orders", source=Source.objects.get().pk) == ("tickets", "Desk")
    assert upload(client, kind="leads", source="new") == ("leads", "desk")

    load(DESK, "--guess", "--mapping=CRM", kind="leads")
    assert upload(client, kind="leads") == ("leads", "CRM")
    assert upload(client, kind="tickets") == ("tickets", "Desk")


def test_the_preview_uses_the_installations_own_nouns(wizard):
    JobChoices.objects.create(job="tickets", noun="enquiry")
    assert words(wizard.upload(DESK, kind="tickets"), "#headline").startswith("2 enquiries")
    log = "ticket_id,at,kind\nT1,2026-06-01 09:00,reply\n"
    assert words(wizard.upload(log, kind="ticket_events"), "#headline").startswith("1 enquiry event: 1 enquiry")


def test_a_tickets_requester_and_company_are_previewed_and_shown(wizard):
    page = wizard.upload(DESK, kind="tickets")
    assert "Customer Requester Ana Hale Customer Organization Acme" in words(page, "#roles")
    wizard.submit(load="")
    board = wizard.client.get("/tickets/", {"item": Ticket.objects.get(reference="T1").pk})
    assert words(board, "p.customer") == "Ana Hale, Acme"
    assert "Ben Lin, Birch" in board.text
