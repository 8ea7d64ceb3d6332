from typing import Any

from operations.management import base


class Command(base.Command):
    help = "Creates or upgrades the database, as every other command does first, and stops there."

    def handle(self, *args: Any, **options: Any) -> None:
        self.say("The database is up to date.")
