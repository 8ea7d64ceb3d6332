"""Writing one item by API against a trivial request, and the board against the admin's list.

If ORDER_HISTORY names a CSV file of real orders in Ordersite's columns, it is measured too,
with its dates moved up to now.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import installation
from benchmarks.queues import generated

FINISHED = 20_000
MOST_TIMES_THE_FLOOR = {
    ("orders", 10_000): 4,
    ("orders", 100_000): 6,
    ("tickets", 10_000): 6,
    ("tickets", 100_000): 8,
    ("leads", 10_000): 6,
    ("leads", 100_000): 8,
}


def run(database: str) -> Iterator[str]:
    for (queue, still_open), target in MOST_TIMES_THE_FLOOR.items():
        with installation(database) as site:
            files = generated.files(site.folder, queue, still_open, FINISHED)
            site.measure("benchmarks.queues.office.prepare", queue, files)
            lines = site.measure("benchmarks.queues.timed_requests.writes", queue, target).result
            lines += site.measure("benchmarks.queues.timed_requests.board", queue).result
            if (queue, still_open) == ("orders", 10_000):
                lines += site.measure("benchmarks.queues.timed_requests.burdened_writes").result
            yield from (f"{still_open:,} open {queue}: {line}" for line in lines)

    if "ORDER_HISTORY" in os.environ:
        with installation(database) as site:
            path = site.folder / "orders.csv"
            generated.moved_up_to_now(Path(os.environ["ORDER_HISTORY"])).to_csv(path, index=False)
            site.measure("benchmarks.queues.office.prepare", "orders", {"orders": path})
            lines = site.measure("benchmarks.queues.timed_requests.writes", "orders", 4).result
            yield from (f"beside the given history: {line}" for line in lines)
