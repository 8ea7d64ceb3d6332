"""A simulated gadget factory, at which a quarter of the gadgets are defective."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from core.units import DAY, HOUR

PER_DAY = 150
PREFIX = "G"
REASONS = ["Cold solder", "Loose casing", "Weak battery", "Scratched"]
RETURNED_SHARE = 0.8
UNWEIGHED_SHARE = 0.01
TRUTH = ["is_bad", "fault", "returns_after", "chance"]
"""The columns that the factory itself would not know."""


def gadgets(count: int, random: np.random.Generator, wear: float = 0.0) -> pd.DataFrame:
    """`wear` adds to the log odds of a fault that no reading shows."""
    line = random.choice(["A", "B", "C"], count, p=[0.4, 0.35, 0.25])
    supplier = random.choice(["Northcell", "Voltix", "Ampera"], count, p=[0.5, 0.3, 0.2])
    heat, torque, charge, hum, mass = random.normal(size=(5, count))
    heat -= 0.6 * (line == "C")
    charge -= 0.7 * (supplier == "Ampera")
    # The log odds of each of the reasons.
    risks = np.column_stack(
        [
            -5.0 - 3.2 * heat,
            -5.6 + 1.1 * torque**2 + 1.2 * hum,
            -5.2 - 3.0 * charge,
            -4.2 + wear + 0.8 * (line == "B"),
        ],
    )
    chance = np.prod(expit(-risks), axis=1)
    is_bad = random.random(count) > chance
    up_to_each_fault = softmax(risks, axis=1).cumsum(axis=1)[:, :-1]
    fault = (up_to_each_fault < random.random((count, 1))).sum(axis=1)
    comes_back = is_bad & (random.random(count) < RETURNED_SHARE)
    is_unweighed = random.random(count) < UNWEIGHED_SHARE
    seconds_to_return = random.uniform(12 * HOUR, 5 * DAY, count)
    return pd.DataFrame(
        {
            "line": line,
            "battery supplier": supplier,
            "solder temperature": (245 + 6 * heat).round(1),
            "screw torque": (0.6 + 0.05 * torque).round(3),
            "battery voltage": (3.8 + 0.08 * charge).round(2),
            "rattle": (32 + 3 * hum).round(1),
            "weight": np.where(is_unweighed, np.nan, (184 + 1.5 * mass).round(1)),
            "is_bad": is_bad,
            "fault": np.where(is_bad, np.array(REASONS)[fault], ""),
            "returns_after": np.where(comes_back, seconds_to_return, np.inf),
            "chance": chance,
        },
    )


def day_of(day: date, zone: str) -> pd.DataFrame:
    """The same gadgets whenever it is asked."""
    random = np.random.default_rng(day.toordinal())
    midnight = datetime.combine(day, time(), ZoneInfo(zone)).timestamp()
    return gadgets(PER_DAY, random).assign(
        id=[f"{PREFIX}{day:%y%m%d}-{number:03}" for number in range(1, PER_DAY + 1)],
        received_at=midnight + np.sort(random.integers(0, int(DAY), PER_DAY)),
    )
