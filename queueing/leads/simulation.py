"""A simulated travel agency's leads, as a log with one row for each event. Each day always comes out the same."""

from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from core.odds import expit
from core.units import DAY, HOUR

LEADS_PER_DAY = 35
# What each adds to the log odds of being keen.
SOURCES = {"Search": 0.0, "Referral": 1.2, "Social": -1.3, "Returning": 1.6, "Advert": -0.7}
TRIPS = {"Honeymoon": 0.6, "Family": 0.2, "Weekend": -0.4, "Adventure": 0.0}
ANSWERED_BY_HOUR = {
    9: 0.35,
    10: 0.4,
    11: 0.42,
    12: 0.6,
    13: 0.55,
    14: 0.35,
    15: 0.33,
    16: 0.45,
    17: 0.62,
    18: 0.7,
    19: 0.6,
}
LONGEST = 35 * DAY


@lru_cache(maxsize=64)
def day_of(day: date, zone: str) -> pd.DataFrame:
    random, midnight = (
        np.random.default_rng([5, day.toordinal()]),
        pd.Timestamp(f"{day} 12:00", tz=zone).timestamp() - 12 * HOUR,
    )
    creations = np.sort(midnight + random.uniform(1, 23, random.poisson(LEADS_PER_DAY)) * HOUR)
    rows = [
        {"lead_id": f"L{day:%y%m%d}-{number:02}"}
        | row
        | {name: round(at) for name, at in row.items() if name.endswith("at")}
        for number, created in enumerate(creations, start=1)
        for row in _lead(random, created, midnight)
    ]
    return pd.DataFrame(rows)


def _lead(random: np.random.Generator, created: float, midnight: float) -> Iterator[dict[str, Any]]:
    source, trip, budget = (
        str(random.choice(list(SOURCES))),
        str(random.choice(list(TRIPS))),
        random.lognormal(7.5, 0.5),
    )
    keen = random.random() < expit(-1.2 + SOURCES[source] + TRIPS[trip] + np.log(budget) - 7.5)
    yield {"at": created, "kind": "enquired", "source": source, "trip": trip, "budget": f"{round(budget, -2):.0f}"}
    converts = random.random() < (0.6 if keen else 0.03)
    end = created + min(random.gamma(3, 2.5 if converts else 3.5) * DAY, LONGEST)
    for kind, per_day in {"viewed quote": 0.45 if keen else 0.12, "asked a question": 0.18 if keen else 0.04}.items():
        for at in random.uniform(created, end, random.poisson(per_day * (end - created) / DAY)):
            yield {"at": at, "kind": kind}
    for day in np.flatnonzero(random.random(round(LONGEST / DAY)) < 0.3):  # noqa: PLR2004
        hour = int(random.choice(list(ANSWERED_BY_HOUR)))
        if created < (at := midnight + day * DAY + (hour + random.random()) * HOUR) < end:
            yield {
                "at": at,
                "kind": "call",
                "answered": "yes" if random.random() < ANSWERED_BY_HOUR[hour] * (1.25 if keen else 0.85) else "no",
            }
    yield {"at": end, "kind": "booked" if converts else "gave up", "converted_at" if converts else "lost_at": end}
