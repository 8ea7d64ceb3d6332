"""Loading a workbook of orders, against loading the same rows as CSV."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import installation
from benchmarks.queues import generated

ORDERS = 100_000
TIMES = 3
TARGET = 2


def run(database: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        as_csv = Path(folder, "orders.csv")
        as_xlsx = Path(folder, "orders.xlsx")
        _write_both(as_csv, as_xlsx)
        csv_seconds = _seconds_to_load(as_csv, database)
        xlsx_seconds = _seconds_to_load(as_xlsx, database)
    yield (
        f"{ORDERS:,} orders from xlsx in {xlsx_seconds:.1f} s, from CSV in {csv_seconds:.1f} s; "
        f"{xlsx_seconds / csv_seconds:.1f}× the time (target: at most {TARGET}×)"
    )


def _write_both(as_csv: Path, as_xlsx: Path) -> None:
    """With a column of ZIP codes, which a workbook holds as numbers that are shown padded."""
    orders = generated.orders(ORDERS)
    orders["zip"] = orders.index % 9000 + 1
    orders.assign(zip=orders["zip"].map("{:05}".format)).to_csv(as_csv, index=False)
    with pd.ExcelWriter(as_xlsx, engine="openpyxl") as writer:
        orders.to_excel(writer, index=False, sheet_name="Orders")
        for [cell] in writer.sheets["Orders"].iter_rows(min_col=len(orders.columns)):
            cell.number_format = "00000"


def _seconds_to_load(path: Path, database: str) -> float:
    """The whole command, into an empty installation, at its best of a few."""
    durations = []
    for _ in range(TIMES):
        with installation(database) as empty:
            empty.command("upgrade")
            loaded = empty.command("load", "orders", path)
        assert loaded.result.startswith(f"{ORDERS:,} added")
        durations.append(loaded.seconds)
    return min(durations)
