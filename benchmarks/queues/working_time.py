"""A write and a board on 100,000 open orders with calendars, targets and holds, against none.

The two installations take turns, and each time is divided by that of a peer in its own process.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.harness import installation
from benchmarks.queues import generated

STILL_OPEN = 100_000
FINISHED = 20_000
SHARE_WITH_A_PROMISE = 0.2
SHARE_EVER_HELD = 0.3
ROUNDS = 3
TARGET = 1.3
CALENDARS = [
    {"id": "office", "hours": "Mon-Fri 08:00-12:00, 13:00-18:00", "holidays": "GB-ENG"},
    {"id": "nights", "hours": "Sun-Thu 22:00-06:00", "zone": "America/New_York", "holidays": "US"},
]
TARGETS = [
    {"id": "0", "hours": 45, "attribute": "channel", "value": "Channel 0", "calendar": "nights"},
    {"id": "1", "hours": 50, "attribute": "channel", "value": "Channel 1", "calendar": "office"},
    {"id": "2", "hours": 55, "attribute": "region", "value": "Region 2", "calendar": "office"},
    {"id": "rest", "hours": 60, "calendar": "office"},
]


def run(database: str) -> Iterator[str]:
    with installation(database) as plain, installation(database) as timed:
        files = generated.files(plain.folder, "orders", STILL_OPEN, FINISHED)
        plain.measure("benchmarks.queues.office.prepare", "orders", files)
        timed.measure("benchmarks.queues.office.prepare", "orders", timed_files(timed.folder))
        timed.measure("benchmarks.queues.timed_requests.choose_calendar", "office")
        ratios = defaultdict(list)
        for _ in range(ROUNDS):
            measure = "benchmarks.queues.timed_requests.costs"
            without = plain.measure(measure, True).result
            for case, cost in timed.measure(measure, False).result.items():
                ratios[case].append(cost / without[case])
    for case, found in ratios.items():
        yield f"{case}: {median(found):.2f}× that with none (target {TARGET}×)"


def timed_files(folder: Path) -> dict[str, Path]:
    random = np.random.default_rng(0)
    orders = generated.business(STILL_OPEN, FINISHED)
    is_promised = random.random(len(orders)) < SHARE_WITH_A_PROMISE
    orders["due_at"] = orders["due_at"].where(is_promised)

    held = orders[random.random(len(orders)) < SHARE_EVER_HELD]
    hours_later = partial(pd.to_timedelta, unit="h")
    starts = held["placed_at"] + hours_later(random.integers(1, 24, len(held)))
    ends = starts + hours_later(random.integers(1, 72, len(held)))
    holds = pd.DataFrame({"order_id": held["id"], "at": starts, "kind": "held"})
    events = pd.concat([holds, holds.assign(at=ends, kind="resumed")])
    tables = {
        "calendars": pd.DataFrame(CALENDARS),
        "targets": pd.DataFrame(TARGETS),
        "orders": orders,
        "order_events": events[events["at"] <= orders["placed_at"].max()],
    }
    for kind, table in tables.items():
        table.to_csv(folder / f"{kind}.csv", index=False)
    return {kind: folder / f"{kind}.csv" for kind in tables}
