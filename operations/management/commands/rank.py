from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from core.exports import csv_lines
from operations.management import base
from queueing.engine import selectors
from queueing.engine.live.snapshot import Standing
from queueing.engine.queue import queues


class Command(base.Command):
    help = "Prints every open item in order as CSV, once for each moment."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=list(queues()))
        parser.add_argument("--at", type=base.moment, action="append", help="a moment to rank at (default: now)")

    def handle(self, *args: Any, **options: Any) -> None:
        moments = options["at"] or [timezone.now()]
        standings = selectors.past(queues()[options["queue"]], [moment.timestamp() for moment in moments])
        self.stdout.write("at,rank,id,priority,probability,reasons")
        for moment, standing in zip(moments, standings, strict=True):
            at = timezone.localtime(moment).isoformat(timespec="seconds")
            lines = csv_lines((at, rank, *cells) for rank, cells in enumerate(rows(standing), 1))
            self.stdout.write("".join(lines), ending="")


def rows(standing: Standing) -> Iterator[tuple[object, ...]]:
    unranked = [tab.key for tab in standing.queue.tabs if not tab.is_ranked]
    for tab, ranking in standing.rankings.items():
        if tab in unranked:
            continue
        columns = ranking.state[["reference", "priority", "probability"]].itertuples(name=None)
        for (item, reference, priority, probability), reasons in zip(
            columns, standing.reasons(tab, ranking.state), strict=True
        ):
            if move := standing.moves.get(item):
                reasons.insert(0, f"Moved by {move.actor}")
            yield reference, round(priority, 4), float(f"{probability:.6g}"), reasons
