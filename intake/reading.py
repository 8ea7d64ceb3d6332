"""From a delimited file to a table of text. Cells stay text here, so that ids keep every digit."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from accounts.refusal import Refusal
from intake.findings import Findings
from intake.kinds import Kind

SEPARATORS = ",;\t|"
LINES_TO_FIND_HEADER = 20
MOST_MEGABYTES = 500
MOST_COLUMNS = 500


def read_table(path: Path, kind: Kind, findings: Findings) -> tuple[pd.DataFrame, str]:
    """The rows below the header, indexed by line and with blank cells as NaN, and their separator."""
    text = _text_of(path)
    separator, header_line = _find_header(text, kind)
    lines = islice(io.StringIO(text, newline=""), header_line - 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: dict[int, list[str]] = {}
    line = header_line
    try:
        for cells in reader:
            if any(row := [cell.strip() for cell in cells]):
                rows[line] = row
            line = header_line + reader.line_num
    except csv.Error as error:
        raise Refusal(f"The row on line {line} has a stray quotation mark or an overlong cell ({error}).") from error
    last = max(rows)
    if len(rows[last]) < len(rows[header_line]) and not text.endswith(("\n", "\r")):
        findings.reject(last, "whole row", "The file ends part-way through it, as if it had been cut off.")
    return _table(rows.pop(header_line), rows, findings), separator


def plain_name(header: str) -> str:
    """`Placed At`, `placed-at` and `placed_at` are one name."""
    return re.sub(r"[\s_-]+", "_", header.strip()).casefold()


def _text_of(path: Path) -> str:
    limit = MOST_MEGABYTES * 2**20
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            data = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal(f"{path} could not be read: {getattr(error, 'strerror', None) or error}.") from error
    if len(data) > limit:
        raise Refusal(f"{path.name} holds more than {MOST_MEGABYTES} MB of text. Split it, and load the parts in turn.")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise Refusal(f"{path.name} is not a text file. Save it as CSV, in UTF-8.")
    if not text.strip():
        raise Refusal(f"{path.name} is empty.")
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def _find_header(text: str, kind: Kind) -> tuple[str, int]:
    """The separator and the line at which the file names most of the kind's columns."""
    expected = {column.name for column in kind.columns}
    best, most_known = None, 0
    for number, line in enumerate(islice(io.StringIO(text[: 2**17 - 1], newline=""), LINES_TO_FIND_HEADER), start=1):
        for separator in SEPARATORS:
            names = {plain_name(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))}
            if kind.columns[0].name in names and len(names & expected) > most_known:
                best, most_known = (separator, number), len(names & expected)
    if best is None:
        required = ", ".join(column.name for column in kind.columns if column.required)
        raise Refusal(f"No header row names the column {kind.columns[0].name}. A file of {kind.name} needs {required}.")
    return best


def _table(header: list[str], rows: dict[int, list[str]], findings: Findings) -> pd.DataFrame:
    if len(header) > MOST_COLUMNS:
        raise Refusal(f"The file has {len(header):,} columns, and the most allowed is {MOST_COLUMNS}.")
    if repeated := [name for name, count in Counter(map(plain_name, header)).items() if name and count > 1]:
        raise Refusal(f"More than one column is named {repeated[0]}. Rename or remove one of them.")
    for line, row in rows.items():
        if any(row[len(header) :]):
            findings.reject(line, "whole row", f"It has {len(row)} cells, and the header has {len(header)}.")
        row[len(header) :] = [""] * (len(header) - len(row))
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=range(len(header)), dtype=object)
    table = table.mask(table == "")
    for position, name in enumerate(header):
        if not name and table.pop(position).notna().any():
            raise Refusal(f"Column {position + 1} has values but no name in the header. Name it or remove it.")
    return table.set_axis([name for name in header if name], axis="columns")
