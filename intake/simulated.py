"""The demo's rows go in through the same loader as real files."""

import pandas as pd

from intake.kinds import kinds
from intake.selectors import source_named
from intake.storing.changeset import Tally
from intake.storing.rows import check_rows, write_rows


def load(name: str, rows: pd.DataFrame) -> Tally:
    """Simulated rows, with their times as seconds since 1970."""
    if rows.empty:
        return Tally()
    kind = kinds[name]
    written = {}
    for column in kind.columns:
        if column.type.is_time and column.name in rows:
            times = pd.to_datetime(rows[column.name], unit="s")
            written[column.name] = times.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    cells = rows.assign(**written).astype(object).fillna("").to_dict("records")
    return write_rows(check_rows(kind, source_named(kind, ""), cells))
