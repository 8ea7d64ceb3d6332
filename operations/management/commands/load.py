from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from intake.kinds import kinds
from intake.services import load_file
from intake.validation import Options
from operations.management import base
from scoring.registry.jobs import jobs


class Command(base.Command):
    help = "Inserts or updates rows by id, and scores them. If any row is bad, nothing is written."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=list(kinds))
        parser.add_argument("file", type=Path, help="CSV or TSV, plain or gzipped")
        parser.add_argument("--dates", choices=["dmy", "mdy"], help="how to read a date such as 04/03/2025")
        parser.add_argument("--decimal", choices=["point", "comma"], help="how to read a number such as 1,234")
        parser.add_argument("--correct", action="store_true", help="replace the values that known ids arrived with")
        parser.add_argument("--dry-run", action="store_true", help="check and count, but write nothing")

    def handle(self, *args: Any, **options: Any) -> None:
        kind, dry_run = kinds[options["kind"]], options["dry_run"]
        reading = Options(options["dates"], options["decimal"], corrects=options["correct"])
        report = load_file(kind, options["file"], reading, self.show_progress, dry_run=dry_run)
        self.show_progress("")
        for note in report.notes:
            self.say(note)
        if not dry_run:
            # New history changes what was known when other items arrived, so all open ones are scored afresh.
            jobs[kind.job].rescore(only_stale=not report.changes_anything)
        tally = report.tally
        counts = f"{tally.added:,} added, {tally.changed:,} changed, {tally.unchanged:,} unchanged."
        self.stdout.write(f"Dry run, nothing written: {counts}" if dry_run else counts)
