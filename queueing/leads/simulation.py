"""A simulated travel agency's leads, with a row for each event. A day is always the same."""

from collections.abc import Iterator
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd

from core.odds import expit
from core.units import DAY, HOUR
from intake import made_up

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
ENQUIRIES = {
    "Honeymoon": "We marry in {month}, and would like two weeks somewhere warm and quiet.",
    "Family": "Two adults and two children, in {month}. We need a pool and a short flight.",
    "Weekend": "Three nights in a city in {month}, leaving on a Friday evening.",
    "Adventure": "A guided trek in {month}, for a small group. We are all fairly fit.",
}
MONTHS = ["April", "May", "June", "July", "August", "September", "October"]
SELLERS = [made_up.person(number) for number in range(300, 306)]
ASSIGNED_SHARE = 0.6
LONGEST = 35 * DAY
CHANCE_OF_A_CALL = 0.3
"""On any one day."""


@lru_cache(maxsize=64)
def day_of(day: date, zone: str) -> pd.DataFrame:
    random = np.random.default_rng([5, day.toordinal()])
    # Counted from noon, because some zones skip midnight when the clocks change.
    midnight = pd.Timestamp(f"{day} 12:00", tz=zone).timestamp() - 12 * HOUR
    count = random.poisson(LEADS_PER_DAY)
    creations = np.sort(midnight + random.uniform(1, 23, count) * HOUR)
    # Apart from the rest, so that the wording has no bearing on what happens.
    for_words = np.random.default_rng([7, day.toordinal()])
    rows = []
    for number, created in enumerate(creations, start=1):
        enquiry, *events = _lead(random, created, midnight)
        enquiry |= _particulars(for_words, str(enquiry["trip"]))
        for event in [enquiry, *events]:
            rows.append({"lead_id": f"L{day:%y%m%d}-{number:02}", **event})
    return pd.DataFrame(rows)


def _particulars(random: np.random.Generator, trip: str) -> dict[str, str]:
    number = int(random.integers(10_000))
    name = made_up.person(number)
    seller = SELLERS[random.integers(len(SELLERS))]
    return {
        "customer": name,
        "phone": made_up.phone(number),
        "email": made_up.email(name),
        "text": ENQUIRIES[trip].format(month=MONTHS[number % len(MONTHS)]),
        "assignee": seller if random.random() < ASSIGNED_SHARE else "",
    }


def _lead(
    random: np.random.Generator,
    created: float,
    midnight: float,
) -> Iterator[dict[str, str | int]]:
    source = str(random.choice(list(SOURCES)))
    trip = str(random.choice(list(TRIPS)))
    budget = random.lognormal(7.5, 0.5)
    is_keen = random.random() < expit(-1.2 + SOURCES[source] + TRIPS[trip] + np.log(budget) - 7.5)
    yield {
        "at": round(created),
        "kind": "enquired",
        "source": source,
        "trip": trip,
        "budget": f"{round(budget, -2):.0f}",
    }

    converts = random.random() < (0.6 if is_keen else 0.03)
    end = created + min(random.gamma(3, 2.5 if converts else 3.5) * DAY, LONGEST)
    daily_rates = {
        "viewed quote": 0.45 if is_keen else 0.12,
        "asked a question": 0.18 if is_keen else 0.04,
    }
    for kind, rate in daily_rates.items():
        count = random.poisson(rate * (end - created) / DAY)
        for at in random.uniform(created, end, count):
            yield {"at": round(at), "kind": kind}

    for day in np.flatnonzero(random.random(round(LONGEST / DAY)) < CHANCE_OF_A_CALL):
        hour = int(random.choice(list(ANSWERED_BY_HOUR)))
        at = midnight + day * DAY + (hour + random.random()) * HOUR
        if created < at < end:
            is_answered = random.random() < ANSWERED_BY_HOUR[hour] * (1.25 if is_keen else 0.85)
            yield {"at": round(at), "kind": "call", "answered": "yes" if is_answered else "no"}

    if converts:
        yield {"at": round(end), "kind": "booked", "converted_at": round(end)}
    else:
        yield {"at": round(end), "kind": "gave up", "lost_at": round(end)}
