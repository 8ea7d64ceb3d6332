"""Picking out what is news in rows about known records, so that only those rows reach the merge."""

from itertools import compress
from math import isfinite

import numpy as np

from core import bulk
from core.arrays import Flags, Integers
from core.bulk import Row
from intake.models import Import, Source
from intake.parsing.batch import Batch
from intake.parsing.columns import RowFormat
from intake.storing import checksums
from intake.storing.checksums import Given
from intake.storing.delivery import Delivery
from intake.storing.merge import Amendment, only

HELD_BACK = "Values that a newer file has replaced were not applied"


class News:
    """A batch's cells against the checksums that its records hold, in the same order."""

    def __init__(
        self,
        kind: RowFormat,
        batch: Batch,
        records: list[Given],
        delivery: Delivery,
    ) -> None:
        self._kind = kind
        self._batch = batch
        self._records = records
        self._delivery = delivery
        self._source = delivery.source
        self._now = checksums.of_batch(batch, kind, self._source)
        self._before = checksums.remembered(records, self._source)
        self._is_news = (self._now != 0) & (self._now != self._before)

        # A source's first word on a cell is no news if another source last said the same.
        is_first_word = self._is_news & (self._before == 0)
        if is_first_word.any():
            said = checksums.said_by_others(self._now, records, self._source, self._other_sources())
            self._is_news &= ~(is_first_word & said)

    @property
    def in_rows(self) -> Flags:
        return self._is_news.any(axis=1)

    def to_remember(self) -> dict[int, Row]:
        """By position, the `given` and perhaps the `source` of each record that learns anything."""
        delivery = self._delivery
        if delivery.is_older:
            # It is remembered only where the source has said nothing.
            after = np.where(self._before == 0, self._now, self._before)
        else:
            after = np.where(self._now == 0, self._before, self._now)
        positions = np.flatnonzero((after != self._before).any(axis=1))
        keeps_times = isfinite(delivery.latest_time) and not delivery.is_older
        memories = {}
        learned = checksums.as_digits(after[positions])
        for position, digits in zip(positions.tolist(), learned, strict=True):
            given = checksums.with_digits(self._records[position], self._source, digits)
            memory: Row = {"given": given}
            if keeps_times:
                memory["source"] = self._source.pk
            memories[position] = memory
        return memories

    def amendments(
        self,
        positions: Integers,
        keys: list[int],
        stored: list[Row],
        happenings: list[str],
    ) -> list[Amendment]:
        """For the rows at some positions, whose records have these keys and values."""
        batch = self._batch
        typed = bulk.as_rows(batch.typed.take(positions))
        attributes = batch.attributes.take(positions).filled()
        lines = batch.lines[positions].tolist()
        is_taken_back = checksums.taken_back(self._before, batch, self._kind, self._source)
        newer_sources = self._newer_sources()
        field_names = set(self._kind.names)
        is_news = self._is_news[positions].tolist()

        amendments = []
        for number, position in enumerate(positions.tolist()):
            names = list(compress(self._source.columns, is_news[number]))
            is_outdated = self._is_outdated(position, newer_sources)
            if is_outdated:
                allowed = self._may_fill(position, stored[number], happenings)
                if not allowed.issuperset(names):
                    batch.findings.note_rows([lines[number]], HELD_BACK)
                names = [name for name in names if name in allowed]

            given = {name: cell for name, cell in typed[number].items() if cell is not None}
            news = only(given, [name for name in names if name in field_names])
            given["attributes"] = attributes[number]
            news["attributes"] = only(attributes[number], names)
            reopens = self._kind.reopens if is_taken_back[position] and not is_outdated else ""
            amendments.append(
                Amendment(
                    line=lines[number],
                    key=keys[number],
                    stored=stored[number],
                    given=given,
                    news=news,
                    reopens=reopens,
                    findings=batch.findings,
                )
            )
        return amendments

    def _other_sources(self) -> list[Source]:
        keys = set().union(*self._records) - {str(self._source.pk)}
        if not keys:
            return []
        found = bulk.look_up(Source, "id", map(int, keys), ["columns"])
        return [Source(pk=row.key, columns=row.columns) for row in found.rows()]

    def _newer_sources(self) -> set[str]:
        """The keys of those that have delivered a file since this one was taken."""
        if not self._delivery.is_a_file:
            return set()
        later = Import.objects.filter(
            state=Import.State.LOADED,
            taken_at__gt=self._delivery.taken_at,
            latest_time__gt=max(self._delivery.latest_time, 0),
        )
        return {str(key) for key in later.values_list("source", flat=True)}

    def _is_outdated(self, position: int, newer_sources: set[str]) -> bool:
        """The file is older, or is the source's first word on what a newer file has listed."""
        if self._delivery.is_older:
            return True
        if not newer_sources:
            return False
        given = self._records[position]
        return str(self._source.pk) not in given and not newer_sources.isdisjoint(given)

    def _may_fill(self, position: int, stored: Row, happenings: list[str]) -> set[str]:
        """An outdated row may fill a new column, or what has happened unless a status denies it."""
        names = set(self._batch.new_attributes)
        for name in happenings:
            said = self._before[position, self._source.columns.index(name)]
            if stored[name] is None and said != checksums.HAS_NOT_HAPPENED:
                names.add(name)
        return names
