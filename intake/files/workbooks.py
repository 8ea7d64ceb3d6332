"""The rows of an xlsx sheet, as the text that a CSV file would hold."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import islice
from typing import IO, Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from core.refusal import Refusal
from core.words import quoted
from intake import limits
from intake.files import header
from intake.files.table import Row
from intake.parsing.findings import WHOLE_ROW, Question

DIGITS_KEPT = 15
LAST_ROW = 2**20
COULD_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
PADDED = re.compile(r"0{2,}")

# About styles and extensions, none of which are read.
warnings.filterwarnings("ignore", module="openpyxl")


def rows(file: IO[bytes], sheet_name: str, wanted: Collection[str]) -> Iterator[Row]:
    with _damage_refused():
        if sum(part.file_size for part in ZipFile(file).infolist()) > limits.UNPACKED_MEGABYTES * limits.MEGABYTE:
            raise Refusal(f"The workbook unpacks to more than {limits.UNPACKED_MEGABYTES:,} MB. Save it as CSV.")
        # Read-only mode streams, so that one stray cell far down a sheet costs no memory.
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        yield from _rows(_chosen_sheet(book.worksheets, sheet_name, wanted))


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        # A damaged workbook surfaces as whatever the zip or XML parser, or the code above it, happens to raise.
        raise Refusal("It is a zip file, but not an xlsx workbook that can be read. Save it again as xlsx.") from error


def _chosen_sheet(sheets: list[Any], name: str, wanted: Collection[str]) -> Any:
    for sheet in sheets:
        if name.casefold() == sheet.title.casefold():
            return sheet
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    named = {}
    for sheet in visible:
        top = [header.likeness(cells, wanted) for _, cells in islice(_rows(sheet), header.ROWS_SEARCHED)]
        if len(top) > 1 and max(words for _, words in top) > 1:
            named[sheet] = max(top)[0]
    best = [sheet for sheet in named if named[sheet] == max(named.values())]
    if len(best) > 1:
        titles = [sheet.title for sheet in best]
        raise Question(f"Several sheets could hold the table: {', '.join(map(quoted, titles))}.", "sheet", titles)
    return (best or visible)[0]


def _rows(sheet: Any) -> Iterator[Row]:
    # The size that a sheet claims is often wrong.
    sheet.reset_dimensions()
    for line, cells in enumerate(islice(sheet.iter_rows(), LAST_ROW), start=1):
        if texts := [_text(cell) for cell in cells]:
            if max(map(len, texts)) > limits.CELL_LENGTH:
                raise Refusal(f"Line {line}, {WHOLE_ROW}: a cell has more than {limits.CELL_LENGTH:,} characters.")
            while texts and not texts[-1]:
                texts.pop()
            yield line, texts


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float():
            return _number(value, cell.number_format)
        case datetime():
            # Days are stored as fractions, so 09:30:00 can come back as 09:29:59.999.
            return f"{value + timedelta(milliseconds=5):%Y-%m-%d %H:%M:%S}"
        case date():
            return value.isoformat()
    return unescape(str(value)).replace("\0", "")


def _number(value: float, shown_as: str) -> str:
    if abs(value) >= 10**DIGITS_KEPT:
        # Spelt as a spreadsheet shows it, so that an id that has lost its last digits is recognised.
        return f"{value:.{DIGITS_KEPT - 1}E}"
    text = f"{Decimal(f'{value:.{DIGITS_KEPT}g}'):f}"
    if COULD_BE_THOUSANDS.fullmatch(text):
        # Unlike the same digits in a text cell, this leaves no doubt.
        return f"{text}0"
    return text.zfill(len(shown_as)) if PADDED.fullmatch(shown_as) else text
