"""Loading a CSV file of orders into an empty installation, against a peer and version 0.1.0."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CHECKOUT, Measured, installation, released
from benchmarks.queues import generated

ORDERS = 160_000
RUNS = 3


def run(database: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "orders.csv"
        generated.orders(ORDERS).to_csv(path, index=False)
        ours = _median([_measure(database, "ordersite", path, ORDERS) for _ in range(RUNS)])
        peer = _measure(database, "import_export", path, ORDERS)
        yield (
            f"{ORDERS:,} orders in {_cost(ours)}; django-import-export {_cost(peer)}; "
            f"{peer.seconds / ours.seconds:.1f}× faster"
        )

        with released() as checkout:
            before = _median([_by_command(database, path, checkout) for _ in range(RUNS)])
        now = _median([_by_command(database, path, CHECKOUT) for _ in range(RUNS)])
        yield (
            f"The load command in {_cost(now)}; version 0.1.0 {_cost(before)}; "
            f"{now.seconds / before.seconds:.2f}× the time (target: at most 1×)"
        )

        generated.orders(10 * ORDERS).to_csv(path, index=False)
        large = _measure(database, "ordersite", path, 10 * ORDERS)
        ratio = large.seconds / ours.seconds
        yield f"{10 * ORDERS:,} orders in {_cost(large)}; {ratio:.1f}× the time"


def _measure(database: str, loader: str, path: Path, count: int) -> Measured:
    with installation(database) as empty:
        measured = empty.measure(f"benchmarks.files.loaders.{loader}", path)
        assert empty.measure("benchmarks.files.loaders.count").result == count
        return measured


def _by_command(database: str, path: Path, checkout: Path) -> Measured:
    with installation(database) as empty:
        # The first command makes the tables.
        empty.command("load", "orders", path, "--dry-run", checkout=checkout)
        return empty.command("load", "orders", path, checkout=checkout)


def _median(runs: list[Measured]) -> Measured:
    return sorted(runs, key=lambda measured: measured.seconds)[len(runs) // 2]


def _cost(measured: Measured) -> str:
    return f"{measured.seconds:.1f} s and {measured.megabytes:.0f} MB"
