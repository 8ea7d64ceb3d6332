from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from core.exports import csv_lines
from operations.management import base
from queueing.engine.api import listing
from queueing.engine.live import past
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.queue import queues
from queueing.engine.schema import Schema
from queueing.engine.teams.scope import scope_named


class Command(base.Command):
    help = "Prints every open item in order as CSV, once for each moment."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=list(queues()))
        parser.add_argument(
            "--at", type=base.moment, action="append", help="a moment to rank at (default: now)"
        )
        parser.add_argument("--team", default="", metavar="ID", help="rank that team's items alone")

    def handle(self, *args: Any, **options: Any) -> None:
        moments = options["at"] or [timezone.now()]
        queue = queues()[options["queue"]]
        scope = scope_named(queue, options["team"])
        snapshots = past.at_each(queue, [moment.timestamp() for moment in moments])
        self.stdout.write(",".join(["at", "rank", *columns(queue.schema)]))
        for moment, snapshot in zip(moments, snapshots, strict=True):
            at = timezone.localtime(moment).isoformat(timespec="seconds")
            ranked = enumerate(rows(snapshot.within(scope)), start=1)
            lines = csv_lines((at, rank, *cells) for rank, cells in ranked)
            self.stdout.write("".join(lines), ending="")


def columns(schema: Schema) -> list[str]:
    usual = ["id", "priority", "probability", "reasons", "tab", "due_at", "hours_left"]
    return list(dict.fromkeys([*usual, schema.risk, *schema.figure_names]))


def rows(snapshot: Snapshot) -> Iterator[tuple[object, ...]]:
    schema = snapshot.queue.schema
    unranked = [tab.key for tab in snapshot.queue.tabs if not tab.is_ranked]
    for tab, ranking in snapshot.rankings.items():
        if tab in unranked:
            continue
        items = ranking.at(range(len(ranking)))
        places = listing.places(snapshot, tab, items)
        timing = listing.timing(schema, items)
        blanks = [None] * len(items)
        places["due_at"] = timing.get("deadline_at", blanks)
        places["hours_left"] = timing.get("hours_left", blanks)
        for name in schema.risk_names:
            places[name] = [chance and float(f"{chance:.6g}") for chance in places[name]]
        yield from zip(*(places[name] for name in columns(schema)), strict=True)
