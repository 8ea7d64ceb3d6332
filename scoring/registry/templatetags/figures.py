import json
from datetime import date
from typing import Any

from django import template
from django.utils.dateformat import format as format_date

from core.words import percentage
from scoring.registry import charts
from scoring.registry.jobs import jobs
from scoring.registry.models import ModelVersion

register = template.Library()


@register.filter
def percent(share: float, decimals: int = 0) -> str:
    return f"{share:.{decimals}%}" if decimals else percentage(share)


@register.filter
def day(iso_date: str) -> str:
    return format_date(date.fromisoformat(iso_date), "j M Y")


@register.filter
def key_figures(version: ModelVersion) -> list[tuple[str, str]]:
    return list(jobs[version.job].key_figures(version.figures).items())


@register.inclusion_tag("scoring/registry/_chart.html")
def chart(described: charts.Chart) -> dict[str, object]:
    return {"chart": described, "json": json.dumps(described, default=str)}


@register.filter
def effects_chart(effects: list[dict[str, Any]]) -> charts.Chart:
    return charts.odds("What raises and lowers the odds", effects)


@register.filter
def calibration_chart(bands: list[dict[str, float]]) -> charts.Chart:
    return charts.calibration("What it said, against what happened", bands)


@register.filter
def lift_chart(figures: dict[str, Any]) -> charts.Chart:
    return charts.lift(
        "What you find by working down the list",
        {"Model": figures["held_out"]["cuts"], "The obvious rule": figures["obvious_rule"]["cuts"]},
    )
