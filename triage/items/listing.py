"""Items and thresholds as the API and exports show them."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from core import bulk
from intake.selectors import attribute_names
from triage import selectors
from triage.items import routing
from triage.items.columns import COLUMNS
from triage.models import JOB, Item, Thresholds

FILE_COLUMNS = [column.name for column in COLUMNS[1:]]
READ = [
    "pk",
    "reference",
    *FILE_COLUMNS,
    "decided_at",
    "returned_at",
    "return_reason",
    "attributes",
]


def rows(items: QuerySet[Item]) -> list[dict[str, Any]]:
    found = routing.routes(items, selectors.in_force())
    routes = found.astype(object).where(found.notna(), None).to_dict("index")
    shown = []
    for item in items.filter(pk__among=list(routes)).values(*READ):
        route = routes[item["pk"]]
        row = {"id": item["reference"]}
        for name in FILE_COLUMNS:
            row[name] = None if item[name] == "" else item[name]
        row |= {
            "decision": route["decision"] if route["is_final"] else None,
            "audit": route["is_audit"],
            "provisional": None if route["is_final"] else route["decision"],
            "chance_good": route["chance"],
            "concern": route["concern"] or None,
            "decided_at": item["decided_at"],
            "returned_at": item["returned_at"],
            "return_reason": item["return_reason"] or None,
            "attributes": item["attributes"],
        }
        shown.append(row)
    return shown


def readings_of(item: Item) -> list[tuple[str, str]]:
    """In the order in which files gave the attributes."""
    names = [name for name in attribute_names(JOB) if name in item.attributes]
    return [(name, item.attributes[name]) for name in names]


def in_parts(items: QuerySet[Item]) -> Iterator[dict[str, Any]]:
    for keys in bulk.chunks(list(items.values_list("pk", flat=True))):
        yield from rows(items.filter(pk__among=keys))


def of_thresholds(thresholds: Thresholds) -> dict[str, object]:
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
        **thresholds.terms,
    }
