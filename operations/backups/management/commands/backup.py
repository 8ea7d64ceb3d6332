from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from operations.backups import archive
from operations.management import base


class Command(base.Command):
    help = "Writes everything to one file. The servers can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        archive.back_up(options["file"], self.show_progress)
        self.show_progress("")
        self.stdout.write(
            f"Backed up to {options['file']}. It holds all of your data, so keep it private.",
        )
