"""The board with 20 teams, against the same board with none.

First one person's requests on 100,000 open orders, and then the `crowd` benchmark's busy minute.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from benchmarks.harness import CHECKOUT, POSTGRESQL, installation
from benchmarks.queues import crowd, generated

TEAMS = 20
STILL_OPEN = 100_000
FINISHED = 20_000
ROUNDS = 3
TARGET = 1.3


def run(database: str) -> Iterator[str]:
    yield from one_person(database, STILL_OPEN)
    if database == POSTGRESQL and not shutil.which("redis-server"):
        yield "the crowd is not run, because it needs redis-server on PATH"
        return
    slow_without, _ = crowd.visit(database, CHECKOUT, rate=20)
    slow, lines = crowd.visit(database, CHECKOUT, rate=20, teams=TEAMS)
    yield from (f"{crowd.PEOPLE} people in {TEAMS} teams: {line}" for line in lines)
    yield f"the 95th percentile is {slow / slow_without:.2f}× that with no teams"


def one_person(database: str, still_open: int) -> Iterator[str]:
    ratios = defaultdict(list)
    with installation(database) as site:
        files = generated.files(site.folder, "orders", still_open, FINISHED)
        site.measure("benchmarks.queues.office.prepare", "orders", files)
        site.measure("benchmarks.queues.office.issue_passes", TEAMS)
        for _ in range(ROUNDS):
            without = site.measure("benchmarks.teams.members.costs", 0).result
            for case, cost in site.measure("benchmarks.teams.members.costs", TEAMS).result.items():
                ratios[case].append(cost / without[case])
    for case, found in ratios.items():
        yield f"{case}: {median(found):.2f}× that with no teams (target {TARGET}×)"
