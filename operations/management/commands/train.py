from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from operations.management import base
from scoring.registry import services
from scoring.registry.jobs import jobs


class Command(base.Command):
    help = "Trains a job's model, publishes it if it passes its checks, and rescores."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job", choices=list(jobs))
        parser.add_argument(
            "--at",
            type=base.moment,
            help="use only facts dated up to this time (default: now)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        job = jobs[options["job"]]
        named: set[str] = set()

        def name_step(step: str, share: float | None = None) -> None:
            if step not in named:
                named.add(step)
                self.say(step)

        trained = services.train(job, options["at"] or timezone.now(), name_step)
        figures = trained.version.figures
        names_by_reason: dict[str, list[str]] = {}
        for name, reason in (figures["leaks"] | figures["left_out"]).items():
            names_by_reason.setdefault(reason, []).append(name)
        for reason, names in names_by_reason.items():
            self.say(f"Left out {', '.join(names)}. {reason}")
        self.stdout.write(str(trained))
        self.stdout.write(job.summary(figures))
