"""Loading a CSV file of orders into an empty installation, against django-import-export."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Measured, installation
from benchmarks.queues import generated

ORDERS = 160_000


def run(database: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "orders.csv"

        def measure(loader: str, count: int) -> Measured:
            with installation(database) as empty:
                measured = empty.measure(f"benchmarks.files.loaders.{loader}", path)
                assert empty.measure("benchmarks.files.loaders.count").result == count
                return measured

        generated.orders(ORDERS).to_csv(path, index=False)
        ours = sorted((measure("ordersite", ORDERS) for _ in range(3)), key=lambda measured: measured.seconds)[1]
        peer = measure("import_export", ORDERS)
        yield (
            f"{ORDERS:,} orders in {ours.seconds:.1f} s and {ours.megabytes:.0f} MB; django-import-export "
            f"{peer.seconds:.1f} s and {peer.megabytes:.0f} MB; {peer.seconds / ours.seconds:.1f}× faster"
        )
        generated.orders(10 * ORDERS).to_csv(path, index=False)
        large = measure("ordersite", 10 * ORDERS)
        yield (
            f"{10 * ORDERS:,} orders in {large.seconds:.1f} s and {large.megabytes:.0f} MB; "
            f"{large.seconds / ours.seconds:.1f}× the time"
        )
