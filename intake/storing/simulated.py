"""The demo's rows go in through the same loader as real files."""

import pandas as pd

from intake.imports.services import check_rows, write_rows
from intake.kinds import Tally, kinds
from intake.selectors import source_named


def load(name: str, rows: pd.DataFrame) -> Tally:
    """Simulated rows, with their times as seconds since 1970."""
    times = [column.name for column in kinds[name].columns if column.type.is_time and column.name in rows]
    written = {time: pd.to_datetime(rows[time], unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ") for time in times}
    cells = rows.assign(**written).astype(object).fillna("").to_dict("records")
    return write_rows(check_rows(kinds[name], source_named(kinds[name], ""), cells)) if cells else Tally()
