from argparse import ArgumentParser
from typing import Any

from core.refusal import Refusal
from operations.management import base
from scoring.registry import configuration
from scoring.registry.jobs import jobs


class Command(base.Command):
    help = "Shows or sets a job's settings. They apply at once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job", choices=list(jobs))
        parser.add_argument("pairs", nargs="*", metavar="key=value", help="an empty value means automatic")

    def handle(self, *args: Any, **options: Any) -> None:
        job = jobs[options["job"]]
        if malformed := [pair for pair in options["pairs"] if "=" not in pair]:
            raise Refusal(f"{malformed[0]!r} is not of the form key=value.")
        if options["pairs"]:
            configuration.configure(job, dict(pair.split("=", 1) for pair in options["pairs"]))
        for key, value in configuration.values(job).items():
            self.stdout.write(f"{key}={as_text(value)}")


def as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.12g}"
    return str(value)
