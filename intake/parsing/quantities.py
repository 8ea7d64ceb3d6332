"""Giving numbers one spelling: a decimal point, and no thousands marks or currency signs."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

import numpy as np
import pandas as pd

from core.words import quoted
from intake.files.table import JOINT, Table
from intake.parsing.findings import Question

DecimalMark = Literal["point", "comma"]

NUMERIC_SHARE = 0.5
# 1.23457E+18 is what a spreadsheet has left of a code, and writing it out would make up digits.
LONGEST_EXPANDED = 11
SPACERS = "'’ \N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
CURRENCY = r"(?:R\$|US\$|[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF)"
SIGN = "[-+\N{MINUS SIGN}]"


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    in_threes = rf"[1-9]\d{{0,2}}(?:[{thousands}{SPACERS}]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    digits = rf"(?:\d+|{in_threes}|{in_lakhs})(?:[{decimal}]\d+)?|[{decimal}]\d+"
    return re.compile(
        rf"(?P<bracket>\()?{SIGN}?(?:(?P<before>{CURRENCY}) ?{SIGN}?)?(?P<digits>{digits})(?P<exponent>[eE][-+]\d\d)?"
        rf"(?:\s?(?:(?P<after>{CURRENCY})|(?P<percent>%)))?(?(bracket)\)|-?)"
    )


SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {"point": _spelling(".", ","), "comma": _spelling(",", ".")}
RESPELL: dict[DecimalMark, dict[int, int | None]] = {
    "point": str.maketrans("", "", "," + SPACERS),
    "comma": str.maketrans(",", ".", "." + SPACERS),
}
PLAIN = re.compile(r"-?\d+(?:\.\d+)?", re.ASCII)
WHOLE = re.compile(r"[0-9]+")

SAME_SHAPE = str.maketrans("023456789", "111111111")
DIGITS_DROPPED = str.maketrans("", "", f"1-{JOINT}")
SIGNS = {"point": ".", "comma": ","}
NOT_NUMBERS = ["?", "-"]
FULL_WIDTH = {ord(sign) + 0xFEE0: sign for sign in "0123456789.,-"}
FOR_PYTHON = {"point": {}, "comma": str.maketrans(",.", ".,")}


@dataclass
class Evidence:
    """How one column spells its numbers."""

    examples: dict[str, str] = field(default_factory=dict)
    """A cell that needs a `point`, one that needs a `comma`, one that could be `either`, and 1.234 as `dotted`."""
    currencies: set[str] = field(default_factory=set)

    @property
    def mark(self) -> DecimalMark | None:
        proven = [mark for mark in SPELLINGS if mark in self.examples]
        return proven[0] if len(proven) == 1 else None


def holds_numbers(sample: Sequence[str]) -> bool:
    numbers = sum(any(spelling.fullmatch(cell) for spelling in SPELLINGS.values()) for cell in sample)
    return numbers > NUMERIC_SHARE * len(sample)


def evidence_in(table: Table, name: str) -> Evidence:
    evidence, separator, seen = Evidence(), table.separator, set[str]()
    for _, cells in table.packed(name):
        for cell in _of_new_shapes(cells, seen) if _could_add_to(evidence, cells) else ():
            if cell.isdigit() or cell.casefold() in table.missing:
                continue
            point, comma = (spelling.fullmatch(cell) for spelling in SPELLINGS.values())
            if (match := point or comma) is None:
                continue
            evidence.currencies.update(filter(None, match.group("before", "after")))
            if not (point and comma):
                evidence.examples.setdefault("point" if point else "comma", cell)
            # No country that writes 1.234 for thousands separates its columns by commas.
            elif "," in cell or ("." in cell and separator != ","):
                evidence.examples.setdefault("either", cell)
            elif "." in cell:
                evidence.examples.setdefault("dotted", cell)
    return evidence


def mark_of_file(columns: Iterable[Evidence], separator: str) -> DecimalMark | None:
    marks = {evidence.mark for evidence in columns} - {None}
    # Between commas, a cell such as "1,2" may be a list, so it speaks only for its own column.
    return marks.pop() if len(marks) == 1 and (separator, marks) != (",", {"comma"}) else None


def mark_of_column(
    evidence: Evidence, in_file: DecimalMark | None, blocks: Iterable[pd.Series], told: DecimalMark | None = None
) -> DecimalMark:
    examples = evidence.examples
    if told and evidence.mark not in (None, told) and (cell := examples.get("either") or examples.get("dotted")):
        doubt = (
            f"would be read with a decimal {told}, but {quoted(examples[evidence.mark or told])} has a {evidence.mark}"
        )
    elif told:
        return told
    elif "point" in examples and "comma" in examples:
        cell, doubt = examples["comma"], "has a decimal comma, but others there have a point"
    elif "either" in examples and not (evidence.mark or in_file):
        cell, doubt = examples["either"], "could have a decimal mark or a thousands mark"
    else:
        return evidence.mark or in_file or "point"
    found = next(same for cells in blocks if (same := cells[cells == cell]).size)
    raise Question(f"Line {found.index[0]}, {found.name}: {quoted(cell)} {doubt}.", "decimal", ["comma", "point"])


def respelt(cells: pd.Series, mark: DecimalMark) -> pd.Series:
    """Whatever is not a number stays as it is."""
    is_plain = (PLAIN if mark == "point" else WHOLE).fullmatch
    changed = {cell: _plain(cell, mark) for cell in cells.dropna().unique() if not is_plain(cell)}
    return cells.mask(cells.isin(changed), cells.map(changed)) if changed else cells


def numbers_in(table: Table, name: str, mark: DecimalMark) -> np.ndarray:
    """A whole column, with NaN for whatever is not a number."""
    blocks = [cells for _, cells in table.packed(name)]
    if blocks and (numbers := _simple_numbers(JOINT.join(blocks), mark)) is not None:
        return numbers
    return np.concatenate([[], *(_numbers(cells, mark) for cells in blocks)])


def _simple_numbers(packed: str, mark: DecimalMark) -> np.ndarray | None:
    """Several times quicker, if every cell is a bare number or a blank."""
    if "\n" in packed or "\t" in packed:
        return None
    try:
        column = pd.read_csv(
            io.StringIO(packed.replace(JOINT, "\n") + "\n"),
            sep="\t",
            header=None,
            quoting=csv.QUOTE_NONE,
            skip_blank_lines=False,
            names=["cell"],
            decimal=SIGNS[mark],
            na_values=NOT_NUMBERS,
            low_memory=False,
        ).cell
    except ValueError:
        return None
    return column.to_numpy(float, copy=True) if column.dtype.kind in "if" else None


def _numbers(packed: str, mark: DecimalMark) -> np.ndarray:
    if (simple := _simple_numbers(packed, mark)) is not None:
        return simple
    cells = packed.translate(FOR_PYTHON[mark]).split(JOINT)
    numbers = pd.to_numeric(np.array(cells, dtype=object), errors="coerce").astype(float)
    unread = np.flatnonzero(np.isnan(numbers))
    spelt = pd.Series(packed.split(JOINT), dtype=object)[unread].str.translate(FULL_WIDTH)
    numbers[unread] = pd.to_numeric(respelt(spelt, mark), errors="coerce")
    return numbers


def _could_add_to(evidence: Evidence, packed: str) -> bool:
    shapes = packed.translate(SAME_SHAPE) + JOINT
    others = shapes.translate(DIGITS_DROPPED)
    if evidence.mark is None or others.strip(sign := SIGNS[evidence.mark]):
        return bool(others)
    has_a_doubtful_one = "either" in evidence.examples or "dotted" in evidence.examples
    return f"{sign}111{sign}" in shapes or (not has_a_doubtful_one and f"{sign}111{JOINT}" in shapes)


def _of_new_shapes(packed: str, seen: set[str]) -> list[str]:
    """The first cell of each shape. Which digits it has says nothing about its marks, except for a leading zero."""
    marked = f"{JOINT}{packed}".replace(f"{JOINT}0", f"{JOINT}O").replace("-0", "-O")
    shapes = marked[1:].translate(SAME_SHAPE).split(JOINT)
    if seen.issuperset(shapes):
        return []
    first: dict[str, str] = {}
    for shape, cell in zip(shapes, packed.split(JOINT), strict=True):
        if shape not in seen:
            first.setdefault(shape, cell)
    seen.update(first)
    return list(first.values())


def _plain(cell: str, mark: DecimalMark) -> str:
    match = SPELLINGS[mark].fullmatch(cell)
    # A leading plus is more often a telephone number's than a quantity's.
    if match is None or (cell.startswith("+") and match["digits"].isdigit()):
        return cell
    number = Decimal(match["digits"].translate(RESPELL[mark]) + (match["exponent"] or ""))
    if match["exponent"] and number.adjusted() >= LONGEST_EXPANDED:
        return cell
    digits = f"{number.scaleb(-2) if match['percent'] else number:f}"
    signs = cell.replace(match["exponent"] or "", "")
    negative = match["bracket"] or "-" in signs or "\N{MINUS SIGN}" in signs
    return f"{'-' if negative else ''}{digits}"
