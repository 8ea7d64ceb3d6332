"""Why an item has its chance, in words."""

from dataclasses import dataclass

from core import bulk
from triage import selectors
from triage.models import Item

NAMED = 5
LEAST_POINTS = 0.05


@dataclass(frozen=True)
class Reason:
    words: str
    points: float
    """Percentage points. An item's reasons add up to its chance."""


def reasons_for(item: Item) -> list[Reason]:
    """The first is what the others start from. There are none if it has no chance, or its readings have changed."""
    if item.chance is None or item.scored_by is None:
        return []
    model, own = selectors.model(item.scored_by), bulk.read(Item.objects.filter(pk=item.pk), selectors.READ_BY_MODELS)
    if model.score(own)["chance"].item() != item.chance:
        return []
    if model.learned is None or model.is_scanned(own).item():
        return [Reason(f"Items with a scanner score of {item.score:g}", 100 * item.chance)]
    usual, parts = model.learned.explain(own)
    points = 100 * parts[100 * parts.abs() >= LEAST_POINTS].head(NAMED)
    named = [Reason(f"{name}: {item.attributes.get(name, 'blank')}", own) for name, own in points.items()]
    rest = 100 * (item.chance - usual) - points.sum()
    return [Reason("An average item", 100 * usual), *named, *[Reason("The rest", rest)] * (len(points) < len(parts))]
