from unittest import mock

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import AuditEntry
from background.models import Run
from core import bulk
from core.refusal import Refusal
from intake.api import endpoints
from intake.imports import watching
from intake.models import Attribute, Import, Journal, Source
from intake.storing.changeset import Changeset
from intake.storing.rows import store_request
from intake.undoing.plan import Plan
from queueing.engine.deadlines.models import Calendar, Target
from queueing.orders.models import Order
from queueing.orders.queue import orders
from scoring.registry import selectors, services
from scoring.registry.models import ModelVersion
from tests.helpers import command, csv_rows, form_of, history, listed, order, perform_waiting_runs, train
from tests.intake.undoing.conftest import stored, undo
from tests.triage import helpers as line
from triage import selectors as triage

TEN = [
    {"id": name, "placed_at": "2026-06-10 10:00", "due_at": "2026-06-11 10:00", "Size": "Small"}
    for name in "ABCDEFGHIJ"
]


def probabilities():
    return [row["probability"] for row in csv_rows(command("rank", "orders"))]


def test_imports_are_listed_with_the_numbers_that_undo_them(daily):
    first = daily(TEN[:2])
    daily(TEN)
    undo()
    assert [(row["state"], row["added"]) for row in csv_rows(command("imports"))] == [("undone", "8"), ("loaded", "2")]
    assert csv_rows(command("imports"))[1]["number"] == str(first)
    assert undo() == ["Removed: 2 orders that it added."]
    assert AuditEntry.objects.filter(action="Undid an import of orders").count() == 2


@pytest.mark.parametrize("number", ["last", "7", "x", "-1", "9" * 30, "²"])
def test_an_import_that_is_not_there_is_refused(db, number):
    with pytest.raises(Refusal, match="There is no import"):
        undo(number)


def test_an_import_with_no_journal_says_why_it_cannot_be_undone(daily):
    with pytest.raises(Refusal):
        daily([order("A", placed=None)])
    with pytest.raises(Refusal, match="never loaded"):
        undo(Import.objects.get().pk)
    number = daily(TEN)
    Journal.objects.all().delete()
    with pytest.raises(Refusal, match="before Ordersite could undo"):
        undo(number)


def test_an_interrupted_undo_runs_again_to_its_end(daily, monkeypatch):
    monkeypatch.setattr(bulk, "CHUNK", 3)
    daily(TEN[:5])
    before = command("export", "orders")
    daily([row | {"Size": "Large", "Shelf": "4"} for row in TEN])
    write = Plan.write

    def write_once(*given):
        if Order.objects.count() < len(TEN):
            raise KeyboardInterrupt
        write(*given)

    with mock.patch.object(Plan, "write", write_once), pytest.raises(KeyboardInterrupt):
        undo()
    assert 5 < Order.objects.count() < 10
    assert Import.objects.first().state == Import.State.UNDOING
    assert undo()[0] == "Removed: 5 orders that it added."
    assert command("export", "orders") == before


def test_an_interrupted_load_can_be_undone(daily, monkeypatch):
    monkeypatch.setattr(bulk, "CHUNK", 3)
    writes = Changeset.writes

    def cut_short(self, progress):
        yield next(writes(self, progress))
        raise KeyboardInterrupt

    with mock.patch.object(Changeset, "writes", cut_short), pytest.raises(KeyboardInterrupt):
        daily(TEN)
    assert undo() == ["Removed: 3 orders that it added."]


@pytest.mark.parametrize(("row", "status", "sizes"), [(TEN[0], 201, {"A": ("Large",)}), ({"id": "A"}, 409, {})])
def test_a_request_that_an_undoing_overtakes_is_stored_whole_or_refused(daily, api, row, status, sizes):
    daily([order("Z", Size="Small")], mapping="Other")
    daily(TEN[:1])

    def store_after_an_undoing(checked):
        undo()
        return store_request(checked)

    with mock.patch.object(endpoints, "store_request", store_after_an_undoing):
        assert api.post("/api/v1/orders/", row | {"Size": "Large"}).status_code == status
    assert stored("Size") == {"Z": ("Small",)} | sizes


def test_a_large_board_that_is_in_memory_drops_what_was_removed(daily):
    daily([order(f"K{number}") for number in range(300)])
    daily([order("Z", due=1)])
    assert listed().startswith("Z")
    undo()
    assert "Z" not in listed()


def test_the_mapping_goes_back_to_what_it_was(daily):
    daily("Ref,placed_at,A,B\n1,2026-06-09,2026-06-20,2026-06-21\n", "--map", "id=Ref", "--map", "due_at=A")
    before = Source.objects.get().mapping
    daily("Ref,placed_at,A,B\n1,2026-06-09,2026-06-20,2026-06-22\n", "--map", "due_at=B", "--afterwards", "A")
    undo()
    assert Source.objects.get().mapping == before
    assert list(Attribute.objects.values_list("name", "known")) == [("B", "")]


def test_a_first_mapping_forgets_what_its_file_taught_it(daily, load):
    daily("Ref,Created\nCafé,13/03/2026\n".encode("cp1252"), "--map", "id=Ref", "--map", "placed_at=Created")
    undo()
    with pytest.raises(Refusal, match="day or the month first"):
        daily("Ref,Created\nA,04/03/2026\n")
    load("Ref,Created\nA,2026-03-04\n", "--guess", name="shop.csv")
    assert Import.objects.first().report["origin"] == "guessed"
    assert [source.mapping["encoding"] for source in Source.objects.all()] == [""]


