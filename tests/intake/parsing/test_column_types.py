import pandas as pd
import pytest

from core.text import Text
from intake.parsing import column_types

WEIGHTS = [str(number) for number in range(1, 41)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (WEIGHTS, True),
        ([*WEIGHTS, "unknown", None], True),
        (WEIGHTS + ["unknown"] * 100, True),
        (["0", "1", "2"], True),
        (["0", "1", "2"] * 20 + ["3+"], False),
        ([*WEIGHTS, "02134"], False),
        ([*WEIGHTS, "4111111111111111"], False),
        (WEIGHTS + [f"Dock {number}" for number in range(20)], False),
        ([None, None], False),
    ],
)
def test_a_quantity_may_have_a_few_words_but_no_codes(cells, expected):
    assert column_types.holds_numbers(pd.Series(cells, dtype=object)) is expected
    assert column_types.holds_numbers(Text.of(cells)) is expected


def test_only_the_values_that_a_slice_uses_decide_its_type():
    assert column_types.holds_numbers(Text.of(["1", "2", "007"])[:2])


def test_a_column_holds_times_if_most_of_its_filled_cells_do():
    assert column_types.holds_times(Text.of(["2025-03-31", "2025-04-01 09:30:00", "soon", None, None]))
    assert not column_types.holds_times(Text.of(["2025-03-31", "soon"]))


def test_a_file_is_respelt_if_most_of_a_column_is_written_in_any_countrys_way():
    assert column_types.is_written_as_numbers(["1.200,50 €", "007", "none"])
    assert not column_types.is_written_as_numbers(["1,200.50", "none"])
    assert column_types.is_written_as_times(["31 March 2025", "1.2.25"])
    assert not column_types.is_written_as_times(["31 March 2025", "1.2.25"], short_dates=False)
    assert not column_types.is_written_as_times(["20250331"])


def test_row_numbers_may_have_gaps_but_sorted_amounts_are_not_row_numbers():
    assert column_types.counts_rows(pd.Series(range(0, 1000, 10)), table_rows=100)
    assert not column_types.counts_rows(pd.Series(range(100)) ** 3, table_rows=100)
