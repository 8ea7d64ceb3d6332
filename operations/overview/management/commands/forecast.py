from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from django.utils import timezone

from core.exports import csv_lines
from core.refusal import Refusal
from operations.management import base
from operations.overview.ahead.outlook import DAYS_AHEAD, Outlook, caveat_about
from queueing.engine.live import past
from queueing.engine.teams.scope import scope_named
from queueing.orders.queue import orders
from scoring.registry.selectors import published

MOST_DAYS = 366
NO_MODEL = "There is no model of late orders yet, so there is no forecast. Run `train orders`."


class Command(base.Command):
    help = "Prints as CSV how many of the orders that are due soon will be late, with an 80% range."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=[orders.name])
        base.add_repeatable(
            parser, "--at", "T", "a moment to forecast from (default: now)", type=base.moment
        )
        parser.add_argument(
            "--days",
            type=days,
            default=DAYS_AHEAD,
            help=f"how many days to look ahead (default: {DAYS_AHEAD})",
        )
        parser.add_argument("--team", default="", metavar="ID", help="count that team's orders")

    def handle(self, *args: Any, **options: Any) -> None:
        scope = scope_named(orders, options["team"])
        version = published(orders)
        if version is None:
            raise Refusal(NO_MODEL)
        if caveat := caveat_about(version.parameters):
            self.say(f"{caveat} Run `train orders`.")
        moments = options["at"] or [timezone.now()]
        snapshots = past.at_each(orders, [moment.timestamp() for moment in moments])
        self.stdout.write("at,due,expected_late,low,high")
        for moment, snapshot in zip(moments, snapshots, strict=True):
            outlook = Outlook.of(snapshot.within(scope))
            period = outlook.due_in(outlook.next_days(options["days"]))
            said = period.headline_forecast or period.forecast
            if said is None:
                raise Refusal(NO_MODEL)
            row = (moment, said.due, round(said.expected_late, 2), said.low, said.high)
            self.stdout.write("".join(csv_lines([row])), ending="")


def days(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MOST_DAYS):
        raise ArgumentTypeError(f"Give a whole number of days from 1 to {MOST_DAYS}.")
    return int(text)
