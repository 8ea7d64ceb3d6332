"""Every item's own times, without its attributes or events. Millions of these fit in memory."""

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from core import bulk
from queueing.engine.live.reading import as_moment
from queueing.engine.models import Item
from queueing.engine.schema import Schema
from queueing.journeys.ml.snapshots import lots

ROWS_AT_A_TIME = 100_000


def read(schema: Schema, until: float) -> pd.DataFrame:
    """Ids become a `lot`, and the text that everybody can see becomes a `fingerprint`."""
    items = schema.items.filter(**{f"{schema.opened}__lte": as_moment(until)}).order_by("pk")
    parts = [_part(schema, items)]
    while len(parts[-1]) == ROWS_AT_A_TIME:
        parts.append(_part(schema, items.filter(pk__gt=parts[-1].index[-1])))
    return pd.concat(parts)


def fingerprint(names: pd.Series) -> np.ndarray:
    """A number for each name, and NaN for a blank."""
    return np.where(names.isna(), np.nan, lots(names.astype(object).fillna(""), "name"))


def _part(schema: Schema, items: QuerySet[Item]) -> pd.DataFrame:
    part = bulk.read(items[:ROWS_AT_A_TIME], ["reference", *schema.times, *schema.plain_names])
    for name in schema.shown_names:
        part[name] = fingerprint(part[name])
    part["lot"] = lots(part.pop("reference"), "sample")
    return part
