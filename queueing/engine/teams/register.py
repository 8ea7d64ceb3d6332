"""Every item's current value of the attributes that teams test, however long ago it ended.

It takes a dozen bytes for an item, so pages can count and list a team's whole history.
"""

from functools import partial, reduce

import numpy as np
from django.db.models import QuerySet

from core import bulk
from core.arrays import Integers
from core.columns import Columns
from intake.storing.mirror import Mirror
from queueing.engine.live import reading
from queueing.engine.models import Item
from queueing.engine.schema import Schema
from queueing.engine.teams.scope import Scope, latest_values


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
            values = self._mirror(team.attribute).current()
            found.append(values.keys[team.holds(values)])
        return np.unique(np.concatenate(found))

    def _mirror(self, attribute: str) -> Mirror[Columns]:
        read = partial(self._read, attribute, self._schema.items)
        update = partial(self._update, attribute)
        return self._mirrors.setdefault(attribute, Mirror(self._schema.job, read, update))

    def _read(self, attribute: str, items: QuerySet[Item]) -> Columns:
        keys = list(items.values_list("pk", flat=True))
        parts = [Columns(np.empty(0, np.int64), {})]
        for some in bulk.chunks(keys):
            facts = reading.facts_among(self._schema, "pk", some, [attribute])
            parts.append(latest_values(self._schema, facts, [attribute]))
        return reduce(Columns.followed_by, parts)

    def _update(self, attribute: str, values: Columns, revision: int) -> Columns:
        changed = self._read(attribute, self._schema.items.filter(revision__gt=revision))
        if not len(changed):
            return values
        return values.take(~np.isin(values.keys, changed.keys)).followed_by(changed)
