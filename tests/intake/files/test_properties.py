"""Whatever a table holds and however it is saved, reading gives the same cells back."""

import csv
import gzip
import io
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core import bulk, exports
from core.columns import Columns
from core.refusal import Refusal
from intake.files.reading import read_file
from intake.files.table import Table
from intake.parsing import quantities
from intake.parsing.findings import Findings
from queueing.orders.models import Order
from tests.intake.files.test_reading import CLEAN
from tests.intake.files.test_workbooks import workbook

with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
CELLS = st.text('abcéü€019 ,;\t|"\n\\.-<', max_size=12).map(str.strip)
ROWS = st.lists(st.lists(CELLS, min_size=3, max_size=3).filter(any), min_size=1, max_size=6)
HEADER = ["id", "first", "second"]


def cells_of(path):
    table = read_file(path, {"id"}, Findings()).table
    return [table.names, *table.rows(table.lines, table.names).fillna("").to_numpy().tolist()]


@with_fixtures
@given(
    rows=ROWS,
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from([[], [["Orders, by day; 2025"], []]]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_any_table_survives_as_csv(tmp_path, rows, separator, ending, encoding, title, pack):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=csv.QUOTE_ALL).writerows(
        [*title, HEADER, *rows]
    )
    (path := tmp_path / "file").write_bytes(pack(text.getvalue().encode(encoding)))
    assert cells_of(path) == [HEADER, *rows]


@with_fixtures
@given(rows=ROWS)
def test_any_table_survives_as_xlsx(tmp_path, rows):
    (path := tmp_path / "file").write_bytes(workbook([HEADER, *rows]))
    assert cells_of(path) == [HEADER, *rows]


@with_fixtures
@given(rows=st.lists(st.lists(st.text('=+-@a1 ,"', min_size=1).map(str.strip).filter(bool), min_size=3, max_size=3)))
def test_an_export_holds_no_formula_and_loads_back_unchanged(tmp_path, rows):
    (path := tmp_path / "file").write_text(text := "".join(exports.csv_lines([HEADER, *rows])))
    assert not [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell.startswith(("=", "+", "@", "-a"))]
    assert cells_of(path) == [HEADER, *rows]


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1),
    st.sampled_from([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")]),
)
def test_a_number_is_never_read_as_another(numbers, marks):
    cells = [f"{number:,}".translate({44: marks[0], 46: marks[1]}) for number in numbers]
    table = replace(Table.of(["amount"], enumerate([cell] for cell in cells)), separator=";")
    mark = quantities.mark_of_column(quantities.style_of(table, "amount"), None, table.column("amount"))
    assert quantities.numbers_in(table, "amount", mark).tolist() == pytest.approx(list(map(float, numbers)), rel=1e-15)
    assert list(map(Decimal, quantities.respelt(cells, mark))) == numbers


@with_fixtures
@pytest.mark.parametrize("clean", [CLEAN.encode(), workbook(list(csv.reader(io.StringIO(CLEAN))))], ids=["csv", "xlsx"])
@given(at=st.floats(0, 1), cut=st.integers(0, 30), junk=st.binary(max_size=6))
def test_a_damaged_file_is_loaded_or_refused_and_never_crashes(load, clean, at, cut, junk):
    place = int(at * len(clean))
    with suppress(Refusal):
        assert " added, " in load(clean[:place] + junk + clean[place + cut :])


@with_fixtures
@given(text=st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=20))
def test_any_text_is_stored_as_it_is(db, text):
    Order.objects.all().delete()
    rows = pd.DataFrame({"reference": [text], "placed_at": 0.0, "due_at": 0.0, "assignee": text, "revision": 1})
    bulk.insert(
        Order, rows.assign(given="{}", attributes=bulk.as_json(Columns.of_text(rows.index, [{text: text}], [text])))
    )
    stored = bulk.read_among(Order.objects.all(), "reference", [text], ["assignee", "attributes"])
    assert stored.to_numpy().tolist() == [[text, {text: text}]]
