"""Deadlines, from the files to the `rank` command, against a count of one minute after another."""

import random
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import holidays
import numpy as np
import pytest

from queueing.engine.worktime.calendars import calendar_of
from queueing.orders.queue import orders
from tests.helpers import all_facts, command, csv_rows

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
# Lord Howe moves its clocks by half an hour, Santiago at midnight, and Casablanca around Ramadan.
ZONES = ["Europe/London", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Africa/Casablanca"]
ZONES += ["Asia/Kathmandu", "Pacific/Auckland"]
REGIONS = [("GB", "ENG"), ("US", "CA"), ("DE", "BY"), ("AU", "NSW")]
SEASONS = [
    datetime(2025, month, day, tzinfo=UTC) for month, day in [(3, 5), (3, 27), (4, 14), (10, 1), (10, 23), (12, 20)]
]
MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Office:
    zone: str
    shifts: tuple
    """A weekday, and the minutes of that day at which it starts and ends. It may run past midnight."""
    region: tuple
    own_days: tuple

    @classmethod
    def drawn(cls, draw, season):
        shifts = []
        for _ in range(draw.randint(1, 3)):
            start = draw.choice([0, 90, 150, 480, 545, 780, 1320, 1410])
            end = start + draw.choice([45, 210, 240, 480, 600])
            shifts += [(weekday, start, end) for weekday in draw.sample(range(7), draw.randint(3, 7))]
        own_days = tuple(season.date() + timedelta(days=draw.randint(0, 12)) for _ in range(draw.randint(0, 3)))
        return cls(draw.choice(ZONES), tuple(shifts), draw.choice(REGIONS), own_days)

    def as_row(self, name):
        def clock(minutes):
            return f"{minutes // 60 % 24:02}:{minutes % 60:02}"

        hours = "; ".join(f"{DAYS[weekday]} {clock(start)}-{clock(end)}" for weekday, start, end in self.shifts)
        days_off = ", ".join(["-".join(self.region), *map(str, self.own_days)])
        return {"id": name, "zone": self.zone, "hours": hours, "holidays": days_off}


@cache
def public_holidays(country, region):
    return set(holidays.country_holidays(country, region, years=[2025, 2026]))


@cache
def is_open(office, moment):
    clock = moment.astimezone(ZoneInfo(office.zone))
    for days_ago in (0, 1):
        day = clock.date() - timedelta(days=days_ago)
        minute = 1440 * days_ago + 60 * clock.hour + clock.minute
        is_a_day_off = day in office.own_days or day in public_holidays(*office.region)
        shifts = [] if is_a_day_off else office.shifts
        if any(weekday == day.weekday() and start <= minute < end for weekday, start, end in shifts):
            return True
    return False


def counted(office, minutes_allowed, placed, switches, at):
    """The deadline and the minutes left at a moment, as if any hold ended then."""
    moment, worked, deadline, left = placed, 0, None, None
    while deadline is None or left is None:
        if moment == at:
            left = minutes_allowed - worked
        so_far = [kind for when, kind in switches if when <= moment]
        is_held = moment < at and so_far[-1:] == ["held"]
        worked += is_open(office, moment) and not is_held
        moment += MINUTE
        if worked == minutes_allowed and deadline is None:
            deadline = moment
    return deadline, left


@pytest.mark.parametrize("case", range(24))
def test_deadlines_and_hours_left_agree_with_a_count_of_the_minutes(load, case):
    draw = random.Random(case)
    season = SEASONS[case % len(SEASONS)]
    offices = {name: Office.drawn(draw, season) for name in ("main", "other")}
    targets = {"high": (draw.choice([30, 240]), "other"), "mid": (draw.choice([240, 480]), ""), "": (900, "")}
    load([office.as_row(name) for name, office in offices.items()], kind="calendars")
    command("configure", "orders", "calendar=main")
    rows = [
        {"id": f"t{value}", "hours": minutes / 60, "attribute": value and "Priority", "value": value, "calendar": name}
        for value, (minutes, name) in targets.items()
    ]
    load(rows, kind="targets")

    def later(start, days):
        return start + draw.randint(0, days * 96) * 15 * MINUTE

    items, events = {}, []
    for number in range(6):
        placed = later(season, 5)
        items[f"o{number}"] = (placed, draw.choice(["high", "mid", "low"]))
        for _ in range(draw.randint(0, 6)):
            kind = draw.choice(["held", "held", "resumed", "resumed", "updated"])
            priority = draw.choice(["high", "mid", "low"]) if kind == "updated" else ""
            events.append({"order_id": f"o{number}", "at": later(placed, 4), "kind": kind, "Priority": priority})
    events.sort(key=lambda event: event["at"])
    load([{"id": name, "placed_at": placed, "Priority": first} for name, (placed, first) in items.items()])
    load(events, kind="order_events")

    def expected(name, at):
        placed, priority = items[name]
        known = [event for event in events if event["order_id"] == name and event["at"] <= at]
        priority = [priority, *(event["Priority"] for event in known if event["Priority"])][-1]
        minutes, calendar = targets.get(priority, targets[""])
        switches = [(event["at"], event["kind"]) for event in known if event["kind"] != "updated"]
        deadline, left = counted(offices[calendar or "main"], minutes, placed, switches, at)
        is_held = bool(switches) and switches[-1][1] == "held"
        return deadline, left, "waiting" if is_held else "overdue" if deadline < at else "open"

    moments = sorted({later(season + timedelta(days=2), 8) for _ in range(4)})
    ranked = csv_rows(command("rank", "orders", *(f"--at={at.isoformat()}" for at in moments)))
    assert len(ranked) == sum(placed <= at for placed, _ in items.values() for at in moments) > 0
    for row in ranked:
        found = datetime.fromisoformat(row["due_at"]), round(60 * float(row["hours_left"])), row["tab"]
        assert found == expected(row["id"], datetime.fromisoformat(row["at"])), row

    # Once they are finished, each is judged by the deadline that it had then.
    finished = {name: later(placed, 4) for name, (placed, _) in items.items()}
    load([{"id": name, "completed_at": at} for name, at in finished.items()])
    judged = orders.as_judged(all_facts(orders), until=np.inf)
    assert judged.due_at.tolist() == [expected(name, at)[0].timestamp() for name, at in finished.items()]


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("season", SEASONS, ids=lambda season: f"{season:%b%d}")
def test_every_minute_of_a_fortnight_counts_as_the_wall_clock_says(zone, season):
    """Its shifts begin and end inside the hours that the clocks skip and repeat."""
    shifts = [(weekday, *span) for weekday in range(7) for span in [(90, 150), (165, 300), (1410, 1455)]]
    office = Office(zone, tuple(shifts), REGIONS[0], (date(2025, 10, 28),))
    row = office.as_row("")
    moments = [season + minutes * 15 * MINUTE for minutes in range(14 * 96)]
    seconds = np.array([moment.timestamp() for moment in moments])
    worked = calendar_of(zone, row["hours"], row["holidays"]).between(seconds, seconds + 900)
    assert (worked / 900).tolist() == [is_open(office, moment) for moment in moments]
