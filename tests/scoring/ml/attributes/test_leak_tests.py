import numpy as np
import pandas as pd
import pytest

from scoring.ml.attributes.leak_tests import marks_the_outcome
from scoring.ml.attributes.typed_column import TypedColumn

ROW = np.arange(1000)
LATE = ROW % 10 == 0
CHARGED = ROW % 20 == 0
GAPS = ROW % 7 == 1


@pytest.mark.parametrize(
    ("cells", "is_a_leak"),
    [
        (np.where(CHARGED, "fee", "none"), True),
        (np.where(GAPS, None, np.where(CHARGED, "fee", "none")), True),
        (np.where(CHARGED, None, "signed"), True),
        (np.where(CHARGED | GAPS, "fee", "none"), False),
    ],
)
def test_a_value_or_a_blank_that_only_late_rows_have_marks_the_outcome(cells, is_a_leak):
    column = TypedColumn.of_text(pd.Series(cells, dtype=object))
    assert bool(marks_the_outcome(column.is_usual, column.is_filled, LATE)) is is_a_leak
