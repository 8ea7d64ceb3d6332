from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from operations import backups
from operations.management import base


class Command(base.Command):
    help = "Fills this installation from a backup, whichever database each uses. Stop the servers first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard the data that this installation has")

    def handle(self, *args: Any, **options: Any) -> None:
        zone = backups.restore(options["file"], self.show_progress, replace=options["replace"])
        self.show_progress("")
        self.stdout.write(f"Restored {options['file']}.")
        if zone != settings.TIME_ZONE:
            self.say(f"The site's time zone is now the backup's, {zone}.")
