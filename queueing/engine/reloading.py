"""What changes when a file has a row for an item that is already stored.

Times are simply set. A different attribute, deadline or assignee becomes an event dated now, because
writing it over the original would let a model learn from what nobody knew at the time. Values are
compared with those that a file of items last gave, so loading a file again undoes no later event.
"""

import time

import pandas as pd

from intake import frames
from intake.kinds import Batch
from intake.times import END_OF_DAY
from queueing.engine.event_loading import fingerprints
from queueing.engine.facts import latest
from queueing.engine.models import Event
from queueing.engine.schema import Schema
from scoring.ml.arrays import MINUTE, canonical

Values = dict[str, str]

DATED_NOTE = (
    "Different values were recorded as changes made now, which the model does not learn from. "
    "If they were true from the start, load the file again with --correct"
)


def differences(
    schema: Schema, given: pd.DataFrame, stored: pd.DataFrame, batch: Batch
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to update and the events to append, indexed by primary key.

    The rows that are given and stored are indexed by line, and `stored` has the primary key as `key`.
    """
    names, line_of = schema.changing_names, pd.Series(stored.index, index=stored["key"])
    reloads = schema.events.filter(origin=Event.Origin.RELOAD)
    earlier = frames.read_among(reloads, "item", stored["key"].tolist(), ["item", *names, "attributes"])
    earlier = earlier.set_axis(line_of[earlier["item"]].to_numpy())

    updates = given[schema.times].join(stored[names])
    misread = given[schema.opened] != stored[schema.opened]
    batch.findings.note_where(misread, f"{schema.opened} was corrected, and with it the first deadline")
    updates.update(given[names] if batch.corrects else given.loc[misread, schema.deadlines])
    # A column that no file had before is no change: it is trusted as it would have been the first time.
    updates["attributes"] = [
        arrived | values if batch.corrects else {n: values[n] for n in batch.new_attributes if n in values} | arrived
        for values, arrived in zip(given["attributes"], stored["attributes"], strict=True)
    ]

    changes = given[names].copy()
    for name in names:
        last = latest(earlier[name], updates[name])
        same = _is_same_deadline(given[name], last) if name in schema.deadlines else given[name] == last
        changes[name] = given[name].mask(same)
    last_given = updates["attributes"].to_dict()
    for line, values in earlier["attributes"].items():
        last_given[line] = last_given[line] | values
    changes["attributes"] = [_changed(values, last_given[line]) for line, values in given["attributes"].items()]
    has_change = changes[names].notna().any(axis="columns") | changes["attributes"].astype(bool)
    batch.findings.note_where(has_change, DATED_NOTE)

    touched = has_change | ((updates != stored[updates.columns]) & updates.notna()).any(axis="columns")
    changes = changes[has_change].set_axis(stored["key"][has_change].to_numpy())
    return updates[touched].set_axis(stored["key"][touched].to_numpy()), _events(
        changes, earlier["item"].value_counts()
    )


def is_same_time(given: pd.Series, stored: pd.Series) -> pd.Series:
    """A spreadsheet drops the seconds when it saves a file again."""
    return (given == stored) | (given == stored - stored % MINUTE)


def _is_same_deadline(given: pd.Series, stored: pd.Series) -> pd.Series:
    """Midnight is read as the end of the day or not according to the file's other rows, so it may be either."""
    return is_same_time(given, stored) | ((given - stored).abs() == END_OF_DAY.total_seconds())


def _changed(values: Values, before: Values) -> Values:
    return {
        name: value
        for name, value in values.items()
        if value != before.get(name) and canonical(value) != canonical(before.get(name, ""))
    }


def _events(changes: pd.DataFrame, earlier_count: pd.Series) -> pd.DataFrame:
    # Numbered after the item's earlier changes, and not dated, so that two loads at once record it once.
    numbered = changes.assign(number=earlier_count.reindex(changes.index, fill_value=0))
    return changes.assign(
        item=changes.index,
        at=float(int(time.time())),
        kind="updated",
        origin=Event.Origin.RELOAD.value,
        fingerprint=fingerprints(numbered),
    )
