"""A simulated editing business. Nothing here comes from real orders.

Each day is generated from its own date, so any stretch of days always comes out the same, and a
demo that was switched off can catch up.
"""

from datetime import date
from functools import cache

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.clock import local_times
from core.units import DAY, HOUR
from intake import made_up

ORDERS_PER_DAY = 260
DEMAND_BY_MONTH = [1.15, 0.95, 1.0, 1.1, 1.2, 0.9, 0.8, 0.85, 0.95, 1.0, 1.05, 1.2]
DEMAND_BY_WEEKDAY = [1.15, 1.15, 1.1, 1.05, 0.95, 0.7, 0.9]
DEMAND_BY_HOUR = [3, 2, 2, 2, 2, 2, 3, 4, 6, 8, 9, 9, 8, 9, 9, 9, 8, 7, 6, 6, 6, 6, 5, 4]
EDITORS_BEFORE_NOON = [0.4, 0.3, 0.2, 0.2, 0.2, 0.3, 0.5, 0.8, 1.2, 1.5, 1.5, 1.5]
EDITORS_FROM_NOON = [1.5, 1.5, 1.5, 1.5, 1.5, 1.3, 1.2, 1.1, 1.1, 1.0, 0.8, 0.6]
EDITORS_BY_HOUR = EDITORS_BEFORE_NOON + EDITORS_FROM_NOON
SPIKE_CHANCE = 0.025
SPIKE_DAYS = 3
SPIKE_DEMAND = 1.7

# Hours of turnaround: share of orders, and typical words.
TURNAROUNDS = {
    4: (0.06, 700),
    8: (0.1, 1300),
    24: (0.34, 3000),
    48: (0.22, 5500),
    72: (0.14, 8000),
    168: (0.14, 17000),
}
# Share of orders, and how much effort the work takes.
DOCUMENT_TYPES = {
    "Academic paper": (0.36, 1.1),
    "Essay": (0.22, 0.9),
    "Business": (0.18, 0.85),
    "Thesis": (0.1, 1.25),
    "Personal": (0.09, 0.8),
    "Manuscript": (0.05, 1.15),
}
FORMATS = {
    "Word": (0.76, 1.0),
    "Google Docs": (0.1, 1.0),
    "PDF": (0.09, 1.45),
    "LaTeX": (0.05, 1.7),
}
QUALITIES = {"Polished": (0.3, 0.8), "Fair": (0.5, 1.0), "Rough": (0.2, 1.35)}
INTERNAL_SHARE = 0.05
CANCELLED_SHARE = 0.008
EDITORS = 140
NAMES = [made_up.person(number) for number in range(EDITORS)]
SENIOR_EDITORS = NAMES[:2]
"""They take more than their share of the long jobs."""
SENIOR_SHARE = 0.12
SENIOR_CAPACITY = 12
LONG_JOB_HOURS = 72
CUSTOMERS = 2000
RARE_SKILLS = {"PDF": 0.3, "LaTeX": 0.08}


