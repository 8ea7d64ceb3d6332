import numpy as np

from core.columns import Columns


def test_a_name_that_first_comes_in_a_later_row_is_blank_before_it():
    rows = [{"a": "x"}] * 120 + [{"b": "y", "a": ""}] + [{}] * 40
    columns = Columns.of_text(np.arange(len(rows)), iter(rows))
    assert columns["a"].tolist() == ["x"] * 120 + [None] * 41
    assert columns["b"].tolist() == [None] * 120 + ["y"] + [None] * 40
    assert Columns.of_text(np.arange(0), [], ["a"])["a"].tolist() == []
