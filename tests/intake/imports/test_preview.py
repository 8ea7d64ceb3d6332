import io
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from django.core.management import call_command
from django.utils import timezone

from core.refusal import Refusal
from intake.imports import services
from intake.models import Import, Source
from queueing.orders.models import Order
from tests.helpers import act, form_of, order
from tests.intake.imports.test_mappings import THEIRS, WHOLE
from tests.intake.imports.test_pages import look

ORDERS = """id,placed_at,due_at,completed_at
A,2026-06-01,2026-06-03,2026-06-02
B,2026-06-01,2026-06-03,2026-06-05
C,2026-06-09,2026-06-20,
"""
LOG = """ticket_id,at,State
T1,2026-06-01 09:00,Closed
T1,2026-06-01 10:00,Open
T2,2026-06-01 09:00,Escalated
T2,2026-06-01 10:00,Closed
"""
LOADS = """id,posted_at,origin,destination,carrier
L1,2026-06-01,"Reno, NV","Boise, ID",Acme
L2,2026-06-10,"Reno, NV","Boise, ID",
L3,2026-01-01,"Reno, NV","Boise, ID",
"""
LOG_OPTIONS = ["--when=State=Closed:closed_at", "--when=State=Escalated:escalated_at"]


def text_of(page, selector):
    return " ".join(BeautifulSoup(page.text, "html.parser").select_one(selector).text.split())


def as_csv(*rows):
    return pd.DataFrame(rows).to_csv(index=False)


@pytest.mark.parametrize(
    ("kind", "content", "options", "headline"),
    [
        ("orders", ORDERS, [], "3 orders: 1 open, 1 late so far"),
        ("ticket_events", LOG, LOG_OPTIONS, "4 ticket events: 2 tickets, 1 open, 50% escalated"),
        ("ticket_events", "ticket_id,at\nT1,2026-06-01 09:00\n", [], "1 ticket event: 1 ticket"),
        ("shipments", LOADS, [], "3 shipments: 1 open, 1 booked"),
        (
            "items",
            "id,outcome\nS1,bad\nS2,good\nS3,\n",
            [],
            "3 items: 1 with no outcome yet, 1 bad so far",
        ),
        ("carriers", "id,name\na,Acme\n", [], "1 carrier"),
    ],
)
def test_the_outcome_is_one_sentence(load, kind, content, options, headline):
    load(content, *options, kind=kind)
    assert Import.objects.get().report["headline"] == headline


def test_load_says_so_when_it_only_checks_a_changed_form(wizard):
    wizard.upload(ORDERS)
    assert "Not loaded yet." in wizard.submit(load="", zone="Asia/Tokyo").text
    assert "Loaded." in wizard.submit(load="").text
    assert Order.objects.get(reference="A").placed_at == datetime(2026, 5, 31, 15, tzinfo=UTC)


def test_the_form_numbers_rows_and_takes_comparisons(wizard):
    wizard.upload("id,placed_at,Grade\nx,2026-06-01,4\nx,2026-06-01,7\n")
    wizard.submit(field_id=" number the rows", when_0="Grade", is_0="<=5", sets_0="cancelled_at")
    assert "Loaded." in text_of(wizard.submit(load=""), "main")
    assert [order.cancelled_at is None for order in Order.objects.order_by("pk")] == [False, True]


def test_the_form_joins_columns(wizard):
    wizard.upload("id,placed_at,A\nx,2026-06-01,09:30\n")
    page = wizard.submit(joined_0_placed_at="A")
    assert page.context["file"].mapping["fields"]["placed_at"] == ["placed_at", "A"]
    assert "placed = placed_at + A" in text_of(page, ".in-brief")


def test_another_encoding_is_chosen_by_a_line_and_is_guessed_afresh(wizard):
    page = wizard.upload("id,placed_at,Miejscowość\nA,2026-06-01,Łąka\n".encode("cp1250"))
    assert form_of(page, "#mapping")["encoding"] == "windows-1252"
    assert "Miejscowość (windows-1250)" in page.text
    wizard.submit(encoding="windows-1250")
    wizard.submit(load="")
    assert Order.objects.get().attributes == {"Miejscowość": "Łąka"}
    assert Source.objects.get().mapping["encoding"] == "windows-1250"


def test_the_exports_time_is_shown_and_an_earlier_one_makes_it_older(wizard, load):
    load(ORDERS, "--mapping=Shop", "--lists=everything", "--taken-at=2026-06-09T12:00")
    page = wizard.upload(ORDERS + "D,2026-06-09 18:00,2026-06-20,\n")
    assert form_of(page, "#mapping")["taken_at"].startswith("2026-06-")
    assert "older" not in text_of(page, "#taken")
    assert "older than a file" in text_of(wizard.submit(taken_at="2026-06-09T11:00"), "#taken")
    assert "in the future" in wizard.submit(taken_at="2026-07-01T11:00").text


