import argparse
import json
from typing import Any

from operations.management import base
from scoring.registry.jobs import jobs
from scoring.registry.models import Study
from scoring.registry.studies import USUAL_EFFORT


class Command(base.Command):
    help = (
        "Trains on the past without publishing, replays the days that followed, "
        "and compares with the obvious rule."
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("job", choices=list(jobs))
        parser.add_argument(
            "--at",
            type=base.moment,
            help="train up to this time (default: before the latest 30%%)",
        )
        parser.add_argument(
            "--days",
            type=days,
            help="how many days to replay (default: up to 180)",
        )
        parser.add_argument(
            "--effort",
            type=share,
            default=USUAL_EFFORT,
            help="for a queue, the share of arrivals that staff can act on",
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        job = jobs[options["job"]]
        at = options["at"].isoformat() if options["at"] else None
        asked = {"at": at, "days": options["days"], "effort": options["effort"]}
        result = job.studies["replay"](job, Study(asked=asked), self.show_progress)
        self.show_progress("")
        self.stdout.write(json.dumps(result) if options["json"] else "\n".join(result["lines"]))


def days(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("Replay at least one day.")
    return int(text)


def share(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError("The effort is a share above 0 and up to 1, such as 0.05.")
    return float(text)
