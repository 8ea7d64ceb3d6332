"""Reading one sheet's rows.

Calamine is many times as fast as openpyxl, but holds the whole rectangle around a sheet's cells in
memory, and one stray cell in the far corner makes that billions. Such a sheet is streamed through
openpyxl instead, and so is one that calamine would misread.
"""

import warnings
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import IO, cast

from python_calamine import CalamineWorkbook

from intake.files.xlsx import cells, scanning
from intake.files.xlsx.parts import Parts, Sheet

LAST_ROW = 2**20

# About styles and extensions, none of which are read.
warnings.filterwarnings("ignore", module="openpyxl")


def rows(file: IO[bytes], parts: Parts, sheet: Sheet) -> Iterator[list[str]]:
    """From the first line on, blank ones included."""
    sheet_xml = parts.archive.read(sheet.part)
    formats = parts.number_formats
    if not scanning.is_compact(sheet_xml) or scanning.has_unusual_dates(sheet_xml, formats):
        return streamed(file, sheet.title)
    return read_whole(file, sheet.title, scanning.padding(sheet_xml, formats))


def read_whole(file: IO[bytes], title: str, padding: scanning.Padding) -> Iterator[list[str]]:
    file.seek(0)
    with CalamineWorkbook.from_filelike(file) as book:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    if sheet.start is None:
        return
    # It gives the blank rows above the first cell, but not the blank columns beside it.
    margin: list[object] = [""] * sheet.start[1]
    for line, filled in enumerate(sheet.iter_rows(preserve_errors=True), start=1):
        values = margin + cast(list[object], filled)
        texts = [value if type(value) is str else cells.as_text(value) for value in values]
        for column, digits in padding.get(line, {}).items():
            if column < len(values):
                texts[column] = cells.as_padded_text(values[column], digits)
        yield texts


def streamed(file: IO[bytes], title: str) -> Iterator[list[str]]:
    # Importing it takes longer than calamine does to read most sheets.
    import openpyxl.utils.escape  # noqa: PLC0415

    def text_of(value: object, number_format: str | None) -> str:
        if isinstance(value, str):
            return openpyxl.utils.escape.unescape(value)
        if type(value) is date:
            return value.isoformat()
        return cells.as_padded_text(value, cells.digits_shown(number_format or ""))

    sheet = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)[title]
    # The size that a sheet claims is often wrong.
    sheet.reset_dimensions()
    for row in islice(sheet.iter_rows(), LAST_ROW):
        yield [text_of(cell.value, cell.number_format) for cell in row]
