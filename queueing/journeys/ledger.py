"""Every item's own times, without its attributes or events. Millions of these fit in memory."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from core import bulk
from queueing.engine.models import Item
from queueing.engine.schema import Schema
from queueing.journeys.ml.snapshots import lots

ROWS_AT_A_TIME = 100_000


def read(schema: Schema, until: float) -> pd.DataFrame:
    return of(schema, schema.items.filter(**{f"{schema.opened}__lte": datetime.fromtimestamp(max(until, 0), UTC)}))


def of(schema: Schema, items: QuerySet[Item]) -> pd.DataFrame:
    """Ids become a `lot`, and the text that everybody can see becomes a `fingerprint`."""
    parts: list[pd.DataFrame] = []
    while not parts or len(parts[-1]) == ROWS_AT_A_TIME:
        some = items.filter(pk__gt=parts[-1].index[-1] if parts else 0).order_by("pk")[:ROWS_AT_A_TIME]
        part = bulk.read(some, ["reference", *schema.times, *schema.plain_names])
        part = part.assign(**{name: fingerprint(part[name]) for name in schema.shown_names})
        parts.append(part.assign(lot=lots(part.pop("reference"), "sample")))
    return pd.concat(parts)


def fingerprint(names: pd.Series) -> np.ndarray:
    """A number for each name, and NaN for a blank."""
    return np.where(names.isna(), np.nan, lots(names.astype(object).fillna(""), "name"))
