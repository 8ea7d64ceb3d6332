"""A simulated help desk, as a log with one row for each update. A day is always the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd

from core.units import DAY, HOUR
from intake import made_up
from queueing.engine.worktime.calendars import Calendar, calendar_of
from queueing.tickets.complaints import COMPLAINTS

TICKETS_PER_DAY = [55, 55, 50, 50, 45, 15, 15]
CUSTOMERS = 400
# How much trouble each product gives.
PRODUCTS = {"Billing": 1.3, "Database": 2.0, "Login": 0.6, "Reports": 0.8, "Mobile app": 1.0}
TEAMS = ["Front line", "Specialists", "Engineering", "Accounts"]
AGENTS = [made_up.person(number) for number in range(200, 208)]
ASSIGNED_SHARE = 0.7
LONGEST = 40 * DAY
OFFICE_HOURS = "Mon-Fri 08:00-18:00"
WORKED_IN_A_DAY = 50 * HOUR / 7
"""On average, over a week of those hours."""
TARGET_HOURS = {1: 10, 2: 20, 3: 40, 4: 60}
"""By severity."""
ESCALATION_KINDS = ["To a manager", "To a manager", "To an executive", "Automatic"]


@dataclass
class SimulatedTicket:
    severity: int
    temper: float
    hardness: float
    hand_offs: int = 0
    chasers: int = 0
    is_escalated: bool = False

    def daily_rates(self) -> dict[str, float]:
        """How often each thing that could come next happens in a day."""
        anger = 0.0014 * self.temper * 1.6 ** (4 - self.severity)
        anger *= 1.5 ** min(self.hand_offs, 3)
        anger *= 1.9 ** min(self.chasers, 4)
        return {
            "solved": 0.3 / self.hardness + (0.3 if self.is_escalated else 0),
            "agent replied": 0.28,
            "held": 0.07,
            "customer chased": 0.07 * self.temper,
            "handed off": 0.06 * self.hardness,
            "severity raised": 0.03 * self.temper if self.severity > 1 else 0,
            "escalated": 0 if self.is_escalated else anger,
        }


@lru_cache(maxsize=64)
def day_of(day: date, zone: str) -> pd.DataFrame:
    random = np.random.default_rng([4, day.toordinal()])
    noon = pd.Timestamp(f"{day} 12:00", tz=zone).timestamp()
    count = random.poisson(TICKETS_PER_DAY[day.weekday()])
    openings = np.sort(noon + random.normal(0, 3.5, count).clip(-11, 11) * HOUR)
    # Apart from the rest, so that the wording has no bearing on what happens.
    for_words = np.random.default_rng([6, day.toordinal()])
    rows = []
    for number, opened in enumerate(openings, start=1):
        opening, *updates = _ticket(random, opened, calendar_of(zone, OFFICE_HOURS, ""))
        opening |= _particulars(for_words, str(opening["product"]))
        for update in [opening, *updates]:
            rows.append({"ticket_id": f"T{day:%y%m%d}-{number:02}", **update})
    return pd.DataFrame(rows)


def _particulars(random: np.random.Generator, product: str) -> dict[str, str]:
    complaints = list(COMPLAINTS[product].items())
    title, text = complaints[random.integers(len(complaints))]
    writer = made_up.person(int(random.integers(10_000)))
    agent = AGENTS[random.integers(len(AGENTS))]
    return {
        "title": title,
        "text": f"{text} Could you look into it? Thanks, {writer}",
        "email": made_up.email(writer),
        "assignee": agent if random.random() < ASSIGNED_SHARE else "",
    }


def _ticket(
    random: np.random.Generator, opened: float, office: Calendar
) -> Iterator[dict[str, str | int]]:
    customer = int(CUSTOMERS * random.random() ** 2)
    product = str(random.choice(list(PRODUCTS)))
    ticket = SimulatedTicket(
        severity=int(random.choice([1, 2, 3, 4], p=[0.04, 0.16, 0.45, 0.35])),
        temper=3.0 if customer % 9 == 0 else 1.0,
        hardness=PRODUCTS[product] * random.lognormal(0, 0.6),
    )
    yield {
        "at": round(opened),
        "kind": "opened",
        "severity": str(ticket.severity),
        "team": TEAMS[0],
        "customer": made_up.company(customer),
        "product": product,
        "plan": "Premium" if customer % 4 == 0 else "Standard",
    }

    def after(moment: float, days: float) -> float:
        """Tickets come in at any time, and are worked on in office hours."""
        worked = office.worked_by(np.array([moment])) + random.exponential(days) * WORKED_IN_A_DAY
        return float(office.first_moment_with(worked)[0])

    at = opened
    while at < opened + LONGEST:
        rates = ticket.daily_rates()
        total = sum(rates.values())
        at = after(at, days=1 / total)
        kind = str(random.choice(list(rates), p=np.array(list(rates.values())) / total))
        if kind == "solved" or at > opened + LONGEST:
            break
        update: dict[str, str | int] = {"at": round(at), "kind": kind}
        if kind == "customer chased":
            ticket.chasers += 1
        elif kind == "handed off":
            ticket.hand_offs += 1
            update["team"] = TEAMS[1 + ticket.hand_offs % 3]
        elif kind == "severity raised":
            ticket.severity -= 1
            update["severity"] = str(ticket.severity)
        elif kind == "escalated":
            ticket.is_escalated = True
            update["escalated_at"] = round(at)
            update["escalation_kind"] = str(random.choice(ESCALATION_KINDS))
        yield update
        if kind == "held":
            at = min(after(at, days=1), opened + LONGEST + DAY)
            yield {"at": round(at), "kind": "resumed"}
    closed = round(min(at, opened + LONGEST + DAY))
    yield {"at": closed, "kind": "solved", "closed_at": closed}
