"""The dispatcher's screens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import SignedInRequest, open_to
from accounts.models import Role
from core import bulk, exports
from core.refusal import Refusal
from intake.kinds import kinds
from intake.selectors import attribute_names
from intake.storing import revisions
from intake.storing.records import RecordKind
from recommender.carriers import directory, invitations, listing, notices
from recommender.carriers.forms import NoticesSeenForm
from recommender.dispatch import prospects, uploads
from recommender.dispatch.forms import CarrierFileForm, CarrierForm, NewCarrierForm, ReplayPeriodForm
from recommender.job import shipments
from recommender.matching.filters import Filters
from recommender.matching.learning import judging
from recommender.matching.learning import replay as replays
from recommender.models import JOB, Carrier, LoadState, Match, Refresh, Shipment, ShipmentSettings
from recommender.shipments import agreements, selectors, services
from recommender.shipments.forms import LoadForm
from scoring.registry import studies

ROWS_PER_PAGE = 50
BEST_SHOWN = 10
SEARCHED_WORDS = 6

for_dispatchers = open_to(Role.DISPATCHER)


@for_dispatchers
@require_GET
def loads(request: SignedInRequest) -> HttpResponseBase:
    state = LoadState(request.GET["state"]) if request.GET.get("state") in LoadState.values else LoadState.OPEN

    def by_carrier(word: str) -> Q:
        return Q(carrier__in=Carrier.objects.filter(name__icontains=word).values("reference"))

    names = ["reference", "origin", "destination", "equipment", "shipper", "carrier"]
    found = _searched(request, selectors.in_state(state), names, by_carrier)
    if whose := Carrier.objects.filter(reference=_text(request.GET.get("carrier", ""))).first():
        found = found.filter(carrier=whose.reference)
    if request.GET.get("format") == "csv":
        return _export(JOB, found)
    page = Paginator(found.values_list("pk", flat=True), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    shown = list(found.filter(pk__in=list(page)))
    carriers = directory.carrier_names(load.carrier for load in shown)
    matches = Match.objects.filter(shipment__in=shown).select_related("carrier").order_by("match")
    best = {match.shipment_id: match for match in matches} if state == LoadState.OPEN else {}
    context = {
        "state": state,
        "states": LoadState.choices,
        "whose": whose,
        "page": page,
        "rows": [(load, carriers.get(load.carrier), best.get(load.pk)) for load in shown],
        "settings": ShipmentSettings.current(),
        "refresh": Refresh.objects.first(),
        "notices": notices.for_dispatchers().reverse()[: notices.SHOWN],
        "notice_count": notices.for_dispatchers().count(),
    }
    return render(request, "recommender/dispatch/loads.html", context)


@for_dispatchers
@require_POST
def notices_seen(request: SignedInRequest) -> HttpResponse:
    if (form := NoticesSeenForm(request.POST)).is_valid():
        notices.for_dispatchers().filter(pk__lte=form.cleaned_data["up_to"]).update(seen_by_dispatchers=True)
    return redirect("shipments:loads")


@for_dispatchers
@require_GET
def load(request: SignedInRequest, key: int) -> HttpResponseBase:
    shown = get_object_or_404(Shipment.objects.select_related("booked_by"), pk=key)
    best = prospects.best_carriers(shown) if shown.is_on_offer else []
    if request.GET.get("format") == "csv":
        return exports.download("best carriers", exports.flattened((own.as_row() for own in best), [], ["carrier"]))
    context = {
        "load": shown,
        "carrier": Carrier.objects.filter(reference=shown.carrier).first(),
        "attributes": list(shown.attributes.items()),
        "best": best,
        "terms": agreements.terms_of(shown, ShipmentSettings.current()),
        "notices": shown.notices.all(),
        "unknown_places": listing.unknown_places(_ends_without_points(shown)) if shown.is_on_offer else [],
        "releases": shown.releases.select_related("actor").order_by("-at"),
        "settings": ShipmentSettings.current(),
    }
    return render(request, "recommender/dispatch/load.html", context)


@for_dispatchers
@require_http_methods(["GET", "POST"])
def edit_load(request: SignedInRequest, key: int | None = None) -> HttpResponse:
    with revisions.held_for(request, JOB):
        known = None if key is None else get_object_or_404(Shipment, pk=key)
        form = LoadForm(request.POST or None, instance=known)
        if form.is_valid():
            try:
                if key is None:
                    return redirect(services.post(request.user, form.cleaned_data))
                return redirect(services.amend(request.user, key, form.changes))
            except Refusal as refusal:
                form.add_error(None, str(refusal))
    return render(request, "recommender/dispatch/load_form.html", {"form": form, "load": known})


@for_dispatchers
@require_POST
def act_on_load(request: SignedInRequest, key: int) -> HttpResponse:
    shown, actor, named = get_object_or_404(Shipment, pk=key), request.user, _text(request.POST.get("carrier", ""))
    with _refusals_shown(request):
        match request.POST.get("action"):
            case "book":
                carrier = directory.carrier_named(named)
                services.book(actor, carrier, key, request.POST.get("terms", ""))
                messages.success(request, f"Booked for {carrier}.")
            case "release":
                state = services.release(actor, key, named).state
                messages.success(request, f"The booking is released, and the load is {state}.")
            case "cancel":
                services.cancel(actor, key, request.POST.get("booking", ""))
                messages.success(request, "The load is cancelled.")
            case "reinstate":
                messages.success(request, f"The load is {services.reinstate(actor, key).state}.")
    return redirect(shown)


@for_dispatchers
@require_http_methods(["GET", "POST"])
def carriers(request: SignedInRequest) -> HttpResponseBase:
    found = _searched(
        request, Carrier.objects.order_by("name", "reference"), ["reference", "name", "home", "equipment"]
    )
    if request.GET.get("format") == "csv":
        return _export("carriers", found)
    action = request.POST.get("action")
    new = NewCarrierForm(request.POST if action == "add" else None)
    file = CarrierFileForm(request.POST, request.FILES) if action == "upload" else CarrierFileForm()
    try:
        if new.is_valid():
            return redirect(services.add_carrier(request.user, new.cleaned_data))
        if file.is_valid():
            messages.success(request, uploads.load_carriers(request.user, file.cleaned_data["file"]))
            return redirect("shipments:carriers")
    except Refusal as refusal:
        (new if new.is_bound else file).add_error(None, str(refusal).splitlines())
    page = Paginator(found.prefetch_related("members"), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    booked = Shipment.objects.filter(carrier__in=[own.reference for own in page]).values_list("carrier")
    counts = dict(booked.annotate(Count("pk")))
    rows = [(own, counts.get(own.reference, 0)) for own in page]
    return render(request, "recommender/dispatch/carriers.html", {"page": page, "rows": rows, "new": new, "file": file})


@for_dispatchers
@never_cache
@require_http_methods(["GET", "POST"])
def carrier(request: SignedInRequest, key: int) -> HttpResponseBase:
    shown, action = get_object_or_404(Carrier, pk=key), request.POST.get("action")
    with revisions.held_for(request, JOB):
        form = CarrierForm(request.POST if action == "save" else None, instance=Carrier.objects.get(pk=key))
        is_saved = form.is_valid()
        if is_saved:
            services.change_carrier(request.user, shown, form.changes)
    if is_saved:
        messages.success(request, "Saved.")
        return redirect(shown)
    if action not in (None, "save"):
        _change_access(request, shown, action)
        return redirect(shown)
    own = listing.Listing(shown, for_staff=True)
    best = own.matches(Filters(least_match=own.settings.min_match))[:BEST_SHOWN]
    if request.GET.get("format") == "csv":
        return exports.download("best loads", exports.flattened(own.rows(best.tolist()), []))
    context = {"carrier": shown, "form": form, "cards": own.cards(best), "settings": own.settings}
    context["unknown_places"] = listing.unknown_places([shown.home, shown.destinations])
    if invitations.is_open(shown):
        context |= {"link": invitations.link(request, shown), "email": invitations.email_of(shown)}
    members = shown.members.filter(user__role=Role.CARRIER).select_related("user")
    return render(request, "recommender/dispatch/carrier.html", context | {"members": members})


@for_dispatchers
@require_http_methods(["GET", "POST"])
def replay(request: SignedInRequest) -> HttpResponseBase:
    status = studies.status(shipments, "replay")
    form = ReplayPeriodForm(
        request.POST if request.method == "POST" else None, initial={"days": status.asked.get("days")}
    )
    if form.is_valid():
        day = form.cleaned_data["at"]
        at = day and timezone.make_aware(datetime.combine(day, time.min)).isoformat()
        studies.request(shipments, "replay", request.user, at=at, days=form.cleaned_data["days"])
        return redirect("shipments:replay")
    result = status.study.result if status.study else None
    groups = replays.groups(result) if result else {}
    if request.GET.get("format") == "csv":
        rows = (
            [title, row["bookings"], way, row[way]["hit_rate"], row[way]["mrr"]]
            for title, row in groups.items()
            for way in judging.WAYS
        )
        return exports.download("shipments replay", [["group", "bookings", "ranked_by", "hit_rate", "mrr"], *rows])
    context = {"form": form, "replay": status, "result": result, "ways": judging.WAYS.values()}
    table = [(title, row["bookings"], [row[way] for way in judging.WAYS]) for title, row in groups.items()]
    return render(request, "recommender/dispatch/replay.html", context | {"table": table})


def _change_access(request: SignedInRequest, carrier: Carrier, action: str | None) -> None:
    if action == "invite":
        invitations.invite(request, request.user, carrier)
    elif action == "uninvite":
        invitations.withdraw(request.user, carrier)
    elif action in ("deactivate", "activate"):
        member = get_object_or_404(carrier.members, user__username=_text(request.POST.get("person", "")))
        invitations.set_access(request.user, member, is_active=action == "activate")


def _ends_without_points(load: Shipment) -> list[str]:
    return [getattr(load, end) for end in ("origin", "destination") if getattr(load, f"{end}_lat") is None]


@contextmanager
def _refusals_shown(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        messages.warning(request, str(refusal))


def _text(typed: str) -> str:
    if "\0" in typed:
        raise Http404
    return typed.strip()


def _searched(
    request: HttpRequest, records: QuerySet[Any], names: list[str], also: Callable[[str], Q] = lambda word: Q()
) -> QuerySet[Any]:
    for word in _text(request.GET.get("q", "")).split()[:SEARCHED_WORDS]:
        word = word[:100]  # noqa: PLW2901
        records = records.filter(Q(*((f"{name}__icontains", word) for name in names), _connector=Q.OR) | also(word))
    return records


def _export(name: str, records: QuerySet[Any]) -> HttpResponseBase:
    """In the columns of a file that could be loaded again."""
    kind = kinds[name]
    assert isinstance(kind, RecordKind)
    keys = list(records.values_list("pk", flat=True))
    rows = (row for some in bulk.chunks(keys) for row in kind.representations(records.filter(pk__among=some)))
    return exports.download(name, exports.flattened(rows, attribute_names(kind.catalogue), kind.names))
