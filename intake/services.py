from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from django.conf import settings
from filelock import FileLock

from accounts import audit
from background.catalogue import Progress
from intake.findings import Findings
from intake.kinds import Kind, Tally
from intake.models import Attribute
from intake.reading import read_table
from intake.selectors import attribute_names
from intake.validation import Options, validate


@dataclass(frozen=True)
class Report:
    tally: Tally
    notes: list[str]

    @property
    def changes_anything(self) -> bool:
        return bool(self.tally.added or self.tally.changed)


def load_file(kind: Kind, path: Path, options: Options, progress: Progress, *, dry_run: bool = False) -> Report:
    """Loads the whole file or, if any row is bad, refuses and names every one."""
    progress(f"Checking {path.name}")
    findings = Findings()
    table, separator = read_table(path, kind, findings)
    options = replace(options, separator=separator)
    # A plan rests on what is stored, so two loads for one job take turns.
    with FileLock(settings.DATA_DIR / f"load-{kind.job}.lock"):
        report = _load(kind, table, options, findings, progress, dry_run=dry_run)
    if report.changes_anything and not dry_run:
        audit.record(None, f"Loaded {kind.name}", path.name, added=report.tally.added, changed=report.tally.changed)
    return report


def load_table(kind: Kind, table: pd.DataFrame, progress: Progress) -> Report:
    """Loads cells of text that did not come from a file, by the same rules."""
    return _load(kind, table, Options(), Findings(), progress, dry_run=False)


def _load(
    kind: Kind, table: pd.DataFrame, options: Options, findings: Findings, progress: Progress, *, dry_run: bool
) -> Report:
    batch = validate(table, kind, attribute_names(kind.job), settings.TIME_ZONE, options, findings)
    plan = kind.plan(batch)
    findings.refuse_if_any_problem()
    if not dry_run:
        plan.write(progress)
        # Last, so that after an interruption the same columns still count as new.
        named = [Attribute(job=kind.job, name=name) for name in batch.new_attributes]
        Attribute.objects.bulk_create(named, ignore_conflicts=True)
    return Report(plan.tally, findings.notes)
