"""Putting an item's times in a possible order, and giving a time to what a status only says has happened."""

import numpy as np
import pandas as pd

from core.arrays import Flags
from intake.kinds import UNDATED
from intake.parsing.findings import Findings
from intake.storing.export_time import Delivery
from queueing.engine.schema import UNKNOWN, Schema


def reject_early_deadlines(schema: Schema, rows: pd.DataFrame, opened: pd.Series, findings: Findings) -> None:
    for name in schema.deadlines:
        findings.reject_where(rows[name] < opened, name, f"is before {findings.name(schema.opened)}.")


def put_in_order(schema: Schema, rows: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """Real exports have hand-overs before the purchase. Such a time is clamped, and the row is kept."""
    times, clamped, called = {name: rows[name].to_numpy(float) for name in schema.times}, set(), findings.name

    def clamp(name: str, wrong: Flags, bound: str, note: str) -> None:
        if wrong.any():
            findings.note_where(pd.Series(wrong, rows.index), note.format(called(name), called(bound)))
            times[name] = np.where(wrong, times[bound], times[name])
            clamped.add(name)

    for name in schema.times[1:]:
        clamp(name, times[name] < times[schema.opened], schema.opened, "{} was before {}, and was moved up to it")
    for name in schema.milestones:
        for ending in (*schema.outcomes, *schema.withdrawals):
            clamp(name, times[name] > times[ending], ending, "{} was after {}, and was moved back to it")
    return rows.assign(**{name: times[name] for name in clamped})


def date_statuses(schema: Schema, rows: pd.DataFrame, delivery: Delivery, *, seen_before: bool) -> pd.DataFrame:
    """What happened between two exports is dated at the second, unless that would decide whether it was in time.

    Otherwise it takes the earliest moment that it could have, and an ending that needs its time is "outcome unknown".
    """
    if not any((rows[name].to_numpy() == UNDATED).any() for name in schema.times):
        return rows
    undated = rows[schema.times] == UNDATED
    times = rows[schema.times].mask(undated)
    since = times.max(axis="columns")
    watched = pd.Series(False, index=rows.index)
    if not delivery.is_older:
        watched |= seen_before | (np.isfinite(delivery.previous) & (times[schema.opened] > delivery.previous))
        since = since.mask(watched, since.clip(lower=delivery.previous))
    for name in schema.deadlines:
        watched &= ~rows[name].between(since, delivery.taken_at, inclusive="left")
    at = since.mask(watched, since.clip(lower=delivery.taken_at))
    for name in schema.times:
        if name in schema.outcomes:
            times[name] = times[name].mask(undated[name] & watched, at)
            times[UNKNOWN.name] = times[UNKNOWN.name].mask(undated[name] & ~watched, at)
        else:
            times[name] = times[name].mask(
                undated[name], since if name in schema.milestones and not seen_before else at
            )
    return rows.assign(**times)
