"""The tests that a rule can make on an attribute. A condition is data, and is never evaluated as code."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from core.arrays import Flags
from core.spelling import canonical
from scoring.ml.attributes.values import numbers_in


@dataclass(frozen=True)
class Operator:
    words: str
    test: Callable[[pd.Series, str], Flags]
    takes: Literal["text", "number", "nothing"] = "text"


def contains(column: pd.Series, text: str) -> Flags:
    # One string for the whole column, because a search tries every word on every id.
    codes, values = pd.factorize(column)
    wanted, folded = text.casefold(), "\0".join(map(str, values.tolist())).casefold()
    if wanted not in folded or values.empty:
        return np.zeros(len(codes), dtype=bool)
    return np.array([*(wanted in value for value in folded.split("\0")), False])[codes]


def equals(column: pd.Series, text: str) -> Flags:
    return _for_each_value(column, lambda value: canonical(value) == canonical(text))


def _is_one_of(column: pd.Series, text: str) -> Flags:
    wanted = {canonical(alternative) for alternative in _alternatives(text)}
    return _for_each_value(column, lambda value: canonical(value) in wanted)


def _contains_one_of(column: pd.Series, text: str) -> Flags:
    return np.asarray(np.any([contains(column, alternative) for alternative in _alternatives(text)], axis=0))


OPERATORS = {
    "is": Operator("is", _is_one_of),
    "is_not": Operator("is not", lambda column, text: ~_is_one_of(column, text)),
    "contains": Operator("contains", _contains_one_of),
    "at_least": Operator("is at least", lambda column, text: numbers_in(column) >= _number(text), "number"),
    "at_most": Operator("is at most", lambda column, text: numbers_in(column) <= _number(text), "number"),
    "blank": Operator("is blank", lambda column, _: column.isna().to_numpy(), "nothing"),
    "filled": Operator("is filled in", lambda column, _: column.notna().to_numpy(), "nothing"),
}


@dataclass(frozen=True)
class Test:
    attribute: str
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.attribute} {OPERATORS[self.operator].words} {self.value}".strip()

    def passes(self, attributes: pd.DataFrame) -> Flags:
        column = attributes.get(self.attribute, pd.Series(np.nan, index=attributes.index, dtype=object))
        return OPERATORS[self.operator].test(column, self.value)


def complaint_about(operator: str, text: str) -> str:
    """Why the value doesn't suit the operator, if it doesn't."""
    match OPERATORS[operator].takes:
        case "text" if not text.strip():
            return "Enter a value, or several separated by commas."
        case "text" if re.fullmatch(r"\d{1,3}(,\d{3})+", text.strip()):
            return "Write one number without commas, or put a space after each comma for several."
        case "number" if np.isnan(_number(text)):
            return "Enter a number, such as 1500 or 2.5."
        case "nothing" if text.strip():
            return "This test takes no value."
    return ""


def _alternatives(text: str) -> list[str]:
    """The whole text counts as one too, so that "Reno, NV" needs no quotation marks."""
    listed = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [alternative.strip() for alternative in [text, *listed] if alternative.strip()]


def _number(text: str) -> float:
    return float(numbers_in(pd.Series([text], dtype=object))[0])


def _for_each_value(column: pd.Series, test: Callable[[str], bool]) -> Flags:
    codes, values = pd.factorize(column)
    return np.array([*(test(str(value)) for value in values), False])[codes]
