"""What tells an event from any other: its content, and its number among a batch's identical rows.

Fingerprints are stored, so the same row must give the same one in every release.
"""

from hashlib import blake2b

import numpy as np

from core import bulk
from core.columns import Columns
from core.spelling import canonical, plain_name
from core.text import Text, Vocabulary
from intake.parsing.batch import Batch
from intake.parsing.columns import RowFormat
from intake.storing.checksums import numbers_as_text

DIGEST_SIZE = 12
SIZE = 16
PACKED = np.dtype(f"S{SIZE}")


def of_batch(batch: Batch, kind: RowFormat, event_names: list[str]) -> np.ndarray:
    """Packed, since a file may have millions."""
    parts = batch.parts(batch.part_size)
    digests = b"".join(_digests(part, kind, event_names) for part in parts)
    words = np.frombuffer(digests, ">u4").reshape(len(batch), DIGEST_SIZE // 4)
    numbered = np.empty((len(batch), SIZE // 4), ">u4")
    numbered[:, :-1] = words
    # Two declines in one second are two events, so identical rows are numbered.
    numbered[:, -1] = _numbers_among_equals(words)
    return numbered.view(PACKED).ravel()


def as_text(packed: np.ndarray) -> list[str]:
    digits = packed.tobytes().hex()
    return [digits[start : start + 2 * SIZE] for start in range(0, len(digits), 2 * SIZE)]


def of_turn(item: int, at: float, kind: str) -> str:
    """For the closing or reopening that a log implies, and has no row for."""
    return blake2b(f"{item} {at} {kind}".encode(), digest_size=SIZE).hexdigest()


def _digests(batch: Batch, kind: RowFormat, event_names: list[str]) -> bytes:
    """Of each row's filled cells, whatever the columns' order and the values' spelling."""
    cells = {" id": Text.of(batch.typed[kind.id_name].tolist())}
    for column in kind.columns[1:]:
        values = batch.typed[column.name]
        if column.type.is_text:
            # By the file's name for it, so that mapping a column later doesn't make its rows new.
            name = plain_name(batch.findings.name(column.name))
            cells[name] = _canonical(Text.of(values.tolist()))
        elif column.name in event_names:
            cells[f" {column.name}"] = numbers_as_text(values)
    for name in batch.attributes:
        cells[plain_name(name)] = _canonical(batch.attributes[name])
    rows = bulk.as_json(Columns(batch.lines, dict(sorted(cells.items()))))
    return b"".join(blake2b(row.encode(), digest_size=DIGEST_SIZE).digest() for row in rows)


def _canonical(text: Text) -> Text:
    return Text(text.codes, Vocabulary(list(map(canonical, text.vocabulary.values))))


def _numbers_among_equals(rows: np.ndarray) -> np.ndarray:
    """0 for the first of some equal rows, 1 for the second, and so on."""
    order = np.lexsort(rows.T)
    ordered = rows[order]
    places = np.arange(len(rows))
    is_first = np.ones(len(rows), dtype=bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    numbers = np.empty(len(rows), np.int64)
    numbers[order] = places - np.maximum.accumulate(places * is_first)
    return numbers
