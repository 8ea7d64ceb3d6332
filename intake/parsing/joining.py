"""Making one column of several: a date and its time of day, or a town and its state."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from intake.files.table import Table
from intake.parsing.columns import Type
from intake.parsing.times import spellings, zones

MIDNIGHT = re.compile(r"[T ](?:0?0:00(?::00(?:\.0+)?)?Z?|12:00(?::00)?\s?AM)$", re.IGNORECASE)
DAY_OF_A_BARE_TIME = re.compile(r"(?:1899-12-3[01]|1900-01-01|1904-01-01|1970-01-01)[T ]")
FRACTION_OF_A_DAY = re.compile(r"0(?:[.,]\d+)?")
JOINT = " + "
HHMM = 4
HHMMSS = 6

Speller = Callable[[str], str]


def name_of(parts: list[str]) -> str:
    return JOINT.join(parts)


def with_joined(table: Table, parts: list[str], type_: Type) -> Table:
    """With one more column, which is named after its parts."""
    if len(parts) == 1:
        return table
    join: Callable[..., str] = _joined_text
    if type_.is_time or type_ is Type.CLOCK:
        join = partial(_joined_time, table, _clock_speller(table.sample(parts[1])))
    return _with_column(table, parts, join)


def with_joined_words(table: Table, parts: list[str]) -> Table:
    """Likewise, with a space between them, as in a person's name."""
    return _with_column(table, parts, lambda *cells: " ".join(filter(None, cells)))


def _with_column(table: Table, parts: list[str], join: Callable[..., str]) -> Table:
    def blocks() -> Iterator[list[str]]:
        for block in table.blocks:
            columns = table.cells(block.lines, parts).values()
            yield list(map(join, *columns))

    return table.with_column(name_of(parts), blocks())


def _joined_text(*cells: str) -> str:
    return ", ".join(filter(None, cells))


def _joined_time(table: Table, speller: Speller, date: str, clock: str, *others: str) -> str:
    clock = speller(clock)
    if not date or spellings.ZEROS.fullmatch(date):
        return "" if spellings.ZEROS.fullmatch(clock) else clock
    if spellings.SERIAL.fullmatch(date):
        day = spellings.parse_number(date, counts_from_1904=table.counts_from_1904)
        date = day.text if day else date
    date = MIDNIGHT.sub("", date)
    return " ".join([date, clock, *others]).strip() if clock else date


def _clock_speller(sample: list[str]) -> Speller:
    """What a bare number means depends on the others in its column."""
    numbers = [cell for cell in sample if cell[0].isdigit() and ":" not in cell]
    if numbers and all(map(FRACTION_OF_A_DAY.fullmatch, numbers)):
        return _from_a_fraction
    longest = max((len(cell) for cell in numbers if cell.isdigit()), default=0)
    if longest > len("hh"):
        return partial(_from_digits, digits=HHMMSS if longest > HHMM else HHMM)
    return partial(DAY_OF_A_BARE_TIME.sub, "")


def _from_a_fraction(clock: str) -> str:
    if not FRACTION_OF_A_DAY.fullmatch(clock):
        return clock
    seconds = round(float(clock.replace(",", ".")) * zones.DAY)
    return f"{seconds // zones.HOUR:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _from_digits(clock: str, digits: int) -> str:
    """Such as 0810 or 081000, which may have lost its first zeros."""
    return ":".join(re.findall("..?", clock.zfill(digits))) if clock.isdigit() else clock
