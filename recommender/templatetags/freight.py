from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.dateformat import format as format_date

from recommender.models import END_OF_DAY, ShipmentSettings

register = template.Library()

NEAR_DAYS = {0: "Today", 1: "Tomorrow"}


@register.filter
def when(moment: datetime) -> str:
    """A deadline that was given as a bare date is shown as one."""
    local, today = timezone.localtime(moment), timezone.localdate()
    is_far = abs((local.date() - today).days) > 300  # noqa: PLR2004
    day = NEAR_DAYS.get((local.date() - today).days) or format_date(local, "j M Y" if is_far else "D j M")
    return day if local.time() == END_OF_DAY else f"{day}, {local:%H:%M}"


@register.filter
def money(amount: float, settings: ShipmentSettings) -> str:
    return cents(amount, settings).removesuffix(".00")


@register.filter
def cents(amount: float, settings: ShipmentSettings) -> str:
    sign = settings.currency_sign
    return f"{sign}{' ' * sign.isalpha()}{amount:,.2f}"


@register.filter
def amount(number: float) -> str:
    return f"{number:,.1f}".removesuffix(".0")
