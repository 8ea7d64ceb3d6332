from argparse import ArgumentParser
from typing import Any

from core.exports import csv_lines
from operations.management import base
from recommender.carriers import directory
from recommender.matching.filters import Filters
from recommender.matching.model import whole_percent
from recommender.matching.reasons import Reasons
from recommender.shipments import matchers

USUAL_COUNT = 20


class Command(base.Command):
    help = "Prints each carrier's best open loads in order, as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--carrier",
            action="append",
            metavar="NAME",
            help="an id or a name (default: all)",
        )
        parser.add_argument(
            "--at",
            type=base.moment,
            help="use only facts dated up to this time (default: now)",
        )
        parser.add_argument(
            "--all",
            action="store_true",
            help=f"not only the best {USUAL_COUNT} that reach min_match",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        carriers = None
        if options["carrier"]:
            carriers = [directory.carrier_named(name) for name in options["carrier"]]
        matcher = matchers.matcher(options["at"].timestamp() if options["at"] else None)
        wanted = Filters() if options["all"] else Filters(least_match=matcher.settings.min_match)
        count = None if options["all"] else USUAL_COUNT

        self.stdout.write("carrier,rank,id,match,reasons")
        for carrier, stated in directory.stated_by(carriers).items():
            scores = matcher.scores(carrier, stated)
            best = scores.best_first(wanted.passed_by(scores), count)
            loads = zip(
                scores.offer.loads.reference[best],
                whole_percent(scores.match[best]),
                Reasons(scores).of(best),
                strict=True,
            )
            rows = ((carrier, rank, *load) for rank, load in enumerate(loads, start=1))
            self.stdout.write("".join(csv_lines(rows)), ending="")
