"""A mapping for a file that comes with none: a saved one that fits its columns, or else a guess."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from core.spelling import plain_name
from intake import selectors
from intake.files.reading import Contents
from intake.files.table import Table
from intake.guessing.guess import guess
from intake.imports import options
from intake.kinds import Kind, kinds
from intake.models import Source
from intake.parsing.findings import Question
from intake.parsing.mapping import Mapping
from intake.storing.delivery import Choices

LEAST_HEADER_OVERLAP = 0.6
NAME_FROM_FILE_LENGTH = 60


@dataclass(frozen=True)
class FirstMapping:
    name: str
    mapping: Mapping
    doubts: list[Question] = field(default_factory=list)
    """What the guess is unsure of."""
    afterwards: list[str] = field(default_factory=list)
    """The columns that it takes to be filled in afterwards."""


def recognised(kind: Kind, contents: Contents, said: Mapping) -> FirstMapping | None:
    """The saved mapping whose files have had much the same columns, with whatever has been said."""
    source = best_fitting([kind.name], contents, said)
    if source is None:
        return None
    return FirstMapping(source.name, _overlaid(Mapping.from_json(source.mapping), said, kind))


def best_fitting(kind_names: Iterable[str], contents: Contents, said: Mapping) -> Source | None:
    def overlap(source: Source) -> float:
        kind = kinds[source.kind]
        mapping = _overlaid(Mapping.from_json(source.mapping), said, kind)
        required = kind.required_names[1:] if mapping.numbers_rows else kind.required_names
        names = set(map(plain_name, _header_in(mapping.encoding, contents)))
        if not mapping.wanted(required) <= names:
            return 0
        theirs = set(map(plain_name, source.header))
        return len(names & theirs) / len(names | theirs)

    sources = selectors.saved_mappings().filter(kind__in=kind_names).order_by("-arrived_at")
    best = max(sources, key=overlap, default=None)
    if best is None or overlap(best) < LEAST_HEADER_OVERLAP:
        return None
    return best


def guessed(kind: Kind, table: Table, said: Mapping, name: str) -> FirstMapping:
    """The guess gives way to whatever has been said, of this file or of stored attributes."""
    found = guess(table, kind, said, selectors.catalogue(kind.catalogue))
    marked = set(map(plain_name, selectors.attributes_known(kind.catalogue)))
    afterwards = [column for column in found.afterwards if plain_name(column) not in marked]
    return FirstMapping(name, found.mapping, found.questions, afterwards)


def unused_name(kind: Kind, file_name: str) -> str:
    """The file's name without its date, which tomorrow's will not share."""
    words = re.findall(r"[^\W\d_]+", file_name.partition(".")[0])
    stem = " ".join(words)[:NAME_FROM_FILE_LENGTH].strip() or kind.name
    name = stem
    number = 1
    # One whose only file has been undone has no header, and its name is free again.
    while selectors.source_named(kind, name).header:
        number += 1
        name = f"{stem} {number}"
    return name


def _overlaid(mapping: Mapping, said: Mapping, kind: Kind) -> Mapping:
    return options.apply(options.describing(said), kind, mapping, Choices())[0]


def _header_in(encoding: str, contents: Contents) -> list[str]:
    """A file that does not show its encoding has been read in one that may not be the mapping's."""
    names = contents.table.names
    if not (encoding and contents.accented_line):
        return names
    written = [name.encode(contents.encoding, "replace") for name in names]
    return [name.decode(encoding, "replace") for name in written]
