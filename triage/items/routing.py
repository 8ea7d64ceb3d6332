"""Where each item goes: its chance of being good, and the decision that follows."""

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from core import bulk
from triage import selectors
from triage.ml import outages
from triage.ml.model import QualityModel, cells_of
from triage.models import Decision, Item, Thresholds

NO_MODEL = "There is no model yet."


def scores(items: pd.DataFrame, version: int | None) -> pd.DataFrame:
    if version is None:
        return pd.DataFrame({"chance": np.nan, "concern": NO_MODEL, "scored_by": np.nan}, index=items.index)
    scored = selectors.model(version).score(items).assign(scored_by=version)
    for name, keys in _outages(selectors.model(version), items[scored["chance"].notna()]).items():
        scored.loc[keys, ["chance", "concern"]] = [np.nan, f"Its {name} is blank, and so are far more than usual."]
    return scored


def _outages(quality: QualityModel, items: pd.DataFrame) -> dict[str, pd.Index]:
    """For each reading that may be blank, those of the items whose neighbours lack it far too often as well."""
    usual = quality.learned.usual_blanks if quality.learned else {}
    items = items[~quality.is_scanned(items)]
    with_a_blank = items.index[cells_of(items, list(usual)).isna().any(axis="columns")]
    if with_a_blank.empty:
        return {}
    reach = max(outages.RUNS)
    nearby = np.unique(np.add.outer(with_a_blank.to_numpy(), np.arange(-reach, reach)))
    neighbours = bulk.read_among(Item.objects.all(), "pk", nearby.tolist(), ["score", "attributes"]).sort_index()
    neighbours = neighbours[~quality.is_scanned(neighbours) & neighbours["attributes"].map(bool)]
    is_blank = cells_of(neighbours, list(usual)).isna()
    return {
        name: neighbours.index[outages.in_an_outage(is_blank[name].to_numpy(), share)].intersection(with_a_blank)
        for name, share in usual.items()
    }


def decided(items: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """With the `decision` and `is_audit` that each would get now, unless it has a final one. They must be scored."""
    is_final = items["decision"].notna()
    is_current = items["scored_by"] == (thresholds.version_id or 0)
    decision = pd.Series(thresholds.cuts.decide(items["chance"].where(is_current).to_numpy()), items.index, object)
    is_audit = (decision != Decision.CHECK) & (items["draw"] < thresholds.audit_share)
    return items.assign(
        decision=items["decision"].where(is_final, decision),
        is_audit=items["is_audit"].where(is_final, is_audit).astype(bool),
        is_final=is_final,
    )


def routes(items: QuerySet[Item], thresholds: Thresholds, *more: str) -> pd.DataFrame:
    """Where each item goes, scoring in memory those that need it. One that came with its outcome has no decision."""
    rows = bulk.read(items, ["reference", *selectors.READ_TO_DECIDE, "is_open", *more]).sort_index()
    stale = rows["is_open"] & rows["decision"].isna() & (rows["scored_by"] != (thresholds.version_id or 0))
    rows["scored_by"] = rows["scored_by"].astype(float)
    for keys in bulk.chunks(rows.index[stale]):
        fresh = scores(
            bulk.read_among(Item.objects.all(), "pk", keys.tolist(), selectors.READ_BY_MODELS), thresholds.version_id
        )
        for name, column in fresh.items():
            rows.loc[fresh.index, name] = column
    rows = decided(rows, thresholds)
    has_one = rows["is_final"] | rows["is_open"]
    return rows.assign(decision=rows["decision"].where(has_one), is_audit=rows["is_audit"] & has_one)
