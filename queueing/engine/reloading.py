"""What changes when a file has a row for an item that is already stored.

Times are simply set. A different attribute, deadline or assignee becomes an event dated now, because
writing it over the original would let a model learn from what nobody knew at the time. Values are
compared with those that a file of items last gave, so loading a file again undoes no later event.
"""

import time

import pandas as pd

from intake import frames
from queueing.engine.event_loading import fingerprints
from queueing.engine.facts import latest
from queueing.engine.models import Event
from queueing.engine.schema import Schema
from scoring.ml.arrays import canonical

Values = dict[str, str]


def differences(
    schema: Schema, given: pd.DataFrame, stored: pd.DataFrame, new_attributes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to update and the events to append. Both frames that come in are indexed by primary key."""
    names = schema.changing_names
    reloads = schema.events.filter(origin=Event.Origin.RELOAD)
    earlier = frames.read_among(reloads, "item", given.index.tolist(), ["item", *names, "attributes"]).set_index("item")

    # A different opening time shows that the stored row was misread, so its deadline is put right too.
    updates = given[schema.times].join(stored[names])
    misread = given[schema.opened] != stored[schema.opened]
    updates.update(given.loc[misread, schema.deadlines])
    # A column that no file had before is no change: it is trusted as it would have been the first time.
    updates["attributes"] = [
        {name: values[name] for name in new_attributes if name in values} | arrived
        for values, arrived in zip(given["attributes"], stored["attributes"], strict=True)
    ]

    changes = pd.DataFrame(
        {name: given[name].mask(given[name] == latest(earlier[name], updates[name])) for name in names}
    )
    last_given = updates["attributes"].to_dict()
    for item, values in earlier["attributes"].items():
        last_given[item] = last_given[item] | values
    changes["attributes"] = [_changed(values, last_given[item]) for item, values in given["attributes"].items()]
    has_change = changes[names].notna().any(axis="columns") | changes["attributes"].astype(bool)

    before = stored[updates.columns]
    is_updated = ((updates != before) & updates.notna()).any(axis="columns")
    return updates[is_updated | has_change], _events(changes[has_change], earlier.index.value_counts())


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
