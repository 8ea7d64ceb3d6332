"""Training on simulated data: orders with many attributes against few, and leads against 0.1.0."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import SQLITE, Installation, Measured, installation, released
from benchmarks.queues import generated
from core.odds import expit

ORDERS = 20_000
ATTRIBUTES = 495
TELLING_ATTRIBUTES = 3
MOST_TIMES_AS_LONG = 4

OPEN_LEADS = (10_000, 100_000)
LEAST_TIMES_AS_FAST = 3
HISTORY_DAYS = 150
SOURCES = {"Search": 0.0, "Referral": 1.2, "Social": -1.3, "Returning": 1.6, "Advert": -0.7}
EVENTS_A_DAY = {"viewed quote": (0.12, 0.45), "asked a question": (0.04, 0.18), "call": (0.2, 0.2)}
"""Of an idle lead, and of a keen one."""


def run(database: str) -> Iterator[str]:
    """The time goes on the maths, so one database is enough."""
    if database == SQLITE:
        yield on_wide_orders()
        for count in OPEN_LEADS:
            yield on_leads(count)


def on_wide_orders() -> str:
    wide = wide_orders()
    narrow = wide.loc[:, : generated.ATTRIBUTES[-1]]
    many = _train_orders(wide)
    few = _train_orders(narrow)
    return (
        f"{ORDERS:,} orders with {ATTRIBUTES} attributes trained in {many.seconds:.1f} s "
        f"({_auc(many)}); with {len(generated.ATTRIBUTES)}, in {few.seconds:.1f} s ({_auc(few)}): "
        f"{many.seconds / few.seconds:.1f}× as long (target: at most {MOST_TIMES_AS_LONG}×)"
    )


def on_leads(still_open: int) -> str:
    items, events = leads(still_open)
    with released() as checkout, installation(SQLITE) as old, installation(SQLITE) as new:
        old.command("load", "leads", _saved(items, old), checkout=checkout)
        old.command("load", "lead_events", _saved(events, old), checkout=checkout)
        shutil.copytree(old.folder, new.folder, dirs_exist_ok=True)
        new.command("upgrade")
        before = old.command("train", "leads", checkout=checkout)
        ours = new.command("train", "leads")
    return (
        f"{still_open:,} open leads and as many decided, trained and scored in {ours.seconds:.0f} "
        f"s ({_auc(ours)}); the released version takes {before.seconds:.0f} s ({_auc(before)}): "
        f"{before.seconds / ours.seconds:.1f}× as fast (target: "
        f"{LEAST_TIMES_AS_FAST}× at {max(OPEN_LEADS):,})"
    )


def wide_orders() -> pd.DataFrame:
    """The extra attributes are prices, counts and labels in turn. A few of them cause delays."""
    random = np.random.default_rng(1)
    orders = generated.orders(ORDERS)
    risk = (orders["channel"] == "Channel 0") + np.log(orders["price"]) / 2 - 5
    extras = {}
    for number in range(ATTRIBUTES - len(generated.ATTRIBUTES)):
        size = random.normal(size=ORDERS)
        steps = pd.qcut(size, random.integers(2, 40), labels=False)
        kinds = [np.exp(size + 3).round(2), steps, np.char.add("Kind ", steps.astype(str))]
        extras[f"field {number}"] = kinds[number % len(kinds)]
        if number < TELLING_ATTRIBUTES:
            risk += size / 2
    is_late = random.random(ORDERS) < expit(risk)
    completed = orders["completed_at"].mask(is_late, orders["due_at"] + pd.Timedelta(days=1))
    orders["completed_at"] = completed.where(completed <= orders["placed_at"].max())
    return orders.join(pd.DataFrame(extras))


def leads(still_open: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As many again are decided. Keen leads do more, and convert more often."""
    random = np.random.default_rng(2)
    count = 2 * still_open
    now = pd.Timestamp.now("UTC").tz_localize(None).floor("s")
    is_open = np.arange(count) < still_open
    age = np.where(is_open, random.uniform(0, 10, count), random.uniform(30, HISTORY_DAYS, count))
    days_open = np.where(is_open, age, random.gamma(3, 3, count).clip(max=29))
    source = pd.Series(random.choice(list(SOURCES), count))
    budget = random.lognormal(7.5, 0.5, count).round(-2)
    is_keen = random.random(count) < expit(source.map(SOURCES) + np.log(budget) - 8.7).to_numpy()
    converts = random.random(count) < np.where(is_keen, 0.6, 0.03)

    def days_ago(days: np.ndarray) -> pd.Series:
        return pd.Series(now - pd.to_timedelta(days, "D")).dt.floor("s")

    ids = np.char.add("L", np.arange(count).astype(str))
    decided_at = days_ago(age - days_open).mask(is_open)
    items = pd.DataFrame(
        {
            "id": ids,
            "created_at": days_ago(age),
            "converted_at": decided_at.where(converts),
            "lost_at": decided_at.mask(converts),
            "source": source,
            "budget": budget,
            "region": np.char.add("Region ", random.integers(25, size=count).astype(str)),
        },
    )
    events = []
    for kind, (idle, keen) in EVENTS_A_DAY.items():
        rows = np.repeat(range(count), random.poisson(np.where(is_keen, keen, idle) * days_open))
        at = days_ago(age[rows] - random.uniform(0, days_open[rows]))
        events.append(pd.DataFrame({"lead_id": ids[rows], "at": at, "kind": kind}))
    return items, pd.concat(events)


def _train_orders(orders: pd.DataFrame) -> Measured:
    with installation(SQLITE) as site:
        site.command("load", "orders", _saved(orders, site))
        return site.command("train", "orders")


def _saved(rows: pd.DataFrame, site: Installation) -> Path:
    path = site.folder / "rows.csv"
    rows.to_csv(path, index=False)
    return path


def _auc(trained: Measured) -> str:
    return re.findall(r"AUC [\d.]+", trained.result)[0]
