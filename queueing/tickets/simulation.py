"""A simulated help desk, as a log with one row for each update. Each day always comes out the same."""

from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from core.units import DAY, HOUR

TICKETS_PER_DAY = [55, 55, 50, 50, 45, 15, 15]
CUSTOMERS = 400
# How much trouble each product gives.
PRODUCTS = {"Billing": 1.3, "Database": 2.0, "Login": 0.6, "Reports": 0.8, "Mobile app": 1.0}
TEAMS = ["Front line", "Specialists", "Engineering", "Accounts"]
LONGEST = 40 * DAY
ESCALATION_KINDS = ["To a manager", "To a manager", "To an executive", "Automatic"]


@lru_cache(maxsize=64)
def day_of(day: date, zone: str) -> pd.DataFrame:
    random, noon = np.random.default_rng([4, day.toordinal()]), pd.Timestamp(f"{day} 12:00", tz=zone).timestamp()
    openings = np.sort(
        noon + random.normal(0, 3.5, random.poisson(TICKETS_PER_DAY[day.weekday()])).clip(-11, 11) * HOUR
    )
    rows = [
        {"ticket_id": f"T{day:%y%m%d}-{number:02}"}
        | row
        | {name: round(at) for name, at in row.items() if name.endswith("at")}
        for number, opened in enumerate(openings, start=1)
        for row in _ticket(random, opened)
    ]
    return pd.DataFrame(rows)


def _ticket(random: np.random.Generator, opened: float) -> Iterator[dict[str, Any]]:
    customer, product = int(CUSTOMERS * random.random() ** 2), str(random.choice(list(PRODUCTS)))
    severity, hand_offs, chasers, at = int(random.choice([1, 2, 3, 4], p=[0.04, 0.16, 0.45, 0.35])), 0, 0, opened
    temper, hardness = 3.0 if customer % 9 == 0 else 1.0, PRODUCTS[product] * random.lognormal(0, 0.6)
    own = {
        "customer": f"Customer {customer}",
        "product": product,
        "plan": "Premium" if customer % 4 == 0 else "Standard",
    }
    yield {"at": at, "kind": "opened", "severity": str(severity), "team": TEAMS[0]} | own
    escalated = False
    while at < opened + LONGEST:
        anger = (
            0.0014
            * temper
            * 1.6 ** (4 - severity)
            * 1.5 ** min(hand_offs, 3)
            * 1.9 ** min(chasers, 4)
            * (not escalated)
        )
        # Each is how often it happens in a day.
        rates = {"solved": 0.3 / hardness + 0.3 * escalated, "agent replied": 0.35, "customer chased": 0.07 * temper}
        rates |= {"handed off": 0.06 * hardness, "severity raised": 0.03 * temper * (severity > 1), "escalated": anger}
        total = sum(rates.values())
        at += random.exponential(DAY / total)
        kind = str(random.choice(list(rates), p=np.array(list(rates.values())) / total))
        row: dict[str, Any] = {"at": at, "kind": kind}
        if kind == "solved":
            break
        hand_offs, chasers = hand_offs + (kind == "handed off"), chasers + (kind == "customer chased")
        if kind == "handed off":
            row["team"] = TEAMS[1 + hand_offs % 3]
        elif kind == "severity raised":
            row["severity"] = str(severity := severity - 1)
        elif kind == "escalated":
            escalated, row = True, row | {"escalated_at": at, "escalation_kind": str(random.choice(ESCALATION_KINDS))}
        yield row
    yield {"at": min(at, opened + LONGEST + DAY), "kind": "solved", "closed_at": min(at, opened + LONGEST + DAY)}
