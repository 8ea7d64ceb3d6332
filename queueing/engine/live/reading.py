"""Reading a queue's facts from the database."""

from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np
from django.db.models import QuerySet

from core import bulk
from core.columns import Array, Columns
from core.text import Text
from core.units import DAY
from queueing.engine.deadlines.selectors import timekeeping
from queueing.engine.models import Item
from queueing.engine.ranking.facts import Facts
from queueing.engine.schema import Schema


def facts_of(schema: Schema, items: QuerySet[Item], attributes: list[str] | None = None) -> Facts:
    """With all of their attributes, unless some are named."""
    found = bulk.read_columns(items, schema.fact_names, decode=False)
    return _with_events(schema, found.take(np.argsort(found.keys)), attributes)


def facts_among(
    schema: Schema, field: str, values: Iterable[int | str], attributes: list[str] | None = None
) -> Facts:
    """Those of the items with some keys or ids. It is quick enough for a request."""
    found = bulk.look_up(schema.item_model, field, values, schema.fact_names, decode=False)
    return _with_events(schema, found, attributes)


def current_between(schema: Schema, since: float, until: float | None = None) -> QuerySet[Item]:
    """The items that were unfinished or due at some time in a period."""
    items = schema.items.filter(schema.is_current_since(as_moment(since)))
    if until is not None:
        items = items.filter(**{f"{schema.opened}__lte": as_moment(until)})
    return items


def facts_between(schema: Schema, since: float, until: float | None = None) -> Facts:
    return facts_of(schema, current_between(schema, since, until))


def facts_changed_since(schema: Schema, revision: int) -> Facts:
    return facts_of(schema, schema.items.filter(revision__gt=revision))


def as_moment(seconds: float) -> datetime:
    """Nothing is dated before 1970, so any earlier time will do for another."""
    return datetime.fromtimestamp(max(seconds, -DAY), UTC)


def _with_events(schema: Schema, items: Columns, attributes: list[str] | None = None) -> Facts:
    keys = items.keys.tolist()
    events = bulk.look_up(schema.event_model, "item", keys, schema.event_names, decode=False)
    if len(events) > 1:
        # Events that share a moment keep the order in which they were loaded.
        events = events.take(np.argsort(events["at"], kind="stable"))
    arrived = _attributes(items, attributes)
    changes = _attributes(events, attributes)
    return Facts(_typed(items), arrived, _typed(events), changes, timekeeping(schema))


def _typed(stored: Columns) -> Columns:
    arrays: dict[str, Array] = {}
    for name in stored:
        if name == "attributes":
            continue
        repeats = stored[name].dtype == object and name != "reference"
        arrays[name] = Text.of(stored[name].tolist()) if repeats else stored[name]
    return Columns(stored.keys, arrays)


def _attributes(stored: Columns, names: list[str] | None) -> Columns:
    return Columns.of_text(stored.keys, bulk.decoded(stored["attributes"].tolist()), names)
