"""A column of any type as either numbers or words."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.refusal import Refusal
from core.spelling import FLAGS, canonical, plain_name, tidy
from core.words import quoted
from scoring.ml.attributes.values import LARGEST, NUMERIC_SHARE

BLANK_WORDS = ("", "na", "n/a", "#n/a", "nan", "null", "\\n", "?", "-")
CODE = re.compile(r"0\d+|\d{16,}")
FEW_VALUES = 10
SAMPLE = 2000
NAMES_LISTED = 20


def blank_words(more: Iterable[object] = ()) -> list[str]:
    return list(dict.fromkeys([*BLANK_WORDS, *(canonical(as_text(word)) for word in more)]))


def as_text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return str(float(value)).removesuffix(".0")
    return tidy(str(value)).strip()


def words_of(column: pd.Series, blanks: Collection[str]) -> pd.Categorical:
    """Each cell as it is spelt, or NaN if it is blank."""
    given = pd.Categorical(column) if column.dtype == "category" else None
    codes, values = pd.factorize(column) if given is None else (given.codes, given.categories)
    blanks, values = set(blanks), values.tolist()
    if given is not None and _are_plain(values, blanks):
        return given
    spelt = [None if canonical(text) in blanks else text for text in map(as_text, values)]
    merged, words = pd.factorize(np.array(spelt, dtype=object))
    # A missing cell has code -1, which picks the -1 at the end.
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(words, dtype=object))


def numbers_of(column: pd.Series, blanks: Collection[str]) -> Floats:
    """NaN for whatever is blank or is not a number."""
    if pd.api.types.is_any_real_numeric_dtype(column):
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        words = words_of(column, blanks)
        numbers = np.append(_parsed(words.categories), np.nan)[words.codes]
    is_known = np.isfinite(numbers)
    for placeholder in filter(np.isfinite, _parsed(list(blanks))):
        is_known &= numbers != placeholder
    return np.where(is_known, np.clip(numbers, -LARGEST, LARGEST), np.nan)


def are_quantities(cells: Sequence[str]) -> bool:
    """Whether a sample of filled cells is of amounts, perhaps with a few words such as "unknown" among them."""
    if any(map(CODE.fullmatch, cells)):
        return False
    is_number = pd.Series(~np.isnan(_parsed(cells)), index=list(cells))
    distinct = is_number[~is_number.index.duplicated()]
    if distinct.sum() <= FEW_VALUES:
        # In 0, 1, 2 and "3+", the word is a value like the others.
        return bool(len(cells) and is_number.all())
    return bool(max(is_number.mean(), distinct.mean()) >= NUMERIC_SHARE)


def typed(column: pd.Series, blanks: Collection[str]) -> pd.Series:
    """Floats or a categorical, indexed by position."""
    if not pd.api.types.is_any_real_numeric_dtype(column):
        column = pd.Series(words_of(column, blanks), name=column.name)
        if not are_quantities(sample_of(column)):
            return column
    return pd.Series(numbers_of(column, blanks), name=column.name, copy=False)


def is_numbers(column: pd.Series) -> bool:
    """Of a column that has been `typed`."""
    return bool(column.dtype == float)


def sample_of(column: pd.Series) -> list[str]:
    filled = column.dropna()
    return filled.iloc[:: len(filled) // SAMPLE + 1].tolist()


def meanings_of(words: Iterable[str]) -> list[str]:
    """One spelling for each value. Where all of them say yes or no, those are 1 and 0."""
    meanings = [canonical(word) for word in words]
    # Beside n or y, the letters f and t are somebody's codes.
    allowed = FLAGS.keys() if {"t", "f"}.isdisjoint(meanings) else {"t", "f", "true", "false"}
    return [str(FLAGS[meaning]) for meaning in meanings] if set(meanings) <= allowed else meanings


def column_named(name: object, names: Sequence[str]) -> str:
    if (wanted := str(name)) in names:
        return wanted
    plain = {plain_name(tidy(own)): own for own in names}
    if found := plain.get(plain_name(tidy(wanted))):
        return found
    if close := get_close_matches(plain_name(wanted), plain, n=1):
        raise Refusal(f"There is no column {quoted(wanted)}. Did you mean {quoted(plain[close[0]])}?")
    raise Refusal(f"There is no column {quoted(wanted)}. The columns are {listed(names, NAMES_LISTED)}.")


def with_text_names(table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_axis([str(name) for name in table.columns], axis="columns")
    if table.columns.has_duplicates:
        raise Refusal(f"Two columns are named {quoted(table.columns[table.columns.duplicated()][0])}.")
    return table


def matrix_of(table: pd.DataFrame) -> Floats:
    """A row for each column of a table that must be ready for arithmetic."""
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            raise Refusal(f"{name} does not hold numbers. Encode it first, or use build_model.")
        if not np.isfinite(column.to_numpy(float, na_value=np.nan)).all():
            raise Refusal(f"{name} has blank or infinite values. Fill them first, or use build_model.")
    return np.array(table.to_numpy(float).T, order="C")


def listed(names: Sequence[str], most: int = 5) -> str:
    shown = [*names[:most], *([f"{len(names) - most:,} more"] if len(names) > most else [])]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def _are_plain(values: list[Any], blanks: set[str]) -> bool:
    """Whether they can stay as they are. For millions of ids, this is much quicker than tidying each."""
    if not set(map(type, values)) <= {str}:
        return False
    is_tidy = tidy(joined := "".join(values)) == joined and list(map(str.strip, values)) == values
    could_be_blank = map(canonical, values) if "." in joined or not joined.isascii() else map(str.lower, values)
    return is_tidy and blanks.isdisjoint(could_be_blank)


def _parsed(words: Sequence[str]) -> Floats:
    return pd.to_numeric(np.array(words, dtype=object), errors="coerce").astype(float)
