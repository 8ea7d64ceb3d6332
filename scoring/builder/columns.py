"""From the text that intake has read to the columns that the maths takes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from django.conf import settings

from background.catalogue import Progress
from core.spelling import canonical, plain_name
from intake.files.reading import read_file
from intake.files.table import JOINT, Cells, Table
from intake.parsing import quantities, times
from intake.parsing.findings import Findings
from intake.parsing.quantities import DecimalMark, NumberStyle
from intake.parsing.totals import without_any_totals
from scoring.ml.builder.variables import cells

VALUES_LISTED = 12
EXAMPLES = 3
EXAMPLE_LENGTH = 40


@dataclass
class Columns:
    table: Table
    findings: Findings
    reading: Mapping[str, Any]
    blanks: Collection[str] = cells.BLANK_WORDS
    unread: dict[str, pd.Series] = field(default_factory=dict)
    """For each column that was read as numbers, the cells that were neither a number nor a blank."""

    @classmethod
    def of_file(
        cls, path: Path, reading: Mapping[str, Any], wanted: Iterable[str], blanks: Collection[str], progress: Progress
    ) -> "Columns":
        progress("Reading the file")
        findings = Findings()
        table = read_file(path, set(map(plain_name, wanted)), findings, reading.get("sheet", ""), progress).table
        return cls(without_any_totals(table, findings), findings, reading, blanks)

    @cached_property
    def mark(self) -> DecimalMark | None:
        """The decimal mark of the file as a whole, if it shows one."""
        return self.reading.get("decimal") or quantities.mark_of_file(self._evidence.values(), self.table.separator)

    def as_it_looks(self, name: str) -> pd.Series:
        if name not in self._evidence:
            return self.words(name)
        if len(currencies := self._evidence[name].currencies) > 1:
            self.findings.note(f"{name} mixes currencies ({', '.join(sorted(currencies))}), so it is taken as text")
            return self._words(name)
        sample = quantities.respelt(self._samples[name], self._likely_mark(name))
        return self.numbers(name) if cells.are_quantities(sample) else self.words(name)

    def numbers(self, name: str) -> pd.Series:
        evidence = self._evidence.get(name) or quantities.style_of(self.table, name)
        mark = quantities.mark_of_column(evidence, self.mark, self.table.column(name), self.reading.get("decimal"))
        numbers = pd.Series(quantities.numbers_in(self.table, name, mark), index=self.table.lines, copy=False)
        unread = self.table.rows(numbers.index[~np.isfinite(numbers)], [name])[name]
        self.unread[name] = unread[~cells.words_of(unread, self.blanks).isna()]
        return numbers

    def words(self, name: str, known: Collection[str] = ()) -> pd.Series:
        """Numbers among them get their plain spelling, unless they are `known` as they stand."""
        if not known and name not in self._evidence:
            return self._words(name)

        def respelt(distinct: Cells) -> list[str]:
            plain = quantities.respelt(distinct.values, self._likely_mark(name))
            return [old if canonical(old) in known else new for old, new in zip(distinct.values, plain, strict=True)]

        return self._words(name, respelt)

    def dates(self, name: str) -> pd.Series:
        if name in self._evidence and not times.holds_times(self._samples[name]):
            return self.numbers(name)
        order = self.reading.get("dates") or times.evident_order(self.table, name)
        if order is None:
            dated = (own for own, sample in self._samples.items() if times.holds_times(sample))
            others = {times.evident_order(self.table, own) for own in dated} - {None}
            order = others.pop() if len(others) == 1 else None
        return self._words(name, partial(times.respelt, zone=settings.TIME_ZONE, order=order))

    def describe(self, name: str) -> dict[str, Any]:
        """Enough for a person to choose by. `values` is empty if there are many."""
        distinct = set(self._samples[name])
        for _, packed in self.table.packed(name):
            # A rare outcome may be missing from the sample.
            if sum(canonical(cell) not in self.blanks for cell in islice(distinct, VALUES_LISTED)) > len(("yes", "no")):
                break
            distinct.update(packed.split(JOINT))
        filled = sorted(cell for cell in distinct if canonical(cell) not in self.blanks)
        values = list(dict(zip(cells.meanings_of(filled), filled, strict=True)).values())
        are_few = len(values) <= VALUES_LISTED
        examples = values if are_few else list(dict.fromkeys(self._samples[name]))[:EXAMPLES]
        return {
            "name": name,
            "examples": [cell if len(cell) <= EXAMPLE_LENGTH else f"{cell[:EXAMPLE_LENGTH]}…" for cell in examples],
            "values": len(values) if are_few else None,
            "holds_dates": times.holds_times(self._samples[name]),
        }

    @cached_property
    def _samples(self) -> dict[str, list[str]]:
        blanks = set(self.blanks)
        return {name: [c for c in self.table.sample(name) if canonical(c) not in blanks] for name in self.table.names}

    @cached_property
    def _evidence(self) -> dict[str, NumberStyle]:
        return {
            name: quantities.style_of(self.table, name)
            for name, sample in self._samples.items()
            if quantities.holds_numbers(sample) or quantities.holds_numbers(list(set(sample)))
        }

    def _likely_mark(self, name: str) -> DecimalMark:
        return self.reading.get("decimal") or self._evidence.get(name, NumberStyle()).mark or self.mark or "point"

    def _words(self, name: str, respelt: Callable[[Cells], list[str]] | None = None) -> pd.Series:
        # Each new word takes the next code, so a word that is repeated is held once.
        seen = defaultdict(count().__next__, {"": -1})
        blocks = (map(seen.__getitem__, packed.split(JOINT)) for _, packed in self.table.packed(name))
        codes, lines = np.fromiter(chain.from_iterable(blocks), np.int32), self.table.lines
        words = np.array(list(seen)[1:], dtype=object)
        if respelt and len(words):
            # By the line of its first cell, which a question about a word will name.
            firsts = np.unique(codes, return_index=True)[1][-len(words) :]
            merged, words = pd.factorize(np.array(respelt(Cells(name, lines[firsts], words.tolist())), dtype=object))
            codes = np.append(merged, -1)[codes]
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(words, dtype=object)), index=lines)
