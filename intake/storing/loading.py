"""One path from rows to the database, for files, API requests and the demo alike."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.db import transaction

from background.catalogue import Progress, silently
from core.refusal import Refusal
from core.spelling import plain_name
from intake import selectors
from intake.files.table import Table
from intake.kinds import Batch, Kind, Plan, Tally, Writing
from intake.models import Attribute, Import, Source
from intake.parsing.findings import Findings
from intake.parsing.mapping import Mapping
from intake.parsing.validation import validate
from intake.storing import export_time, revisions
from intake.storing.export_time import Choices, Delivery


@dataclass(frozen=True)
class Load:
    """Rows that have been checked from first to last, of which none has been written yet."""

    kind: Kind
    mapping: Mapping
    batch: Batch
    delivery: Delivery
    plan: Plan

    @property
    def tally(self) -> Tally:
        return self.plan.tally

    @property
    def findings(self) -> Findings:
        return self.batch.findings

    def write(self, progress: Progress = silently) -> None:
        """In as many short transactions as it takes."""
        self._write(progress, partial(revisions.writing, self.kind.job))

    def write_at(self, revision: int) -> None:
        """All in the caller's transaction."""
        self._write(silently, lambda: nullcontext(revision))

    def _write(self, progress: Progress, writing: Writing) -> None:
        self._store_source()
        self.plan.write(progress, writing)
        # Somebody else may have added some of the same rows since these were checked.
        overtaken = self.tally.added - sum(map(len, self.batch.added))
        self.tally.added -= overtaken
        self.tally.unchanged += overtaken
        # Last, so that after an interruption the same columns still count as new.
        self._store_attributes()

    def _store_source(self) -> None:
        source = self.delivery.source
        if Source.objects.filter(pk=source.pk or 0).values_list("columns", flat=True).first() == source.columns:
            return
        with transaction.atomic():
            if source.pk is None:
                source.save()
            stored = Source.objects.select_for_update().get(pk=source.pk).columns
            source.columns = list(dict.fromkeys([*stored, *source.columns]))
            source.save(update_fields=["columns"])

    def _store_attributes(self) -> None:
        # A status says how an item ended, so no model should see it.
        statuses = {plain_name(status.column) for status in self.mapping.statuses if not self.kind.rows_are_dated}
        known = dict.fromkeys(statuses, Attribute.Known.AFTERWARDS.value)
        new = [
            Attribute(job=self.kind.catalogue, name=name, known=known.get(plain_name(name), ""))
            for name in self.batch.new_attributes
        ]
        Attribute.objects.bulk_create(new, ignore_conflicts=True)
        said = {plain_name(name): known for name, known in self.delivery.choices.known.items()}
        for name in self.batch.attribute_names:
            if plain_name(name) in said:
                Attribute.objects.filter(job=self.kind.catalogue, name=name).update(known=said[plain_name(name)])


def check(
    kind: Kind,
    source: Source,
    table: Table,
    mapping: Mapping,
    findings: Findings,
    file: Import | None = None,
    progress: Progress = silently,
) -> Load:
    progress("Checking the columns")
    known_attributes = selectors.attribute_names(kind.catalogue)
    batch, mapping = validate(table, kind, mapping, known_attributes, settings.TIME_ZONE, findings)
    if file and (unknown := set(map(plain_name, file.choices.get("known", {}))) - set(map(plain_name, table.names))):
        raise Refusal(f"The file has no column {unknown.pop()!r}.")
    source.columns = list(dict.fromkeys([*source.columns, *kind.names[1:], *batch.attribute_names]))
    if file is None:
        delivery = export_time.of_this_moment(source)
    else:
        delivery = export_time.of_file(kind, source, batch, file, Choices(**file.choices), mapping.lists)
    progress("Comparing with what is stored")
    plan = kind.plan(batch, delivery)
    plan.tally.refused = len(findings.bad_lines)
    return Load(kind, mapping, batch, delivery, plan)
