from functools import cache

from django import template
from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    """One of Lucide's. It is only decoration, so words must go with it."""
    drawing = (settings.ASSETS / "static/vendor/lucide" / f"{name}.svg").read_text()
    inside = drawing.partition("<svg")[2].partition(">")[2].partition("</svg>")[0]
    shapes = SafeString(" ".join(inside.split()))
    return format_html('<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{}</svg>', shapes)
