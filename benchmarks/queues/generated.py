"""Orders, tickets and leads that are shaped like real exports. They mean nothing."""

from pathlib import Path

import numpy as np
import pandas as pd

ATTRIBUTES = ["region", "customer", "product", "channel", "quantity", "price"]


def orders(count: int, days: float = 700, seed: int = 0) -> pd.DataFrame:
    """Placed evenly over the days up to now, with one to three weeks each."""
    random = np.random.default_rng(seed)
    now = _now()

    def after(start: pd.Series, least_days: float, most_days: float) -> pd.Series:
        seconds = random.uniform(least_days, most_days, count) * 86_400 // 1
        return start + pd.to_timedelta(seconds, unit="s")

    def labels(word: str, kinds: int) -> np.ndarray:
        values = np.array([f"{word} {number}" for number in range(kinds)], dtype=object)
        return values[random.integers(0, kinds, count)]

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
    history = orders(finished, days=200).dropna()
    history["due_at"] = history["placed_at"] + pd.Timedelta(days=9)
    current = orders(still_open, days=6, seed=1)
    return pd.concat([history, current.assign(id="N" + current["id"], completed_at=pd.NaT)])


def files(folder: Path, queue: str, still_open: int, finished: int) -> dict[str, Path]:
    """By kind, in the order in which to load them."""
    if queue == "orders":
        tables = {"orders": business(still_open, finished)}
    else:
        tables = _journeys(queue, still_open, finished)
    for kind, table in tables.items():
        table.to_csv(folder / f"{kind}.csv", index=False)
    return {kind: folder / f"{kind}.csv" for kind in tables}


def moved_up_to_now(path: Path) -> pd.DataFrame:
    """A real file of orders, as if it had been exported just now, on one of its last busy days."""
    history = pd.read_csv(path, dtype=str)
    times = [name for name in history if name.endswith("_at")]
    history[times] = history[times].apply(pd.to_datetime)
    history[times] += (_now() - history["placed_at"].quantile(0.98)).floor("s")
    happenings = [name for name in times if name != "due_at"]
    history[happenings] = history[happenings].where(history[happenings] <= _now())
    return history.dropna(subset="placed_at")


def _journeys(queue: str, still_open: int, finished: int) -> dict[str, pd.DataFrame]:
    """Tickets or leads with four events each.

    One in ten of the finished ones escalated or converted.
    """
    random = np.random.default_rng(0)
    count = finished + still_open
    is_open = np.arange(count) >= finished
    age = np.where(is_open, random.uniform(0, 14, count), random.uniform(14, 200, count))
    life = np.where(is_open, age, random.uniform(2, 14, count))
    severity = random.integers(1, 5, count)
    is_positive = ~is_open & (random.random(count) < 0.2 / severity)

    def days_ago(days: np.ndarray) -> pd.Series:
        return pd.Series(_now() - pd.to_timedelta(days * 86_400 // 1, unit="s"))

    items = pd.DataFrame({"id": [f"J-{number:08}" for number in range(count)]})
    items["severity"] = severity
    items["product"] = [f"Product {number}" for number in random.integers(0, 30, count)]
    items["amount"] = random.lognormal(4, 1, count).round(2)
    ended = days_ago(age - life).mask(is_open)
    if queue == "tickets":
        items["customer"] = [f"Customer {number}" for number in random.integers(0, 5000, count)]
        items["opened_at"] = days_ago(age)
        items["escalated_at"] = days_ago(age - 0.9 * life).where(is_positive)
        items["closed_at"] = ended
    else:
        items["created_at"] = days_ago(age)
        items["converted_at"] = ended.where(is_positive)
        items["lost_at"] = ended.mask(is_positive)

    noun = queue.removesuffix("s")
    rows = np.repeat(np.arange(count), 4)
    events = pd.DataFrame({f"{noun}_id": items["id"].to_numpy()[rows]})
    events["at"] = days_ago(age[rows] - life[rows] * random.random(len(rows)))
    events["kind"] = random.choice(["replied", "chased", "call"], len(rows))
    events["team"] = [f"Team {number}" for number in random.integers(0, 40, len(rows))]
    if queue == "leads":
        answers = random.choice(["yes", "no"], len(rows))
        events["answered"] = np.where(events["kind"] == "call", answers, "")
    return {queue: items, f"{noun}_events": events}


def _now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC").tz_localize(None).floor("s")
