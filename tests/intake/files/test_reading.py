import gzip

import pytest

from core import bulk
from core.refusal import Refusal
from intake import limits
from queueing.orders.models import Order
from tests.helpers import at_once, command

CLEAN = """id,placed_at,due_at,city,zip,weight
1234567890123456789,2025-03-14 09:30,2025-03-15 17:00,São Paulo,02134,1.15
007,2025-03-15 10:00,2025-03-16 12:00,NA,10001,1200.5
"""
SAVED_AS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "a title and empty rows": f"Open orders\n\n{CLEAN},,,,,\n\n",
    "spaces and capitals": CLEAN.replace("id,placed_at,due_at", "ID,Placed At,DUE-AT").replace(",", " , "),
    "no-break spaces": CLEAN.replace("o P", "o\N{NO-BREAK SPACE}P"),
    "decomposed accents": CLEAN.replace("ã", "a\N{COMBINING TILDE}"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "a totals row": f"{CLEAN}Total,,,,,1201.65\n",
    "a total and remarks": f"{CLEAN}Total,,,,,1201.65\nConfidential\n\nExported on,2025-03-20\nBy,Ann,,Sales\nAcme",
    "a separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "a repeated header": CLEAN.replace("\n007", f"\n{CLEAN.splitlines()[0]}\n007"),
    "numbered rows": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "currency signs": CLEAN.replace("1.15", "$1.15").replace("1200.5", '"$1,200.5"'),
    "guarded ids": CLEAN.replace("007", '="007"').replace("02134", "'02134"),
    "day-first dates": CLEAN.replace("2025-03-14", "14.03.2025").replace("2025-03-15 10", "15.03.2025 10"),
    "days since 1900": CLEAN.replace("2025-03-16 12:00", "45732.5"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_is_the_clean_file(load, content):
    load(content)
    assert dict(Order.objects.values_list("reference", "attributes")) == {
        "1234567890123456789": {"city": "São Paulo", "zip": "02134", "weight": "1.15"},
        "007": {"city": "NA", "zip": "10001", "weight": "1200.5"},
    }
    assert load(CLEAN) == "0 added, 0 changed, 2 unchanged."


def test_a_gzipped_file_loads(load):
    assert load(gzip.compress(CLEAN.encode()), name="orders.csv.gz").startswith("2 added")


def test_a_header_alone_loads_nothing(load):
    assert load(CLEAN.splitlines()[0]) == "0 added, 0 changed, 0 unchanged."


def test_a_dry_run_counts_and_writes_nothing(load):
    assert "2 added" in load(CLEAN, "--dry-run")
    assert not Order.objects.exists()


def test_every_bad_row_is_named_with_its_column_and_cause_and_nothing_is_written(load):
    content = """id,placed_at,due_at,note
good,2025-03-01,2025-03-02,"two
lines"
,2025-03-01,2025-03-02,
b,yesterday,2025-03-02,
c,2025-03-05,2025-02-30,
d,2025-03-01,2025-03-02,one,too many
"""
    with pytest.raises(Refusal) as refusal:
        load(content)
    assert str(refusal.value).splitlines()[:5] == [
        "Nothing was loaded, because of a problem in 4 rows.",
        "Line 4, id: It needs a value.",
        "Line 5, placed_at: 'yesterday' is not a date from 1970 to 2199, such as 2025-03-31 14:30.",
        "Line 6, due_at: '2025-02-30' is not a date from 1970 to 2199, such as 2025-03-31 14:30.",
        "Line 7, whole row: It has more cells than the header, which has 4.",
    ]
    assert not Order.objects.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (b"PK\x03\x04\x00\x00", "damaged or cut off"),
        (b"\xd0\xcf\x11\xe0\x00", "not a workbook that can be read"),
        (b"%PDF\x00\x01", "is a PDF file"),
        (b"\x89PNG\x00\x81", "holds null characters"),
        (CLEAN.encode("utf-16-le"), "Add --encoding utf-16-le"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "could not be read"),
        ("order,when\n1,2", "or --map id=COLUMN.\nIts columns are: order, when"),
        ("id,due_at\n1,2025-03-01", "No column is known to hold placed_at"),
        ("id,placed_at,due_at,Due At\n", "More than one column is named due_at"),
        (CLEAN.replace("NA", "x" * 32_768), "line 3 has a cell of more than 32,767"),
        (CLEAN + "," * 1_000_001, "Line 4 is longer than"),
        (CLEAN.replace("São", '"São'), "line 2 has a stray quotation mark"),
        (CLEAN.replace("1234567890123456789", "1.23457E+18"), "Line 2, id: .* has lost digits"),
        (CLEAN.replace("007", "7" * 201), "Line 3, id: .* longer than 200"),
        (CLEAN.replace("1.15", '"1,150"').replace("1200.5", "3"), "Line 2, weight: '1,150' could mean"),
        (CLEAN.replace(",", ";").replace("1.15", "1.150").replace("1200.5", "3"), "'1.150' could mean 1.15 or"),
        ('id,placed_at,due_at,parts,words\na,2025-03-01,2025-03-02,"1,2","1,200"', "'1,200' could mean"),
        (CLEAN[: CLEAN.index("6 12:00")], "Line 3, whole row: .* cut off"),
        (CLEAN.replace("1.15", '"1,15"'), "Line 2, weight: '1,15' has a decimal comma"),
        ("id," + ",".join(f"c{n}" for n in range(500)), "most allowed is 500"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(load, content, cause):
    with pytest.raises(Refusal, match=cause):
        load(content)


@pytest.mark.parametrize(("mark", "weight"), [("comma", "1.150"), ("point", "1150")])
def test_an_ambiguous_number_is_read_as_told(load, mark, weight):
    load('id,placed_at,due_at,weight\na,2025-03-01,2025-03-02,"1,150"', "--decimal", mark)
    assert Order.objects.get().attributes == {"weight": weight}


def test_a_file_past_the_size_limit_is_refused_unread(db, tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(501 * 2**20)
    with pytest.raises(Refusal, match="larger than 500 MB"):
        command("load", "orders", path)


def test_the_size_limit_applies_to_what_a_file_unpacks_to(load, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_MEGABYTES", 1)
    with pytest.raises(Refusal, match="more than 1 MB"):
        load(gzip.compress(b"a" * 2**21), name="orders.csv.gz")


def test_saving_again_without_the_seconds_changes_nothing(load):
    load("id,placed_at,due_at,completed_at\na,2025-03-01 10:00:37,2025-03-03 10:00:37,2025-03-02 10:00:37")
    again = "id,placed_at,due_at,completed_at\na,2025-03-01 10:00,2025-03-03 10:00,2025-03-02 10:00"
    assert load(again) == "0 added, 0 changed, 1 unchanged."


def test_a_midnight_deadline_does_not_move_when_its_row_is_loaded_alone(load):
    alone = "id,placed_at,due_at\na,2025-03-01 10:00,2025-03-03 00:00\n"
    load(f"{alone}b,2025-03-01 10:00,2025-03-03 17:00")
    assert load(alone) == "0 added, 0 changed, 1 unchanged."


def test_a_misread_file_can_be_corrected(load):
    content = 'id,placed_at,due_at,weight\na,2025-03-01,04/05/2025,"1,150"'
    load(content, "--dates=dmy", "--decimal=comma")
    load(content, "--dates=mdy", "--decimal=point", "--correct")
    stored = Order.objects.get()
    assert (stored.due_at.month, stored.attributes, stored.events.count()) == (4, {"weight": "1150"}, 0)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("(1,200.50)", "-1200.50"),
        ("1.15e+02", "115"),
        ("12.5%", "0.125"),
        ("€ 1 200.5", "1200.5"),
        ("1,20,000.5", "120000.5"),
        ("5.5-", "-5.5"),
        ("5.\uff15", "5.5"),
    ],
)
def test_numbers_as_accountants_write_them(load, cell, number):
    load(f'id,placed_at,due_at,amount\na,2025-03-01,2025-03-02,"{cell}"')
    assert Order.objects.get().attributes == {"amount": number}


def test_amounts_in_different_currencies_are_not_made_comparable(load):
    load("id,placed_at,due_at,amount\na,2025-03-01,2025-03-02,$5\nb,2025-03-01,2025-03-02,¥5\n")
    assert [order.attributes["amount"] for order in Order.objects.order_by("pk")] == ["$5", "¥5"]


def test_times_among_the_attributes_get_one_spelling_and_the_order_of_the_file(load):
    load("id,placed_at,due_at,promised\na,25/03/2025 10:00,01/04/2025 10:00,02/04/2025\n")
    stored = Order.objects.get()
    assert (stored.due_at.month, stored.attributes) == (4, {"promised": "2025-04-02"})


def test_an_order_whose_id_looks_like_a_total_is_still_an_order(load):
    assert load("id,placed_at,due_at\nTotal 7,2025-03-01,2025-03-02\n").startswith("1 added")


def test_a_last_row_without_an_id_is_not_taken_for_a_remark(load):
    with pytest.raises(Refusal, match="Line 4, id: It needs a value"):
        load(f"{CLEAN},2025-03-20,,Lisbon,x,y\n")


def test_an_interrupted_load_runs_again_to_its_end(load, monkeypatch):
    insert, calls = bulk.insert, iter([True, False])

    def interrupted(model, rows):
        if not next(calls):
            raise KeyboardInterrupt
        insert(model, rows)

    monkeypatch.setattr(bulk, "CHUNK", 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(bulk, "insert", interrupted)
        load(CLEAN)
    assert load(CLEAN) == "1 added, 0 changed, 1 unchanged."


@pytest.mark.django_db(transaction=True)
def test_the_same_file_loaded_twice_at_once_is_one_import(tmp_path):
    (path := tmp_path / "orders.csv").write_text(CLEAN)
    reports = at_once(*[lambda: command("load", "orders", path)] * 2)
    assert (sorted(report[:7] for report in reports), Order.objects.count()) == (["0 added", "2 added"], 2)


def test_events_with_and_without_a_byte_order_mark_are_the_same_events(load):
    load(CLEAN)
    events = "order_id,at,kind\n007,2025-03-15 11:00,declined\n007,2025-03-15 11:00,declined\n"
    assert load(events.encode("utf-8-sig"), kind="order_events").startswith("2 added")
    assert load(events, kind="order_events") == "0 added, 0 changed, 2 unchanged."
