"""Requests that arrive while another is being written go in together, as one batch.

Checking, scoring and ranking cost nearly the same for one row as for twenty, so this is what lets a busy
server keep up. Each request still waits for its own row to be stored, and gets the answer that it would get alone.
"""

import re
import threading
from collections import defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from core.refusal import Refusal
from core.spelling import plain_name
from intake.imports import services
from intake.kinds import Kind
from intake.models import Source
from intake.parsing import quantities, times

PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?", re.ASCII)
YEAR_FIRST = re.compile(r"\d{4}-", re.ASCII)


class Stored(NamedTuple):
    answer: dict[str, Any]
    is_new: bool


@dataclass(eq=False)
class Waiting:
    kind: Kind
    source: Source
    reference: str
    row: dict[str, str]
    result: Future[Stored | None] = field(default_factory=Future)


@dataclass
class Line:
    waiting: list[Waiting] = field(default_factory=list)
    is_busy: bool = False


_lines: defaultdict[str, Line] = defaultdict(Line)
"""By job."""
_changed = threading.Condition()


def store(kind: Kind, source: Source, row: dict[str, str]) -> Stored | None:
    """None means that nothing was written, and that the row must go by itself."""
    cells = {plain_name(name): cell.strip() for name, cell in row.items()}
    if len(cells) < len(row) or not _needs_no_context(kind, cells):
        return None
    with _changed:
        line = _lines[kind.job]
        line.waiting.append(own := Waiting(kind, source, cells.get(kind.names[0], ""), row))
    while group := _next_group(line, own):
        try:
            stored = _store_together(group)
            for member in group:
                member.result.set_result(stored.get(member))
        except Exception as error:
            for member in group:
                member.result.set_exception(error)
        finally:
            with _changed:
                line.is_busy = False
                _changed.notify_all()
    return own.result.result()


def _next_group(line: Line, own: Waiting) -> list[Waiting]:
    """Waits until another thread has dealt with this request, or until it is this thread's turn to write."""
    with _changed:
        _changed.wait_for(lambda: own.result.done() or not line.is_busy)
        if own.result.done():
            return []
        # Two rows about one id are two changes, and in a batch only the last would count.
        first = {member.reference: member for member in reversed(line.waiting)}
        group = [member for member in line.waiting if first[member.reference] is member]
        line.waiting, line.is_busy = [member for member in line.waiting if member not in group], True
        return group


def _store_together(group: list[Waiting]) -> dict[Waiting, Stored]:
    by_source: defaultdict[Source, list[Waiting]] = defaultdict(list)
    for member in group:
        by_source[member.source].append(member)
    # Everything is written before anything is answered, so that one ranking serves all.
    written = [(members, are_new) for members in by_source.values() if (are_new := _write(members))]
    return {
        member: Stored(answer, is_new)
        for members, are_new in written
        for member, answer, is_new in zip(members, members[0].kind.answers([*are_new]), are_new.values(), strict=True)
    }


def _write(members: list[Waiting]) -> dict[str, bool]:
    """Whether each row's id brought something new. It is empty if the rows cannot go together."""
    kind, source = members[0].kind, members[0].source
    # Whoever wrote last may have given the source more columns.
    source.refresh_from_db(fields=["columns", "arrived_at"])
    try:
        load = services.check_rows(kind, source, [member.row for member in members])
    except Refusal:
        return {}
    ids = load.batch.typed[kind.names[0]].tolist()
    if load.tally.refused or len(set(ids)) != len(members):
        return {}
    services.write_rows(load)
    added = set(chain.from_iterable(load.batch.added))
    return {own: line in added for line, own in zip(load.batch.typed.index, ids, strict=True)}


def _needs_no_context(kind: Kind, cells: dict[str, str]) -> bool:
    """How `04/03/2025` or `1,234` is read depends on the other rows, which here would be another request's."""
    own_times = {column.name for column in kind.columns if column.type.is_time}
    return all(
        YEAR_FIRST.match(cell)
        if name in own_times
        else PLAIN_NUMBER.fullmatch(cell)
        or not (times.holds_times([cell], short_dates=True) or quantities.holds_numbers([cell]))
        for name, cell in cells.items()
        if cell
    )
