"""A simulated table of subscribers, with the faults that real exports have."""

import numpy as np
import pandas as pd

from core.odds import expit

PLANS = {"Monthly": 0.0, "Yearly": -1.1, "Two years": -1.8}
CHANNELS = {"Search": 0.0, "Friend": -0.5, "Advert": 0.4, "Shop": 0.0}
REGIONS = ["North", "South", "East", "West"]
FIRST_DAY = pd.Timestamp("2024-01-01")


def subscribers(count: int, seed: int = 0) -> pd.DataFrame:
    """`refund` and `exit_calls` are known only afterwards: the first plainly, the second not."""
    random = np.random.default_rng(seed)
    plan = random.choice(list(PLANS), count, p=[0.55, 0.3, 0.15])
    channel = random.choice(list(CHANNELS), count, p=[0.4, 0.2, 0.25, 0.15])
    price = random.normal(30, 8, count).clip(8).round(2)
    visits = random.gamma(3, 3, count).round()
    calls = random.poisson(0.9, count)
    age = random.integers(18, 80, count)
    pays_by_card = random.random(count) < 2 / 3
    log_odds = -1 + 0.04 * (price - 30) - 0.13 * (visits - 9) + 0.45 * calls - 0.5 * pays_by_card
    log_odds += pd.Series(plan).map(PLANS).to_numpy() + pd.Series(channel).map(CHANNELS).to_numpy()
    cancelled = random.random(count) < expit(log_odds)
    joined = FIRST_DAY + pd.to_timedelta(np.sort(random.integers(0, 540, count)), "D")
    return pd.DataFrame(
        {
            "subscriber": [f"S-{10_000 + number}" for number in range(count)],
            "joined": joined.strftime("%Y-%m-%d"),
            "plan": plan,
            "channel": channel,
            "region": random.choice(REGIONS, count),
            "age": np.where(random.random(count) < 1 / 10, np.nan, age),
            "price": price,
            "price_with_tax": (1.2 * price).round(2),
            "visits_in_first_month": visits,
            "support_calls": calls,
            "pays_by_card": np.where(pays_by_card, "yes", "no"),
            "currency": "EUR",
            "exit_calls": random.poisson(np.where(cancelled, 1.3, 0.3)),
            "refund": np.where(cancelled & (random.random(count) < 1 / 2), (price / 2).round(2), 0),
            "cancelled": np.where(cancelled, "yes", "no"),
        },
    )
