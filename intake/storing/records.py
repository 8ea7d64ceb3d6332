"""Kinds whose rows are inserted or updated by id."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from django.db import models

from background.catalogue import Progress
from core import bulk
from core.spelling import canonical
from intake.kinds import Batch, Kind, Plan, Tally, Writing
from intake.models import Import, Record, Source
from intake.parsing.findings import Findings
from intake.parsing.validation import require
from intake.storing import checksums, revisions
from intake.storing.export_time import Delivery

Values = dict[str, str]


@dataclass(frozen=True)
class Amendment:
    """Rows about known records. Every frame is indexed by line, and has the kind's columns and `attributes`."""

    stored: pd.DataFrame
    """With the primary key as `key`."""
    given: pd.DataFrame
    news: pd.DataFrame
    """The given cells that are to be applied. The rest are blank."""
    reopened: pd.Index
    """The lines whose status takes back the ending that the kind `reopens`."""


@dataclass
class Change:
    """What some rows do to the database, indexed by line."""

    new: pd.DataFrame
    updates: pd.DataFrame
    """With the primary key as `key`, as in `memories`."""
    memories: pd.DataFrame
    related: dict[type[models.Model], pd.DataFrame] = field(default_factory=dict)

    @property
    def lines(self) -> pd.Index:
        return self.new.index.union(self.updates.index).union(self.memories.index)


