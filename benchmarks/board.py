"""The ranked board, against Django admin's plain list of the same table."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import generated
from benchmarks.harness import installation

FINISHED = 20_000


def run(database: str) -> Iterator[str]:
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder, installation(database) as site:
            history, still_open = generated.orders(FINISHED, days=200), generated.orders(count, days=6, seed=1)
            history = history.dropna().assign(due_at=lambda rows: rows.placed_at + pd.Timedelta(days=9))
            still_open = still_open.assign(id="N" + still_open["id"], completed_at=pd.NaT)
            pd.concat([history, still_open]).to_csv(path := Path(folder) / "orders.csv", index=False)
            site.measure("benchmarks.pages.prepare", path)
            times = site.measure("benchmarks.pages.compare").result
            peer = times.pop("admin")
            ours = ", ".join(
                f"{case} {1000 * seconds:.0f} ms ({seconds / peer:.2f}×)" for case, seconds in times.items()
            )
            yield f"{count:,} open orders: admin list {1000 * peer:.0f} ms; board {ours}"
