from datetime import date

from django import template
from django.utils.dateformat import format as format_date

register = template.Library()


@register.filter
def percent(share: float, decimals: int = 0) -> str:
    return f"{share:.{decimals}%}"


@register.filter
def day(iso_date: str) -> str:
    return format_date(date.fromisoformat(iso_date), "j M Y")
