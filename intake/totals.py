"""Telling totals and remarks from the rows of a table."""

import re

import pandas as pd

from intake import quantities
from intake.findings import Findings
from intake.kinds import Kind
from intake.mapping import Layout
from intake.table import Table

TOTAL = re.compile(
    r"(?:grand |sub-? ?)?(?:totals?|totaal|totale|sum|summe|suma|gesamt\w*|average|count)(?:[\s:(].{0,40})?", re.I
)
REMARK = re.compile(r".*\S[ :].* .*|\(.*\)|[-=*#_ ]+.*|\d+ \w+", re.DOTALL)
LINES_IN_A_FOOTER = 10
MOST_TOTALS = 10_000


def without_totals(typed: pd.DataFrame, table: Table, kind: Kind, layout: Layout, findings: Findings) -> pd.DataFrame:
    """Drops rows that are labelled as totals, and sums and remarks below the table. None of them has a time."""
    dated = [column.name for column in kind.columns if column.type.is_time and column.name in layout.fields]
    # A sum that strays into a column of times can read as a spreadsheet's count of days, so only required ones count.
    dated = [column.name for column in kind.columns if column.required and column.name in dated] or dated
    timeless = typed.index[typed[dated].isna().all(axis="columns")][-MOST_TOTALS:]
    not_data, below_the_table = [], typed.index[-LINES_IN_A_FOOTER:].tolist()
    for line, row in table.rows(timeless, table.names).iloc[::-1].iterrows():
        cells = row.dropna().tolist() or [""]
        is_last = below_the_table[-1:] == [line]
        is_remark = len(cells) == 1 and len(row) > 1 and REMARK.fullmatch(cells[0])
        reference = row.fillna("")[layout.fields[kind.names[0]]]
        is_sum = not reference and quantities.holds_numbers(cells)
        # Without a column of times to go by, "Total Wine" beside an id is a customer.
        is_total = TOTAL.fullmatch(cells[0]) and (dated or reference in ("", cells[0]))
        if is_total or (is_last and (is_remark or is_sum)):
            not_data.append(line)
            if is_last:
                below_the_table.pop()
    findings.excuse(pd.Index(not_data, dtype="int64"))
    findings.note_where(pd.Series(True, index=sorted(not_data)), "A total or a remark was passed over")
    return typed.drop(not_data) if not_data else typed
