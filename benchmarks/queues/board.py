"""The ranked board, against Django admin's plain list of the same table."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import installation
from benchmarks.queues import generated

FINISHED = 20_000


def run(database: str) -> Iterator[str]:
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder, installation(database) as site:
            generated.business(count, FINISHED).to_csv(path := Path(folder) / "orders.csv", index=False)
            site.measure("benchmarks.queues.pages.prepare", path)
            times = site.measure("benchmarks.queues.pages.compare").result
            peer = times.pop("admin")
            ours = ", ".join(
                f"{case} {1000 * seconds:.0f} ms ({seconds / peer:.2f}×)" for case, seconds in times.items()
            )
            yield f"{count:,} open orders: admin list {1000 * peer:.0f} ms; board {ours}"
