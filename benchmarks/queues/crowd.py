"""A busy minute on real servers: 50 people on the board, a program writing, and a retrain."""

import shutil
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.harness import CHECKOUT, POSTGRESQL, installation, released
from benchmarks.queues import generated
from benchmarks.queues.visitors import Crowd
from benchmarks.servers import serving

OPEN = 10_000
FINISHED = 20_000
PEOPLE = 50
SECONDS = 60
TIMES_BETTER = 5


def run(database: str) -> Iterator[str]:
    if database == POSTGRESQL and not shutil.which("redis-server"):
        yield "not run, because it needs redis-server on PATH"
        return
    with released() as release:
        slow_then, lines = visit(database, release, rate=20)
    yield from (f"the released version, 20 writes a second: {line}" for line in lines)
    slow, lines = visit(database, CHECKOUT, rate=20)
    yield from (f"20 writes a second: {line}" for line in lines)
    yield (
        f"the 95th percentile is {slow_then / slow:.1f}× better than the released version's "
        f"(target {TIMES_BETTER}×)"
    )
    _, lines = visit(database, CHECKOUT, rate=20, publishes=True)
    yield from (f"with every training published: {line}" for line in lines)
    _, lines = visit(database, CHECKOUT, rate=100)
    yield from (f"100 writes a second: {line}" for line in lines)


def visit(
    database: str, checkout: Path, rate: int, teams: int = 0, *, publishes: bool = False
) -> tuple[float, list[str]]:
    """The 95th percentile of all requests, and a report."""
    with installation(database, checkout) as site:
        site.measure(
            "benchmarks.queues.office.prepare",
            "orders",
            generated.files(site.folder, "orders", OPEN, FINISHED),
        )
        passes = site.measure("benchmarks.queues.office.issue_passes", PEOPLE).result
        # The released version finds nothing in these orders, and so publishes nothing either.
        if checkout == CHECKOUT and not publishes:
            site.measure("benchmarks.queues.office.hold_the_model")
        if teams:
            site.measure("benchmarks.teams.members.divide", teams)
        with serving(site) as port:
            crowd = Crowd(port, passes, OPEN)
            crowd.warm_up()
            crowd.visit(rate, SECONDS)
        stored = site.measure("benchmarks.queues.office.stored").result

    everything = list(chain(*crowd.seconds.values()))
    lines = []
    for kind, took in [*sorted(crowd.seconds.items()), ("requests in all", everything)]:
        median, slow, slowest = 1000 * np.percentile(took, [50, 95, 100])
        lines.append(
            f"{len(took):,} {kind}: median {median:.0f}, 95th percentile {slow:.0f}, "
            f"slowest {slowest:.0f} ms"
        )
    lines.append(
        f"{len(crowd.errors)} errors; {len(crowd.moves - stored['moves'])} of {len(crowd.moves)} "
        f"moves and {len(crowd.orders - stored['orders'])} of {len(crowd.orders)} new orders "
        f"lost; {crowd.overtaken} moves refused because their row had just left; "
        f"{stored['trainings']} trainings finished; "
        f"boards paused {np.mean(crowd.pauses):.1f} s between polls"
    )
    return float(np.percentile(everything, 95)), lines + crowd.errors[:5]
