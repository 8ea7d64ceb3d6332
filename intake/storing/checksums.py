"""What each source last said in each cell, so that only what it has changed since is applied.

An export repeats its old deadline every day. Comparing it with the deadline in the product would
undo an extension every day; comparing it with yesterday's export does not. A record keeps a 32-bit
checksum for each cell, in the order of its source's `columns`, and 0 for one never given.
"""

import zlib
from collections.abc import Iterable

import numpy as np
import pandas as pd
from django.conf import settings

from core.spelling import canonical
from intake.kinds import UNDATED, Batch, Kind, Type
from intake.models import Source

CHECKSUM = np.dtype(">u4")
DIGITS = 2 * CHECKSUM.itemsize
LAST_MINUTE_OF_DAY = 24 * 60 - 1
HAS_HAPPENED, HAS_NOT_HAPPENED = 1, 2**32 - 1
"""In place of a time's checksum, what a status said of it."""


def checksums(batch: Batch, kind: Kind, source: Source) -> pd.DataFrame:
    sums = {column.name: _of_field(batch.typed[column.name], column.type) for column in kind.columns[1:]}
    sums |= {name: _of_text(cells) for name, cells in batch.attributes.items()}
    if (still_open := batch.other_status.get(kind.reopens)) is not None:
        sums[kind.reopens][still_open.get_indexer(batch.typed.index) >= 0] = HAS_NOT_HAPPENED
    never = np.zeros(len(batch.typed), np.uint32)
    columns = np.column_stack([sums.get(name, never) for name in source.columns])
    return pd.DataFrame(columns, index=batch.typed.index, columns=source.columns)


def remembered(given: pd.Series, source: Source) -> pd.DataFrame:
    """The checksums that some records hold for a source."""
    key, width = str(source.pk), len(source.columns)
    digits = "".join(own.get(key, "").ljust(width * DIGITS, "0")[: width * DIGITS] for own in given)
    sums = np.frombuffer(bytes.fromhex(digits), CHECKSUM).reshape(len(given), width).astype(np.uint32)
    return pd.DataFrame(sums, index=given.index, columns=source.columns)


def news(sums: pd.DataFrame, given: pd.Series, source: Source, others: Iterable[Source]) -> pd.DataFrame:
    """Which cells differ from what the source last gave or, if it never gave one, from what any other did."""
    now, before = sums.to_numpy(), remembered(given, source).to_numpy()
    is_news = (now != 0) & (now != before)
    for other in others:
        theirs = remembered(given, other).reindex(columns=sums.columns, fill_value=0).to_numpy()
        is_news &= (before != 0) | (now != theirs)
    return pd.DataFrame(is_news, index=sums.index, columns=sums.columns)


def taken_back(sums: pd.DataFrame, before: pd.DataFrame, batch: Batch, kind: Kind) -> pd.Index:
    """The rows in which a source's status had given the ending, and now denies it."""
    if not (statuses := batch.states.get(kind.reopens)):
        return sums.index[:0]
    had_ended = before[kind.reopens] == HAS_HAPPENED
    for status in statuses:
        # A time that came without such a status is not the status's to take back.
        had_ended |= before[status.column] == _of_value(status.value)
    had_ended &= before[kind.reopens] != HAS_NOT_HAPPENED
    return sums.index[had_ended & (sums[kind.reopens] == HAS_NOT_HAPPENED)]


def as_digits(sums: pd.DataFrame) -> list[str]:
    digits, width = sums.to_numpy().astype(CHECKSUM).tobytes().hex(), sums.shape[1] * DIGITS
    return [digits[start : start + width] for start in range(0, len(digits), width)]


def _of_text(cells: pd.Series) -> np.ndarray:
    codes, values = pd.factorize(cells.to_numpy())
    return np.array([*map(_of_value, values), 0], dtype=np.uint32)[codes]


def _of_value(value: str) -> int:
    return zlib.crc32(canonical(value).encode()) or 1


def _of_field(cells: pd.Series, type_: Type) -> np.ndarray:
    if type_.is_text:
        return _of_text(cells)
    if type_ in (Type.NUMBER, Type.FLAG):
        return _of_text(cells.map(repr, na_action="ignore").astype(object))
    # Minutes, because a spreadsheet drops the seconds when it saves a file again.
    times = cells.to_numpy(float)
    if (blank := np.isnan(times)).all():
        return np.zeros(len(times), np.uint32)
    seconds = np.where(blank, 0, times).astype(np.int64)
    minutes = seconds // 60
    if type_ is Type.DEADLINE:
        # Midnight is read as the end of its day or not according to the file's other rows, so the two are one.
        clock = pd.DatetimeIndex(seconds.astype("datetime64[s]"), tz="UTC").tz_convert(settings.TIME_ZONE)
        minutes = clock.tz_localize(None).asi8 // 60
        minutes -= LAST_MINUTE_OF_DAY * (minutes % (LAST_MINUTE_OF_DAY + 1) == LAST_MINUTE_OF_DAY)
    return np.select([blank, times == UNDATED], [0, HAS_HAPPENED], minutes + 2).astype(np.uint32)
