"""Items and thresholds as the API and exports show them."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from core import bulk
from triage import selectors
from triage.items import routing
from triage.items.columns import COLUMNS
from triage.models import Item, Thresholds

OWN = [column.name for column in COLUMNS[1:]]


def rows(items: QuerySet[Item]) -> list[dict[str, Any]]:
    standing = routing.routes(items, selectors.in_force())
    found = standing.astype(object).where(standing.notna(), None).to_dict("index")
    stored = items.filter(pk__among=list(found))
    shown = []
    for item in stored.values("pk", "reference", *OWN, "decided_at", "returned_at", "return_reason", "attributes"):
        own = found[item["pk"]]
        shown.append(
            {"id": item["reference"]}
            | {name: None if item[name] == "" else item[name] for name in OWN}
            | {
                "decision": own["decision"] if own["is_final"] else None,
                "audit": own["is_audit"],
                "provisional": None if own["is_final"] else own["decision"],
                "chance_good": own["chance"],
                "concern": own["concern"] or None,
            }
            | {name: item[name] for name in ("decided_at", "returned_at")}
            | {"return_reason": item["return_reason"] or None, "attributes": item["attributes"]}
        )
    return shown


def in_parts(items: QuerySet[Item]) -> Iterator[dict[str, Any]]:
    for keys in bulk.chunks(list(items.values_list("pk", flat=True))):
        yield from rows(items.filter(pk__among=keys))


def of_thresholds(thresholds: Thresholds) -> dict[str, Any]:
    return {
        "at": thresholds.created_at,
        "state": thresholds.state,
        "cause": thresholds.cause,
        "by": str(thresholds.actor) if thresholds.actor else None,
        "model_version": getattr(thresholds, "model_version", None),
        "recycle_below": thresholds.low,
        "sell_from": thresholds.high,
        "by_hand": thresholds.is_by_hand,
        "promised_cost": thresholds.promised,
        "share_checked": thresholds.share_checked,
    } | thresholds.terms