class RecordKind(Kind):
    model: type[Record]

    @property
    def stored_names(self) -> list[str]:
        return [*self.names[1:], "attributes"]

    @property
    def happenings(self) -> list[str]:
        """The columns that are blank until something has happened, and that even an old file may therefore fill."""
        return [column.name for column in self.columns[1:] if column.type.is_time]

    def arrivals(self, rows: pd.DataFrame, batch: Batch, delivery: Delivery) -> pd.DataFrame:
        """Checks and completes the kind's own columns for new ids."""
        return rows

    def after_adding(self, rows: pd.DataFrame) -> None:
        """Called in the transaction that has inserted these records."""

    def amend(
        self, rows: Amendment, batch: Batch, delivery: Delivery
    ) -> tuple[pd.DataFrame, dict[type[models.Model], pd.DataFrame]]:
        """The records that change, as they should be stored, and any rows to add to other tables."""
        updates = rows.news.fillna(rows.stored[rows.news.columns])
        if rows.reopened.size:
            updates.loc[rows.reopened, self.reopens] = np.nan
        updates["attributes"] = [
            before | differing(values, before)
            for values, before in zip(rows.news["attributes"], rows.stored["attributes"], strict=True)
        ]
        return updates[differs(updates, rows.stored)], {}

    def representations(self, records: models.QuerySet[Any]) -> list[dict[str, Any]]:
        """Records as the API and exports show them."""
        rows = records.values_list("reference", *self.names[1:], "attributes")
        return [dict(zip([*self.names, "attributes"], row, strict=True)) for row in rows]

    def look_up(self, reference: str) -> dict[str, Any]:
        """What the API says of one record when it is only read."""
        return self.answers([reference])[0]

    def answers(self, ids: list[str]) -> list[dict[str, Any]]:
        found = {row["id"]: row for row in self.representations(self.model._default_manager.filter(reference__in=ids))}
        return [found[reference] for reference in ids]

    def plan(self, batch: Batch, delivery: Delivery) -> Plan:
        ids = batch.typed["id"]
        repeated = ids.duplicated(keep="last") & ids.notna()
        batch.findings.note_where(repeated, "An id appears again further down, and the last row wins")
        batch.findings.excuse(ids.index[repeated])
        batch = batch.only(ids.index[~repeated]) if repeated.any() else batch
        tally, pending, seen, change = Tally(), [ids.index[:0]], revisions.current(self.job), None
        for part in batch.parts():
            change = self.compare(part, delivery)
            tally.added += len(change.new)
            tally.changed += len(change.updates)
            tally.unchanged += int((~batch.findings.is_bad(part.typed.index)).sum())
            pending.append(change.lines)
        tally.unchanged -= tally.added + tally.changed
        # A few rows, as in a request, need not be compared twice.
        is_kept = delivery.source.pk and len(batch.typed) <= batch.part_size
        compared = {tuple(delivery.source.columns): (seen, change)} if is_kept and change else {}
        return RecordPlan(self, batch, pending[0].append(pending[1:]), delivery, tally, compared)

    def compare(self, batch: Batch, delivery: Delivery) -> Change:
        known = self._read(batch.typed["id"].dropna(), ["given"])
        is_new = ~batch.typed.index.isin(known.index)
        # Rows about known records may leave out any column but the id.
        for column in self.columns:
            if column.required:
                require(batch, self, column.name, rows=is_new)
        new = self.arrivals(batch.typed[is_new].rename(columns={"id": "reference"}), batch, delivery)
        change = Change(new, updates=known.iloc[:0], memories=known.iloc[:0])
        if known.size:
            change = self._with_amendments(change, batch.only(known.index), known, delivery)
        if (bad := batch.typed.index[batch.findings.is_bad(batch.typed.index)]).empty:
            return change
        new, updates, memories = (rows[~rows.index.isin(bad)] for rows in (new, change.updates, change.memories))
        return Change(new, updates, memories, change.related)

    def _with_amendments(self, change: Change, batch: Batch, known: pd.DataFrame, delivery: Delivery) -> Change:
        source, key = delivery.source, str(delivery.source.pk)
        others = Source.objects.filter(pk__in={pk for given in known["given"] for pk in given} - {key})
        sums, before = checksums.checksums(batch, self, source), checksums.remembered(known["given"], source)
        is_news = checksums.news(sums, known["given"], source, others)
        # An older file is remembered only where the source has said nothing.
        after = before.mask(before == 0, sums) if delivery.is_older else sums.mask(sums == 0, before)
        learned = (after != before).any(axis="columns")
        digits = checksums.as_digits(after[learned])
        memories = known[learned].assign(
            given=[given | {key: own} for given, own in zip(known["given"][learned], digits, strict=True)]
        )

        if np.isfinite(delivery.latest_time) and not delivery.is_older:
            memories["source"] = source.pk

        lines = known.index[is_news.any(axis="columns") | delivery.choices.correct]
        if lines.empty:
            return replace(change, memories=memories)
        stored = self._read(batch.typed["id"][lines], self.stored_names)
        typed, attributes, is_news = (
            batch.typed.loc[lines, self.names[1:]],
            batch.attributes.loc[lines],
            is_news.loc[lines],
        )
        outdated = delivery.is_older | _has_newer_source(known["given"][lines], others, delivery)
        if outdated.any():
            is_news &= ~self._held_back(is_news, outdated, stored, before.loc[lines], batch)
        given = typed.assign(attributes=filled_cells(attributes))
        news = typed.where(is_news[typed.columns]).assign(
            attributes=filled_cells(attributes.where(is_news[attributes.columns]))
        )
        reopened = checksums.taken_back(sums, before, batch, self).intersection(lines[~outdated])
        updates, related = self.amend(Amendment(stored, given, news, reopened), batch, delivery)
        return Change(change.new, updates.assign(key=stored["key"][updates.index]), memories, related)

    def _held_back(
        self, is_news: pd.DataFrame, outdated: pd.Series, stored: pd.DataFrame, said: pd.DataFrame, batch: Batch
    ) -> pd.DataFrame:
        """What is outdated may still fill in a new column, or what has happened unless a newer status denies it."""
        may_fill = stored[self.happenings].isna() & (said[self.happenings] != checksums.HAS_NOT_HAPPENED)
        may_fill = may_fill.assign(**dict.fromkeys(batch.new_attributes, True))
        held_back = (
            is_news & outdated.to_numpy()[:, None] & ~may_fill.reindex(columns=is_news.columns, fill_value=False)
        )
        batch.findings.note_where(
            held_back.any(axis="columns"), "Values that a newer file has replaced were not applied"
        )
        return held_back

    def _read(self, ids: pd.Series, names: list[str]) -> pd.DataFrame:
        """The records that these ids already have, indexed by line, with the primary key as `key`."""
        stored = bulk.read_among(self.model._default_manager.all(), "reference", ids.tolist(), ["reference", *names])
        lines = (
            ids.index[pd.Index(ids, dtype=object).get_indexer(stored.pop("reference"))]
            if stored.size
            else ids.index[:0]
        )
        return stored.assign(key=stored.index).set_axis(lines).sort_index()


