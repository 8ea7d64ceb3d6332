"""The rows of a CSV or TSV file."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from typing import IO

from core.refusal import Refusal
from intake import limits
from intake.files import header
from intake.files.table import Row

SEPARATORS = ",;\t|"
SLICE = 2**20


def as_text(file: IO[bytes]) -> IO[str]:
    """Rewrites a scratch file in UTF-8, so that its text needn't stay in memory while it is parsed."""
    # Imported here, so that a command that reads no file starts sooner.
    from bs4 import UnicodeDammit  # noqa: PLC0415

    text = UnicodeDammit(file.read(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise Refusal("It holds null characters, so it is not plain text. Save it as xlsx, or as CSV in UTF-8.")
    file.seek(0)
    file.truncate()
    file.writelines(text[start : start + SLICE].encode() for start in range(0, len(text), SLICE))
    file.seek(0)
    return io.TextIOWrapper(file, encoding="utf-8", newline="")


def separator_of(text: IO[str], wanted: Collection[str]) -> str:
    """The one that splits a header into wanted names or, failing that, most lines alike and one into most words."""
    lines = list(islice(_lines(text), header.ROWS_SEARCHED))
    text.seek(0)

    def fit(separator: str) -> tuple[int, int, int]:
        rows = [next(csv.reader([line[: limits.CELL_LENGTH]], delimiter=separator)) for line in lines if line.strip()]
        split = [(len(row), header.likeness(row, wanted)) for row in rows if len(row) > 1]
        if not split:
            return 0, 0, 0
        [(usual, alike)] = Counter(width for width, _ in split).most_common(1)
        words = max(words for width, (_, words) in split if width == usual) if 2 * alike > len(rows) else 0
        return max(names for _, (names, _) in split), words, alike

    return max(SEPARATORS, key=fit)


def rows(text: IO[str], separator: str) -> Iterator[Row]:
    csv.field_size_limit(limits.CELL_LENGTH)
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a stray quotation mark"
        if "limit" in str(error):
            cause = f"a cell of more than {limits.CELL_LENGTH:,} characters, or a quotation mark that is never closed"
        raise Refusal(f"The row on line {line} has {cause}.") from error


def _lines(text: IO[str]) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, limits.LINE_LENGTH + 1), ""), start=1):
        if len(line) > limits.LINE_LENGTH:
            raise Refusal(f"Line {number} is longer than {limits.LINE_LENGTH:,} characters.")
        yield line
