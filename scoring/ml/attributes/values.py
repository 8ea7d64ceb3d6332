"""Columns of a frame as a model reads them."""

import pandas as pd

from core.arrays import Floats
from intake.parsing.column_types import as_text


def numbers_in(column: pd.Series) -> Floats:
    """NaN for whatever is not a number."""
    return as_text(column).numbers


def in_one_spelling(attributes: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name, column in attributes.items():
        columns[name] = as_text(column).in_one_spelling().categorical
    return pd.DataFrame(columns, index=attributes.index)
