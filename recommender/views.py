"""The carrier's screens. Each view gets the carrier from the sign-in, and never from the request."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from http import HTTPStatus
from itertools import chain
from math import inf
from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import SignedInRequest, open_to
from accounts.models import Role
from accounts.refusal import Refusal
from intake import exports, frames
from recommender import invitations, selectors, services
from recommender.forms import FilterForm, JoinForm, PreferencesForm
from recommender.listing import Listing, Start
from recommender.models import Carrier, Reaction, Release

LOADS_PER_PAGE = 20
RETURN_LOADS = 5
NEWS_FOR = timedelta(days=7)


def for_a_carrier(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @open_to(Role.CARRIER)
    @never_cache
    @wraps(view)
    def with_carrier(request: SignedInRequest, **arguments: Any) -> HttpResponseBase:
        if (carrier := selectors.carrier_of(request.user)) is None:
            return render(request, "recommender/no_carrier.html")
        return view(request, carrier, **arguments)

    return with_carrier


@for_a_carrier
@require_GET
def find(request: SignedInRequest, carrier: Carrier) -> HttpResponseBase:
    listing = Listing(carrier)
    form = FilterForm(request.GET, listing)
    if not form.is_valid():
        return render(request, "recommender/find.html", {"carrier": carrier, "form": form, "tab": "find"})
    keys, hidden = listing.matches(form.filters), listing.count_below(form.filters)
    context = {"form": form, "chips": form.chips(), "hidden": hidden, "is_new": not listing.scores.profile.depth}
    return _listed(request, listing, "find", keys, form.start, context)


@for_a_carrier
@require_GET
def reacted(request: SignedInRequest, carrier: Carrier, kind: str) -> HttpResponseBase:
    listing = Listing(carrier)
    return _listed(request, listing, kind, listing.reacted(kind), None, {})


@for_a_carrier
@require_GET
def booked(request: SignedInRequest, carrier: Carrier) -> HttpResponseBase:
    releases = Release.objects.filter(carrier=carrier.reference, at__gt=timezone.now() - NEWS_FOR)
    releases = releases.exclude(shipment__carrier=carrier.reference).select_related("shipment").order_by("-at")
    keys = selectors.bookings_of(carrier).values_list("pk", flat=True)
    return _listed(request, Listing(carrier), "booked", keys, None, {"releases": releases[:RETURN_LOADS]})


@for_a_carrier
@require_GET
def offer(request: SignedInRequest, carrier: Carrier, key: int) -> HttpResponse:
    try:
        load = selectors.visible_or_404(carrier, pk=key)
    except Http404:
        return render(request, "recommender/gone.html", {"carrier": carrier}, status=HTTPStatus.NOT_FOUND)
    listing = Listing(carrier)
    if request.GET.get("format") == "news":
        return JsonResponse(_news(request, []))
    back, onward, start = listing.return_loads(load)
    context = {
        "carrier": carrier,
        "tab": "booked" if load.carrier else "find",
        "card": next(iter(listing.cards([key])), None),
        "points": listing.points(load),
        "back": listing.cards(back[:RETURN_LOADS], start),
        "onward": listing.cards(onward[:RETURN_LOADS], start),
        "start": start,
    }
    return render(request, "recommender/offer.html" if context["card"] else "recommender/gone.html", context)


@for_a_carrier
@require_POST
def book(request: SignedInRequest, carrier: Carrier, key: int) -> HttpResponse:
    try:
        services.book(request.user, carrier, key, request.POST.get("terms", ""))
    except Refusal as refusal:
        messages.warning(request, f"Not booked. {refusal}")
        if not selectors.on_offer().filter(pk=key).exists():
            return _back(request)
    return redirect("shipments:offer", key)


@for_a_carrier
@require_POST
def react(request: SignedInRequest, carrier: Carrier, key: int) -> HttpResponse:
    kind, is_a_script = request.POST.get("kind", ""), not request.accepts("text/html")
    try:
        services.react(carrier, key, kind if kind in Reaction.Kind.values else "")
    except Refusal as refusal:
        if is_a_script:
            return JsonResponse({"refusal": str(refusal)}, status=HTTPStatus.CONFLICT)
        messages.warning(request, str(refusal))
    return JsonResponse({"reaction": kind}) if is_a_script else _back(request)


@for_a_carrier
@require_http_methods(["GET", "POST"])
def preferences(request: SignedInRequest, carrier: Carrier) -> HttpResponse:
    form = PreferencesForm(request.POST if request.method == "POST" else None, instance=carrier)
    listing = Listing(carrier)
    if form.is_valid():
        services.change_carrier(request.user, carrier, form.changes)
        messages.success(request, "Your preferences are saved.")
        if unknown := listing.unknown_places():
            messages.warning(request, f"No load or map knows “{unknown[0]}”. Write a place as in: Reno, NV")
            return redirect("shipments:preferences")
        return redirect("shipments:find")
    context = {"carrier": carrier, "form": form, "tab": "preferences", "equipment": listing.equipment_on_offer}
    return render(request, "recommender/preferences.html", context)


@login_not_required
@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, key: int, token: str) -> HttpResponse:
    if (carrier := invitations.invited(key, token)) is None:
        messages.warning(request, invitations.SPENT)
        return redirect("accounts:sign_in")
    form = JoinForm(request.POST or None)
    if form.is_valid():
        try:
            login(request, invitations.accept(carrier, form), backend="django.contrib.auth.backends.ModelBackend")
            return redirect("shipments:find" if carrier.has_preferences else "shipments:preferences")
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return render(request, "recommender/join.html", {"form": form, "carrier": carrier})


def _listed(
    request: HttpRequest, listing: Listing, tab: str, keys: Any, start: Start | None, context: dict[str, Any]
) -> HttpResponseBase:
    if request.GET.get("format") == "csv":
        rows = chain.from_iterable(listing.rows(some, start) for some in frames.chunks(list(keys)))
        return exports.download(f"loads, {tab}", exports.flattened(rows, attributes=[]))
    page = Paginator(keys, LOADS_PER_PAGE).get_page(request.GET.get("page"))
    if request.GET.get("format") == "news":
        return JsonResponse(_news(request, list(page)))
    own = {"carrier": listing.carrier, "tab": tab, "page": page, "cards": listing.cards(page, start)}
    return render(
        request, f"recommender/{'find' if tab == 'find' else 'list'}.html", context | own | {"latest": listing.latest}
    )


def _news(request: HttpRequest, keys: list[int]) -> dict[str, Any]:
    """Which of the loads on the screen have gone, and how many that were posted since would now be on it."""

    def numbers(name: str) -> list[int]:
        cells = request.GET.get(name, "").split(",")[: 2 * LOADS_PER_PAGE]
        return [int(cell) for cell in cells if cell.isascii() and cell.isdigit() and len(cell) < len(str(2**62))]

    shown, latest = numbers("shown"), max(numbers("latest"), default=inf)
    still_open = set(selectors.on_offer().filter(pk__in=shown).values_list("pk", flat=True))
    return {
        "gone": [key for key in shown if key not in still_open],
        "new": sum(int(key) > latest for key in keys),
        "at": f"{timezone.localtime():%H:%M}",
    }


def _back(request: HttpRequest) -> HttpResponse:
    asked = request.POST.get("next", "")
    is_ours = asked.startswith("/") and asked.isprintable() and url_has_allowed_host_and_scheme(asked, None)
    return redirect(asked if is_ours else reverse("shipments:find"))
