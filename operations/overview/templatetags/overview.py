import json
from collections.abc import Iterable

from django import template
from django.utils.html import format_html

from operations.overview.ahead.parts import Part
from queueing.engine import wording
from queueing.engine.definition import QueueDefinition
from scoring.registry.charts import Chart

LEAST_SHOWN = 0.05
DECIMALS_UNTIL = 9.95
LEAST_BAR = 1.0

register = template.Library()


@register.filter
def roughly(expected: float) -> str:
    """An expected count. A small one keeps a decimal, or several would seem to add up to none."""
    if 0 < expected < LEAST_SHOWN:
        return "<0.1"
    return f"{expected:,.0f}" if expected >= DECIMALS_UNTIL or not expected else f"{expected:.1f}"


@register.filter
def with_bars(parts: Iterable[Part]) -> list[tuple[Part, str]]:
    """Each with its late orders, as a percentage of the most. With no model, all of its orders."""
    parts = list(parts)
    if any(part.outlook.parameters for part in parts):
        sizes = [part.forecast.expected_late if part.forecast else 0 for part in parts]
    else:
        sizes = [part.count for part in parts]
    # A fraction of one order should not look like a full bar.
    most = max([*sizes, LEAST_BAR])
    return [(part, f"{100 * size / most:.1f}%") for part, size in zip(parts, sizes, strict=True)]


@register.filter
def with_quiet_range(headline: str) -> str:
    answer, bracket, rest = headline.partition("(")
    return format_html("{}<span>{}{}</span>", answer, bracket, rest)


@register.filter
def share(fraction: float) -> str:
    return wording.chance(fraction)


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def counting(queue: QueueDefinition, count: int) -> str:
    """Such as "1 order" or "1,200 orders"."""
    return queue.counted(count)


@register.filter
def as_json(chart: Chart) -> str:
    return json.dumps(chart, default=str)


@register.filter
def in_words(part: Part) -> str:
    if part.forecast is None:
        return f"{part.title}: {part.count:,} due"
    return f"{part.title}: {roughly(part.forecast.expected_late)} of {part.count:,} likely late"
