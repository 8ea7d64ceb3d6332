import pytest

from core.refusal import Refusal
from intake.files.table import Table
from intake.kinds import kinds
from intake.models import Attribute, Import
from intake.parsing.findings import Findings
from intake.parsing.known.phrases import phrase_of, table_of
from intake.parsing.known.statuses import meaning_of
from intake.parsing.mapping import Mapping
from intake.parsing.statuses import DENIES_ENDING, HAS_A_NEW_STATUS, StatusRule
from intake.parsing.validation import validate
from queueing.orders.models import Order
from queueing.tickets.models import Ticket
from triage.models import Item


def notes():
    return " ".join(Import.objects.latest("pk").report["notes"])


def batch_of(kind, statuses, *rules):
    rows = [[f"A{number}", status] for number, status in enumerate(statuses)]
    table = Table.of([kinds[kind].id_name, "Status"], enumerate(rows, start=2))
    mapping = Mapping(statuses=list(map(StatusRule.parse, rules)))
    return validate(table, kinds[kind], mapping, {}, "UTC", Findings())[0]


@pytest.mark.parametrize(
    ("status", "meaning"),
    [
        ("wc-completed", "done"),
        ("7 - Closed", "done"),
        ("Résolu", "done"),
        ("Won’t Fix", "cancelled"),
        ("Cancelled by customer", "cancelled"),
        ("Closed - Duplicate", "cancelled"),
        ("Closed Won", "converted"),
        ("Closed - Not Converted", "lost"),
        ("En cours (Attribué)", "open"),
        ("Partially fulfilled", "open"),
        ("Awaiting shipment", "open"),
        ("Waiting on Third Party", "held"),
        ("Not resolved", None),
        ("Closed, in review", None),
        ("Ready to be delivered", None),
        ("Shipped - Delivered to Buyer", "done"),
        ("Cerrado sin respuesta", "done"),
        ("Order not cancelled", None),
        ("Cancel requested", None),
        ("Blue", None),
    ],
)
def test_what_a_status_means(status, meaning):
    assert meaning_of(status, "orders") == meaning


def test_every_known_status_is_spelt_as_it_is_matched():
    table = table_of("statuses")
    lists = [table[name] for name in ("columns", "negations", "hedges", "retried", "waits", "others")]
    for section in (table["meanings"], *table["jobs"].values()):
        lists += section.values()
    assert [phrase for phrases in lists for phrase in phrases if phrase_of(phrase) != phrase] == []


def test_only_a_status_that_is_known_to_mean_open_denies_an_ending():
    statuses = ["Void", "In progress", "On hold", "Stage 2", "Refunded", "Stage 3", ""]
    batch = batch_of("orders", statuses, "Status=Void:cancelled_at", "Status=Stage 2:open")
    assert batch.typed[DENIES_ENDING].tolist() == [0, 1, 1, 1, 0, 0, 0]
    assert batch.typed[HAS_A_NEW_STATUS].tolist() == [0, 0, 0, 0, 1, 1, 0]

    batch.ask_about_statuses(batch.typed[HAS_A_NEW_STATUS])
    refunded, _ = batch.findings.questions
    assert refunded.cause == "Status is 'Refunded' in 1 row. What does that mean?"
    assert refunded.answers[0].options == (("when", "Status=Refunded:cancelled_at"),)


def test_no_denies_what_yes_had_said():
    batch = batch_of("orders", ["true", "false"], "Status=true:cancelled_at")
    assert batch.typed[DENIES_ENDING].tolist() == [False, True]


def test_in_a_log_any_other_status_denies_the_ending():
    batch = batch_of("ticket_events", ["Closed", "Stage 3"], "Status=Closed:closed_at")
    assert batch.typed[DENIES_ENDING].tolist() == [False, True]


def orders(*statuses):
    return [{"id": status, "placed_at": "2025-03-03 09:00", "Status": status} for status in statuses]


def test_a_saved_mapping_asks_about_a_new_ending_once(load):
    load(orders("New", "Void"), "--mapping=Shop", "--when=Status=Void:cancelled_at")
    with pytest.raises(Refusal, match="Status is 'Refunded' in 1 row"):
        load(orders("Refunded", "Packed"), "--mapping=Shop")
    load(orders("Refunded"), "--mapping=Shop", "--when=Status=Refunded:cancelled_at")
    load(orders("Refunded", "Packed"), "--mapping=Shop")
    assert [order.reference for order in Order.objects.filter(cancelled_at=None).order_by("pk")] == ["New", "Packed"]


@pytest.mark.parametrize("options", [[], ["--mapping=Shop", "--when=Status=Void:cancelled_at"]])
def test_delivered_with_no_date_is_remarked_on_and_still_loads(load, options):
    for _ in range(2):
        load(orders("New", "Void", "Delivered"), *options)
        assert "Status is 'Delivered', but that ends nothing" in notes()


CLOSED = """id,opened_at,closed_at,state,updated
A,2025-03-17 06:00,,Closed,22/03/2025 07:00
B,2025-03-17 06:00,2025-03-18 06:00,Closed,23/03/2025 07:00
C,2025-03-17 06:00,,Closed,
D,2025-03-17 06:00,,New,24/03/2025 07:00
"""


def test_the_report_counts_endings_with_no_time(load):
    load(CLOSED, "--when=state=Closed:closed_at", kind="tickets")
    assert "no column says when, so the outcome is unknown (2 rows: lines 2, 4)" in notes()


def test_another_column_can_date_a_status(load):
    load(CLOSED, "--when=state=Closed:closed_at@Updated", kind="tickets")
    tickets = Ticket.objects.order_by("reference")
    assert [ticket.closed_at and ticket.closed_at.day for ticket in tickets] == [22, 18, None, None]
    assert "the outcome is unknown (1 row: line 4)" in notes()


@pytest.mark.parametrize(
    ("rules", "outcomes"),
    [
        (["grade=<=5:bad"], ["bad", "bad", "good", "", ""]),
        (["grade=<5:bad"], ["bad", "good", "good", "", ""]),
        (["grade=>=5:good"], ["bad", "good", "good", "", ""]),
        (["grade=<5:bad", "grade=>5:good"], ["bad", "", "good", "", ""]),
    ],
)
def test_a_grade_gives_the_outcome_and_is_kept_out_of_models(load, rules, outcomes):
    grades = "id;grade\nA;4,5\nB;5\nC;5,5\nD;\nE;later\n"
    load(grades, *[f"--when={rule}" for rule in rules], kind="items")
    assert [item.outcome for item in Item.objects.order_by("reference")] == outcomes
    assert Attribute.objects.get(name="grade").known == Attribute.Known.AFTERWARDS
