import json
import socket
from argparse import ArgumentParser
from typing import Any

from background.models import Pulse
from core.refusal import Refusal
from operations.health.status import Health
from operations.management import base


class Command(base.Command):
    help = "Prints what /health/ says, and fails if there is a problem."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parts = [Pulse.Part.WORKER.value, Pulse.Part.SCHEDULER.value]
        parser.add_argument(
            "part",
            nargs="?",
            choices=parts,
            help="only check that one runs on this host",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        health = Health()
        part = options["part"]
        if part is None:
            self.stdout.write(json.dumps(health.as_json(), indent=1))
            if health.problems:
                raise Refusal(" ".join(health.problems))
            return
        hosts = [process.host for process in health.processes if process.part == part]
        if socket.gethostname() not in hosts:
            raise Refusal(f"No {part} is running on this host.")
