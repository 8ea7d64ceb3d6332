"""What changes when a file has news about an item that is already stored.

Times are simply set. A different attribute, deadline or assignee becomes a dated event, because
writing it over the original would let a model learn from what nobody knew at the time.
"""

import secrets

import numpy as np
import pandas as pd

from core import bulk
from core.units import MINUTE
from intake.kinds import UNDATED, Batch
from intake.storing.export_time import Delivery
from intake.storing.records import Amendment, differing, differs, reopening_note
from queueing.engine.loading import chronology
from queueing.engine.models import Event
from queueing.engine.ranking.facts import CLOSED, REOPENED, latest
from queueing.engine.schema import UNKNOWN, Schema

DATED_NOTE = "Different values were recorded as dated changes. What was known at the start stays as it was"


def differences(schema: Schema, rows: Amendment, batch: Batch, delivery: Delivery) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The items to update and the events to append, indexed by line."""
    stored, names, corrects = rows.stored, list(schema.changing_names), delivery.choices.correct
    standing, ended = _without_endings_taken_back(schema, rows)
    batch.findings.note_where(ended.notna(), reopening_note(schema.reopens))
    updates = _times(schema, rows.given if corrects else rows.news, standing, batch, delivery).join(stored[names])
    deadlines = pd.DataFrame({name: rows.news[name].fillna(stored[name]) for name in schema.deadlines})
    chronology.reject_early_deadlines(schema, deadlines, updates[schema.opened], batch.findings)

    for name in schema.plain_names:
        updates[name] = (rows.given if corrects else rows.news)[name].fillna(stored[name])

    misread = updates[schema.opened] != stored[schema.opened]
    opened = batch.findings.name(schema.opened)
    batch.findings.note_where(misread, f"{opened} was corrected, and with it the first deadline")
    if corrects or misread.any():
        updates.update(rows.given[names] if corrects else rows.news.loc[misread, schema.deadlines])
    # A column that no file had before is no change: it is trusted as it would have been the first time.
    updates["attributes"] = [
        arrived | differing(values, arrived)
        if corrects
        else {n: values[n] for n in batch.new_attributes if n in values} | arrived
        for values, arrived in zip(rows.given["attributes"], stored["attributes"], strict=True)
    ]

    if ended.empty and not (any(rows.news["attributes"]) or any(rows.news[name].notna().any() for name in names)):
        return updates[differs(updates, stored)], pd.DataFrame()
    at = updates[schema.opened].clip(lower=delivery.taken_at)
    changes = _changes(schema, rows.news, updates, stored["key"], at)
    batch.findings.note_where(pd.Series(True, index=changes.index), DATED_NOTE)
    events = changes.assign(at=at[changes.index], kind="updated")
    if ended.size and not corrects:
        events = pd.concat([_gaps(ended, at), events])
    events = events.assign(
        item=stored["key"][events.index].to_numpy(),
        origin=Event.Origin.RELOAD.value,
        fingerprint=[secrets.token_hex(16) for _ in events.index],
    )
    return updates[differs(updates, stored) | updates.index.isin(events.index)], events


def _without_endings_taken_back(schema: Schema, rows: Amendment) -> tuple[pd.DataFrame, pd.Series]:
    """The stored items as if those that reopen had never ended, and the times at which they had."""
    if rows.reopened.empty:
        return rows.stored, pd.Series(dtype=float)
    stored, lines = rows.stored.copy(), rows.reopened[rows.given[UNKNOWN.name][rows.reopened].isna()]
    ended = stored[schema.reopens][lines]
    if schema.reopens in schema.outcomes:
        # An outcome that had no time was stored as unknown.
        undated = lines[ended.isna() & ~stored["absent"][lines].astype(bool)]
        ended = ended.fillna(stored[UNKNOWN.name][undated])
        stored.loc[undated, UNKNOWN.name] = np.nan
    stored.loc[lines, schema.reopens] = np.nan
    return stored, ended.dropna()


def _gaps(ended: pd.Series, at: pd.Series) -> pd.DataFrame:
    """The events that keep on record when each reopened item was closed."""
    turns = {CLOSED: ended, REOPENED: at[ended.index].clip(lower=ended)}
    gaps = pd.concat(pd.DataFrame({"at": times, "kind": kind}) for kind, times in turns.items())
    return gaps.assign(attributes=[{}] * len(gaps))


def _times(schema: Schema, news: pd.DataFrame, stored: pd.DataFrame, batch: Batch, delivery: Delivery) -> pd.DataFrame:
    given, known = news[schema.times].to_numpy(float, copy=True), stored[schema.times].to_numpy(float, copy=True)
    # A spreadsheet drops the seconds when it saves a file again, and a status says less than a time.
    given[(given == known - known % MINUTE) | ((given == UNDATED) & ~np.isnan(known))] = np.nan
    is_given, unknown = ~np.isnan(given), schema.times.index(UNKNOWN.name)
    is_decided = is_given[:, np.isin(schema.times, [*schema.outcomes, *schema.withdrawals])].any(axis=1)
    known[is_decided, unknown] = np.nan
    times = pd.DataFrame(np.where(is_given, given, known), index=stored.index, columns=schema.times)
    times = times.assign(**{name: stored[name] for name in schema.deadlines})
    times = chronology.date_statuses(schema, times, delivery, seen_before=True)
    times = chronology.put_in_order(schema, times[schema.times], batch.findings)
    return times.assign(absent=stored["absent"].to_numpy() & ~is_decided & ~is_given[:, unknown])


def _changes(schema: Schema, news: pd.DataFrame, arrived: pd.DataFrame, keys: pd.Series, at: pd.Series) -> pd.DataFrame:
    """The news that differs from how each item stood when the file was taken."""
    names, line_of = list(schema.changing_names), pd.Series(keys.index, index=keys)
    earlier = bulk.read_among(schema.events, "item", keys.tolist(), ["item", "at", *names, "attributes"])
    earlier = earlier.sort_values("at", kind="stable")
    earlier = earlier.set_axis(line_of[earlier["item"]].to_numpy())
    earlier = earlier[earlier["at"].to_numpy() <= at[earlier.index].to_numpy()]

    changes = news[names].copy()
    for name in names:
        then = latest(earlier[name], arrived[name])
        same = news[name] == then
        if name in schema.deadlines:
            same |= news[name] == then - then % MINUTE
        changes[name] = news[name].mask(same)
    stood = arrived["attributes"].to_dict()
    for line, values in earlier["attributes"].items():
        stood[line] = stood[line] | values
    changes["attributes"] = [differing(values, stood[line]) for line, values in news["attributes"].items()]
    return changes[changes[names].notna().any(axis="columns") | changes["attributes"].astype(bool)]
