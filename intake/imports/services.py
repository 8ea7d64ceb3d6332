"""Taking in files and requests, and keeping the record of it."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from itertools import chain
from math import isfinite
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from filelock import FileLock

from accounts import audit
from accounts.models import User
from background import services as background
from background.catalogue import Progress, silently
from core import exports
from core.refusal import Refusal
from core.spelling import plain_name
from core.words import counted
from intake import selectors
from intake.files.reading import read_file
from intake.files.table import Table
from intake.imports import preview
from intake.kinds import Kind, Tally, kinds
from intake.models import Import, Source
from intake.parsing import guessing
from intake.parsing.findings import Findings, Question
from intake.parsing.mapping import Mapping
from intake.storing import loading
from intake.storing.export_time import Choices
from intake.storing.loading import Load

State = Import.State
ARRIVALS_NOTED_EVERY = timedelta(seconds=10)


def receive(
    kind: Kind, content: IO[bytes], name: str, saved_at: datetime, source: Source | None, actor: User | None
) -> Import:
    """Keeps a copy of a file. One that a person uploads is previewed, and one from a watched folder is loaded."""
    file = Import.objects.create(
        kind=kind.name,
        mapping_name=source.name if source else "",
        mapping=source.mapping if source else None,
        source=source,
        via=Import.Via.BROWSER if actor else Import.Via.FOLDER,
        actor=actor,
        state=State.CHECKING if actor else State.LOADING,
        file_name=name,
        size=0,
        saved_at=saved_at,
    )
    try:
        settings.UPLOADS_DIR.mkdir(mode=0o700, exist_ok=True)
        with file.path.open("wb") as copy:
            shutil.copyfileobj(content, copy)
            file.size = copy.tell()
    except OSError as error:
        file.path.unlink(missing_ok=True)
        file.delete()
        raise Refusal(f"The file could not be stored: {error.strerror}.") from error
    with transaction.atomic():
        file.save(update_fields=["size"])
        background.start("import", str(file.pk), actor=actor)
    return file


@transaction.atomic
def resubmit(file: Import, actor: User, name: str, mapping: Mapping, choices: Choices, *, load: bool) -> None:
    """Checks a waiting file again as now described, or loads it."""
    changed = Import.objects.filter(pk=file.pk, state=State.WAITING).update(
        mapping_name=name,
        mapping=mapping.to_json(),
        choices=asdict(choices),
        actor=actor,
        state=State.LOADING if load else State.CHECKING,
    )
    if not changed:
        raise Refusal("Somebody else has just dealt with this file.")
    background.start("import", str(file.pk), actor=actor)


def process(file: Import, path: Path, progress: Progress = silently) -> Load:
    """Checks a file and, if its state is LOADING, writes it. The import records the result, or else the refusal."""
    kind, writes = kinds[file.kind], file.state == State.LOADING
    file.report = {"columns": file.report.get("columns", [])}
    try:
        # How a file stands to the last one must not change while it is written, so a job's files take turns.
        with FileLock(settings.DATA_DIR / f"load-{kind.job}.lock"):
            load = _check(file, kind, path, progress)
            if load.findings.question:
                raise load.findings.question
            if writes:
                if load.tally.refused and not load.delivery.choices.skip_bad_rows:
                    raise Refusal(f"Nothing was loaded, because of a problem in {counted(load.tally.refused, 'row')}.")
                load.write(progress)
                _finish(file, load)
    except Refusal as refusal:
        file.report["refusal"] = str(refusal)
        if isinstance(refusal, Question):
            file.report["question"] = {"option": refusal.option, "answers": refusal.answers}
        _set_aside(file)
        raise
    if writes:
        progress("Scoring")
        kind.after_loading(load.tally)
    else:
        _set_aside(file)
    return load


def check_rows(kind: Kind, source: Source, rows: Sequence[dict[str, str]]) -> Load:
    """Rows that a program has written, numbered from 1. Their numbers have a decimal point."""
    plain_names = {name: plain_name(name) for name in dict.fromkeys(chain.from_iterable(rows))}
    plain_rows = [{plain_names[name]: cell for name, cell in row.items()} for row in rows]
    names = {plain: name for name, plain in plain_names.items()}
    cells = ([row.get(plain, "") for plain in names] for row in plain_rows)
    table = Table.of(list(names.values()), enumerate(cells, start=1))
    return loading.check(kind, source, table, Mapping(decimal="point"), Findings(), file=None)


def write_rows(load: Load) -> Tally:
    if problem := next(load.findings.problems(), None):
        raise Refusal(str(problem))
    load.write()
    _note_arrival(load.delivery.source)
    load.kind.after_rows()
    return load.tally


def store_request(load: Load) -> list[dict[str, Any]]:
    """Writes a request's rows in one transaction, and returns the answer for each."""
    kind = load.kind
    ids = load.batch.typed[kind.names[0]].tolist()

    def write(revision: int) -> None:
        load.write_at(revision)
        _note_arrival(load.delivery.source)

    if not load.plan.is_empty:
        return kind.store_request(ids, write)
    load.write()
    _note_arrival(load.delivery.source)
    return kind.answers(ids)


