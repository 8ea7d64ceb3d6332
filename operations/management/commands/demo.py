from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from core.refusal import Refusal
from operations import demo
from operations.management import base
from operations.serving import server


class Command(base.Command):
    help = "Serves a simulated business from a data folder of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=server.port, default=8000)

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.DEMO:
            raise Refusal("The demo must be started from the command line, so that it gets a data folder of its own.")
        listener = server.listen(server.LOOPBACK, options["port"])
        demo.prepare()
        self.stdout.write(f"\nThe demo is at {server.address(listener)}/ and all of its data is simulated.\n\n")
        self.stdout.write(f"{'Role':14}{'Username':12}Password")
        for role, username in demo.USERNAMES.items():
            self.stdout.write(f"{role.label:14}{username:12}{demo.password()}")
        self.stdout.flush()
        demo.keep_moving()
        server.serve(listener)