def test_a_watched_folders_file_is_undone_and_not_loaded_again(daily, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", -1e9)
    daily(TEN[:1])
    source = Source.objects.get()
    source.make_folder()
    Source.objects.update(watched=True)
    pd.DataFrame(TEN).to_csv(source.folder / "night.csv", index=False)
    watching.collect()
    perform_waiting_runs()
    assert undo() == ["Removed: 9 orders that it added."]
    assert watching.collect() == 0


def test_a_model_that_learned_from_it_is_withdrawn_and_the_one_before_serves(daily, admin):
    daily(history(), mapping="Past")
    daily(TEN)
    first = train().version
    before = probabilities()
    daily(history(seed=1, late_rate=0.3), mapping="Past")
    second = train().version
    services.publish(second, admin)
    orders.rescore()
    assert probabilities() != before
    assert undo("last", "--dry-run")[-1] == "Withdrawn: version 2 of the model, which learned from it."
    undo()
    assert (selectors.published(orders), probabilities()) == (first, before)
    with pytest.raises(Refusal, match="withdrawn"):
        services.publish(second, admin)


def test_with_no_model_left_its_scores_go_and_later_files_start_a_training(daily):
    learned_from = daily(history(), mapping="Past")
    daily(TEN)
    train()
    assert "" not in probabilities()
    undo(learned_from)
    assert probabilities() == [""] * 10
    assert Run.objects.filter(work="train").exists()


def test_a_file_that_changed_nothing_withdraws_no_model(daily):
    past = history()
    daily(past)
    daily(past)
    train()
    assert undo() == ["It had changed no row."]
    assert selectors.published(orders)


def test_a_training_that_an_undoing_overtakes_is_not_kept(daily):
    daily(history(), mapping="Past")
    fit = orders.fit

    def fit_and_undo(*given):
        candidate = fit(*given)
        undo()
        return candidate

    with mock.patch.object(orders, "fit", fit_and_undo), pytest.raises(Refusal, match="undone while"):
        train()
    assert not ModelVersion.objects.exists()


def test_a_withdrawn_model_decides_no_more_items(daily):
    daily(line.history(), kind="items")
    line.configure(**line.COSTS, audit_share=0)
    line.train()
    agreed = triage.in_force()
    daily(line.history(prefix="W", worse_by=0.2), kind="items")
    line.train()
    assert triage.in_force().version != agreed.version
    undo()
    assert (triage.in_force().version, triage.in_force().cuts) == (agreed.version, agreed.cuts)
    undo()
    line.scanned(A=line.SURE)
    assert line.decisions() == {"A": "check"}


@pytest.fixture
def browser_of_admin(admin, client_of):
    return client_of(admin)


def upload_with_targets(client):
    content = b"id,placed_at,Priority\nA,2026-06-10 09:00,High\nB,2026-06-10 09:30,Low\n"
    url = client.post("/data/", {"kind": "orders", "file": SimpleUploadedFile("desk.csv", content)}).url
    for more in ({"offer-hours_0_0": "4", "offer-otherwise": "20", "offer-hours": "Mon-Fri 08:00-18:00"}, {"load": ""}):
        perform_waiting_runs()
        client.post(url, form_of(client.get(url), "#mapping") | more)
    perform_waiting_runs()
    assert (Order.objects.count(), Target.objects.count()) == (2, 2)
    return url


def test_the_page_previews_and_undoes_a_file_with_the_targets_that_it_set(browser_of_admin):
    client = browser_of_admin
    url = upload_with_targets(client)
    assert f"{url}undo/" in client.get(url).text
    preview = client.get(f"{url}undo/").text
    assert "Removed: 2 orders that it added." in preview
    assert "Taken back: the targets and hours that were set with it." in preview
    assert Order.objects.count() == 2
    client.post(f"{url}undo/")
    perform_waiting_runs()
    assert "by admin" in client.get(url).text
    assert [model.objects.count() for model in (Order, Target, Calendar)] == [0, 0, 0]
    assert "calendar=\n" in command("configure", "orders")


def test_targets_that_other_orders_now_go_by_stay(browser_of_admin, api):
    upload_with_targets(browser_of_admin)
    api.post("/api/v1/orders/", order("Z", due=None, Priority="High"))
    assert undo()[-1] == "Kept: the targets and hours that were set with it, because other orders now go by them."
    assert Target.objects.count() == 2


def test_a_mapping_can_be_deleted_once_no_import_of_it_stands(daily, browser_of_admin):
    daily(TEN)
    address = f"/admin/intake/source/{Source.objects.get().pk}/delete/"
    assert "file.csv" in browser_of_admin.post(address, {"post": "yes"}).text
    assert Source.objects.exists()
    undo()
    browser_of_admin.post(address, {"post": "yes"})
    assert not Source.objects.exists()
    assert browser_of_admin.get(Import.objects.get().get_absolute_url()).status_code == 200


def test_only_an_attribute_that_has_no_values_can_be_deleted(daily, browser_of_admin):
    daily([order("A", Größe="3", Empty="")])
    daily([order("A", Later="", Empty="")])
    daily([order("A", Later="now")])
    browser_of_admin.post("/data/attributes/", {"tidy": ""})
    assert [attribute.name for attribute in Attribute.objects.all()] == ["Größe", "Later"]