def _note_arrival(source: Source) -> None:
    now = timezone.now()
    if source.arrived_at is None or abs(now - source.arrived_at) > ARRIVALS_NOTED_EVERY:
        Source.objects.filter(pk=source.pk).update(arrived_at=now)


def discard_old_files() -> None:
    oldest = timezone.now() - Import.KEEP_FILES_FOR
    for path in settings.UPLOADS_DIR.glob("*.*"):
        if path.stat().st_mtime < oldest.timestamp():
            path.unlink(missing_ok=True)
    for file in Import.objects.filter(created_at__lt=oldest).only("report").iterator():
        report = preview.without_cells(file.report)
        if report != file.report:
            Import.objects.filter(pk=file.pk).update(report=report)


def _check(file: Import, kind: Kind, path: Path, progress: Progress) -> Load:
    progress("Reading the file")
    findings, mapping = Findings(), Mapping.from_json(file.mapping or {})
    contents = read_file(path, mapping.wanted(kind.names), findings, mapping.sheet, progress)
    table, file.digest = contents.table, contents.digest
    file.report["columns"] = preview.describe_columns(table)
    if file.via == Import.Via.BROWSER and not file.mapping_name:
        mapping = _first_mapping(file, kind, table, mapping)
    load = loading.check(
        kind, selectors.source_named(kind, file.mapping_name), table, mapping, findings, file, progress
    )
    file.report |= preview.describe(load)
    if load.tally.refused and file.pk:
        settings.UPLOADS_DIR.mkdir(mode=0o700, exist_ok=True)
        with file.refused_path.open("w", encoding="utf-8-sig", newline="") as refused:
            refused.writelines(exports.csv_lines(preview.refused_rows(table, findings), table.separator or ","))
    return load


def _first_mapping(file: Import, kind: Kind, table: Table, so_far: Mapping) -> Mapping:
    if source := selectors.recognise(kind, table.names):
        file.mapping_name, stored = source.name, source.mapping
    else:
        file.mapping_name, stored = _unused_name(kind, file.file_name), guessing.guess(table, kind).to_json()
    file.mapping = stored | {"sheet": so_far.sheet or stored["sheet"]}
    return Mapping.from_json(file.mapping)


def _unused_name(kind: Kind, file_name: str) -> str:
    """The file's name without its date, which tomorrow's will not share."""
    name = stem = " ".join(re.findall(r"[^\W\d_]+", file_name.partition(".")[0]))[:60] or kind.name
    number = 1
    while selectors.source_named(kind, name).pk:
        number += 1
        name = f"{stem} {number}"
    return name


def _set_aside(file: Import) -> None:
    file.state = State.WAITING
    if not file.path.exists():
        file.report["columns"] = preview.without_examples(file.report)["columns"]
    # A dry run has no row.
    if file.pk:
        file.save()


@transaction.atomic
def _finish(file: Import, load: Load) -> None:
    delivery, source = load.delivery, load.delivery.source
    file.state, file.loaded_at, file.source = State.LOADED, timezone.now(), source
    file.taken_at, file.is_older, file.absent_share = delivery.taken_at, delivery.is_older, load.plan.absent_share
    file.latest_time = delivery.latest_time if isfinite(delivery.latest_time) else None
    # A job that has stalled goes on delivering the same file, which is no sign of life.
    if not delivery.is_older and not (delivery.newest and delivery.newest.digest == file.digest):
        source.arrived_at = file.loaded_at
    if source.name:
        source.mapping, source.header = load.mapping.to_json(), [column["name"] for column in file.report["columns"]]
    source.save(update_fields=["arrived_at", "mapping", "header"])
    file.report = preview.without_examples(file.report)
    file.save()
    if load.tally.changes_anything:
        audit.record(file.actor, f"Loaded {file.kind}", file.file_name, **asdict(load.tally))
    if file.via == Import.Via.BROWSER and load.tally.changes_anything and load.kind.catalogue == load.kind.job:
        background.start("train", load.kind.job, actor=file.actor)
