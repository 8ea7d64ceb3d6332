"""From a file to a table of text. Cells stay text here, so that ids keep every digit."""

import gzip
import hashlib
import io
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings

from background.catalogue import Progress, silently
from core.refusal import Refusal
from intake import limits
from intake.files import delimited, header
from intake.files.table import JOINT, Block, Row, Table
from intake.parsing.findings import WHOLE_ROW, Findings

GZIP, ZIP, OLD_OFFICE = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
ROWS_BETWEEN_REPORTS = 20_000
TOO_LARGE = f"The file is larger than {limits.FILE_MEGABYTES} MB. Gzip it, or split it and load the parts in turn."


@dataclass(frozen=True)
class Contents:
    table: Table
    digest: str = ""
    """Of the unpacked bytes."""


def read_file(
    path: Path, wanted: Collection[str], findings: Findings, sheet: str = "", progress: Progress = silently
) -> Contents:
    """`wanted` holds plain names that the header is expected to have. They help to find it, but are not required."""
    with TemporaryFile(dir=settings.DATA_DIR) as file:
        digest = _unpack(path, file)
        start = file.read(len(ZIP))
        file.seek(0)
        if start == OLD_OFFICE:
            raise Refusal("It is an xls workbook, or has a password. Save it as xlsx or CSV, with no password.")
        if start == ZIP:
            # Importing openpyxl takes longer than loading a small CSV file.
            from intake.files import workbooks  # noqa: PLC0415

            return Contents(_table(workbooks.rows(file, sheet, wanted), wanted, findings, progress), digest)
        text = delimited.as_text(file)
        separator = delimited.separator_of(text, wanted)
        rows = delimited.rows(text, separator)
        table = _table(rows, wanted, findings, progress, may_be_cut_off=not _ends_with_a_line_break(text, file))
        return Contents(replace(table, separator=separator), digest)


def _unpack(path: Path, into: IO[bytes]) -> str:
    digest = hashlib.sha256()
    try:
        if path.stat().st_size > limits.FILE_MEGABYTES * limits.MEGABYTE:
            raise Refusal(TOO_LARGE)
        with path.open("rb") as file:
            unpacked = gzip.GzipFile(fileobj=file) if file.peek(len(GZIP)).startswith(GZIP) else file
            while piece := unpacked.read(limits.MEGABYTE):
                digest.update(piece)
                into.write(piece)
                if into.tell() > limits.UNPACKED_MEGABYTES * limits.MEGABYTE:
                    raise Refusal(f"The file unpacks to more than {limits.UNPACKED_MEGABYTES:,} MB. Split it.")
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal(f"The file could not be read: {getattr(error, 'strerror', None) or error}.") from error
    into.seek(0)
    return digest.hexdigest()


def _ends_with_a_line_break(text: IO[str], file: IO[bytes]) -> bool:
    file.seek(max(file.seek(0, io.SEEK_END) - 1, 0))
    last = file.read()
    text.seek(0)
    return last in (b"\n", b"\r")


def _table(
    rows: Iterator[Row],
    wanted: Collection[str],
    findings: Findings,
    progress: Progress,
    *,
    may_be_cut_off: bool = False,
) -> Table:
    top = list(islice((row for row in rows if "".join(row[1]).strip()), header.ROWS_SEARCHED))
    if not top:
        raise Refusal("The file is empty.")
    place = header.place_among([cells for _, cells in top], wanted)
    if place:
        findings.note(f"The header is on line {top[place][0]}, and what is above it was passed over")
    titles = list(top[place][1])
    while not titles[-1].strip():
        titles.pop()
    width = len(titles)
    names = header.column_names(titles)

    def evened() -> Iterator[Row]:
        overlong, short = [], None
        for count, (line, cells) in enumerate(chain(top[place + 1 :], rows), start=1):
            if not count % ROWS_BETWEEN_REPORTS:
                progress(f"Read {count:,} rows")
            if len(cells) == width and cells[0].strip() and cells[0] != titles[0]:
                short = None
                yield line, cells
                continue
            if not "".join(cells).strip():
                continue
            if cells[0] == titles[0] and cells[:width] == titles:
                findings.note("The header is repeated further down, and was passed over there")
                continue
            short = line if len(cells) < width else None
            if len(cells) > width and any(map(str.strip, cells[width:])):
                overlong.append(line)
            yield line, cells if len(cells) == width else [*cells[:width], *[""] * (width - len(cells))]
        findings.reject(overlong, WHOLE_ROW, f"has more cells than the header, which has {width}.")
        if short and may_be_cut_off:
            findings.reject([short], WHOLE_ROW, "stops part-way, as if the file had been cut off.")

    return _without_filler(Table.of(names, evened()), titles, findings)


def _without_filler(table: Table, titles: list[str], findings: Findings) -> Table:
    """Drops unnamed columns that are empty, or that only number the rows."""

    def is_filler(position: int) -> bool:
        if not any(block.columns[position].strip(JOINT) for block in table.blocks):
            return True
        if position == 0 and all(map(str.isdigit, table.sample(table.names[0]))):
            findings.note("The first column has no name and only numbers the rows, so it was passed over")
            return True
        return False

    kept = [position for position, title in enumerate(titles) if title.strip() or not is_filler(position)]
    blocks = [Block(block.lines, [block.columns[position] for position in kept]) for block in table.blocks]
    return replace(table, names=[table.names[position] for position in kept], blocks=blocks, is_from_a_file=True)
