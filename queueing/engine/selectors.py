"""Reading a queue's rules, and what people have done."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils.text import capfirst

from queueing.engine.definition import QueueDefinition
from queueing.engine.models import Action, Rule, RuleData


def name_of(queue: QueueDefinition, item: int) -> str:
    reference = queue.schema.items.values_list("reference", flat=True).get(pk=item)
    return f"{capfirst(queue.noun)} {reference}"


def assignee_names(queue: QueueDefinition) -> set[str]:
    """Whoever an item has had as its assignee, when it arrived or since."""
    names: set[str] = set()
    for model in (queue.schema.item_model, queue.schema.event_model):
        rows: QuerySet[Any] = model._default_manager.order_by()
        names.update(rows.values_list("assignee", flat=True).distinct())
    return set(filter(None, names))


def actions(queue: QueueDefinition, since: datetime | None) -> QuerySet[Action]:
    """Oldest first.

    One at exactly `since` is included, so that a reader who keeps the last time misses none.
    """
    found = Action.objects.filter(queue=queue.name).select_related("actor", "colleague")
    return found.filter(at__gte=since) if since else found


def rules(queue: QueueDefinition) -> list[RuleData]:
    """As plain data, which is also how their history is kept."""
    found: dict[int, RuleData] = {}
    stored = Rule.objects.filter(queue=queue.name).order_by("pk", "conditions__pk")
    tests = ("conditions__attribute", "conditions__operator", "conditions__value")
    for row in stored.values_list("pk", "name", "weight", "signal", "enabled", "excludes", *tests):
        key, name, weight, signal, enabled, excludes, *condition = row
        if key not in found:
            found[key] = RuleData(
                id=key,
                name=name,
                weight=weight,
                signal=signal,
                enabled=enabled,
                excludes=excludes,
                conditions=[],
            )
        if any(condition):
            found[key]["conditions"].append(condition)
    return list(found.values())
