from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from core.refusal import Refusal
from operations.demo import people, running
from operations.management import base
from operations.serving import server


class Command(base.Command):
    help = "Serves a simulated business from a data folder of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=server.port, default=8000)

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.DEMO:
            raise Refusal(
                (
                    "The demo must be started from the command line, "
                    "so that it gets a data folder of its own."
                ),
            )
        listener = server.listen(server.LOOPBACK, options["port"])
        running.open_for_orders()
        address = server.address(listener)
        self.stdout.write(f"The demo is at {address}/ and all of its data is simulated.")
        self.stdout.write(
            "Start as the editor. A job that is still being prepared says so on its pages.\n\n",
        )
        self.stdout.write(f"{'Role':14}{'Username':12}Password")
        for role, username, _ in people.SIGN_INS:
            self.stdout.write(f"{role.label:14}{username:12}{people.password()}")
        self.stdout.flush()
        running.start_in_the_background()
        server.serve(listener)
