"""Writing cells for spreadsheets."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from math import isnan
from typing import Any

from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEGATIVE = re.compile(r"-[\d.,]*\d(?:[eE][-+]?\d+)?", re.ASCII)
BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"

Rows = Iterable[Iterable[object]]


def as_cell(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running a user's text as a formula."""
    match value:
        case None:
            return ""
        case float():
            return "" if isnan(value) else f"{value:.10g}"
        case datetime():
            return timezone.localtime(value).isoformat(timespec="seconds")
        case dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case list():
            value = "; ".join(map(str, value))
    text = str(value)
    return f"'{text}" if text.lstrip(" ").startswith(FORMULA_STARTS) and not NEGATIVE.fullmatch(text) else text


def csv_lines(rows: Rows, separator: str = ",") -> Iterator[str]:
    line = io.StringIO()
    # The writer quotes whichever line breaks its own ending has, so it is given both.
    writer = csv.writer(line, delimiter=separator, lineterminator="\r\n")
    for row in rows:
        line.seek(0)
        line.truncate()
        writer.writerow(map(as_cell, row))
        yield line.getvalue()[:-2] + "\n"


def flattened(
    rows: Iterable[dict[str, Any]], attributes: list[str], if_empty: Sequence[str] = ("id",)
) -> Iterator[list[object]]:
    """A header, and then the rows, with a column for each attribute."""
    own: list[str] = []
    for row in rows:
        if not own:
            own = [name for name in row if name != "attributes"]
            attributes = attributes if "attributes" in row else []
            yield [*own, *(f"{name} (attribute)" if name in own else name for name in attributes)]
        yield [*map(row.get, own), *(row["attributes"].get(name) for name in attributes)]
    if not own:
        yield list(if_empty)


def download(name: str, rows: Rows) -> StreamingHttpResponse:
    def lines() -> Iterator[str]:
        # Without the mark, Excel reads UTF-8 as the local code page.
        yield BYTE_ORDER_MARK
        yield from csv_lines(rows)

    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=f"{name}.csv") or ""}
    return StreamingHttpResponse(lines(), content_type="text/csv; charset=utf-8", headers=headers)