def test_an_export_of_the_hour_that_the_clocks_repeat_can_be_loaded(wizard, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    wizard.upload("id,placed_at\nA,2025-10-01\n")
    wizard.submit(taken_at="2025-10-26T02:30")
    assert "Loaded." in wizard.submit(load="").text


@pytest.fixture
def moved_deadline(load, admin):
    load([order("A", colour="red")], "--mapping=Shop", "--lists=everything")
    act(admin, "extend", "A", hours=5, text="Asked")
    return as_csv(order("A", due=40, colour="teal"))


def test_changed_values_are_listed_with_overridden_work_first_and_forgotten_later(wizard, moved_deadline, time_machine):
    page = wizard.upload(moved_deadline)
    assert "A due_at" in text_of(page, "#overrides")
    assert "A colour red teal" in text_of(page, "#changes")
    wizard.submit(load="")
    time_machine.move_to(timezone.now() + timedelta(days=31))
    services.discard_old_files()
    assert "teal" not in str(Import.objects.first().report)


def test_a_dry_run_lists_them_too(moved_deadline, tmp_path):
    (path := tmp_path / "today.csv").write_text(moved_deadline)
    said = io.StringIO()
    call_command("load", "orders", str(path), "--mapping=Shop", "--dry-run", stdout=io.StringIO(), stderr=said)
    assert said.getvalue().index("1 change would override") < said.getvalue().index("A, colour: from 'red' to 'teal'")


def test_a_watched_file_with_a_question_waits_for_its_answer(folder, wizard):
    (folder / "today.csv").write_text(THEIRS.replace("J1", "J3").replace("Date Finished", "Finished On"))
    look()
    wizard.url = Import.objects.first().get_absolute_url()
    assert "Not loaded yet" in wizard.submit(load="").text
    wizard.answer("It is now Finished On")
    wizard.submit(load="")
    assert timezone.localtime(Order.objects.get(reference="J3").completed_at).day == 26


def test_an_ignored_column_stays_ignored_under_its_new_name_and_a_gone_one_is_dropped(load):
    load(THEIRS, *WHOLE, "--mapping=Shop")
    renamed = THEIRS.replace("Email", "Mail").replace("J1", "J3")
    with pytest.raises(Refusal, match="Add --rename Email=Mail or --rename Email="):
        load(renamed, "--mapping=Shop")
    load(renamed, "--mapping=Shop", "--rename=Email=Mail")
    assert "Mail" not in Order.objects.get(reference="J3").attributes
    load(THEIRS, "--mapping=Shop", "--rename=Mail=")
    assert Source.objects.get().mapping["ignored"] == []


def test_a_file_that_has_waited_keeps_what_was_saved_in_its_mapping_meanwhile(wizard, load):
    load(THEIRS, *WHOLE, "--mapping=Shop")
    wizard.upload(THEIRS.replace("J1", "J3"))
    wizard.submit(missing="N.A.\r\nnone")
    load(THEIRS, "--mapping=Shop", "--ignore=Customer No", "--missing=?", "--zone=UTC")
    wizard.submit(load="")
    saved = Source.objects.get().mapping
    assert (saved["ignored"], saved["zone"]) == (["Email", "Customer No"], "UTC")
    assert saved["missing"] == ["N.A.", "none", "?"]
    assert "Customer No" not in Order.objects.get(reference="J3").attributes


GRADED = "acidity,quality\n" + "".join(f"{7 + number % 9 / 10},{3 + number % 6}\n" for number in range(60))


def test_a_question_of_the_guess_stays_open_through_other_changes_until_it_is_answered(wizard):
    wizard.upload(GRADED, kind="items")
    wizard.submit(zone="UTC")
    assert "which items are bad" in text_of(wizard.submit(missing="?"), ".asked")
    assert text_of(wizard.answer("5 or less"), "#headline") == "60 items: 50% bad"
    assert "Loaded." in wizard.submit(load="").text
    assert (Source.objects.get().mapping["zone"], Source.objects.get().mapping["missing"]) == ("UTC", ["?"])


def test_it_can_be_answered_in_the_mapping_too(wizard):
    wizard.upload(GRADED, kind="items")
    wizard.submit(when_0="quality", is_0="<4", sets_0="bad")
    assert text_of(wizard.submit(load=""), "#headline") == "60 items: 17% bad"
    assert Import.objects.get().loaded_at


def test_the_guess_goes_on_from_an_answer_as_the_command_does(wizard, load):
    file = wizard.upload(GRADED, kind="items").context["file"]
    wizard.answer("5 or less")
    wizard.submit(load="")
    load(GRADED, "--guess", "--mapping=Other", "--when=quality=<=5:bad", kind="items")
    assert Source.objects.get(name="Other").mapping == Source.objects.get(name=file.mapping_name).mapping