def simulate(first: date, last: date, zone: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The orders placed on those days with their whole futures, and their events."""
    days = [_day(day, zone) for day in pd.date_range(first, last).date]
    orders, events = zip(*days, strict=True)
    return pd.concat(orders, ignore_index=True), pd.concat(events, ignore_index=True)


@cache
def roster() -> pd.DataFrame:
    """The editors. Their shifts go all round the clock, and few can handle the hard formats."""
    random = np.random.default_rng(3)
    starts = random.choice(24, EDITORS, p=np.roll(EDITORS_BY_HOUR, -3) / sum(EDITORS_BY_HOUR))
    skills = []
    for _ in range(EDITORS):
        learned = [skill for skill, share in RARE_SKILLS.items() if random.random() < share]
        skills.append(", ".join(learned))
    capacity = random.integers(2, 6, EDITORS)
    capacity[: len(SENIOR_EDITORS)] = SENIOR_CAPACITY
    return pd.DataFrame(
        {
            "id": NAMES,
            "skills": skills,
            "available_from": [f"{start:02}:00" for start in starts],
            "available_until": [f"{(start + 8) % 24:02}:00" for start in starts],
            "capacity": capacity.astype(str),
        },
    )


def _demand(day: date) -> float:
    """Against an ordinary day. Spikes come unannounced and last a few days."""
    usual = DEMAND_BY_MONTH[day.month - 1]
    for days_ago in range(SPIKE_DAYS):
        random = np.random.default_rng([1, day.toordinal() - days_ago])
        if random.random() < SPIKE_CHANCE:
            return usual * SPIKE_DEMAND
    return usual


def _day(day: date, zone: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    random = np.random.default_rng([2, day.toordinal()])
    demand = _demand(day)
    count = random.poisson(ORDERS_PER_DAY * demand * DEMAND_BY_WEEKDAY[day.weekday()])

    def draw(table: dict) -> tuple[np.ndarray, Floats]:
        shares, values = np.array(list(table.values())).T
        chosen = random.choice(len(table), count, p=shares)
        return np.array(list(table))[chosen], values[chosen]

    def noise(spread: float) -> Floats:
        return random.lognormal(0, spread, count)

    share_by_hour = np.divide(DEMAND_BY_HOUR, sum(DEMAND_BY_HOUR))
    hours = random.choice(24, count, p=share_by_hour) + random.random(count)
    # Counted from noon, because some zones skip midnight when the clocks change.
    placed = pd.Timestamp(f"{day} 12:00", tz=zone).timestamp() + (np.sort(hours) - 12) * HOUR
    turnaround, typical_words = draw(TURNAROUNDS)
    document_type, type_effort = draw(DOCUMENT_TYPES)
    file_format, format_effort = draw(FORMATS)
    quality, quality_effort = draw(QUALITIES)
    size = noise(0.35)
    generosity = noise(0.15)
    internal = random.random(count) < INTERNAL_SHARE
    effort = type_effort * format_effort * quality_effort

    lead = turnaround * HOUR
    due = placed + lead
    appeal = generosity**3 / effort * np.where(internal, 0.6, 1.0)
    usual_wait = 0.055 * lead * demand**1.5 / appeal / _editors_around(placed, lead, zone)
    wait = usual_wait * random.exponential(1, count)
    wait = np.minimum(wait, lead * random.uniform(0.7, 1.0, count))
    work = 0.31 * lead * (size * effort) ** 0.6 * noise(0.36)
    work /= _editors_around(due, -lead, zone) ** 0.2
    cancelled = random.random(count) < CANCELLED_SHARE
    words = (typical_words * size).round(-1).astype(int)
    pay = words * 0.016 * generosity * (24 / turnaround) ** 0.15
    assignee = random.integers(1, EDITORS + 1, count)
    # Apart from the rest, so that names have no bearing on what happens.
    for_names = np.random.default_rng([8, day.toordinal()])
    customers = EDITORS + for_names.integers(CUSTOMERS, size=count)
    is_for_a_senior = (turnaround >= LONG_JOB_HOURS) & (for_names.random(count) < SENIOR_SHARE)
    seniors = 1 + for_names.integers(len(SENIOR_EDITORS), size=count)
    assignee = np.where(is_for_a_senior, seniors, assignee)
    for skill in RARE_SKILLS:
        skilled = np.flatnonzero(roster()["skills"].str.contains(skill)) + 1
        assignee = np.where(file_format == skill, random.choice(skilled, count), assignee)
    orders = pd.DataFrame(
        {
            "id": [f"{day:%y%m%d}-{number:03}" for number in range(1, count + 1)],
            "placed_at": placed.round(),
            "due_at": due.round(),
            "accepted_at": np.where(cancelled, np.nan, placed + wait).round(),
            "completed_at": np.where(cancelled, np.nan, placed + wait + work).round(),
            "cancelled_at": np.where(cancelled, placed + wait, np.nan).round(),
            "assignee": [NAMES[number - 1] for number in assignee],
            "document type": document_type,
            "format": file_format,
            "words": words.astype(str),
            "pay": pay.round().astype(int).astype(str),
            "quality": quality,
            "internal": np.where(internal, "yes", "no"),
            "customer": list(map(made_up.person, customers.tolist())),
        },
    )
    declines = np.repeat(np.arange(count), random.poisson(np.minimum(6 * wait / lead / appeal, 8)))
    declined_at = (placed[declines] + wait[declines] * random.random(len(declines))).round()
    declined_ids = orders["id"].to_numpy()[declines]
    return orders, pd.DataFrame({"order_id": declined_ids, "at": declined_at, "kind": "declined"})


def _editors_around(start: Floats, span: Floats, zone: str) -> Floats:
    """How many editors are about, against the daily mean, over the first part of a span."""
    span = np.clip(span / 3, -DAY, DAY)
    moments = start + np.outer([0, 0.33, 0.66, 1], span)
    hours = local_times(moments.ravel(), zone).hour.to_numpy().reshape(moments.shape)
    return np.asarray(np.take(EDITORS_BY_HOUR, hours).mean(axis=0))
