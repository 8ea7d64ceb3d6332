"""Backing up and restoring a few hundred megabytes, against the released version."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from benchmarks.harness import CHECKOUT, installation, released
from benchmarks.queues import generated

ORDERS = 600_000
TARGET = 4


@dataclass(frozen=True)
class RoundTrip:
    backup_seconds: float
    restore_seconds: float
    database_megabytes: float
    backup_megabytes: float


def run(database: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, released() as old_checkout:
        orders = Path(folder, "orders.csv")
        generated.orders(ORDERS).to_csv(orders, index=False)
        new = _round_trip(orders, database, CHECKOUT)
        old = _round_trip(orders, database, old_checkout)
    yield (
        f"{new.database_megabytes:.0f} MB backed up to {new.backup_megabytes:.0f} MB in "
        f"{new.backup_seconds:.1f} s; released version {old.backup_megabytes:.0f} MB in "
        f"{old.backup_seconds:.1f} s; "
        f"{old.backup_seconds / new.backup_seconds:.1f}× faster (target: {TARGET}×)"
    )
    yield (
        f"restored in {new.restore_seconds:.1f} s; released version {old.restore_seconds:.1f} s; "
        f"{old.restore_seconds / new.restore_seconds:.1f}× faster (target: {TARGET}×)"
    )


def _round_trip(orders: Path, database: str, checkout: Path) -> RoundTrip:
    backup = orders.with_name("backup.zip")
    backup.unlink(missing_ok=True)
    with installation(database) as original:
        original.command("load", "orders", orders, checkout=checkout)
        backed_up = original.command("backup", backup, checkout=checkout)
    with installation(database) as copy:
        copy.command("upgrade", checkout=checkout)
        restored = copy.command("restore", backup, checkout=checkout)
    with ZipFile(backup) as archive:
        database_size = archive.getinfo("ordersite.sqlite3").file_size
    return RoundTrip(
        backed_up.seconds,
        restored.seconds,
        database_size / 2**20,
        backup.stat().st_size / 2**20,
    )
