"""A busy minute on real servers: 50 people on the board, 20 API writes a second, and a retrain under way."""

import shutil
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.harness import POSTGRESQL, installation
from benchmarks.queues import generated
from benchmarks.queues.visitors import Crowd
from benchmarks.servers import serving

OPEN, FINISHED, PEOPLE = 10_000, 20_000, 50
SECONDS_AT = {20: 60, 4: 30}
"""By writes a second."""


def run(database: str) -> Iterator[str]:
    if database == POSTGRESQL and not shutil.which("redis-server"):
        yield "not run, because it needs redis-server on PATH"
        return
    for rate, seconds in SECONDS_AT.items():
        yield from (f"{rate} writes a second: {line}" for line in _visit(database, rate, seconds))


def _visit(database: str, rate: int, seconds: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, installation(database) as site:
        generated.business(OPEN, FINISHED).to_csv(path := Path(folder) / "orders.csv", index=False)
        site.measure("benchmarks.queues.pages.prepare", path)
        passes = site.measure("benchmarks.queues.passes.issue", PEOPLE).result
        with serving(site) as port:
            crowd = Crowd(port, passes, OPEN)
            alone = crowd.board_alone()
            crowd.visit(rate, seconds)
        stored = site.measure("benchmarks.queues.passes.stored").result
    yield f"the board for one person, after a write: {1000 * alone:.0f} ms"
    for kind, took in [*sorted(crowd.seconds.items()), ("requests in all", [*chain(*crowd.seconds.values())])]:
        median, slow, slowest = 1000 * np.percentile(took, [50, 95, 100])
        yield (
            f"{len(took):,} {kind}: median {median:.0f} ms, 95th percentile {slow:.0f} ms "
            f"({slow / 1000 / alone:.1f}× one person's board), slowest {slowest:.0f} ms"
        )
    yield f"boards paused {np.mean(crowd.pauses):.1f} s between polls, on average"
    yield (
        f"{len(crowd.errors)} errors; {len(crowd.moves - stored['moves'])} of {len(crowd.moves)} moves and "
        f"{len(crowd.orders - stored['orders'])} of {len(crowd.orders)} new orders lost; "
        f"{crowd.overtaken} moves refused because their row had just left; {stored['trainings']} trainings finished"
    )
    yield from crowd.errors[:5]
