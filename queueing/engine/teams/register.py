"""Every item's current value of the attributes that teams test, however long ago it ended.

It takes a dozen bytes for an item, so pages can count and list a team's whole history.
"""

import time
from functools import partial, reduce

import numpy as np
from django.db.models import QuerySet

from core import bulk
from core.arrays import Integers
from core.columns import Columns
from core.text import Text
from intake.selectors import attribute_names
from intake.storing.mirror import Mirror
from queueing.engine.live import reading
from queueing.engine.models import Item
from queueing.engine.ranking.facts import as_spelt_among
from queueing.engine.schema import Schema
from queueing.engine.teams.scope import Scope

NO_VALUES = Columns(np.empty(0, np.int64), {"value": Text.blank(0), "good_until": np.empty(0)})


class Register:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._mirrors: dict[str, Mirror[Columns]] = {}

    def keys_within(self, scope: Scope) -> Integers:
        """In rising order."""
        if scope.is_whole:
            return bulk.read_columns(self._schema.items.order_by("pk"), []).keys
        found = []
        for team in scope.teams:
            values = self._on_time(team.attribute, self._mirror(team.attribute).current())
            found.append(values.keys[team.holds(values.adding({team.attribute: values.value}))])
        return np.unique(np.concatenate(found))

    def _mirror(self, attribute: str) -> Mirror[Columns]:
        read = partial(self._read, attribute, self._schema.items)
        update = partial(self._update, attribute)
        return self._mirrors.setdefault(attribute, Mirror(self._schema.job, read, update))

    def _read(self, attribute: str, items: QuerySet[Item]) -> Columns:
        return self._values(attribute, list(items.values_list("pk", flat=True)))

    def _update(self, attribute: str, values: Columns, revision: int) -> Columns:
        changed = self._read(attribute, self._schema.items.filter(revision__gt=revision))
        return self._on_time(attribute, _replacing(values, changed))

    def _on_time(self, attribute: str, values: Columns) -> Columns:
        """An event that was dated ahead takes effect without a write, so no revision tells."""
        outdated = values.keys[values.good_until <= time.time()]
        return _replacing(values, self._values(attribute, outdated.tolist()))

    def _values(self, attribute: str, keys: list[int]) -> Columns:
        """Each item's `value`, which is `good_until` its next event."""
        if not keys:
            return NO_VALUES
        stored_name = as_spelt_among(attribute_names(self._schema.job), attribute)
        now = time.time()
        parts = []
        for some in bulk.chunks(keys):
            facts = reading.facts_among(self._schema, "pk", some, [stored_name])
            is_ahead = facts.events["at"] > now
            good_until = np.full(len(facts), np.inf)
            np.minimum.at(good_until, facts.event_rows[is_ahead], facts.events["at"][is_ahead])
            value = facts.until(now).latest(stored_name)
            parts.append(Columns(facts.keys, {"value": value, "good_until": good_until}))
        return reduce(Columns.followed_by, parts)


def _replacing(values: Columns, changed: Columns) -> Columns:
    if not len(changed):
        return values
    return values.take(~np.isin(values.keys, changed.keys)).followed_by(changed)
