"""A column of any type as either numbers or words."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.refusal import Refusal
from core.spelling import FLAGS, canonical, plain_name, tidy
from core.text import LARGEST_NUMBER, Text
from core.words import quoted
from intake.parsing.column_types import holds_numbers

BLANK_WORDS = ("", "na", "n/a", "#n/a", "nan", "null", "\\n", "?", "-")
SAMPLE = 2000
NAMES_LISTED = 20


def blank_words(more: Iterable[object] = ()) -> list[str]:
    added = [canonical(as_text(word)) for word in more]
    return list(dict.fromkeys([*BLANK_WORDS, *added]))


def as_text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return str(float(value)).removesuffix(".0")
    return tidy(str(value)).strip()


def words_of(column: pd.Series, blanks: Collection[str]) -> pd.Categorical:
    """Each cell as it is spelt, or NaN if it is blank."""
    blanks = set(blanks)
    if column.dtype == "category":
        given = pd.Categorical(column)
        codes = given.codes
        values = given.categories.tolist()
        if _are_plain(values, blanks):
            return given
    else:
        codes, distinct = pd.factorize(column)
        values = distinct.tolist()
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
    return np.where(is_known, np.clip(numbers, -LARGEST_NUMBER, LARGEST_NUMBER), np.nan)


def typed(column: pd.Series, blanks: Collection[str]) -> pd.Series:
    """Floats or a categorical, indexed by position."""
    if not pd.api.types.is_any_real_numeric_dtype(column):
        column = pd.Series(words_of(column, blanks), name=column.name)
        if not holds_numbers(Text.of(sample_of(column))):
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
    if set(meanings) <= allowed:
        return [str(FLAGS[meaning]) for meaning in meanings]
    return meanings


def column_named(name: object, names: Sequence[str]) -> str:
    wanted = str(name)
    if wanted in names:
        return wanted
    by_plain_name = {plain_name(tidy(header)): header for header in names}
    found = by_plain_name.get(plain_name(tidy(wanted)))
    if found:
        return found
    close = get_close_matches(plain_name(wanted), by_plain_name, n=1)
    if close:
        hint = f"Did you mean {quoted(by_plain_name[close[0]])}?"
    else:
        hint = f"The columns are {listed(names, NAMES_LISTED)}."
    raise Refusal(f"There is no column {quoted(wanted)}. {hint}")


def with_text_names(table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_axis([str(name) for name in table.columns], axis="columns")
    repeated = table.columns[table.columns.duplicated()]
    if len(repeated):
        raise Refusal(f"Two columns are named {quoted(repeated[0])}.")
    return table


def matrix_of(table: pd.DataFrame) -> Floats:
    """A row for each column of a table that must be ready for arithmetic."""
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            raise Refusal(f"{name} does not hold numbers. Encode it first, or use build_model.")
        if not np.isfinite(column.to_numpy(float, na_value=np.nan)).all():
            raise Refusal(
                f"{name} has blank or infinite values. Fill them first, or use build_model.",
            )
    return np.array(table.to_numpy(float).T, order="C")


def listed(names: Sequence[str], most: int = 5) -> str:
    shown = list(names[:most])
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    if len(shown) <= 1:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def _are_plain(values: list[str], blanks: set[str]) -> bool:
    """Whether they can stay as they are. For millions of ids, this is quicker than tidying each."""
    if not set(map(type, values)) <= {str}:
        return False
    joined = "".join(values)
    if tidy(joined) != joined or list(map(str.strip, values)) != values:
        return False
    if joined.isascii() and "." not in joined:
        return blanks.isdisjoint(map(str.lower, values))
    return blanks.isdisjoint(map(canonical, values))


def _parsed(words: Sequence[str]) -> Floats:
    return pd.to_numeric(np.array(words, dtype=object), errors="coerce").astype(float)
