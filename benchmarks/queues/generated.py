"""Orders that are shaped like a real export. They mean nothing."""

import numpy as np
import pandas as pd

ATTRIBUTES = ["region", "customer", "product", "channel", "quantity", "price"]


def orders(count: int, days: float = 700, seed: int = 0) -> pd.DataFrame:
    """Placed evenly over the days up to now, with one to three weeks each."""
    random, now = np.random.default_rng(seed), pd.Timestamp.now("UTC").tz_localize(None).floor("s")

    def after(start: pd.Series, least_days: float, most_days: float) -> pd.Series:
        return start + pd.to_timedelta(random.uniform(least_days, most_days, count) * 86_400 // 1, unit="s")

    def labels(word: str, kinds: int) -> np.ndarray:
        return np.array([f"{word} {number}" for number in range(kinds)], dtype=object)[random.integers(0, kinds, count)]

    placed = after(pd.Series(now, index=range(count)), -days, 0).sort_values(ignore_index=True)
    accepted = after(placed, 0, 2)
    completed = after(accepted, 1, 9)
    return pd.DataFrame(
        {
            "id": [f"SO-{number:08}" for number in range(count)],
            "placed_at": placed,
            "due_at": after(placed, 7, 21),
            "accepted_at": accepted.where(accepted < now),
            "completed_at": completed.where(completed < now),
            "region": labels("Region", 25),
            "customer": labels("Customer", 5000),
            "product": labels("Product", 70),
            "channel": labels("Channel", 4),
            "quantity": random.integers(1, 20, count),
            "price": random.lognormal(4, 1, count).round(2),
        }
    )


def business(still_open: int, finished: int) -> pd.DataFrame:
    """A history with some late orders in it, and open ones whose ids begin with N."""
    history = orders(finished, days=200).dropna().assign(due_at=lambda rows: rows.placed_at + pd.Timedelta(days=9))
    current = orders(still_open, days=6, seed=1)
    return pd.concat([history, current.assign(id="N" + current["id"], completed_at=pd.NaT)])
