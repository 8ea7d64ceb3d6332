"""What has changed since a carrier's page was drawn. Its script asks every few seconds."""

from math import inf
from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import timezone

from recommender.carriers.cards import Start
from recommender.carriers.listing import Listing
from recommender.shipments import agreements, selectors

MOST_CARDS = 40
LONGEST_KEY = 18
OWN_PARAMETERS = ("format", "shown", "latest")


def since_the_page(
    request: HttpRequest, listing: Listing, keys: list[int], start: Start | None, alone: int = 0
) -> dict[str, Any]:
    """`keys` are the loads that the page would show now, and `alone` is the one that it is about, if any."""
    shown = _terms_shown(request.GET.get("shown", ""))
    on_offer = selectors.on_offer().filter(pk__in=list(shown)).defer("given")
    terms = {load.pk: agreements.terms_of(load, listing.settings) for load in on_offer}
    changed = [key for key in terms if shown[key] not in ("", terms[key])]
    latest = _key(request.GET["latest"]) if request.GET.get("latest") else inf
    context = {"carrier": listing.carrier, "here": _page_address(request)}

    def drawn(key: int) -> str:
        cards = listing.cards([key], None if key == alone else start)
        own = {"card": next(iter(cards), None), "alone": key == alone, "has_changed": True}
        return render_to_string("recommender/carriers/_card.html", context | own, request) if cards else ""

    return {
        "gone": [key for key in shown if key not in terms],
        "changed": {key: html for key in changed if (html := drawn(key))},
        "new": sum(int(key) > latest for key in keys),
        "notices": render_to_string("recommender/carriers/_notices.html", context, request),
        "at": f"{timezone.localtime():%H:%M}",
    }


def _terms_shown(cards: str) -> dict[int, str]:
    """From a list such as `12:9f3c01ab,15:0077d2e4`."""
    pairs = (card.partition(":") for card in cards.split(",")[:MOST_CARDS])
    return {_key(key): terms for key, _, terms in pairs if _key(key)}


def _key(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) <= LONGEST_KEY else 0


def _page_address(request: HttpRequest) -> str:
    query = request.GET.copy()
    for name in OWN_PARAMETERS:
        query.pop(name, None)
    return f"{request.path}?{query.urlencode()}"