@dataclass
class RecordPlan(Plan):
    kind: RecordKind
    batch: Batch
    pending: pd.Index
    delivery: Delivery
    tally: Tally
    compared: dict[tuple[str, ...], tuple[int, Change]]
    """The revision at which the whole batch was compared, and the result, which holds for one order of checksums."""

    @property
    def is_empty(self) -> bool:
        return self.pending.empty

    def write(self, progress: Progress, writing: Writing) -> None:
        """Compares each part again, so that nothing is held for the whole file and nothing written is stale."""
        job, written = self.kind.job, 0
        for start in range(0, len(self.pending), self.batch.part_size):
            part = replace(self.batch.only(self.pending[start : start + self.batch.part_size]), findings=Findings())
            kept = self.compared.get(tuple(self.delivery.source.columns))
            seen, change = kept or (revisions.current(job), self.kind.compare(part, self.delivery))
            change, own_writes = self._completed(change, part), 0
            for lines in bulk.chunks(part.typed.index):
                with writing() as revision:
                    own_writes += 1
                    if revision > seen + own_writes and self._were_written_since(seen, part.typed["id"][lines]):
                        again = part.only(lines)
                        self._write(self._completed(self.kind.compare(again, self.delivery), again), lines, revision)
                    else:
                        self._write(change, lines, revision)
                written += len(lines)
                progress(f"Written {written:,} of {len(self.pending):,}", written / len(self.pending))

    def _were_written_since(self, revision: int, ids: pd.Series) -> bool:
        records = self.kind.model._default_manager.filter(reference__among=ids.tolist())
        return bool(records.aggregate(last=models.Max("revision", default=0))["last"] > revision)

    def _completed(self, change: Change, part: Batch) -> Change:
        if change.new.size:
            new, source = part.only(change.new.index), self.delivery.source
            digits = checksums.as_digits(checksums.checksums(new, self.kind, source))
            given = pd.Series([f'{{"{source.pk}": "{own}"}}' for own in digits], index=change.new.index, dtype=object)
            change.new = change.new.assign(attributes=bulk.as_json(new.attributes), given=given, source=source.pk)
        return change

    def _write(self, change: Change, lines: pd.Index, revision: int) -> None:
        def within(rows: pd.DataFrame) -> pd.DataFrame:
            return rows[rows.index.isin(lines)]

        model = self.kind.model
        if change.new.size:
            new = within(change.new)
            bulk.insert(model, new.assign(revision=revision))
            self.kind.after_adding(new)
            self.batch.added.append(new.index)
        for rows in (change.updates, change.memories):
            if rows.size:
                bulk.update(model, within(rows).set_index("key").assign(revision=revision))
        for related, rows in change.related.items():
            bulk.insert(related, within(rows))


def reopening_note(ending: str) -> str:
    said = ending.removesuffix("_at")
    return f"What was {said} reopens, because its status is now one that the mapping does not count as {said}"


def filled_cells(attributes: pd.DataFrame) -> pd.Series:
    """A dict for each row, without its blanks."""
    names = attributes.columns.tolist()
    rows = attributes.to_numpy(dtype=object).tolist()
    dicts = [{name: cell for name, cell in zip(names, row, strict=True) if isinstance(cell, str)} for row in rows]
    return pd.Series(dicts, index=attributes.index, dtype=object)


def differing(values: Values, before: Values) -> Values:
    return {name: value for name, value in values.items() if canonical(value) != canonical(before.get(name, ""))}


def differs(rows: pd.DataFrame, stored: pd.DataFrame) -> pd.Series:
    now, before = rows.to_numpy(object), stored[rows.columns].to_numpy(object)
    return pd.Series(((now != before) & ~(pd.isna(now) & pd.isna(before))).any(axis=1), index=rows.index)


def _has_newer_source(given: pd.Series, others: models.QuerySet[Source], delivery: Delivery) -> pd.Series:
    """Records that this source has never listed, and that another has listed since this file was taken."""
    later = Import.objects.filter(source__in=others, state=Import.State.LOADED, taken_at__gt=delivery.taken_at)
    later = later.filter(latest_time__gt=max(delivery.latest_time, 0))
    newer, key = {str(pk) for pk in later.values_list("source", flat=True)}, str(delivery.source.pk)
    return pd.Series(np.array([key not in own and not newer.isdisjoint(own) for own in given], bool), index=given.index)
