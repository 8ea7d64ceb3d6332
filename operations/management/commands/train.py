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
        parser.add_argument("--at", type=base.moment, help="use only facts dated up to this time (default: now)")

    def handle(self, *args: Any, **options: Any) -> None:
        trained = services.train(jobs[options["job"]], options["at"] or timezone.now(), self.say)
        figures = trained.version.figures
        for name, reason in (figures["leaks"] | figures["left_out"]).items():
            self.say(f"Left out {name}. {reason}")
        held_out = figures["held_out"]
        self.stdout.write(str(trained))
        self.stdout.write(
            f"On {held_out['rows']:,} held-out rows: AUC {held_out['auc']:.3f} "
            f"(the obvious rule: {figures['obvious_rule']['auc']:.3f}); "
            f"predicted {held_out['mean_probability']:.1%}, actual {held_out['rate']:.1%}."
        )
